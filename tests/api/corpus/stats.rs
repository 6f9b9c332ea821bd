//! `tokend stats`.

use serde_json::{Value, json};

use super::folder_with;

#[test]
fn each_model_has_its_figures() {
    let folder = folder_with(&["moses"]);
    let run = |flags| {
        let job = format!("stats --model tiny --model moses --columns 2 --chunk-bytes 1 {flags}");
        folder.run(&job, "1\thello hello\n\n2\t\n3\tяяб worlds\n")
    };
    let all: Vec<Value> = run("--json").ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let wanted = json!({
        "model": "tiny", "lines": 3, "words": 4, "characters": 21, "bytes": 24, "tokens": 11,
        "tokens_per_word": 2.75, "tokens_per_byte": 11.0 / 24.0,
        "percentiles": {"50": 4, "90": 5, "95": 5, "99": 5, "100": 5},
        "unknown_tokens": 1, "lost_characters": 3,
        "most_lost": [{"character": "я", "count": 2}, {"character": "б", "count": 1}],
        "vocab_size": 6, "vocab_used": 6,
    });
    assert_eq!(all[0], wanted);
    assert_eq!([&all[1]["tokens"], &all[1]["vocab_size"]], [&json!(4), &Value::Null]);
    let table = run("").ok().split_whitespace().collect::<Vec<_>>().join(" ");
    for row in ["tiny moses", "tokens per byte 0.458 0.167", "4 to 7 66.7% █", "2 U+044F я"] {
        assert!(table.contains(row), "{table}");
    }
}
