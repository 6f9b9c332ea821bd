//! Divides Thai, Lao, Khmer and Burmese by taking the longest word that two more can follow.
//!
//! Positions here count the characters of one run.

use std::iter;

use super::classes::{CLASSES, Form};
use super::dictionary::{self, Code, Dictionary};

/// A word this long does not take in the unknown characters after it, and neither does any word if
/// those come this close to being one.
const COMBINE_THRESHOLD: usize = 3;
/// Thai's signs of abbreviation and of repetition.
const PAIYANNOI: char = 'ฯ';
const MAIYAMOK: char = 'ๆ';

/// What sets one of the four scripts apart.
pub struct Orthography {
    dictionary: &'static Dictionary,
    /// A shorter run is one word.
    min_run_len: usize,
    can_start: fn(char) -> bool,
    can_end: fn(char) -> bool,
}

pub static THAI: Orthography = Orthography {
    dictionary: &dictionary::THAI,
    min_run_len: 5,
    can_start: |c| matches!(c, '\u{E01}'..='\u{E2E}' | '\u{E40}'..='\u{E44}'),
    can_end: |c| !matches!(c, '\u{E31}' | '\u{E40}'..='\u{E44}'),
};
pub static LAO: Orthography = Orthography {
    dictionary: &dictionary::LAO,
    min_run_len: 4,
    can_start: |c| matches!(c, '\u{E81}'..='\u{EAE}' | '\u{EC0}'..='\u{EC4}' | '\u{EDC}' | '\u{EDD}'),
    can_end: |c| !matches!(c, '\u{EC0}'..='\u{EC4}'),
};
pub static KHMER: Orthography = Orthography {
    dictionary: &dictionary::KHMER,
    min_run_len: 4,
    can_start: |c| matches!(c, '\u{1780}'..='\u{17B3}'),
    can_end: |c| c != '\u{17D2}',
};
pub static BURMESE: Orthography = Orthography {
    dictionary: &dictionary::BURMESE,
    min_run_len: 4,
    can_start: |c| matches!(c, '\u{1000}'..='\u{102A}'),
    can_end: |_| true,
};

#[derive(Default)]
pub struct Lookahead {
    chars: Vec<char>,
    codes: Vec<Code>,
}

impl Lookahead {
    /// Appends the boundaries inside `run`, which stands at `origin` in the text.
    pub fn divide(&mut self, orthography: &Orthography, run: &str, mut origin: u32, bounds: &mut Vec<u32>) {
        self.chars.clear();
        self.chars.extend(run.chars());
        if self.chars.len() < orthography.min_run_len {
            return;
        }
        self.codes.clear();
        self.codes.extend(self.chars.iter().map(|&c| orthography.dictionary.code(c)));
        let run = Run { orthography, chars: &self.chars, codes: &self.codes };
        let mut start = 0;
        while let Some(end) = Some(run.word_end(start)).filter(|&end| end < run.chars.len()) {
            origin += run.chars[start..end].iter().map(|c| c.len_utf8() as u32).sum::<u32>();
            bounds.push(origin);
            start = end;
        }
    }
}

struct Run<'r> {
    orthography: &'r Orthography,
    chars: &'r [char],
    codes: &'r [Code],
}

impl Run<'_> {
    /// The end of the word at `start`, with all that clings to it. It lies after `start`.
    fn word_end(&self, start: usize) -> usize {
        let end = match self.best_known_end(start) {
            None => self.next_plausible_start(start),
            Some(end) if end - start < COMBINE_THRESHOLD && self.is_noise(end) => self.next_plausible_start(end),
            Some(end) => end,
        };
        let marks = self.chars[end..].iter().take_while(|&&c| CLASSES.get(c).form == Form::Mark).count();
        self.after_suffixes(end + marks)
    }

    /// Of the dictionary's words at `start`: the longest that two more follow, or one that ends
    /// the run; else the shortest that one follows; else the longest.
    fn best_known_end(&self, start: usize) -> Option<usize> {
        let mut ends = self.known_ends(start).peekable();
        let longest = ends.next()?;
        if longest == self.chars.len() || ends.peek().is_none() {
            return Some(longest);
        }
        let mut best = longest;
        for first in iter::once(longest).chain(ends) {
            for second in self.known_ends(first) {
                if second == self.chars.len() || self.starts_word(second) {
                    return Some(first);
                }
                best = first;
            }
        }
        Some(best)
    }

    /// Where the dictionary's words at `start` end, the longest first.
    fn known_ends(&self, start: usize) -> impl Iterator<Item = usize> {
        let mut lens = (1..).zip(self.prefixes(start)).fold(0, |lens, (len, is_word)| lens | u64::from(is_word) << len);
        iter::from_fn(move || {
            let len = lens.checked_ilog2()?;
            lens ^= 1 << len;
            Some(start + len as usize)
        })
    }

    /// For each prefix at `start` that some word starts with, whether it is one.
    fn prefixes(&self, start: usize) -> impl Iterator<Item = bool> {
        self.orthography.dictionary.prefixes(&self.codes[start..]).map(|cost| cost.is_some())
    }

    fn starts_word(&self, start: usize) -> bool {
        self.prefixes(start).any(|is_word| is_word)
    }

    /// Whether what stands at `start` is neither a word nor much like one. The character that
    /// rules out every word counts towards the likeness.
    fn is_noise(&self, start: usize) -> bool {
        let left = self.chars.len() - start;
        left > 0 && !self.starts_word(start) && left.min(self.prefixes(start).count() + 1) < COMBINE_THRESHOLD
    }

    fn next_plausible_start(&self, after: usize) -> usize {
        let Orthography { can_start, can_end, .. } = self.orthography;
        let is_plausible =
            |&at: &usize| can_end(self.chars[at - 1]) && can_start(self.chars[at]) && self.starts_word(at);
        (after + 1..self.chars.len()).find(is_plausible).unwrap_or(self.chars.len())
    }

    /// Thai's two signs cling to a word, unless they start one or come in a series.
    fn after_suffixes(&self, mut end: usize) -> usize {
        let is_suffix = |c| matches!(c, PAIYANNOI | MAIYAMOK);
        if self.chars.get(end).is_some_and(|&c| is_suffix(c)) && !self.starts_word(end) {
            end += usize::from(self.chars[end] == PAIYANNOI && !is_suffix(self.chars[end - 1]));
            end += usize::from(self.chars.get(end) == Some(&MAIYAMOK) && self.chars[end - 1] != MAIYAMOK);
        }
        end
    }
}
