//! How far a job has come, and which job it is. This is a stored format, described in `docs/corpus.md`.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::error::{Error, ResumeError};
use super::paths::OutputPaths;
use super::{Counts, Engine, Job};

/// Rises when a checkpoint of the last release would be misread.
const VERSION: u32 = 1;
/// Rises when a release corrects what some jobs write, and their model keeps its fingerprint.
const REVISION: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Checkpoint {
    version: u32,
    #[serde(default)]
    revision: u32,
    job: JobIdentity,
    done: Position,
}

/// All that must be the same for a second run to continue the first one's output.
#[derive(Clone, Deserialize, Serialize)]
pub struct JobIdentity {
    fingerprint: String,
    /// `None` for a pipe.
    input: Option<FileStamp>,
    /// Only the options that were given, so that adding one in a release leaves old checkpoints valid.
    settings: Map<String, Value>,
    /// Whether an earlier revision may have written other lines for this job.
    #[serde(skip)]
    is_corrected: bool,
}

/// A file's size and modification time, which show that it has changed without reading it.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub struct FileStamp {
    bytes: u64,
    /// Seconds and nanoseconds since 1970.
    modified: (i64, i64),
}

/// How much is done, at the boundary between two chunks.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Position {
    pub counts: Counts,
    pub input_crc32: u32,
    pub output_bytes: u64,
}

impl Checkpoint {
    pub fn new(job: JobIdentity, done: Position) -> Self {
        Self { version: VERSION, revision: REVISION, job, done }
    }

    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        let json = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::reading(path.display()))?,
        };
        let damaged = |_| ResumeError::Damaged(path.into());
        let Head { version } = serde_json::from_slice(&json).map_err(damaged)?;
        if version != VERSION {
            return Err(ResumeError::Version(version).into());
        }
        Ok(Some(serde_json::from_slice(&json).map_err(damaged)?))
    }

    /// Replaces the last checkpoint in one step.
    pub fn save(&self, paths: &OutputPaths) -> io::Result<()> {
        let mut file = File::create(&paths.next_checkpoint)?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        file.sync_data()?;
        fs::rename(&paths.next_checkpoint, &paths.checkpoint)
    }

    /// How far `job` has come, if this is its checkpoint. No output mixes two revisions, so a job that has
    /// been corrected starts again.
    pub fn position_of(self, job: &JobIdentity) -> Result<Position, ResumeError> {
        let is_stale = job.is_corrected && self.revision < REVISION;
        job.check_same(self.job).map(|()| if is_stale { Position::default() } else { self.done })
    }

    /// The seed that its job samples with.
    pub fn seed(&self) -> Option<u64> {
        self.job.settings.get("sample")?.get("seed")?.as_u64()
    }
}

impl FileStamp {
    pub fn of(file: &Metadata) -> Option<Self> {
        file.is_file().then(|| Self { bytes: file.len(), modified: (file.mtime(), file.mtime_nsec()) })
    }
}

impl JobIdentity {
    pub fn new(job: &Job, engine: &dyn Engine, input: Option<FileStamp>) -> Self {
        let own = [
            ("command", json!(job.task.name())),
            ("format", json!(job.task.format)),
            ("shard", json!(job.shard.map(|shard| shard.to_string()))),
            ("strip", json!(job.task.strips_lines.then_some(true))),
        ];
        let own = own.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.to_owned(), value));
        let settings: Map<_, _> = own.chain(job.task.options()).collect();
        let is_plain = |code: &str| code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_lowercase());
        let has_other_code = settings.get("lang").and_then(Value::as_str).is_some_and(|code| !is_plain(code));
        let is_affected = job.task.name() == "decode" || settings.contains_key("side") || has_other_code;
        Self {
            fingerprint: engine.fingerprint(),
            input,
            settings,
            is_corrected: is_affected && engine.may_be_corrected(),
        }
    }

    fn check_same(&self, first: Self) -> Result<(), ResumeError> {
        if first.fingerprint != self.fingerprint {
            return Err(ResumeError::Model { was: first.fingerprint, is: self.fingerprint.clone() });
        }
        if first.input != self.input {
            return Err(ResumeError::Input);
        }
        // A change of `format` also changes `fields`. Name the flag that the user changed.
        let keys = first.settings.keys().chain(self.settings.keys());
        let changed = keys.filter(|&key| first.settings.get(key) != self.settings.get(key));
        changed.min_by_key(|&key| key == "fields").map_or(Ok(()), |key| Err(ResumeError::Setting(key.clone())))
    }
}
