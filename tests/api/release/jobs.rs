//! Finishes the corpus jobs that the release left half done.

use std::fs::{self, File};
use std::io::{self, Read};
use std::time::{Duration, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::Value;

use super::{recorded, stored_config};
use crate::server::tokend;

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
