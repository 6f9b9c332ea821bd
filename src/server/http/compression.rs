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

    /// The best coding that a client takes.
    pub fn for_answer(headers: &HeaderMap) -> Option<Self> {
        let accepts = |coding: Self, offer: &str| {
            let (name, weight) = offer.split_once(';').unwrap_or((offer, ""));
            let is_refused = weight.split_once('=').is_some_and(|(_, q)| q.trim().parse() == Ok(0.0));
            name.trim().eq_ignore_ascii_case(coding.name()) && !is_refused
        };
        let offers = || headers::list(headers, header::ACCEPT_ENCODING);
        Self::ALL.into_iter().find(|&coding| offers().any(|offer| accepts(coding, offer)))
    }

    /// Stops as soon as `plain` is past a limit, however far the body would expand.
    pub fn decompress(self, body: &[u8], mut plain: BodyBuffer) -> Result<Bytes, ApiError> {
        let broken = |error: io::Error| ApiError::invalid_request(format!("the body is not {}: {error}", self.name()));
        let decoder: Box<dyn Read> = match self {
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(body).map_err(broken)?),
            Self::Gzip => Box::new(MultiGzDecoder::new(body)),
        };
        let mut decoder = BufReader::with_capacity(64 << 10, decoder);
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
