//! What one chunk adds to each output. Only here is a line ended, so no text can make two lines of one.

use crate::corpus::error::{BadLine, LineError};
use crate::corpus::input::Chunk;
use crate::corpus::position::Counts;

pub struct ChunkOutput {
    pub files: Vec<Vec<u8>>,
    pub counts: Counts,
    pub bad_lines: Vec<BadLine>,
}

impl ChunkOutput {
    pub fn new(chunk: &Chunk, outputs: usize) -> Self {
        let mut files = vec![Vec::new(); outputs];
        files.iter_mut().take(1).for_each(|first| first.reserve(2 * chunk.bytes()));
        let counts = Counts { lines: chunk.rows() as u64, bytes: chunk.bytes() as u64, ..Counts::default() };
        Self { files, counts, bad_lines: Vec::new() }
    }

    /// Adds to a `file` the line that `write` appends.
    #[inline]
    pub fn push_line(&mut self, file: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let out = &mut self.files[file];
        let start = out.len();
        write(out);
        if memchr::memchr(b'\n', &out[start..]).is_some() {
            let newlines = out[start..].iter_mut().filter(|byte| **byte == b'\n');
            self.counts.newlines += newlines.map(|newline| *newline = b' ').count() as u64;
        }
        out.push(b'\n');
    }

    /// Records a bad row, for which the caller writes an empty one.
    pub fn report(&mut self, index: u64, place: &str, cause: LineError) {
        self.bad_lines.push(BadLine { index, place: place.into(), cause });
        self.counts.blanked += 1;
    }

    /// The first line on which the tokenizer itself crashed or hung. The chunk must then be done again.
    pub fn take_tokenizer_failure(&mut self) -> Option<BadLine> {
        self.bad_lines.extract_if(.., |bad| matches!(bad.cause, LineError::TokenizerFailed(_))).next()
    }
}
