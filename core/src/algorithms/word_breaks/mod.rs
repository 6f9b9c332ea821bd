//! The word boundaries of ICU 77.1, in time linear in the text.
//!
//! ICU's [`rules`] cut a text into segments. They leave whole a stretch of a script that is written
//! without spaces, which a dictionary then divides: [`cheapest_path`] for Chinese and Japanese, and
//! [`lookahead`] for Thai, Lao, Khmer and Burmese.

mod cheapest_path;
mod classes;
mod dictionary;
mod lookahead;
mod rules;
mod runs;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;

pub use rules::Locale;

use rules::Rules;
use runs::Runs;

pub struct Breaker {
    rules: Rules,
}

/// The buffers of a [`Breaker`].
#[derive(Default)]
pub struct Workspace {
    segments: Vec<u32>,
    words: Vec<u32>,
    runs: runs::Workspace,
}

impl Breaker {
    pub fn new(locale: Locale) -> Self {
        Self { rules: Rules::new(locale) }
    }

    /// The boundaries of `text` in bytes, strictly ascending from 0 to its length. Word `i` is
    /// `boundaries[i]..boundaries[i + 1]`, and spaces and punctuation are words too.
    pub fn boundaries<'w>(&self, text: &str, work: &'w mut Workspace) -> &'w [u32] {
        let segments = self.rules.cut(text, &mut work.segments);
        if !segments.need_dictionary {
            return segments.bounds;
        }
        let mut runs = Runs::new(&mut work.runs);
        work.words.clear();
        work.words.push(0);
        for &[start, end] in segments.bounds.array_windows() {
            runs.divide(&text[start as usize..end as usize], start, &mut work.words);
            work.words.push(end);
        }
        &work.words
    }
}
