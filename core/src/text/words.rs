//! Several texts in one buffer, cut into words.

use std::ops::Range;

use super::scan::{self, BLOCK};
use super::{Cut, Span};

/// Follows the texts, so that they can be read a block at a time up to their very end.
const PADDING: &str = match str::from_utf8(&[0; BLOCK]) {
    Ok(zeros) => zeros,
    Err(_) => unreachable!(),
};

/// Texts are set first, and then cut. No word reaches from one text into the next.
#[derive(Default)]
pub struct Words {
    /// The texts end to end, and the padding.
    padded: String,
    texts: Vec<Span>,
    words: Vec<Span>,
    /// For each text, the number of words up to its end.
    ends: Vec<u32>,
    /// For each block, a bit for each byte at which a word starts or ends.
    masks: Vec<u64>,
    /// For each block, the number of such bits before it.
    ranks: Vec<u32>,
    bounds: Vec<u32>,
}

impl Words {
    /// Each text is what `write` appends for one of `sources`.
    #[inline]
    pub fn set_texts<T>(&mut self, sources: impl IntoIterator<Item = T>, mut write: impl FnMut(T, &mut String)) {
        self.padded.clear();
        self.texts.clear();
        self.texts.extend(sources.into_iter().map(|source| {
            let start = self.padded.len();
            write(source, &mut self.padded);
            Span::new(start, self.padded.len())
        }));
        self.padded.push_str(PADDING);
    }

    #[inline]
    pub fn set_text(&mut self, text: &str) {
        self.set_texts([text], |text, all| all.push_str(text));
    }

    /// Cuts so that the words are all of the texts.
    pub fn cut(&mut self, cut: Cut) {
        self.masks.clear();
        cut.push_masks(self.padded.as_bytes().as_chunks().0, &mut self.masks);
        self.words_from_masks();
    }

    /// `split` appends the words of a text that starts at some byte.
    #[inline]
    pub fn cut_each<E>(
        &mut self,
        mut split: impl FnMut(&str, usize, &mut Vec<Span>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.words.clear();
        self.ends.clear();
        for text in &self.texts {
            split(&self.padded[text.range()], text.start as usize, &mut self.words)?;
            self.ends.push(self.words.len() as u32);
        }
        Ok(())
    }

    /// Makes these the words of the only text.
    #[inline]
    pub fn set_words(&mut self, words: impl IntoIterator<Item = Span>) {
        self.words.clear();
        self.words.extend(words);
        self.ends.clear();
        self.ends.push(self.words.len() as u32);
    }

    /// All the texts, end to end.
    #[inline]
    pub fn text(&self) -> &str {
        &self.padded[..self.padded.len() - BLOCK]
    }

    /// As [`Self::text`], with a block of zeros after it.
    #[inline]
    pub fn padded(&self) -> &[u8] {
        self.padded.as_bytes()
    }

    #[inline]
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(|text| &self.padded[text.range()])
    }

    #[inline]
    pub fn spans(&self) -> &[Span] {
        &self.words
    }

    /// Which of the [spans](Self::spans) each text has.
    #[inline]
    pub fn of_each_text(&self) -> impl Iterator<Item = Range<usize>> {
        self.ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end as usize)..end as usize))
    }

    #[cfg(test)]
    pub fn to_vecs(&self) -> Vec<Vec<&str>> {
        let word = |span: &Span| &self.padded[span.range()];
        self.of_each_text().map(|text| self.words[text].iter().map(word).collect()).collect()
    }

    fn words_from_masks(&mut self) {
        let Self { padded, texts, words, ends, masks, ranks, bounds } = self;
        let (len, below) = (padded.len() - BLOCK, |at: usize| (1 << (at % BLOCK)) - 1);
        masks.resize(len / BLOCK + 1, 0);
        masks[len / BLOCK] &= below(len);
        masks[0] |= 1;
        texts.iter().for_each(|text| masks[text.end as usize / BLOCK] |= 1 << (text.end as usize % BLOCK));

        ranks.clear();
        ranks.push(0);
        ranks.extend(masks.iter().scan(0, |count, mask| Some((*count += mask.count_ones(), *count).1)));
        bounds.clear();
        (0..).step_by(BLOCK).zip(&*masks).for_each(|(offset, &mask)| scan::push_positions(mask, offset, bounds));
        words.clear();
        words.extend(bounds.array_windows().map(|&[start, end]| Span { start, end }));
        let rank = |at: usize| ranks[at / BLOCK] + (masks[at / BLOCK] & below(at)).count_ones();
        ends.clear();
        ends.extend(texts.iter().map(|text| rank(text.end as usize)));
    }
}
