//! Moses's tokens as parts of a text. Both dialects only decide where to cut it.

use crate::text::Span;

/// How a word with `is_split_dash` is written.
pub const SPLIT_DASH: &str = "@-@";

#[derive(Clone, Copy)]
pub struct Word {
    pub span: Span,
    /// Whether the word is a dash that `aggressive_dash_splits` took out of a word.
    pub is_split_dash: bool,
}

/// On which sides of a character the text is cut.
#[derive(Clone, Copy)]
pub struct Cuts {
    pub before: bool,
    pub after: bool,
}

impl Cuts {
    pub const NONE: Self = Self::around(false);
    pub const BEFORE: Self = Self { before: true, after: false };
    pub const AFTER: Self = Self { before: false, after: true };
    pub const AROUND: Self = Self::around(true);

    pub const fn around(cut: bool) -> Self {
        Self { before: cut, after: cut }
    }
}

/// Collects the words of a text from left to right.
pub struct Cutter<'w> {
    words: &'w mut Vec<Word>,
    /// Where the open word starts.
    pub start: usize,
}

impl<'w> Cutter<'w> {
    pub fn new(words: &'w mut Vec<Word>) -> Self {
        words.clear();
        Self { words, start: 0 }
    }

    /// Ends the open word at `end`, unless that leaves it empty.
    #[inline]
    pub fn cut(&mut self, end: usize) {
        if self.start < end {
            self.words.push(Word { span: Span::new(self.start, end), is_split_dash: false });
            self.start = end;
        }
    }

    /// Ends the open word, which is a dash, at `end`.
    pub fn cut_split_dash(&mut self, end: usize) {
        self.words.push(Word { span: Span::new(self.start, end), is_split_dash: true });
        self.start = end;
    }
}
