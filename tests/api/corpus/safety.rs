//! No job destroys its input, finished work, or a file that is not its own.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Command;

use super::resume::{ENCODE, halfway, kill};
use super::{Ran, corpus, folder_with};

#[test]
fn the_input_is_none_of_the_files_that_a_job_writes() {
    for input in ["out", "out.part", "out.checkpoint", "out.checkpoint.part"] {
        let folder = folder_with(&[]);
        let path = folder.write(input, "hello\n").path().join(input);
        symlink(input, folder.path().join("link")).unwrap();
        for job in ["", "--resume", "--restart"].map(|start| format!("{ENCODE} --output out {start}")) {
            folder.run(&format!("{job} --input {input}"), "").fails("would replace the input");
            folder.run(&format!("{job} --input link"), "").fails("would replace the input");
            let redirected = folder.job(&job).stdin(File::open(&path).unwrap()).spawn().unwrap();
            Ran::feeding(redirected, b"").fails("would replace the input");
        }
        assert_eq!((folder.list("out"), folder.read(input)), (vec![input.into()], b"hello\n".into()));
    }
}

#[test]
fn standard_output_is_not_the_input() {
    let folder = folder_with(&[]);
    let appended = File::options().append(true).open(folder.write("in", "hello\n").path().join("in")).unwrap();
    let job = folder.job(&format!("{ENCODE} --input in")).stdout(appended).spawn().unwrap();
    Ran::feeding(job, b"").fails("standard output would replace the input");
    assert_eq!(folder.read("in"), b"hello\n");
}

#[test]
fn two_outputs_never_share_a_file() {
    let folder = folder_with(&[]);
    for (link, target) in [("link", "out"), ("here", ".")] {
        symlink(target, folder.path().join(link)).unwrap();
    }
    folder.write("in", "hello\n");
    let job = |first, second| format!("{ENCODE} --input in --input in --output {first} --output {second} --restart");
    for other in ["./out", "models/../out", "here/out", "link", "out.part", "out.checkpoint", "out.checkpoint.part"] {
        for job in [job("out", other), job(other, "out")] {
            folder.run(&job, "").fails("would write to the same file");
        }
    }
    assert!(folder.list("out").is_empty());
    folder.run(&job("-", "/dev/fd/1"), "").fails("would write to the same file");
    let redirected = folder.job(&job("-", "out")).stdout(File::create(folder.path().join("out")).unwrap()).spawn();
    Ran::feeding(redirected.unwrap(), b"").fails("would write to the same file");
    folder.run(&job("/dev/null", "/dev/null"), "").ok();
}

#[test]
fn a_file_that_no_job_left_is_overwritten_only_by_a_restart() {
    for (file, words) in [("out.part", "has no checkpoint"), ("out.checkpoint", "is damaged")] {
        let folder = folder_with(&[]);
        folder.write(file, "mine").run(&format!("{ENCODE} --output out"), "hello").says("--restart").fails(words);
        assert_eq!((folder.list("out"), folder.read(file)), (vec![file.into()], b"mine".into()));
        folder.run(&format!("{ENCODE} --output out --restart"), "hello").ok();
        assert_eq!((folder.list("out"), folder.read("out")), (vec!["out".into()], b"[CLS] hello [SEP]\n".into()));
    }
}

#[test]
fn a_job_never_writes_over_its_model() {
    let folder = folder_with(&[]);
    folder.write("v", "[UNK]\n[CLS]\n[SEP]").write("m.toml", "kind = 'bert'\nvocab = 'v'");
    for (model, output) in [("v", "v"), ("m.toml", "v"), ("m.toml", "m.toml")] {
        let before = folder.read(output);
        folder
            .run(&format!("encode --model {model} --output {output}"), "a")
            .fails("would replace a file of the model");
        assert_eq!(folder.read(output), before);
    }
}

#[test]
fn finished_work_outlives_a_failed_rename() {
    let (folder, text) = (folder_with(&[]), corpus(500));
    let job = halfway(&folder, "out", &text);
    fs::create_dir(folder.path().join("out")).unwrap();
    Ran::feeding(job, &text.as_bytes()[text.len() / 2..]).fails("the work is kept");

    fs::remove_dir(folder.path().join("out")).unwrap();
    folder.run(&format!("{ENCODE} --output out"), &text).says("500 lines done before resuming").ok();
    assert!(folder.read("out") == folder.run(ENCODE, &text).output);
}

