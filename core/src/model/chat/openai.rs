//! Brings messages of OpenAI's API into the form that templates are written for, as vLLM does.

use minijinja::Value;

use super::entries;

pub fn convert(messages: &Value) -> Value {
    each(messages, |message| with(&with(message, "content", content), "tool_calls", |calls| each(calls, tool_call)))
}

/// Parts of text become lines, and null becomes empty.
fn content(content: &Value) -> Value {
    let text = |part: Value| Some(part.get_attr("text").ok()?.as_str()?.to_owned());
    let lines = content.try_iter().ok().filter(|_| content.as_str().is_none());
    lines
        .and_then(|parts| parts.map(text).collect::<Option<Vec<_>>>())
        .map_or(content.clone(), |all| all.join("\n").into())
}

/// A call's arguments come as a string of JSON.
fn tool_call(call: &Value) -> Value {
    let parsed = |json: &Value| json.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or(json.clone());
    with(call, "function", |function| with(function, "arguments", parsed))
}

fn each(list: &Value, change: impl Fn(&Value) -> Value) -> Value {
    list.try_iter().map_or(list.clone(), |items| items.map(|item| change(&item)).collect())
}

fn with(map: &Value, key: &str, change: impl Fn(&Value) -> Value) -> Value {
    let changed =
        |(own, value): (Value, Value)| if own.as_str() == Some(key) { (own, change(&value)) } else { (own, value) };
    Value::from_pairs(entries(map).into_iter().map(changed))
}
