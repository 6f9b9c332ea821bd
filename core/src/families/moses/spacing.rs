//! Where the detokenizer puts spaces around a word.

/// Which of its neighbours a word is written against.
#[derive(Clone, Copy, PartialEq)]
pub enum Attachment {
    Neither,
    Left,
    Right,
    Both,
    /// Takes a space before it, even after a neighbour that attaches to it.
    Detached,
}

/// A word and its neighbours, which are empty at the ends of the text.
#[derive(Clone, Copy)]
pub struct Window<'t> {
    pub left: &'t str,
    pub word: &'t str,
    pub right: &'t str,
}
