//! Finishes the corpus jobs that the release left half done.

use std::fs::{self, File};
use std::io::{self, Read};
use std::time::{Duration, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::Value;

use super::{recorded, stored_config};
use crate::server::{Folder, tokend};

#[derive(Deserialize)]
struct Job {
    arguments: Vec<String>,
    output: String,
    /// These two are in hexadecimal.
    input: String,
    part: String,
    checkpoint: String,
    /// The finished output, uncompressed.
    whole: String,
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn a_stored_checkpoint_resumes_to_the_same_output() {
    let folder = stored_config();
    for job in recorded::<Job>("jobs.jsonl") {
        let output = &job.output;
        folder.write("input", bytes(&job.input)).write(&format!("{output}.part"), bytes(&job.part));
        folder.write(&format!("{output}.checkpoint"), &job.checkpoint);
        let checkpoint: Value = serde_json::from_str(&job.checkpoint).unwrap();
        let modified = Duration::from_secs(checkpoint["job"]["input"]["modified"][0].as_u64().unwrap());
        File::open(folder.path().join("input")).unwrap().set_modified(UNIX_EPOCH + modified).unwrap();
        let part = File::open(folder.path().join(format!("{output}.part"))).unwrap();

        let mut command = tokend(&job.arguments[0]);
        command.args(&job.arguments[1..]).args(["--resume", "--on-error", "blank"]).current_dir(folder.path());
        let ran = command.output().unwrap();
        assert!(ran.status.success(), "{output}: {}", String::from_utf8_lossy(&ran.stderr));

        // Read through the handle of the part, which shows that the job went on in it.
        let whole: Box<dyn Read> = match output.rsplit('.').next() {
            Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(&part)),
            Some("zst") => Box::new(zstd::Decoder::new(&part).unwrap()),
            _ => Box::new(&part),
        };
        assert_eq!(io::read_to_string(whole).unwrap(), job.whole, "{output}");
        assert_eq!(fs::metadata(folder.path().join(output)).unwrap().len(), part.metadata().unwrap().len());
    }
}

#[test]
fn a_job_whose_lines_have_been_corrected_never_mixes_old_ones_in() {
    for (flags, line, old, new) in [
        ("encode --lang fr-FR", "l'eau\n", "l &apos; eau\n", "l&apos; eau\n"),
        ("decode --format tokens", "it ’ s\n", "it ’ s\n", "it’s\n"),
    ] {
        let folder = Folder::with(&[]);
        folder.write("models/m.toml", "kind = 'moses'").write("in", [line.repeat(100).as_bytes(), b"\xff\n"].concat());
        let run = |more: &str| {
            let flags = format!("{flags} --config . --model m --input in --output out --chunk-bytes 64 {more}");
            let (command, flags) = flags.split_once(' ').unwrap();
            tokend(command).args(flags.split_whitespace()).current_dir(folder.path()).output().unwrap().status.success()
        };
        assert!(!run(""));
        // The release would have left these two files.
        let mut checkpoint: Value =
            serde_json::from_slice(&fs::read(folder.path().join("out.checkpoint")).unwrap()).unwrap();
        let done = old.repeat(checkpoint["done"]["counts"]["lines"].as_u64().unwrap() as usize);
        assert!(!done.is_empty() && checkpoint.as_object_mut().unwrap().remove("revision").is_some());
        checkpoint["done"]["output_bytes"] = done.len().into();
        folder.write("out.part", done).write("out.checkpoint", checkpoint.to_string());

        assert!(run("--on-error blank"));
        assert_eq!(fs::read_to_string(folder.path().join("out")).unwrap(), new.repeat(100) + "\n");
    }
}
