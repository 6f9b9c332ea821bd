//! Notices that the config folder has changed.
//!
//! The watch polls and follows links, since events are lost on network volumes, and a Kubernetes
//! ConfigMap changes by swapping a link above the files.

use std::path::{Path, PathBuf};

use super::registry::{FileStamp, stamps};

pub struct Watch {
    folder: PathBuf,
    /// The files as they were last loaded, and as they were last seen.
    loaded: Vec<FileStamp>,
    seen: Vec<FileStamp>,
}

impl Watch {
    pub fn new(folder: &Path) -> Self {
        let seen = stamps(folder);
        Self { folder: folder.into(), loaded: seen.clone(), seen }
    }

    /// True once for each change. It waits until two calls see the same files, so that one which is
    /// still being copied is not loaded.
    pub fn has_changed(&mut self) -> bool {
        let now = stamps(&self.folder);
        let is_due = now == self.seen && now != self.loaded;
        if is_due {
            self.loaded = now.clone();
        }
        self.seen = now;
        is_due
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_change_counts_once_it_has_settled_and_an_editor_s_file_never_does() {
        let folder = tempfile::tempdir().unwrap();
        let mut watch = Watch::new(folder.path());
        let mut after = |file: &str, contents: &str| {
            fs::write(folder.path().join(file), contents).unwrap();
            watch.has_changed()
        };
        let looks = [after("a", "half"), after("a", "the whole"), after(".a.swp", "1"), after(".a.swp", "12")];
        assert_eq!(looks, [false, false, true, false]);
    }
}
