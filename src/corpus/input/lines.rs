//! Splits a file or a pipe into lines. Compression, a byte order mark, CRLF and a missing final
//! newline make no difference to them, and no line takes more memory than the limit allows.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

pub struct LineReader {
    reader: BufReader<Box<dyn Read + Send>>,
    max_line_bytes: usize,
    peeked: VecDeque<PeekedLine>,
    /// A terminal would wait for more if it were read again after its end.
    has_ended: bool,
}

/// A line that has been looked at, and is still to be read.
pub struct PeekedLine {
    pub bytes: Vec<u8>,
    /// False for a line that is over the limit, or that ends with the input.
    pub has_line_feed: bool,
}

impl LineReader {
    /// Reads UTF-8, or whichever encoding a byte order mark declares.
    pub fn new(bytes: Box<dyn Read + Send>, max_line_bytes: usize) -> Self {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let reader = BufReader::with_capacity(64 << 10, Box::new(text) as _);
        Self { reader, max_line_bytes, peeked: VecDeque::new(), has_ended: false }
    }

    /// Appends the next line without its line end, or returns false at the end of the input. Of a
    /// line over the limit, only enough is kept to show that it is.
    pub fn read(&mut self, bytes: &mut Vec<u8>) -> io::Result<bool> {
        let Some(line) = self.peeked.pop_front() else { return Ok(self.read_unpeeked(bytes)?.is_some()) };
        bytes.extend(line.bytes);
        Ok(true)
    }

    /// Skips up to `most` lines, and returns how many there were.
    pub fn skip(&mut self, most: u64) -> io::Result<u64> {
        let mut lines = 0;
        while lines < most && (self.peeked.pop_front().is_some() || self.reader.skip_until(b'\n')? > 0) {
            lines += 1;
        }
        Ok(lines)
    }

    /// Looks one line further ahead.
    pub fn peek_next(&mut self) -> io::Result<Option<&PeekedLine>> {
        let mut bytes = Vec::new();
        let Some(has_line_feed) = self.read_unpeeked(&mut bytes)? else { return Ok(None) };
        self.peeked.push_back(PeekedLine { bytes, has_line_feed });
        Ok(self.peeked.back())
    }

    pub fn peeked(&mut self) -> &[PeekedLine] {
        self.peeked.make_contiguous()
    }

    /// Returns whether a line feed ended the line, or `None` if there is no line.
    fn read_unpeeked(&mut self, bytes: &mut Vec<u8>) -> io::Result<Option<bool>> {
        let (start, room) = (bytes.len(), self.max_line_bytes + "\r\n".len());
        let read = if self.has_ended { 0 } else { (&mut self.reader).take(room as u64).read_until(b'\n', bytes)? };
        if read == 0 {
            self.has_ended = true;
            return Ok(None);
        }
        let has_line_feed = bytes.pop_if(|last| *last == b'\n').is_some();
        if !has_line_feed && read == room {
            self.reader.skip_until(b'\n')?;
        }
        if bytes[start..].ends_with(b"\r") {
            bytes.pop();
        }
        Ok(Some(has_line_feed))
    }
}
