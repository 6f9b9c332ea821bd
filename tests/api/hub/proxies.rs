//! Downloads through proxies. A mock hub can play an HTTP proxy, since it sees each request's target.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread;

use super::{FILE, NOWHERE, bert, fails, output};
use crate::mock_hub::{MockHub, VOCAB, folder_for, response};

#[test]
fn plain_http_goes_to_its_proxy_as_an_absolute_url() {
    for variable in ["http_proxy", "HTTP_PROXY", "ALL_PROXY"] {
        let (hub, proxy) = (MockHub::start(bert), MockHub::start(bert));
        output(
            hub.command(&folder_for(FILE), "pull").env(variable, proxy.url.replace("//", "//Aladdin:open%20sesame@")),
        );
        let head = &proxy.requests()[0];
        assert!(head.starts_with(&format!("GET {}org/repo/resolve/main/vocab.txt HTTP/1.1\n", hub.url)), "{head}");
        // RFC 7617's example.
        assert!(head.contains("\nproxy-authorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==\n"), "{head}");
        assert_eq!(hub.requests().len(), 0);
    }
}

#[test]
fn https_asks_its_own_proxy_for_a_tunnel() {
    let (plain, secure) = (MockHub::start(bert), MockHub::start(|_| response("403 Forbidden", "")));
    let folder = folder_for(FILE);
    let mut pull = plain.command(&folder, "pull");
    pull.env("HF_ENDPOINT", NOWHERE.replace("http", "https")).env("HF_TOKEN", "hf_secret");
    fails(pull.env("HTTP_PROXY", &plain.url).env("HTTPS_PROXY", &secure.url), "the proxy in HTTPS_PROXY");
    let head = &secure.requests()[0];
    assert!(head.starts_with("CONNECT 127.0.0.1:0 ") && !head.contains("hf_secret"), "{head}");
    assert_eq!(plain.requests().len(), 0);
}

#[test]
fn no_proxy_is_looked_at_again_after_a_redirect() {
    let (store, proxy) = (MockHub::start(bert), MockHub::start(bert));
    let redirect = format!("302 Found\r\nlocation: {}vocab.txt", store.url.replace("127.0.0.1", "localhost"));
    let hub = MockHub::start(move |_| response(&redirect, ""));
    output(hub.command(&folder_for(FILE), "pull").env("http_proxy", &proxy.url).env("NO_PROXY", "a.test, 127.0.0.0/8"));
    assert_eq!([&hub, &proxy, &store].map(|host| host.requests().len()), [1, 1, 0]);
}

#[test]
fn a_malformed_proxy_is_not_passed_over_or_shown() {
    let (hub, folder) = (MockHub::start(bert), folder_for(FILE));
    let message = fails(hub.command(&folder, "pull").env("http_proxy", "ftp://me:secret@localhost"), "in http_proxy");
    assert!(!message.contains("secret"), "{message}");
    assert_eq!(hub.requests().len(), 0);
}

/// The bytes are RFC 1928's, for no authentication and an IPv4 address.
#[test]
fn a_proxy_may_speak_socks() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy = format!("socks5://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        for (expected, answer) in [(3, &[5, 0][..]), (10, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
            stream.read_exact(&mut vec![0; expected]).unwrap();
            stream.write_all(answer).unwrap();
        }
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        stream.write_all(response("200 OK", VOCAB).as_bytes()).unwrap();
    });
    let hub = MockHub::start(bert);
    output(hub.command(&folder_for(FILE), "pull").env("ALL_PROXY", proxy));
    assert_eq!(hub.requests().len(), 0);
}
