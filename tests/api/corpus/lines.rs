//! What becomes of each line.

use std::io::Write;

use serde_json::{Value, json};

use super::{BERT, Ran, VOCAB, corpus, folder_with};
use crate::server::data;

const TINY: &str = "encode --model tiny --add-special-tokens false";

#[test]
fn each_format_has_a_line_for_each_line() {
    let (folder, text) = (folder_with(&[]), "Hello worlds\n\n \nworld?\n");
    let ran = folder.run("encode --model tiny", text);
    assert_eq!(ran.ok(), "[CLS] hello world ##s [SEP]\n[CLS] [SEP]\n[CLS] [SEP]\n[CLS] world [UNK] [SEP]\n");
    assert_eq!(ran.says("encoded 4 lines, 13 tokens in ").log.lines().count(), 1);
    assert_eq!(folder.run(&format!("{TINY} --format ids"), text).ok(), "3 4 5\n\n\n4 0\n");
    assert_eq!(
        folder.run(&format!("{TINY} --format jsonl --fields offsets,ids"), "Hello worlds\n\n").ok(),
        "{\"ids\":[3,4,5],\"offsets\":[[0,5],[6,11],[11,12]],\"count\":3}\n{\"ids\":[],\"offsets\":[],\"count\":0}\n"
    );
    assert_eq!(folder.run(TINY, "").says("encoded 0 lines").ok(), "");
}

#[test]
fn a_line_is_what_the_api_answers() {
    let models = ["spm-unigram", "spm-framed", "spm-bpe-bytes", "bert-cased", "bpe-ids"];
    let (folder, text) = (folder_with(&models), corpus(60) + "☃ \"a\\b\"\t \n");
    let (server, texts) = (folder.serve(), text.lines().collect::<Vec<_>>());
    for model in models {
        let run = |format| folder.run(&format!("encode --model {model} --format {format}"), &text).ok().to_owned();
        let answer = server.post("/v1/batch/encode", &json!({"model": model, "texts": texts}));
        assert_eq!(answer.text, format!("{{\"results\":[{}]}}", run("jsonl").trim_end().replace('\n', ",")));
        for field in ["tokens", "ids"] {
            let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let line =
                |item: &Value| item[field].as_array().unwrap().iter().map(spell).collect::<Vec<_>>().join(" ") + "\n";
            assert_eq!(run(field), answer.ok()["results"].as_array().unwrap().iter().map(line).collect::<String>());
        }
    }
}

#[test]
fn neither_threads_nor_chunks_change_the_output() {
    let (folder, text) = (folder_with(&["spm-unigram"]), corpus(25_000));
    let plain = folder.run("encode --model spm-unigram --threads 1 --chunk-bytes 100000000", &text);
    assert_eq!(plain.ok().lines().count(), 25_000);
    assert!(folder.run("encode --model spm-unigram --threads 7 --chunk-bytes 500", &text).ok() == plain.ok());
}

#[test]
fn only_a_line_feed_ends_a_line() {
    let text = "hello\rworld\u{2028}hello\u{85}\u{B}\u{C} world\n";
    assert_eq!(folder_with(&[]).run(TINY, text).ok(), "hello world hello world\n");
}

#[test]
fn how_a_corpus_was_saved_changes_nothing() {
    // This model keeps every character, so a stray mark or carriage return would show.
    let (folder, command) = (folder_with(&["spm-unigram-raw"]), "encode --model spm-unigram-raw");
    let clean = folder.run(command, "één\n\ntwo\n");
    assert_ne!(folder.run(command, "één\r\r\n\ntwo\n").ok(), clean.ok());
    let utf16: Vec<_> = "\u{FEFF}één\r\n\r\ntwo\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in ["\u{FEFF}één\n\ntwo\n".as_bytes(), "één\r\n\r\ntwo\r\n".as_bytes(), "één\n\ntwo".as_bytes(), &utf16]
    {
        assert_eq!(folder.run(command, saved).ok(), clean.ok());
    }
}

#[test]
fn how_a_model_was_saved_changes_nothing() {
    let folder = folder_with(&[]);
    folder.write("models/bpe.toml", "kind = 'bpe'\ncodes = 'codes.txt'");
    let files = [
        ("tiny", "models/vocab.txt", VOCAB, "[CLS] world ##s [SEP]\n"),
        ("bpe", "models/codes.txt", "#version: 0.2\nw o\nd s</w>\n", "wo@@ r@@ l@@ ds\n"),
        ("tiny", "models/tiny.toml", BERT, "[CLS] world ##s [SEP]\n"),
    ];
    for (model, file, clean, expected) in files {
        let run = |saved: String| folder.write(file, saved).run(&format!("encode --model {model}"), "worlds");
        assert_eq!(run(clean.replace('\n', "\r")).ok(), expected);
        assert_eq!(run(format!("\u{FEFF}{}", clean.trim_end().replace('\n', "\r\n"))).ok(), expected);
    }
}

