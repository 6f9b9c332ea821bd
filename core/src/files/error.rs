//! Why a model or a config did not load, with the file and line to look at.

use std::fmt;
use std::path::Path;

/// Displays as `file:line: cause`, as compilers write it.
#[derive(Clone, Debug, thiserror::Error)]
pub struct LoadError {
    file: String,
    line: Option<usize>,
    cause: String,
}

impl LoadError {
    pub fn new(file: impl ToString, cause: impl ToString) -> Self {
        Self { file: file.to_string(), line: None, cause: cause.to_string() }
    }

    /// An error at the same file and line, with another cause.
    pub fn with_cause(&self, cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), ..self.clone() }
    }

    pub fn is_in(&self, file: &Path) -> bool {
        Path::new(&self.file) == file
    }

    /// Lines count from 1.
    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Points at the line of `contents` that holds the byte at `offset`.
    pub fn at_byte(self, contents: impl AsRef<[u8]>, offset: usize) -> Self {
        self.at_line(1 + contents.as_ref().iter().take(offset).filter(|&&byte| byte == b'\n').count())
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}
