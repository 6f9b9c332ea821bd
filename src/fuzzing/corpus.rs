//! A corpus job reads any lines, and resumes from any checkpoint, or says why not.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use clap::{Args, Command, FromArgMatches, ValueEnum};
use tempfile::TempDir;

use super::{Target, in_repository};
use crate::corpus::{
    Backend, Counts, DecodeFlags, Error, Format, Job, OnError, Operation, Reading, Rows, Start, Task, Texts,
};
use tokend_core::files::NoHub;
use tokend_core::load::Definition;

const CHECKPOINT: &str = "checkpoint";
/// A job that stops at the last of these lines leaves a checkpoint.
const IDS: &[u8] = b"5 17 123\r\n\n40 7\nnone";

/// A place is a format, or else [`CHECKPOINT`].
pub fn jobs() -> Target {
    let folder = TempDir::new().unwrap();
    assert!(decode(folder.path(), IDS, Format::Ids, OnError::Stop).is_err());
    let [part, checkpoint] = ["output.part", "output.checkpoint"].map(|name| folder.path().join(name));
    let written = fs::read(&part).unwrap();
    let seeds = vec![
        (CHECKPOINT.into(), fs::read(&checkpoint).unwrap()),
        ("ids".into(), IDS.into()),
        ("tokens".into(), "\u{feff}The ri ##ver\t [SEP]\r\n\né".into()),
        ("jsonl".into(), br#"{"tokens": ["a", "\n"], "count": 2}"#.into()),
        ("jsonl".into(), b"{\"ids\": [5, 17]}\n\n{}".into()),
    ];
    let check = move |place: &str, contents: &[u8]| {
        if place == CHECKPOINT {
            fs::write(&part, &written).and_then(|()| fs::write(&checkpoint, contents)).unwrap();
            return drop(decode(folder.path(), IDS, Format::Ids, OnError::Blank));
        }
        let _ = fs::remove_file(&checkpoint);
        if let Ok(counts) = decode(folder.path(), contents, Format::from_str(place, false).unwrap(), OnError::Blank) {
            let output = fs::read_to_string(folder.path().join("output")).unwrap();
            assert_eq!(output.matches('\n').count() as u64, counts.lines);
        }
    };
    Target { seeds, check: Box::new(check) }
}

fn decode(folder: &Path, lines: &[u8], format: Format, on_error: OnError) -> Result<Counts, Error> {
    let input = folder.join("input");
    // A checkpoint holds the time of its input, and must suit the next run too.
    fs::write(&input, lines).and_then(|()| File::open(&input)?.set_modified(SystemTime::UNIX_EPOCH)).unwrap();
    let definition = Definition::at(&in_repository("tests/data/models/bert-cased.toml"), &Default::default());
    let model = definition.and_then(|definition| definition.load(&NoHub)).unwrap();
    let flags = DecodeFlags::from_arg_matches(&DecodeFlags::augment_args(Command::new("")).get_matches_from([""]));
    let task = Task { operation: Operation::Decode(flags.unwrap()), format, strips_lines: false };
    let texts = Texts {
        task,
        rows: Rows::Lines,
        filter: Default::default(),
        whole_lines: false,
        format_is_default: true,
        outputs: vec![Some(folder.join("output"))],
        rejects: None,
    };
    let reading = Reading { paths: vec![Some(input)], shard: None, chunk_bytes: 8, max_line_bytes: 200 };
    let work = texts.start(Backend::Local(model.into()), &reading)?;
    Job { reading, outputs: work.targets(), start: Start::Resume, on_error, threads: 1 }.run(work, |_| {})
}
