//! Reads and writes gzip, zstd, xz and bzip2. A file's extension alone says which it is.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use bzip2::read::MultiBzDecoder;
use bzip2::write::BzEncoder;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use liblzma::read::XzDecoder;
use liblzma::stream::{Check, Filters, LzmaOptions, Stream};
use liblzma::write::XzEncoder;

/// That of `zstd --long=31`, the largest there is.
const ZSTD_WINDOW_LOG: u32 = 31;
const XZ_LEVEL: u32 = 6;
/// That level's own dictionary takes 94 MB for each thread, and a chunk would not fill it.
const XZ_DICTIONARY_BYTES: u32 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

/// The members of a gzip file, end to end. Tapes and `dd` pad the last one with zeros.
struct GzipMembers<R>(Option<GzDecoder<BufReader<R>>>);

impl Compression {
    pub fn of(path: Option<&Path>) -> Self {
        match &*path.map(extension).unwrap_or_default() {
            "gz" | "gzip" => Self::Gzip,
            "zst" | "zstd" => Self::Zstd,
            "xz" => Self::Xz,
            "bz2" | "bzip2" => Self::Bzip2,
            _ => Self::None,
        }
    }

    /// Whether the file is named for another compression, and would be taken for plain text.
    pub fn is_unsupported(path: &Path) -> bool {
        matches!(&*extension(path), "lzma" | "lz4" | "zip" | "7z" | "tgz")
    }

    pub fn decompress(self, packed: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::None => Box::new(packed),
            Self::Gzip => Box::new(GzipMembers(Some(GzDecoder::new(BufReader::with_capacity(32 << 10, packed))))),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::new(packed)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
            Self::Xz => Box::new(XzDecoder::new_multi_decoder(packed)),
            Self::Bzip2 => Box::new(MultiBzDecoder::new(packed)),
        })
    }

    /// A whole member, frame or stream. These, end to end, are a valid file, so every thread can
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
            Self::Xz => xz(&plain),
            Self::Bzip2 => {
                let mut encoder = BzEncoder::new(Vec::new(), bzip2::Compression::best());
                encoder.write_all(&plain).and_then(|()| encoder.finish())
            }
        };
        packed.expect("any bytes can be compressed into a vector")
    }
}

fn xz(plain: &[u8]) -> io::Result<Vec<u8>> {
    let mut filters = Filters::new();
    filters.lzma2(LzmaOptions::new_preset(XZ_LEVEL)?.dict_size(XZ_DICTIONARY_BYTES));
    let mut encoder = XzEncoder::new_stream(Vec::new(), Stream::new_stream_encoder(&filters, Check::Crc64)?);
    encoder.write_all(plain).and_then(|()| encoder.finish())
}

impl<R: Read> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            if let read @ 1.. = member.read(buffer)? {
                return Ok(read);
            }
            let has_more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| has_more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// Returns whether anything follows them.
fn skip_zeros(packed: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffered = packed.fill_buf()?;
        match buffered.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!buffered.is_empty()),
            zeros => packed.consume(zeros),
        }
    }
}

/// The extension of what the file holds, in lower case: `tsv` for both `a.TSV` and `a.tsv.gz`.
pub fn inner_extension(path: &Path) -> String {
    match Compression::of(Some(path)) {
        Compression::None => extension(path),
        _ => extension(&path.with_extension("")),
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
