//! Operations on paths that read no file.

use std::path::{self, Path, PathBuf};

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// The absolute path without `..`. Links are not followed: a ConfigMap makes every entry one.
pub fn absolute_lexically(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            path::Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}
