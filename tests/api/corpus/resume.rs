//! Jobs that are killed or fail, and go on.

use std::fs::File;
use std::io::Write;
use std::process::Child;
use std::time::SystemTime;

use serde_json::json;

use super::{BERT, Ran, corpus, folder_with};
use crate::server::{Folder, eventually};

pub const ENCODE: &str = "encode --model tiny --chunk-bytes 1000 --threads 2";

/// A job that has made a checkpoint, and waits for the rest of its input.
pub fn halfway(folder: &Folder, output: &str, text: &str) -> Child {
    let mut job = folder.job(&format!("{ENCODE} --output {output}")).spawn().unwrap();
    job.stdin.as_ref().unwrap().write_all(&text.as_bytes()[..text.len() / 2]).unwrap();
    eventually("there is a checkpoint", || folder.path().join(format!("{output}.checkpoint")).exists());
    assert!(job.try_wait().unwrap().is_none());
    job
}

pub fn kill(mut job: Child) {
    job.kill().unwrap();
    job.wait().unwrap();
}

/// A job on the file `in`, which has stopped at its last line.
fn stopped() -> Folder {
    let folder = folder_with(&[]);
    folder.write("in", [corpus(200).as_bytes(), b"\xFF\n"].concat());
    folder.run(&format!("{ENCODE} --input in --output out"), "").fails("line 201");
    assert_eq!(folder.list("out"), ["out.checkpoint", "out.part"]);
    folder
}

fn resume(folder: &Folder, flags: &str) -> Ran {
    folder.run(&format!("{ENCODE} --input in --output out --resume --on-error blank {flags}"), "")
}

#[test]
fn a_killed_job_goes_on_to_the_same_bytes() {
    let (folder, text) = (folder_with(&[]), corpus(500));
    for extension in ["txt", "gz", "zst"] {
        let (whole, out) = (format!("whole.{extension}"), format!("out.{extension}"));
        folder.run(&format!("{ENCODE} --output {whole} --resume"), &text).ok();
        kill(halfway(&folder, &out, &text));
        assert!(!folder.path().join(&out).exists());
        // A write that the kill cut short.
        let mut draft = File::options().append(true).open(folder.path().join(format!("{out}.part"))).unwrap();
        draft.write_all(&[b'x'; 100_000]).unwrap();

        let ran = folder.run(&format!("{ENCODE} --output {out}"), &text);
        ran.says("encoded 500 lines").says("done before resuming").ok();
        assert!(folder.read(&out) == folder.read(&whole));
        assert_eq!(folder.list(&out), [out]);
    }
}

#[test]
fn a_shard_that_stopped_at_a_bad_line_goes_on_past_it() {
    let (folder, shard) = (stopped(), format!("{ENCODE} --input in --shard 1/2"));
    folder.run(&format!("{shard} --output out --restart"), "").fails("line 201");
    resume(&folder, "--shard 1/2").says("done before resuming").says("line 201").ok();
    assert!(folder.read("out") == folder.run(&format!("{shard} --on-error blank"), "").output);
}

#[test]
fn a_changed_pipe_is_refused() {
    let (folder, text) = (folder_with(&[]), corpus(500));
    kill(halfway(&folder, "out", &text));
    let resume = |text: &str| folder.run(&format!("{ENCODE} --output out --resume"), text);
    resume(&text.replacen('0', "1", 1)).fails("the input has changed");
    resume("").fails("the input has changed");
    resume(&text).says("done before resuming").ok();
}

#[test]
fn a_changed_file_is_refused() {
    let folder = stopped();
    let (text, file) = (folder.read("in"), File::open(folder.path().join("in")).unwrap());
    let modified = file.metadata().unwrap().modified().unwrap();
    let changes = [
        ([&text, b"more\n".as_slice()].concat(), modified),
        ([b"1", &text[1..]].concat(), modified),
        ([&text[..text.len() - 2], b"a\n"].concat(), SystemTime::UNIX_EPOCH),
    ];
    for (changed, time) in changes {
        folder.write("in", changed);
        file.set_modified(time).unwrap();
        resume(&folder, "").fails("the input has changed");
    }
    folder.run(&format!("{ENCODE} --input in --output out --restart"), "").ok();
    assert_eq!(folder.list("out"), ["out"]);
}

#[test]
fn another_model_or_setting_is_refused() {
    let folder = stopped();
    resume(&folder, "--format ids").fails("started with a different `format`");
    resume(&folder, "--shard 0/2").fails("started with a different `shard`");
    resume(&folder, "--max-length 9").fails("started with a different `max_length`");
    resume(folder.write("models/tiny.toml", format!("{BERT}\ndo_lower_case = false")), "")
        .fails("the model has changed");
    resume(folder.write("models/tiny.toml", BERT), "").says("done before resuming").ok();
}

#[test]
fn another_job_is_refused_until_a_restart_discards_the_first() {
    let (folder, job) = (stopped(), format!("{ENCODE} --output out --format ids"));
    let files = || ["out.checkpoint", "out.part"].map(|file| folder.read(file));
    let before = files();
    folder.run(&job, "hello").says("cannot resume").fails("pass --restart");
    folder.run(&format!("{job} --restart"), "a\tb\nc\td\n").fails("tab-separated");
    assert_eq!(folder.run(&format!("{job} --restart --resume"), "hello").code, Some(2));
    assert!(files() == before);
    folder.run(&format!("{job} --restart"), "hello").ok();
    assert_eq!((folder.list("out"), folder.read("out")), (vec!["out".into()], b"1 3 2\n".into()));
}

