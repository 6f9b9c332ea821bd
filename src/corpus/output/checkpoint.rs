//! How far a job has come, and which job it is. This is a stored format, described in `docs/corpus.md`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::paths::OutputPaths;
use crate::corpus::error::{Error, ResumeError};
use crate::corpus::position::{FileStamp, Position};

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
    /// Whether only the renames are left, of which some may have been made.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_whole: bool,
}

/// All that must be the same for a second run to continue the first one's output.
#[derive(Clone, Deserialize, Serialize)]
pub struct JobIdentity {
    pub fingerprint: String,
    /// `None` for a pipe.
    pub input: Option<FileStamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_inputs: Vec<Option<FileStamp>>,
    /// Only the options that were given, so that adding one in a release leaves old checkpoints valid.
    pub settings: Map<String, Value>,
    /// Whether an earlier revision may have written other lines for this job.
    #[serde(skip)]
    pub is_corrected: bool,
}

impl Checkpoint {
    pub fn new(job: JobIdentity, done: Position) -> Self {
        Self { version: VERSION, revision: REVISION, job, done, is_whole: false }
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
}

/// The seed that the unfinished job for `output` samples with.
pub fn saved_seed(output: &Path) -> Option<u64> {
    // The job reads the checkpoint again under its lock, and reports what is wrong with it.
    let checkpoint = Checkpoint::read(&OutputPaths::new(output).ok()?.checkpoint).ok()??;
    checkpoint.job.settings.get("sample")?.get("seed")?.as_u64()
}

impl JobIdentity {
    fn check_same(&self, first: Self) -> Result<(), ResumeError> {
        if first.fingerprint != self.fingerprint {
            return Err(ResumeError::Model { was: first.fingerprint, is: self.fingerprint.clone() });
        }
        if first.input != self.input || first.other_inputs != self.other_inputs {
            return Err(ResumeError::Input);
        }
        // A change of `format` also changes `fields`. Name the flag that the user changed.
        let keys = first.settings.keys().chain(self.settings.keys());
        let changed = keys.filter(|&key| first.settings.get(key) != self.settings.get(key));
        changed.min_by_key(|&key| key == "fields").map_or(Ok(()), |key| Err(ResumeError::Setting(key.clone())))
    }
}
