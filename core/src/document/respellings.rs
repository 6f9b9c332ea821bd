//! What a model reads in another spelling than the document's, such as `oe` for `œ`.

use super::spans::Spans;
use crate::text::Span;

pub struct Respelling {
    pub span: Span,
    pub form: String,
}

/// Each list is in the order of the text.
#[derive(Default)]
pub struct Respellings {
    /// One code point each, so that wrapping may cut anywhere.
    characters: Vec<Respelling>,
    /// The words among them that get their own spelling back if the model copies them.
    words: Vec<Respelling>,
}

impl Respellings {
    /// Adds a character of `text`. The form replaces its first code point, and its marks are left out.
    pub fn push_character(&mut self, text: &str, Respelling { span, mut form }: Respelling) {
        for (at, c) in text[span.range()].char_indices() {
            let start = span.start as usize + at;
            let form = std::mem::take(&mut form);
            self.characters.push(Respelling { span: Span::new(start, start + c.len_utf8()), form });
        }
    }

    pub fn push_word(&mut self, word: Respelling) {
        self.words.push(word);
    }

    /// Drops those that a stand-in covers.
    pub fn outside(mut self, protected: &Spans) -> Self {
        for list in [&mut self.characters, &mut self.words] {
            list.retain(|respelling| protected.around(respelling.span.start as usize).is_none());
        }
        self
    }

    pub fn characters(&self, part: Span) -> &[Respelling] {
        within(&self.characters, part)
    }

    pub fn words(&self, part: Span) -> &[Respelling] {
        within(&self.words, part)
    }
}

fn within(list: &[Respelling], part: Span) -> &[Respelling] {
    let rest = &list[list.partition_point(|it| it.span.start < part.start)..];
    &rest[..rest.partition_point(|it| it.span.end <= part.end)]
}
