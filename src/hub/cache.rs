//! Reads the cache that `huggingface_hub` keeps. tokend never writes there.
//!
//! ```text
//! models--OWNER--NAME/refs/REVISION            holds a commit's hash
//!                    /snapshots/COMMIT/FILE    a link into blobs/, or the file itself
//!                    /.no_exist/COMMIT/FILE    the hub answered 404
//! ```

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use tokend_core::files::HubFile;

/// What the cache knows of a file.
pub enum Cached {
    File(PathBuf),
    Absent,
    /// The revision is cached, but nobody has asked for this file.
    NotInSnapshot,
}

pub fn look_up(cache: &Path, file: &HubFile) -> Option<Cached> {
    let repository = cache.join(format!("models--{}", file.repo.replace('/', "--")));
    let commit = commit(&repository, &percent_decode_str(&file.revision).decode_utf8().ok()?)?;
    let snapshot = repository.join("snapshots").join(&commit);
    let path = snapshot.join(&file.file);
    if path.is_file() {
        Some(Cached::File(path))
    } else if repository.join(".no_exist").join(&commit).join(&file.file).is_file() {
        Some(Cached::Absent)
    } else {
        // A link whose blob is gone stands for a file that the model does have.
        (snapshot.is_dir() && !path.is_symlink()).then_some(Cached::NotInSnapshot)
    }
}

fn commit(repository: &Path, revision: &str) -> Option<String> {
    let stays_inside = |name: &str| name.split('/').all(|part| !matches!(part, "" | "." | ".."));
    let reference = stays_inside(revision).then(|| repository.join("refs").join(revision))?;
    let commit = fs::read_to_string(reference).map_or_else(|_| revision.into(), |commit| commit.trim().to_owned());
    stays_inside(&commit).then_some(commit)
}
