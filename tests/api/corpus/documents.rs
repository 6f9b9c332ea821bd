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
    decode("").fails("line 1 of layouts.jsonl: it is not a row of layouts");
}

#[test]
fn a_line_of_layouts_that_cannot_be_read_stops_the_job() {
    let folder = folder_with(&["spm-bpe-bytes"]);
    let segments = folder.run(&format!("documents encode {FLAGS}"), dump(1)).output;
    let line = folder.read("layouts.jsonl").trim_ascii_end().to_vec();
    let decode = |line: &[u8], limit: usize| {
        let job = format!("documents decode {FLAGS} --on-error blank --max-line-bytes {limit}");
        folder.write("layouts.jsonl", line).run(&job, &segments)
    };
    assert_eq!(decode(&line, line.len()).ok(), dump(1));
    let too_long = "line 1 of layouts.jsonl: it is longer than --max-line-bytes";
    decode(&line, line.len() - 1).fails(too_long);
    decode(&[&[b' '; 9999], &line[..]].concat(), line.len()).fails(too_long);
    decode(&[b"{\"\":\"\xFF\",", &line[1..]].concat(), 9999).fails("line 1 of layouts.jsonl: byte 6 is not");
}

#[test]
fn translations_are_read_in_the_format_of_their_layouts() {
    let (folder, row) = (folder_with(&["spm-bpe-bytes"]), "{\"text\":\"The big river.\"}\n");
    let server = folder.serve();
    for place in [String::new(), format!("--server {}", server.address)] {
        let run = |job: &str, input: &[u8]| {
            folder.run(&format!("documents {job} --model spm-bpe-bytes --field text --layouts layouts {place}"), input)
        };
        let encode = |format| run(&format!("encode --format {format}"), row.as_bytes()).output;
        for (format, other) in [("text", "tokens"), ("tokens", "text"), ("ids", "tokens")] {
            let segments = encode(format);
            assert_eq!(run("decode", &segments).ok(), row);
            let contradicted = run(&format!("decode --format {other} --on-error blank"), &segments);
            contradicted.fails(&format!("written with `--format {format}`, not `--format {other}`"));
        }
        let (text, tokens) = (encode("text"), encode("tokens"));
        run("decode", &text).fails("it looks like plain text");
        encode("text");
        run("decode", &tokens).fails("it looks like tokens");
    }
}

#[test]
fn another_model_decodes_only_if_its_fingerprint_is_given() {
    let (folder, row) = (folder_with(&["spm-bpe-bytes"]), "{\"text\":\"hello\"}\n");
    let server = folder.serve();
    let fingerprint = server.get("/v1/models/tiny").ok()["fingerprint"].as_str().unwrap().to_owned();
    let layouts = ["tiny", "spm-bpe-bytes"].map(|model| {
        folder.run(&format!("documents encode --model {model} --field text --layouts layouts --format ids"), row).ok();
        folder.read("layouts")
    });
    // Only the second row is the other model's.
    folder.write("layouts", layouts.concat());
    for place in [String::new(), format!("--server {}", server.address)] {
        let job = format!("documents decode --model tiny --layouts layouts --on-error blank {place}");
        folder.run(&job, "3\n3\n").fails(&format!("but --model has {fingerprint}"));
        assert_eq!(folder.run(&format!("{job} --fingerprint {fingerprint}"), "3\n3\n").ok(), row.repeat(2));
    }
}

#[test]
fn what_a_default_server_could_not_decode_is_not_encoded_unasked() {
    let folder = folder_with(&[]);
    let (server, flags) = (folder.serve(), "--model tiny --field text --layouts layouts");
    let encode = |more: &str, text: &str| {
        folder.run(&format!("documents encode {flags} {more}"), json!({"text": text}).to_string())
    };
    let dense = format!("<p>{}</p>", "a<b>a</b>a<i>a</i>".repeat(100)).repeat(500);
    let (html, remote) = ("--document-format html", format!("--document-format html --server {}", server.address));
    encode(html, &dense).fails("bytes, but a server with default settings accepts at most 16777216");
    encode(&remote, &dense).says("could not be sent back for decoding").fails("max_body_bytes");
    encode("", &"Hello\n".repeat(100_001)).fails("100001 segments");

    let segments = encode(&format!("{html} --max-line-bytes 9000000"), &dense);
    let decoded = folder.run(&format!("documents decode {flags}"), segments.ok());
    assert!(decoded.ok() == format!("{}\n", json!({"text": dense})));
}

#[test]
fn a_row_whose_layouts_pass_the_longest_line_is_not_encoded() {
    const LIMIT: usize = 128 << 20;
    let row = format!(r#"{{"text":"hello","more":"{}"}}"#, "x".repeat(LIMIT - 50));
    let job = format!("documents encode --model tiny --field text --layouts layouts --max-line-bytes {LIMIT}");
    folder_with(&[]).run(&job, row).fails(&format!("`tokend documents decode` reads at most {LIMIT}"));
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
        decode(key, value).fails(400, "invalid_request", "`texts` cannot be combined with");
    }
    decode("texts", json!(["a", "b"])).fails(422, "wrong_segment_count", "2 translations");
}
