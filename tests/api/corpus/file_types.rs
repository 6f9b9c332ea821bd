//! Input that is not lines of text, and outputs that are named for what they would not hold.

use super::files::gzip;
use super::{corpus, folder_with};

const ENCODE: &str = "encode --model tiny --add-special-tokens false";

#[test]
fn binary_input_is_refused_and_not_advised_to_be_blanked() {
    let folder = folder_with(&[]);
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let mut gzip_with_line_feed = gzip("hello\n");
    gzip_with_line_feed.splice(3..5, [0x01, b'\n']);
    let inputs = [
        utf16("hello\nworld\n", u16::to_le_bytes),
        utf16("hello\nworld\n", u16::to_be_bytes),
        // Its first line is valid UTF-8, and has no NUL.
        utf16("Привет\nмир\n", u16::to_le_bytes),
        gzip("hello\n"),
        gzip_with_line_feed,
        zstd::encode_all(corpus(50).as_bytes(), 1).unwrap(),
    ];
    for input in inputs {
        for flags in ["", "--on-error blank --whole-lines"] {
            let ran = folder.run(&format!("{ENCODE} --output out {flags}"), &input);
            ran.fails("NUL byte");
            assert!(!ran.log.contains("--on-error"), "{}", ran.log);
        }
    }
    folder.write("in.tar.gz", gzip(&format!("{:\0<512}hello\nworld\n", "in.txt")));
    folder.run(&format!("{ENCODE} --input in.tar.gz --shard 1/2 --output out"), "").fails("if it is an archive");
    assert!(folder.list("out").is_empty());
    assert_eq!(folder.run(ENCODE, "hello\nworld\0\n").ok(), "hello\nworld\n");
}

#[test]
fn lines_that_end_in_carriage_returns_are_refused() {
    let folder = folder_with(&[]);
    for text in ["hello\rworld", "hello\rworld\r", "hello\rworld\rhello\r\n", &"hello\r".repeat(1000)] {
        folder
            .run(&format!("{ENCODE} --max-line-bytes 100 --on-error blank"), text)
            .fails("end in a carriage return alone");
    }
    assert_eq!(folder.run(ENCODE, "hello\r").ok(), "hello\n");
    assert_eq!(folder.run(ENCODE, "hello\rworld\rhello\nworld\n").ok(), "hello world hello\nworld\n");
    assert_eq!(folder.run(&format!("{ENCODE} --whole-lines"), "hello\rworld").ok(), "hello world\n");
}

#[test]
fn columns_are_refused_unless_whole_lines_are_meant() {
    let (folder, row) = (folder_with(&[]), "hello\tworld\n");
    for text in [&row.repeat(2), "\u{FEFF}a\tb\tc\r\n\r\n\t\t\r\na\tb\tc", &(row.repeat(100) + "hello\n")] {
        for job in [ENCODE, &format!("{ENCODE} --chunk-bytes 1 --on-error blank"), "decode --model tiny"] {
            folder.run(job, text).says("--whole-lines").fails("tab-separated columns");
        }
    }
    for text in [row, &(row.repeat(99) + "hello\n"), "a\tb\na\tb\tc\n"] {
        assert_eq!(folder.run(ENCODE, text).ok().lines().count(), text.lines().count());
    }
    assert_eq!(folder.run(&format!("{ENCODE} --whole-lines"), row.repeat(2)).ok(), "hello world\nhello world\n");
}

#[test]
fn shards_and_resumed_jobs_judge_by_the_start_of_the_whole_input() {
    let (folder, rows) = (folder_with(&[]), "hello\tworld\n".repeat(100));
    folder.write("table.gz", gzip(&(rows.clone() + &"hello\n".repeat(100))));
    folder.run(&format!("{ENCODE} --input table.gz --shard 1/2"), "").fails("tab-separated");
    folder.write("text", "hello\n".repeat(100) + &rows);
    assert_eq!(folder.run(&format!("{ENCODE} --input text --shard 1/2"), "").ok(), "hello world\n".repeat(100));

    let job = format!("{ENCODE} --input in --output out --chunk-bytes 100");
    folder.write("in", [rows.as_bytes(), b"\xFF"].concat()).run(&format!("{job} --whole-lines"), "").fails("line 101");
    folder.run(&format!("{job} --on-error blank --resume"), "").fails("tab-separated");
    folder.run(&format!("{job} --on-error blank --whole-lines"), "").says("done before resuming").ok();
}

#[test]
fn a_name_for_records_is_refused_in_any_case_and_compression() {
    let folder = folder_with(&[]);
    folder.write("a.tsv", "hello").write("a.TSV.Gz", gzip("hello")).write("a.csv", "hello");
    folder.write("a.JsonL", "hello").write("a.jsonl.zst", zstd::encode_all(&b"hello"[..], 1).unwrap());
    for file in folder.list("a.") {
        folder.run(&format!("{ENCODE} --input {file}"), "").says(&file).fails("--whole-lines");
        assert_eq!(folder.run(&format!("{ENCODE} --input {file} --whole-lines"), "").ok(), "hello\n");
    }
}

#[test]
fn json_lines_are_read_only_by_decoding_them_as_such() {
    let (folder, object) = (folder_with(&[]), "{\"ids\":\t[3]}\n");
    folder.run(&format!("{ENCODE} --format jsonl"), object.repeat(2)).fails("JSON syntax would be tokenized");
    folder.run("decode --model tiny", object).fails("pass `--format jsonl`");
    folder.write("in.jsonl", object.repeat(2));
    folder.run("decode --model tiny --input in.jsonl --format ids", "").fails("pass `--format jsonl`");
    let decoded = folder.run("decode --model tiny --input in.jsonl --format jsonl", "");
    assert_eq!(decoded.ok(), "{\"text\":\"hello\"}\n".repeat(2));
}

#[test]
fn an_output_is_not_named_for_another_format() {
    let folder = folder_with(&[]);
    for output in ["out.npy", "out.NPY.gz", "out.parquet"] {
        folder.run(&format!("{ENCODE} --format ids --whole-lines --output {output}"), "hello").fails("binary format");
    }
    folder.run(&format!("{ENCODE} --output out.jsonl"), "hello").fails("pass `--format jsonl`");
    assert!(folder.list("out").is_empty());
    folder.run(&format!("{ENCODE} --format jsonl --output out.jsonl"), "hello").ok();
}

#[test]
fn ids_are_not_decoded_as_tokens_unless_that_is_asked_for() {
    let folder = folder_with(&["moses"]);
    let server = folder.serve();
    for place in [String::new(), format!("--server {}", server.address)] {
        let decode = |flags, text| folder.run(&format!("decode --model {flags} {place}"), text);
        decode("tiny", "1 3 2\n\n4\n").fails("pass `--format ids`");
        assert_eq!(decode("tiny --format tokens", "1 3 2\n").ok(), "1 3 2\n");
        assert_eq!(decode("tiny", "2024\nhello\n").ok(), "2024\nhello\n");
        // It has no ids.
        assert_eq!(decode("moses", "1 3 2\n").ok(), "1 3 2\n");
    }
}

#[test]
fn a_token_that_holds_a_space_is_never_written_between_spaces() {
    let folder = folder_with(&["onmt-separators"]);
    let server = folder.serve();
    for place in [String::new(), format!("--server {}", server.address)] {
        let encode = |flags| folder.run(&format!("encode --model onmt-separators {flags} {place}"), "a\nb c\n");
        encode("").says("--format jsonl").fails("line 2: a token contains a space");
        assert!(encode("--format jsonl").ok().contains(r#"["b"," ","c"]"#));
    }
}
