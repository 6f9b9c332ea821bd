//! Files, pipes, compression and shards.

use std::fs::{self, File};
use std::io::{Read, Write};

use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::{Ran, corpus, folder_with};

const ENCODE: &str = "encode --model spm-unigram --chunk-bytes 2000";

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
}

fn gunzip(packed: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    MultiGzDecoder::new(packed).read_to_end(&mut plain).unwrap();
    plain
}

#[test]
fn compressed_files_are_known_by_their_extensions() {
    let (folder, text) = (folder_with(&["spm-unigram"]), corpus(300));
    let (front, back) = text.split_at(text.floor_char_boundary(1000));
    let zstd = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    folder.write("in.GZ", [gzip(front), gzip(back)].concat()).write("in.zst", [zstd(front), zstd(back)].concat());
    folder.run(&format!("{ENCODE} --input in.GZ --output out.zst"), "").ok();
    folder.run(&format!("{ENCODE} --input in.zst --output out.gz"), "").ok();

    let plain = folder.run(ENCODE, &text).output;
    assert!(gunzip(&folder.read("out.gz")) == plain);
    assert!(zstd::decode_all(&*folder.read("out.zst")).unwrap() == plain);
    assert_eq!(folder.list("out"), ["out.gz", "out.zst"]);
}

#[test]
fn padded_gzip_long_zstd_xz_and_bzip2_are_read() {
    let folder = folder_with(&[]);
    let mut long = zstd::Encoder::new(Vec::new(), 1).unwrap();
    long.window_log(31).and_then(|()| long.write_all(b"hello\nworld\n")).unwrap();
    folder.write("in.zst", long.finish().unwrap());
    folder.write("in.gz", [gzip("hello\n"), vec![0; 40_000], gzip("world\n"), vec![0; 512]].concat());
    for file in ["in.xz", "in.BZ2"] {
        folder.run(&format!("decode --model tiny --output {file} --chunk-bytes 1"), "hello\nworld").ok();
    }
    for file in folder.list("in.") {
        assert_eq!(folder.run(&format!("encode --model tiny --format ids --input {file}"), "").ok(), "1 3 2\n1 4 2\n");
    }
    folder.write("in.gz", [gzip("hello\n"), b"\0\0more than a header".into()].concat());
    folder.run("encode --model tiny --input in.gz", "").fails("cannot read");
}

#[test]
fn another_compression_is_not_taken_for_plain_text() {
    let folder = folder_with(&[]);
    folder.write("in.lz4", "hello").write("in.xz", b"\xFD7zXZ\0").write("in.bz2", "hello");
    folder
        .run("encode --model tiny --input in.lz4 --on-error blank", "")
        .fails("in.lz4: tokend supports only gzip, zstd");
    folder.run("encode --model tiny --output out.ZIP", "hello").fails("out.ZIP: tokend supports only gzip, zstd");
    for damaged in ["in.xz", "in.bz2"] {
        folder.run(&format!("encode --model tiny --input {damaged} --output out"), "").fails("cannot read");
    }
    assert!(folder.list("out").is_empty());
}

#[test]
fn an_empty_corpus_makes_a_valid_compressed_file() {
    let folder = folder_with(&["spm-unigram"]);
    for file in ["out.gz", "out.zst"] {
        folder.run(&format!("{ENCODE} --output {file}"), "").ok();
        assert!(!folder.read(file).is_empty());
        assert_eq!(folder.run(&format!("{ENCODE} --input {file}"), "").ok(), "");
    }
}

#[test]
fn a_compressed_file_that_was_cut_short_is_an_error() {
    let (folder, text) = (folder_with(&["spm-unigram"]), corpus(300));
    for (file, packed) in [("in.gz", gzip(&text)), ("in.zst", zstd::encode_all(text.as_bytes(), 1).unwrap())] {
        folder.write(file, &packed[..packed.len() - 3]);
        folder.run(&format!("{ENCODE} --input {file} --output out"), "").fails(&format!("cannot read {file}"));
        assert!(!folder.path().join("out").exists());
    }
}

#[test]
fn shards_are_cut_by_lines_and_make_up_the_whole() {
    let (folder, text) = (folder_with(&["spm-unigram"]), format!("\u{FEFF}{}last", corpus(100)));
    folder.write("in", &text).write("in.gz", gzip(&text)).write("two", "a\nb\n");
    let shards = |input: &str, count| -> Vec<String> {
        let run = |index| folder.run(&format!("{ENCODE} --input {input} --shard {index}/{count}"), "").ok().into();
        (0..count).map(run).collect()
    };
    let lens = |shards: Vec<String>| shards.iter().map(|shard| shard.lines().count()).collect::<Vec<_>>();
    assert_eq!(shards("in", 3).concat(), folder.run(ENCODE, &text).ok());
    assert_eq!(shards("in.gz", 3), shards("in", 3));
    assert_eq!(lens(shards("in", 3)), [33, 34, 34]);
    assert_eq!(lens(shards("two", 4)), [0, 1, 0, 1]);

    folder.write("bad", b"a\nb\nc\n\xFF\n");
    folder.run(&format!("{ENCODE} --input bad --shard 1/2"), "").fails("line 4: ");
    folder.run(&format!("{ENCODE} --shard 0/2"), "a\n").fails("needs a file");
    assert_eq!(folder.run(&format!("{ENCODE} --input in --shard 3/3"), "").says("counts from 0").code, Some(2));
}

#[test]
fn a_failed_job_leaves_the_last_output_as_it_was() {
    let folder = folder_with(&[]);
    folder.write("out", "old").run("encode --model tiny --output out", b"hello\n\xFF\n").fails("line 2");
    folder.run("encode --model tiny --input absent --output out", "").fails("cannot read absent");
    folder.run("encode --model tiny --input out --output ./out", "").fails("would replace the input");
    assert_eq!((folder.list("out"), folder.read("out")), (vec!["out".into()], b"old".into()));
    folder.run("encode --model tiny --output absent/out", "").fails("cannot write absent/out");
}

#[test]
fn a_link_is_written_through() {
    let folder = folder_with(&[]);
    std::os::unix::fs::symlink("real", folder.write("real", "old").path().join("link")).unwrap();
    folder.run("encode --model tiny --format ids --input - --output link", "hello").ok();
    assert_eq!(folder.read("real"), b"1 3 2\n");
    assert!(fs::symlink_metadata(folder.path().join("link")).unwrap().is_symlink());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let folder = folder_with(&[]);
    let full = File::options().write(true).open("/dev/full").unwrap();
    let job = folder.job("encode --model tiny").stdout(full).spawn().unwrap();
    Ran::feeding(job, b"hello").fails("cannot write standard output: No space left on device");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = folder_with(&["spm-unigram"]);
    let mut job = folder.job(ENCODE).spawn().unwrap();
    drop(job.stdout.take());
    let ran = Ran::feeding(job, corpus(1000).as_bytes());
    assert_eq!((ran.code, &*ran.log), (Some(0), ""));
}
