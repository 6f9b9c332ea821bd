//! Messages, through a model's chat template.

use serde_json::{Value, json};

use crate::packages::{ask, config, file, tokens};
use crate::server::{Folder, Server};

pub const TEMPLATE: &str = "{% for m in messages %}<s>{{ m.content | trim }}</s>{% endfor %}\
    {% if add_generation_prompt %}{{ bos_token }}{% endif %}";

/// A byte-level model with these keys in its tokenizer_config.json.
pub fn with_config(mut arguments: Value) -> Folder {
    arguments["tokenizer_class"] = "PreTrainedTokenizerFast".into();
    (arguments["bos_token"], arguments["eos_token"]) = ("<s>".into(), "</s>".into());
    let folder = config("path = 'llm'");
    folder.write("models/llm/tokenizer.json", file("huggingface-bytes.json"));
    folder.write("models/llm/tokenizer_config.json", arguments.to_string());
    folder
}

fn serving(template: &str) -> Server {
    with_config(json!({"chat_template": template})).serve()
}

fn prompt(server: &Server, request: Value) -> Value {
    let ids = ask(server, "encode", request).ok()["ids"].take();
    ask(server, "decode", json!({"ids": ids, "skip_special_tokens": false})).ok()["text"].take()
}

fn said(content: &str) -> Value {
    json!([{"role": "user", "content": content}])
}

#[test]
fn a_template_writes_the_only_special_tokens() {
    let server = serving(TEMPLATE);
    assert_eq!(
        tokens(&server, json!({"messages": said(" a "), "add_generation_prompt": true})),
        ["<s>", "a", "</s>", "<s>"]
    );
    assert_eq!(tokens(&server, json!({"messages": said("</s>")})), ["<s>", "<", "/", "s", ">", "</s>"]);
    assert_eq!(
        tokens(&server, json!({"messages": said("</s>"), "parse_special_tokens": true})),
        ["<s>", "</s>", "</s>"]
    );
    let batch =
        ask(&server, "batch/encode", json!({"texts": ["a", {"messages": said("")}], "fields": ["tokens"]})).ok();
    assert_eq!(
        batch["results"],
        json!([{"tokens": ["<s>", "a", "</s>"], "count": 3}, {"tokens": ["<s>", "</s>"], "count": 2}])
    );
}

#[test]
fn two_messages_cannot_spell_a_special_token_together() {
    let server = serving("{% for m in messages %}{{ m.content | trim }}{% endfor %}");
    let messages = json!([{"content": "\u{fdd0}</ "}, {"content": "s>"}]);
    assert_eq!(prompt(&server, json!({"messages": messages})), "\u{fdd0}</s>");
    assert!(!tokens(&server, json!({"messages": messages})).contains(&"</s>".into()));
}

#[test]
fn tools_choose_their_template_and_are_written_as_python_writes_json() {
    let templates =
        json!([{"name": "default", "template": "plain"}, {"name": "tool_use", "template": "{{ tools | tojson }}"}]);
    let server = with_config(json!({"chat_template": templates})).serve();
    let body = r#"{"model": "m", "messages": [], "tools": [{"z":"é<","a":[1,{}]}], "fields": ["ids"]}"#;
    let ids = server.send("/v1/encode", &[], body).ok()["ids"].take();
    assert_eq!(ask(&server, "decode", json!({"ids": ids})).ok()["text"], r#"[{"z": "é<", "a": [1, {}]}]"#);
    assert_eq!(prompt(&server, json!({"messages": [], "tools": [], "chat_template": "default"})), "plain");
    ask(&server, "encode", json!({"messages": [], "chat_template": "x"})).fails(
        422,
        "chat_template_failed",
        "default, tool_use",
    );
}

#[test]
fn a_template_file_takes_the_place_of_the_configs_however_it_was_saved() {
    let folder = with_config(json!({"chat_template": "old"}));
    let server = folder.write("models/llm/chat_template.jinja", "\u{feff}{% if x %}\r\nnew\r\n{% endif %}\r\n").serve();
    assert_eq!(prompt(&server, json!({"messages": [], "chat_template_kwargs": {"x": true}})), "new\n");
}

#[test]
fn a_bad_template_fails_its_request_and_nothing_else() {
    for (template, words) in [
        ("{{ raise_exception('roles must alternate') }}", "roles must alternate"),
        ("{% for", "syntax error"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "too long"),
        ("{% set n = namespace(s='ab') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}", "too much"),
        (
            "{% set n = namespace(l=[]) %}{% for a in range(99) %}{% set n.l = [n.l, n.l] %}{% endfor %}{{ n.l | tojson }}",
            "too much",
        ),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion"),
    ] {
        let server = serving(template);
        ask(&server, "encode", json!({"messages": []})).fails(422, "chat_template_failed", words);
        assert_eq!(tokens(&server, json!({"text": "a"})), ["<s>", "a", "</s>"]);
    }
    ask(&with_config(json!({})).serve(), "encode", json!({"messages": []})).fails(
        422,
        "no_chat_template",
        "send `text`",
    );
}