#[test]
fn a_job_that_was_killed_before_its_first_checkpoint_starts_again() {
    let (folder, job) = (folder_with(&[]), format!("{ENCODE} --output out --format ids"));
    let waiting = folder.job(&job).spawn().unwrap();
    waiting.stdin.as_ref().unwrap().write_all("hello\n".repeat(101).as_bytes()).unwrap();
    eventually("the job has its files", || folder.list("out").len() == 2);
    kill(waiting);
    folder.write("out.part", "half a chunk").run(&job, "hello").ok();
    assert_eq!((folder.list("out"), folder.read("out")), (vec!["out".into()], b"1 3 2\n".into()));

    folder.write("out.part", "half a chunk").run(&format!("{job} --resume"), "world").ok();
    assert_eq!(folder.read("out"), b"1 4 2\n");
}

#[test]
fn a_seed_is_drawn_printed_and_kept_for_resuming() {
    let folder = folder_with(&["spm-unigram"]);
    folder.write("in", [corpus(200).as_bytes(), b"\xFF\n"].concat());
    let run = |flags: &str| {
        folder.run(&format!("encode --model spm-unigram --alpha 0.2 --chunk-bytes 999 --input in {flags}"), "")
    };
    let seed =
        |ran: &Ran| ran.log.lines().find_map(|line| line.strip_prefix("sampling with --seed ")).unwrap().to_owned();
    assert!(run("--on-error blank").ok() != run("--on-error blank").ok());

    let drawn = seed(run("--output out").says("line 201"));
    run("--output out --seed 4294967296").fails("a different `sample`");
    assert_eq!(seed(run("--output out --on-error blank").says("done before resuming")), drawn);
    assert!(folder.read("out") == run(&format!("--on-error blank --seed {drawn}")).output);

    run("--output out --seed 0").fails("line 201");
    assert_eq!(seed(&run("--output out")), "0");
    assert_ne!(seed(&run("--output out --restart")), "0");
}

#[test]
fn a_damaged_draft_or_checkpoint_is_refused() {
    let folder = stopped();
    resume(folder.write("out.part", "x"), "").fails("out.part has been changed");
    resume(folder.write("out.checkpoint", "{"), "").fails("out.checkpoint is damaged");
    resume(folder.write("out.checkpoint", r#"{"version": 2}"#), "").fails("version 2");
    folder.run(&format!("{ENCODE} --resume"), "").fails("--resume needs --output");
}

#[test]
fn a_part_that_something_else_has_rewritten_is_refused() {
    let folder = folder_with(&[]);
    folder.write("a", corpus(200)).write("b", [corpus(199).as_bytes(), b"\xFF\n"].concat());
    let run = |flags: &str| folder.run(&format!("{ENCODE} --input a --input b --output x --output y {flags}"), "");
    run("").fails("line 200");
    for name in ["x.part", "y.part"] {
        let part = folder.read(name);
        folder.write(name, [b"!", &part[1..]].concat());
        run("--on-error blank --resume").fails(&format!("{name} has been changed"));
        folder.write(name, part);
    }
    // A job that is resumed twice has a checksum for the work of both earlier runs.
    run("").fails("line 200");
    run("--on-error blank").says("done before resuming").ok();
    assert!(folder.read("y") == folder.run(&format!("{ENCODE} --input b --on-error blank"), "").output);
}

#[test]
fn a_further_output_that_another_job_has_begun_is_left_to_it() {
    let folder = stopped();
    let job = format!("{ENCODE} --input in --output first --max-tokens 9999 --rejects out");
    let part = folder.read("out.part");
    folder.run(&format!("{job} --resume"), "").fails("out.part is the unfinished output of another job");
    assert!(folder.read("out.part") == part);
    folder.run(&format!("{job} --restart"), "").fails("line 201");
    folder.run(&format!("{job} --on-error blank"), "").says("done before resuming").ok();
    assert_eq!(folder.list("out"), ["out"]);
}

#[test]
fn a_checkpoint_of_version_1_is_read() {
    let folder = folder_with(&[]);
    let fingerprint = &folder.serve().get("/v1/models/tiny").ok()["fingerprint"];
    let checkpoint = json!({
        "version": 1,
        "job": {
            "fingerprint": fingerprint,
            "input": null,
            "settings": {"command": "encode", "format": "ids", "fields": ["ids"]},
        },
        "done": {
            "counts": {"lines": 1, "tokens": 3, "bytes": 6, "blanked": 0, "newlines": 0},
            "input_crc32": 0x363A_3020,
            "output_bytes": 5,
        },
    });
    folder.write("out.checkpoint", checkpoint.to_string()).write("out.part", "kept\ndropped");
    folder
        .run(&format!("{ENCODE} --format ids --output out --resume"), "hello\nworld\n")
        .says("2 lines, 6 tokens")
        .ok();
    assert_eq!(folder.read("out"), b"kept\n1 4 2\n");
}

#[test]
fn two_jobs_cannot_write_one_file() {
    let (folder, text) = (folder_with(&[]), corpus(500));
    let first = halfway(&folder, "out", &text);
    folder.run(&format!("{ENCODE} --output out"), "").fails("another job is writing");
    Ran::feeding(first, &text.as_bytes()[text.len() / 2..]).ok();
    assert!(folder.read("out") == folder.run(ENCODE, &text).output);
}
