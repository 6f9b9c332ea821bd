//! `tokend documents`, with a translator that changes nothing.

use serde_json::json;

use super::folder_with;

const FLAGS: &str = "--model spm-bpe-bytes --field title --field body --layouts layouts.jsonl --chunk-bytes 300";

fn dump(rows: usize) -> String {
    let body = |count| "<p>See <a href=\"/a\">the river</a> &amp; {name}. Bye!</p>\n".repeat(count);
    (0..rows).map(|id| format!("{}\n", json!({"body": body(id % 3), "id": id, "title": "Hello"}))).collect()
}

#[test]
fn a_dump_comes_back_in_each_format_here_and_through_a_server() {
    let (folder, dump) = (folder_with(&["spm-bpe-bytes"]), dump(9));
    let server = folder.serve();
    for format in ["tokens", "ids", "text"] {
        let written = [String::new(), format!("--server {}", server.address)].map(|place| {
            let flags = format!("{FLAGS} --format {format} {place}");
            let segments =
                folder.run(&format!("documents encode {flags} --document-format html"), dump.replace('\n', "\r\n\n"));
            segments.says("27 segments").ok();
            assert_eq!(folder.run(&format!("documents decode {flags}"), &segments.output).ok(), dump);
            (segments.output, folder.read("layouts.jsonl"))
        });
        assert!(written[0] == written[1]);
    }
}

#[test]
fn plain_segments_have_their_tag_and_their_translations_are_escaped() {
    let folder = folder_with(&["pkg-marian"]);
    let flags = "--model pkg-marian --field text --layouts layouts --format text";
    let job = format!("documents encode {flags} --target-lang fra --document-format html");
    assert_eq!(folder.run(&job, r#"{"text": "<p>The {x} river.</p>"}"#).ok(), ">>fra<< The xyz101 river.\n");
    let decode = |line| folder.run(&format!("documents decode {flags}"), line);
    assert_eq!(decode("Le <xyz101.\r\n").ok(), "{\"text\": \"<p>Le &lt;{x}.</p>\"}\n");
    decode("Le fleuve.").says("1 document with a misplaced span").ok();
}

#[test]
fn shards_are_parts_of_the_whole_and_a_wrong_number_of_lines_gives_both_counts() {
    let (folder, dump) = (folder_with(&["spm-bpe-bytes"]), dump(9));
    let segments = folder.run(&format!("documents encode {FLAGS} --document-format html"), &dump).ok().to_owned();
    let decode = |flags: &str| folder.run(&format!("documents decode {FLAGS} --input in {flags}"), "");
    folder.write("in", &segments);
    assert_eq!(["0/2", "1/2"].map(|shard| decode(&format!("--shard {shard}")).ok().to_owned()).concat(), dump);
    for lines in [0, 11, 26, 28] {
        folder.write("in", segments.split_inclusive('\n').cycle().take(lines).collect::<String>());
        for flags in ["", "--shard 0/2"] {
            let ran = decode(&format!("--output out --restart {flags}"));
            ran.fails(&format!("layouts.jsonl has 27 segments, but in has {lines} lines"));
        }
        assert!(!folder.path().join("out").exists());
    }
    folder.write("layouts.jsonl", dump);
    decode("").fails("line 1 is not as `documents encode` wrote it");
}

#[test]
fn translated_texts_take_nothing_that_is_about_tokens() {
    let server = crate::server::Server::with(&["spm-bpe-bytes"]);
    let layout = json!({"version": 2, "after": "", "segments": [{"before": ""}]});
    let decode = |key: &str, value| {
        let mut body = json!({"model": "spm-bpe-bytes", "layout": layout, "texts": ["a"]});
        body[key] = value;
        server.post("/v1/documents/decode", &body)
    };
    for (key, value) in [("ids", json!([[5]])), ("alignment", json!([[]])), ("partial", json!(true))] {
        decode(key, value).fails(400, "invalid_request", "`texts` takes no");
    }
    decode("texts", json!(["a", "b"])).fails(422, "wrong_segment_count", "2 hypotheses");
}
