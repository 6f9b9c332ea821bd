//! Compressed bodies and answers. Both cost about as much as tokenizing does, so they are done on
//! the thread that tokenizes, and not by a layer on those that serve sockets.

use std::io::{self, BufRead, BufReader, Read};

use axum::http::{HeaderMap, HeaderValue, header};
use bytes::Bytes;
use flate2::Compression;
use flate2::bufread::{GzEncoder, MultiGzDecoder};

use super::body::BodyBuffer;
use super::error::ApiError;
use super::headers;

/// A shorter answer fits in one packet as it is.
pub const MIN_BYTES_TO_COMPRESS: usize = 1024;

#[derive(Clone, Copy)]
pub enum Coding {
    Zstd,
    Gzip,
}

impl Coding {
    /// The faster one first.
    const ALL: [Self; 2] = [Self::Zstd, Self::Gzip];

    fn name(self) -> &'static str {
        match self {
            Self::Zstd => "zstd",
            Self::Gzip => "gzip",
        }
    }

    pub fn header(self) -> HeaderValue {
        HeaderValue::from_static(self.name())
    }

    /// The coding of a request's body.
    pub fn of_body(headers: &HeaderMap) -> Result<Option<Self>, ApiError> {
        let mut names = headers::list(headers, header::CONTENT_ENCODING);
        let Some(name) = names.find(|name| !name.eq_ignore_ascii_case("identity")) else { return Ok(None) };
        let known = Self::ALL.into_iter().find(|coding| name.eq_ignore_ascii_case(coding.name()));
        known.filter(|_| names.next().is_none()).map(Some).ok_or_else(ApiError::unknown_coding)
    }

    /// The coding that a client ranks highest, unless that is none.
    pub fn for_answer(headers: &HeaderMap) -> Option<Self> {
        let weight = |wanted: &str| {
            headers::list(headers, header::ACCEPT_ENCODING).find_map(|offer| {
                let (name, parameter) = offer.split_once(';').unwrap_or((offer, ""));
                let weight = parameter.split_once('=').and_then(|(_, q)| q.trim().parse().ok());
                name.trim().eq_ignore_ascii_case(wanted).then(|| weight.unwrap_or(1.0f32))
            })
        };
        let offered =
            Self::ALL.into_iter().filter_map(|coding| Some((coding, weight(coding.name()).or_else(|| weight("*"))?)));
        let (best, q) = offered.reduce(|best, next| if next.1 > best.1 { next } else { best })?;
        (q > 0.0 && q >= weight("identity").unwrap_or(0.0)).then_some(best)
    }

    /// `None` unless the body is sound, and is still small once it is decompressed.
    pub fn decompress_small(self, body: &[u8], limit: usize) -> Option<Bytes> {
        let mut plain = Vec::new();
        self.decoder(body).ok()?.take(limit as u64 + 1).read_to_end(&mut plain).ok()?;
        (plain.len() <= limit).then(|| plain.into())
    }

    fn decoder(self, body: &[u8]) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(body)?),
            Self::Gzip => Box::new(MultiGzDecoder::new(body)),
        })
    }

    /// Stops as soon as `plain` is past a limit, however far the body would expand.
    pub fn decompress(self, body: &[u8], mut plain: BodyBuffer) -> Result<Bytes, ApiError> {
        let broken = |error: io::Error| {
            ApiError::invalid_request(format!(
                "the request body is not valid {}: {error}; check `Content-Encoding`",
                self.name()
            ))
        };
        let mut decoder = BufReader::with_capacity(64 << 10, self.decoder(body).map_err(broken)?);
        while let more @ [_, ..] = decoder.fill_buf().map_err(broken)? {
            let len = more.len();
            plain.push(more)?;
            decoder.consume(len);
        }
        Ok(plain.finish())
    }

    pub fn compress(self, json: &[u8]) -> Bytes {
        let mut packed = Vec::new();
        let done = match self {
            Self::Zstd => zstd::stream::copy_encode(json, &mut packed, 1),
            Self::Gzip => GzEncoder::new(json, Compression::fast()).read_to_end(&mut packed).map(drop),
        };
        done.expect("any bytes can be compressed into a vector");
        packed.into()
    }
}
