//! Reads packed files as plain ones: a `.gz` file, and a member of a zip archive, as if that were a
//! folder (`de-en.argosmodel/de_en/bpe.model`).

use std::fs;
use std::io::{self, BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;
use zip::read::ZipFile;

use super::paths::has_extension;

/// Far more than any tokenizer's file, and far less than a small archive can unpack to.
const MAX_UNPACKED_BYTES: u64 = 64 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// A reader that can pass over bytes, which a member of an archive does only by unpacking them.
pub trait Skip: Read {
    fn skip(&mut self, len: u64) -> io::Result<()>;
}

impl Skip for BufReader<fs::File> {
    fn skip(&mut self, len: u64) -> io::Result<()> {
        self.seek_relative(len.try_into().map_err(io::Error::other)?)
    }
}

impl<R: Read> Skip for ZipFile<'_, R> {
    fn skip(&mut self, len: u64) -> io::Result<()> {
        io::copy(&mut self.take(len), &mut io::sink()).map(drop)
    }
}

/// The names of the files in `archive`.
pub fn members(archive: &Path) -> io::Result<Vec<String>> {
    let zip = open(archive)?;
    let names = zip.file_names().map(|name| Ok(name?.into_owned())).collect::<io::Result<Vec<_>>>()?;
    Ok(names.into_iter().filter(|name| !name.ends_with('/')).collect())
}

/// Reads a file, or the member that `path` names by leading through an archive.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let contents = if archive_of(path).is_some() { stream(path, |member| unpack(member))? } else { fs::read(path)? };
    // A browser may unpack a download and keep its name.
    let is_gzipped = has_extension(path, "gz") && contents.starts_with(&GZIP_MAGIC);
    if is_gzipped { unpack(MultiGzDecoder::new(&contents[..])) } else { Ok(contents) }
}

/// Hands `scan` a file or a member that may be too large to read whole.
pub fn stream<T>(path: &Path, scan: impl FnOnce(&mut dyn Skip) -> io::Result<T>) -> io::Result<T> {
    let Some(archive) = archive_of(path) else { return scan(&mut BufReader::new(fs::File::open(path)?)) };
    let name = path.strip_prefix(archive).expect("it is an ancestor").to_string_lossy();
    scan(&mut open(archive)?.by_name(&name)?)
}

fn archive_of(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|ancestor| ancestor.is_file())
}

/// The size that a packed file states may be false, so the bound is on what comes out.
fn unpack(packed: impl Read) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    if packed.take(MAX_UNPACKED_BYTES + 1).read_to_end(&mut contents)? as u64 > MAX_UNPACKED_BYTES {
        return Err(io::Error::other(format!(
            "this file unpacks to more than {} MiB; extract the archive, and use its folder instead",
            MAX_UNPACKED_BYTES >> 20
        )));
    }
    Ok(contents)
}

fn open(archive: &Path) -> io::Result<ZipArchive<BufReader<fs::File>>> {
    Ok(ZipArchive::new(BufReader::new(fs::File::open(archive)?))?)
}
