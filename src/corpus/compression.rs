//! Reads and writes gzip and zstd. A file's extension alone says which it is.

use std::io::{self, Read, Write};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

#[derive(Clone, Copy)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(path: Option<&Path>) -> Self {
        match &*path.map(extension).unwrap_or_default() {
            "gz" | "gzip" => Self::Gzip,
            "zst" | "zstd" => Self::Zstd,
            _ => Self::None,
        }
    }

    /// Whether the file is named for another compression, and would be taken for plain text.
    pub fn is_unsupported(path: &Path) -> bool {
        matches!(&*extension(path), "xz" | "lzma" | "bz2" | "lz4" | "zip" | "7z" | "tgz")
    }

    pub fn decompress(self, packed: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::None => Box::new(packed),
            Self::Gzip => Box::new(MultiGzDecoder::new(packed)),
            Self::Zstd => Box::new(zstd::Decoder::new(packed)?),
        })
    }

    /// A whole gzip member or zstd frame. These, end to end, are a valid file, so every thread can
    /// compress, and a file can be continued after any chunk.
    pub fn compress(self, plain: Vec<u8>) -> Vec<u8> {
        let packed = match self {
            Self::None => return plain,
            Self::Gzip => {
                let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(&plain).and_then(|()| encoder.finish())
            }
            Self::Zstd => zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)
                .and_then(|mut encoder| encoder.include_checksum(true).and_then(|()| encoder.compress(&plain))),
        };
        packed.expect("any bytes can be compressed into a vector")
    }
}

/// The extension of what the file holds, in lower case: `tsv` for both `a.TSV` and `a.tsv.gz`.
pub fn inner_extension(path: &Path) -> String {
    match Compression::of(Some(path)) {
        Compression::None => extension(path),
        Compression::Gzip | Compression::Zstd => extension(&path.with_extension("")),
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
