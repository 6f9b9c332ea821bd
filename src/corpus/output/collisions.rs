//! Refuses two outputs of one job that would write to the same place, however their paths are spelled.

use std::fs::{self, Metadata};
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use super::paths::OutputPaths;
use super::target::{self, Target};
use crate::corpus::error::Error;

enum Destination<'a> {
    Files(&'a OutputPaths),
    /// A pipe, or the file that standard output is redirected to.
    Stream(Metadata),
    /// `/dev/null` or a terminal, which outputs may share.
    Device,
}

/// `paths` has those of each target that is a file.
pub fn check(targets: &[Target], paths: &[Option<OutputPaths>]) -> Result<(), Error> {
    let all = targets.iter().zip(paths).map(|(target, paths)| Ok((target, Destination::of(target, paths.as_ref())?)));
    let all: Vec<_> = all.collect::<Result<_, Error>>()?;
    for (index, (second, destination)) in all.iter().enumerate() {
        if let Some((first, _)) = all[..index].iter().find(|(_, earlier)| earlier.overlaps(destination)) {
            return Err(Error::OutputsCollide { first: first.name(), second: second.name() });
        }
    }
    Ok(())
}

impl<'a> Destination<'a> {
    fn of(target: &Target, paths: Option<&'a OutputPaths>) -> Result<Self, Error> {
        let stream = match (paths, &target.path) {
            (Some(paths), _) => return Ok(Self::Files(paths)),
            (None, Some(path)) => fs::metadata(path),
            (None, None) => target::standard_output().and_then(|stream| stream.metadata()),
        };
        let stream = stream.map_err(Error::writing(target.name()))?;
        Ok(if stream.file_type().is_char_device() { Self::Device } else { Self::Stream(stream) })
    }

    fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Files(one), Self::Files(other)) => one.overlaps(other),
            (Self::Files(paths), Self::Stream(stream)) | (Self::Stream(stream), Self::Files(paths)) => {
                paths.find(stream).is_some()
            }
            (Self::Stream(one), Self::Stream(other)) => (one.dev(), one.ino()) == (other.dev(), other.ino()),
            (Self::Device, _) | (_, Self::Device) => false,
        }
    }
}
