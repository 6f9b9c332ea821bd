//! Reads the members of a zip archive as if it were a folder: `de-en.argosmodel/de_en/bpe.model`.

use std::fs;
use std::io::{self, BufReader, Read};
use std::path::Path;

use zip::ZipArchive;

/// Far more than any tokenizer's file, and far less than a small archive can unpack to.
const MAX_MEMBER_BYTES: u64 = 64 << 20;

/// The names of the files in `archive`.
pub fn members(archive: &Path) -> io::Result<Vec<String>> {
    let zip = open(archive)?;
    let names = zip.file_names().map(|name| Ok(name?.into_owned())).collect::<io::Result<Vec<_>>>()?;
    Ok(names.into_iter().filter(|name| !name.ends_with('/')).collect())
}

/// Reads a file, or the member that `path` names by leading through an archive.
pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let Some(archive) = path.ancestors().skip(1).find(|ancestor| ancestor.is_file()) else { return fs::read(path) };
    let name = path.strip_prefix(archive).expect("it is an ancestor").to_string_lossy();
    let mut contents = Vec::new();
    // The size that an archive states may be false.
    if open(archive)?.by_name(&name)?.take(MAX_MEMBER_BYTES + 1).read_to_end(&mut contents)? as u64 > MAX_MEMBER_BYTES {
        return Err(io::Error::other(format!("this unpacks to more than {} MiB", MAX_MEMBER_BYTES >> 20)));
    }
    Ok(contents)
}

fn open(archive: &Path) -> io::Result<ZipArchive<BufReader<fs::File>>> {
    Ok(ZipArchive::new(BufReader::new(fs::File::open(archive)?))?)
}
