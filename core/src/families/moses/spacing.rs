//! Where the detokenizer puts spaces around a word.

/// Which of its neighbours a word is written against.
#[derive(Clone, Copy, PartialEq)]
pub enum Lean {
    Neither,
    Left,
    Right,
    Both,
    /// Not even on a neighbour that leans on it.
    Away,
}

/// A word and its neighbours, which are empty at the ends of the text.
#[derive(Clone, Copy)]
pub struct Place<'t> {
    pub left: &'t str,
    pub word: &'t str,
    pub right: &'t str,
}
