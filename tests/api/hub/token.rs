//! Which token is sent, and where.

use super::{FILE, bert, fails, output};
use crate::mock_hub::{MockHub, VOCAB, folder_for, response};
use crate::server::Server;

/// The token of each request so far, or an empty string.
fn tokens(hub: &MockHub) -> Vec<String> {
    let token = |head: &String| head.lines().find_map(|line| Some(line.strip_prefix("authorization: Bearer ")?.into()));
    hub.requests().iter().map(|head| token(head).unwrap_or_default()).collect()
}

#[test]
fn a_variable_outranks_the_token_that_a_login_stored() {
    for (variable, value, expected) in [
        ("HF_TOKEN", "", "hf_stored"),
        ("HF_TOKEN", "hf_given", "hf_given"),
        ("HF_TOKEN_PATH", "~/other", "hf_other"),
        ("HF_TOKEN_PATH", "~/missing", ""),
        ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", ""),
    ] {
        let (hub, folder) = (MockHub::start(bert), folder_for(FILE));
        folder.write("hf/token", "hf_stored\n").write("other", "hf_other");
        output(hub.command(&folder, "pull").env("HOME", folder.path()).env(variable, value));
        assert_eq!(tokens(&hub), [expected], "{variable}={value}");
    }
}

#[test]
fn an_expired_login_does_not_bar_a_public_model() {
    let hub = MockHub::answering(&[response("401 Unauthorized", ""), response("200 OK", VOCAB)]);
    output(&mut hub.command(folder_for(FILE).write("hf/token", "hf_expired"), "pull"));
    assert_eq!(tokens(&hub), ["hf_expired", ""]);
}

#[test]
fn no_error_shows_the_token() {
    let hub = MockHub::start(|_| response("401 Unauthorized", ""));
    for (token, words) in [("hf_secret", "check that the token"), ("hf_secret\nmore", "header")] {
        let message = fails(&mut hub.command(folder_for(FILE).write("hf/token", token), "pull"), words);
        assert!(!message.contains("hf_secret"), "{message}");
    }
}

#[test]
fn the_token_follows_a_redirect_within_the_hub_and_is_never_printed() {
    let hub = MockHub::start(|path| match path {
        "/moved" => response("200 OK", VOCAB),
        _ => response("307 Temporary Redirect\r\nlocation: /moved", ""),
    });
    let folder = folder_for("hf://org/repo/vocab.txt");
    let mut server =
        Server::listening(hub.command(&folder, "serve").env("HF_TOKEN", "hf_secret").args(["--log-level", "debug"]));
    assert!(!server.wait_for("downloaded").to_string().contains("hf_secret"));
    server.terminate();
    assert!(!server.finish().1.contains("hf_secret"));
    assert_eq!(hub.requests().iter().filter(|head| head.contains("authorization: Bearer hf_secret")).count(), 2);
}

#[test]
fn the_token_does_not_follow_a_redirect_to_another_host_or_port() {
    for host in ["localhost", "127.0.0.1"] {
        let store = MockHub::answering(&[response("302 Found\r\nlocation: /moved", ""), response("200 OK", VOCAB)]);
        let redirect = format!("302 Found\r\nlocation: {}blob", store.url.replace("127.0.0.1", host));
        let hub = MockHub::start(move |_| response(&redirect, ""));
        output(hub.command(&folder_for(FILE), "pull").env("HF_TOKEN", "hf_secret"));
        assert_eq!(tokens(&hub), ["hf_secret"]);
        assert_eq!(tokens(&store), ["", ""]);
    }
}
