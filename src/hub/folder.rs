//! The download folder. A file appears under its name only when whole, so processes share it without a lock.
//!
//! ```text
//! OWNER/NAME/REVISION/FILE
//!                    /.absent/FILE    a package was recognized, and the hub lacked this file
//!                    /.incomplete     beside a package's config, until its first absent file is marked
//! ```

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tokend_core::files::HubFile;

use super::error::HubError;

/// Every search of a package asks for this file, so a finished one leaves either it or its mark.
const PACKAGE_CONFIG: &str = "tokenizer_config.json";
const INCOMPLETE: &str = ".incomplete";

/// One file's place in the folder.
pub struct Entry {
    revision: PathBuf,
    name: PathBuf,
}

/// A file that is being written. Dropping it leaves nothing behind.
pub struct PartFile {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Entry {
    pub fn new(folder: &Path, file: &HubFile) -> Self {
        // `refs/pr/1` is a folder inside the revision `refs`.
        let (revision, inner) = file.revision.split_once('/').unwrap_or((&file.revision, ""));
        Self { revision: folder.join(&file.repo).join(revision), name: Path::new(inner).join(&file.file) }
    }

    pub fn path(&self) -> PathBuf {
        self.revision.join(&self.name)
    }

    pub fn is_marked_absent(&self) -> bool {
        self.absence_mark(&self.name).is_file()
    }

    /// Whether this file would belong to a package that was recognized without asking for it.
    pub fn is_in_recognized_package(&self) -> bool {
        let is_recognized = |package: &Path| {
            let (folder, config) = (self.revision.join(package), package.join(PACKAGE_CONFIG));
            self.absence_mark(&config).is_file()
                || folder.join(PACKAGE_CONFIG).is_file() && !folder.join(INCOMPLETE).exists()
        };
        // An unknown config means another package, inside the recognized one.
        !self.name.ends_with(PACKAGE_CONFIG) && self.name.ancestors().skip(1).any(is_recognized)
    }

    /// Records that the package was recognized, and lacks this file.
    pub fn mark_absent(&self) -> Result<(), HubError> {
        // The folder of a pulled config may be read-only.
        if !self.is_marked_absent() {
            touch(&self.absence_mark(&self.name))?;
        }
        // Usually it is gone already. If it cannot go, the package only goes on needing its marks.
        let _ = fs::remove_file(self.path().with_file_name(INCOMPLETE));
        Ok(())
    }

    pub fn create(&self) -> Result<PartFile, HubError> {
        let destination = self.path();
        if self.name.ends_with(PACKAGE_CONFIG) {
            touch(&destination.with_file_name(INCOMPLETE))?;
        }
        // Made as any file is, not private to its owner: one user may pull for another to serve.
        let file = in_parent(&destination, |folder| {
            fs::create_dir_all(folder)?;
            tempfile::Builder::new().prefix(".part").make_in(folder, |path| fs::File::create_new(path))
        })?;
        Ok(PartFile { file, destination })
    }

    fn absence_mark(&self, name: &Path) -> PathBuf {
        self.revision.join(".absent").join(name)
    }
}

impl PartFile {
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), HubError> {
        in_parent(&self.destination, |_| self.file.as_file_mut().write_all(bytes))
    }

    pub fn finish(self) -> Result<PathBuf, HubError> {
        in_parent(&self.destination, |_| {
            self.file.as_file().sync_all()?;
            Ok(self.file.persist(&self.destination)?)
        })?;
        Ok(self.destination)
    }
}

fn touch(path: &Path) -> Result<(), HubError> {
    in_parent(path, |folder| fs::create_dir_all(folder).and_then(|()| fs::write(path, [])))
}

/// Runs `write` on the folder that holds `path`, and names that folder in any error.
fn in_parent<T>(path: &Path, write: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, HubError> {
    let folder = path.parent().expect("the path is under the download folder");
    write(folder).map_err(|error| HubError::writing(folder, &error))
}