#[test]
fn of_jobs_that_race_for_one_output_only_one_that_succeeded_leaves_it() {
    let folder = folder_with(&[]);
    for lines in 1..=6 {
        folder.write(&format!("in{lines}"), "hello\n".repeat(lines));
    }
    for _ in 0..150 {
        let start = |lines| folder.job(&format!("{ENCODE} --input in{lines} --output out")).spawn().unwrap();
        let jobs = [1, 2, 3, 4, 5, 6].map(start).map(|job| Ran::feeding(job, b""));
        jobs.iter().filter(|job| job.code != Some(0)).for_each(|job| job.fails("another job is writing"));
        let output = String::from_utf8(folder.read("out")).unwrap();
        assert_eq!(output, "[CLS] hello [SEP]\n".repeat(output.lines().count()));
        jobs[output.lines().count() - 1].ok();
        assert_eq!(folder.list("out"), ["out"]);
        fs::remove_file(folder.path().join("out")).unwrap();
    }
}

#[test]
fn an_input_that_changes_during_the_job_fails_it() {
    let (folder, text) = (folder_with(&[]), corpus(20_000));
    let path = folder.path().join("in");
    let open = || File::options().write(true).open(&path).unwrap();
    let cut = || open().set_len(text.len() as u64 / 2).unwrap();
    let rewrite = || open().write_all(b"1").unwrap();
    let replace = || fs::rename(folder.write("new", "hello\n").path().join("new"), &path).unwrap();
    let cases: [(&str, &dyn Fn()); 5] = [
        ("--input in", &cut),
        ("--input in", &rewrite),
        ("--input in", &replace),
        ("--input in --shard 0/2", &cut),
        ("", &cut),
    ];
    for (flags, change) in cases {
        folder.write("in", &text);
        open().set_modified(std::time::UNIX_EPOCH).unwrap();
        let mut job = folder.job(&format!("{ENCODE} {flags}")).stdin(File::open(&path).unwrap()).spawn().unwrap();
        // The job has begun, and gets no further than its unread output lets it.
        job.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        change();
        Ran::feeding(job, b"").fails("changed while it was being read");
    }
}

#[test]
fn an_output_keeps_its_mode_and_is_never_more_open_meanwhile() {
    let (folder, text) = (folder_with(&[]), corpus(500));
    let mode_of = |file| fs::metadata(folder.path().join(file)).unwrap().mode() & 0o777;
    for mode in [0o600, 0o664, 0o440] {
        fs::set_permissions(folder.write("out", "old").path().join("out"), Permissions::from_mode(mode)).unwrap();
        kill(halfway(&folder, "out", &text));
        assert_eq!(mode_of("out.part"), mode | 0o600);
        folder.run(&format!("{ENCODE} --output out"), &text).ok();
        assert_eq!(mode_of("out"), mode);
    }
}

#[test]
fn a_dangling_link_is_written_through_and_a_loop_is_an_error() {
    let folder = folder_with(&[]);
    for (link, target) in [("link", "models/next"), ("models/next", "../real"), ("loop", "loop")] {
        symlink(target, folder.path().join(link)).unwrap();
    }
    folder.run("encode --model tiny --format ids --output link", "hello").ok();
    assert_eq!(folder.read("real"), b"1 3 2\n");
    folder.run("encode --model tiny --output loop", "hello").fails("cannot write loop");
    assert!(["link", "loop"].iter().all(|link| folder.path().join(link).is_symlink()));
}

#[test]
fn a_named_pipe_whose_reader_left_is_an_error() {
    let folder = folder_with(&[]);
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    folder.write("in", corpus(20_000));
    let job = folder.job(&format!("{ENCODE} --input in --output pipe")).spawn().unwrap();
    drop(File::open(pipe).unwrap());
    Ran::feeding(job, b"").fails("cannot write pipe");
}
