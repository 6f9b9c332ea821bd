//! Makes tokens of words: escapes them, and cuts them into subwords.

use std::ops::Range;

use super::words::{SPLIT_DASH, Word};
use super::{Moses, escape};
use crate::families::bpe;
use crate::model::{Context, Result, Tokens};
use crate::text::{AlignedString, Span};

#[derive(Default)]
pub struct Workspace {
    /// The text, and after it the words that are not written as they stand.
    escaped: AlignedString,
    /// Each word's part of `escaped`.
    parts: Vec<Span>,
    subwords: bpe::Workspace,
    pub all: Collected,
}

/// The escaped words of many texts.
#[derive(Default)]
pub struct Collected {
    text: String,
    words: Vec<Span>,
    /// For each text, the number of words up to its end.
    ends: Vec<usize>,
}

impl Collected {
    pub fn clear(&mut self) {
        self.text.clear();
        self.words.clear();
        self.ends.clear();
    }
}

impl Moses {
    /// Appends the tokens of the `words` of `edited`.
    pub(super) fn emit(
        &self,
        edited: &AlignedString,
        words: &[Word],
        context: &mut Context,
        work: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        let (text, wants_offsets) = (edited.as_str(), out.positions.wants_offsets());
        work.escaped.reset(wants_offsets);
        self.escape_words(text, words, work);
        let Workspace { escaped, parts, subwords, .. } = work;
        let locate = |part| if wants_offsets { edited.source(origin(text, escaped, part)) } else { Span::default() };
        if let Some(bpe) = &self.bpe {
            return bpe.encode(escaped.as_str(), parts, locate, (context, subwords), out);
        }
        let stored = out.store(escaped.as_str());
        match out.positions.are_wanted() {
            true => {
                (0..).zip(&*parts).for_each(|(word, &part)| out.push_stored(locate(part), word, stored, part.range()))
            }
            false => out.push_parts(stored, parts.iter().copied()),
        }
        Ok(())
    }

    /// Adds the `words` of one more `text` to those for [`Self::emit_all`].
    #[inline]
    pub(super) fn collect(&self, text: &str, words: &[Word], work: &mut Workspace) {
        work.escaped.reset(false);
        self.escape_words(text, words, work);
        let (offset, Collected { text, words, ends }) = (work.all.text.len() as u32, &mut work.all);
        text.push_str(work.escaped.as_str());
        words.extend(work.parts.iter().map(|part| Span { start: offset + part.start, end: offset + part.end }));
        ends.push(words.len());
    }

    /// [`Self::emit`] without positions, with the row at which each text ends pushed to `ends`.
    pub(super) fn emit_all(
        &self,
        context: &mut Context,
        work: &mut Workspace,
        out: &mut Tokens,
        ends: &mut Vec<usize>,
    ) -> Result<()> {
        let (Workspace { all, subwords, .. }, first) = (work, out.len());
        if let Some(bpe) = &self.bpe {
            let counts = bpe.encode_counting(&all.text, &all.words, (context, subwords), out)?;
            ends.extend(all.ends.iter().map(|&words| first + counts[words] as usize));
        } else {
            let stored = out.store(&all.text);
            out.push_parts(stored, all.words.iter().copied());
            ends.extend(all.ends.iter().map(|words| first + words));
        }
        Ok(())
    }

    fn escape_words(&self, text: &str, words: &[Word], Workspace { escaped, parts, .. }: &mut Workspace) {
        escaped.copy(text, 0);
        let mut plain_end = if self.escapes { escape::plain_len(text) } else { text.len() };
        parts.clear();
        if plain_end == text.len() && !self.splits_dashes {
            return parts.extend(words.iter().map(|word| word.span));
        }
        parts.extend(words.iter().map(|word| {
            let (range, start) = (word.span.range(), escaped.as_str().len());
            if word.is_split_dash {
                SPLIT_DASH.chars().for_each(|c| escaped.put(c, range.start));
            } else if range.end > plain_end {
                plain_end = range.end + escape::plain_len(&text[range.end..]);
                escape::escape(&text[range.clone()], range.start, escaped);
            } else {
                return word.span;
            }
            Span::new(start, escaped.as_str().len())
        }));
    }
}

/// The characters of `text` that a `part` of `escaped` stands for, be it only in part. A vocabulary can
/// leave a word's last piece empty.
fn origin(text: &str, escaped: &AlignedString, part: Span) -> Span {
    let Range { start, end } = part.range();
    let after = text.ceil_char_boundary(escaped.origin(end - 1) as usize + 1);
    Span::new(if start == end { after } else { escaped.origin(start) as usize }, after)
}