#[test]
fn a_bad_line_stops_the_job_with_its_number_or_is_left_empty() {
    let (folder, limit) = (folder_with(&[]), format!("{TINY} --max-line-bytes 6 --chunk-bytes 9"));
    let text = [b"hello\nworlds\r\nw\xE9rld\nworldss\n", "x".repeat(200_000).as_bytes(), b"\nhello"].concat();
    folder.run(&limit, &text).fails("line 3: byte 2 is not valid UTF-8");
    folder.run(&limit, "hello\nworldss").fails("line 2: it is longer than --max-line-bytes, which is 6");

    let ran = folder.run(&format!("{limit} --on-error blank"), &text);
    assert_eq!(ran.ok(), "hello\nworld ##s\n\n\n\nhello\n");
    ran.says("warning: line 3: ").says("warning: line 4: ").says("warning: line 5: ").says("3 bad lines left empty");
    // Not even the frame is written for it.
    assert_eq!(folder.run("encode --model tiny --on-error blank", b"\xFF\n\n").ok(), "\n[CLS] [SEP]\n");
}

#[test]
fn a_job_that_fails_does_not_wait_for_more_input() {
    let folder = folder_with(&[]);
    let mut job = folder.job("encode --model tiny --chunk-bytes 1").spawn().unwrap();
    let mut open = job.stdin.take().unwrap();
    open.write_all(b"hello\n\xFF\n").unwrap();
    Ran::feeding(job, b"").fails("line 2");
}

#[test]
fn each_format_is_decoded() {
    let folder = folder_with(&[]);
    let decode = |flags, text| folder.run(&format!("decode --model tiny {flags}"), text);
    assert_eq!(decode("", "[CLS] hello  world ##s [SEP]\r\n\nnew").ok(), "hello worlds\n\nnew\n");
    assert_eq!(decode("--format ids --skip-special-tokens false", "1 3\t4 5 \n\n").ok(), "[CLS] hello worlds\n\n");
    let objects = "{\"ids\":[3],\"count\":1}\n\n{\"tokens\":[\"new\"],\"ids\":[0]}\n";
    assert_eq!(decode("--format jsonl", objects).ok(), "{\"text\":\"hello\"}\n{\"text\":\"\"}\n{\"text\":\"new\"}\n");

    decode("--format ids", "3\n3 -100\n").fails("line 2: item 2 is not a token id");
    decode("--format ids", "3\n6\n").fails("line 2: id 6 is not in this model's vocabulary");
    decode("--format jsonl", "{\"text\":\"a\"}").fails("line 1: it is not a JSON object with a list");
    assert_eq!(decode("--format ids --on-error blank", "3 6\nx\n4\n").ok(), "\n\nworld\n");
}

#[test]
fn a_decoded_newline_becomes_a_space_except_in_json_lines() {
    let (folder, command) = (folder_with(&["spm-bpe-bytes"]), "decode --model spm-bpe-bytes");
    let ran = folder.run(command, "a <0x0A> <0x0A> b\nc\n");
    assert_eq!(ran.says("2 newlines turned into a space").ok(), "a  b\nc\n");
    let ran = folder.run(&format!("{command} --format jsonl"), r#"{"tokens": ["a", "<0x0A>", "b"]}"#);
    assert_eq!(ran.ok(), "{\"text\":\"a\\nb\"}\n");
    assert!(!ran.log.contains("newline"), "{}", ran.log);
}

#[test]
fn a_model_is_a_name_a_toml_or_a_file() {
    let (folder, text) = (folder_with(&["spm-unigram"]), corpus(5));
    let run = |model: &str| folder.run(&format!("encode --model {model}"), &text);
    let named = run("spm-unigram");
    for path in [data().join("models/spm-unigram.toml"), "files/spm-unigram.model".into()] {
        assert_eq!(
            Ran::feeding(folder.job("encode --model").arg(path).spawn().unwrap(), text.as_bytes()).ok(),
            named.ok()
        );
    }
    run("absent").fails(
        r#"absent: there is no such file or configured model; the configured models are ["spm-unigram", "tiny"]"#,
    );
    folder.write("notes.txt", "does not recognize this");
    run("notes.txt").fails("describe the model in a TOML file with `kind`");

    // A broken config stands in the way of its names, and of nothing else.
    folder.write("models/broken.toml", format!("{BERT}\nlower = true"));
    run("broken").fails("broken.toml:3: unknown key `lower`");
    assert_eq!(run("files/spm-unigram.model").ok(), named.ok());
}

#[test]
fn what_cannot_work_is_refused_before_any_line() {
    let folder = folder_with(&["bpe-v02"]);
    folder.run("encode --model bpe-v02 --format ids", "").fails("no vocabulary");
    folder.run("decode --model bpe-v02 --format ids", "").fails("no vocabulary");
    folder.run("encode --model tiny --max-length 1", "").fails("special tokens alone take 2");
    folder.run("encode --model tiny --fields ids", "").fails("--fields works only with `--format jsonl`");
    folder.run("encode --model tiny --fingerprint 00", "").fails("but --fingerprint is 00");

    let summary = folder.run(TINY, "").log;
    let fingerprint = summary.trim_end().rsplit(' ').next().unwrap();
    assert_eq!(folder.run(&format!("{TINY} --fingerprint {fingerprint}"), "hello").ok(), "hello\n");
}
