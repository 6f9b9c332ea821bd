//! The first stage: splits a text into words, by BERT's own rules or with a morphological analyzer.

mod basic;
pub mod jumanpp;
pub mod mecab;
pub mod sudachi;

use std::collections::BTreeSet;

use super::unicode::{self, Form};
use crate::model::Pace;
use crate::text::{AlignedStr, AlignedString};
use jumanpp::Jumanpp;
use mecab::Mecab;
use sudachi::Sudachi;

pub struct Splitter {
    pub method: Method,
    pub case: Case,
}

pub enum Method {
    /// The whole text is one word.
    None,
    Basic,
    Analyzer {
        analyzer: Analyzer,
        normalizes: bool,
        trims: bool,
    },
}

pub enum Analyzer {
    Mecab(Mecab),
    Sudachi(Sudachi),
    Jumanpp(Jumanpp),
}

pub struct Case {
    pub lowers_text: bool,
    pub lowers_words: bool,
    /// Words that keep their case, and under [`Method::Basic`] their accents and punctuation.
    pub never_split: BTreeSet<String>,
}

impl Case {
    fn lowers(&self, word: &str) -> bool {
        self.lowers_words && !self.never_split.contains(word)
    }
}

#[derive(Default)]
pub struct Workspace {
    lowered_text: AlignedString,
    normalized: AlignedString,
    lowered_word: AlignedString,
    /// A word that an analyzer writes differently from the text.
    rewritten: AlignedString,
    line: AlignedString,
    basic: basic::Workspace,
    mecab: mecab::Workspace,
}

impl Splitter {
    pub fn pace(&self) -> Pace {
        match self.method {
            Method::Analyzer { analyzer: Analyzer::Jumanpp(_), .. } => Pace::External,
            // Its time is quadratic in a run of katakana.
            Method::Analyzer { analyzer: Analyzer::Sudachi(_), .. } => Pace::Unbounded,
            _ => Pace::Slow,
        }
    }

    /// Hands each word to `emit`. An error says why an analyzer gave up.
    pub fn split(
        &self,
        text: AlignedStr,
        work: &mut Workspace,
        mut emit: impl FnMut(AlignedStr),
    ) -> Result<(), String> {
        let text = if self.case.lowers_text { unicode::lower_each(text, &mut work.lowered_text) } else { text };
        match &self.method {
            Method::None => emit(text),
            Method::Basic => basic::split(text, &self.case, &mut work.basic, emit),
            Method::Analyzer { analyzer, normalizes, trims } => {
                let text = if *normalizes { unicode::normalize(Form::Nfkc, text, &mut work.normalized) } else { text };
                let finish = |word: AlignedStr| {
                    let word =
                        if self.case.lowers(word.text) { unicode::lower(word, &mut work.lowered_word) } else { word };
                    let word = if *trims { unicode::strip(word) } else { word };
                    if !(*trims && word.text.is_empty()) {
                        emit(word);
                    }
                };
                match analyzer {
                    Analyzer::Mecab(mecab) => mecab.split(text, &mut work.mecab, finish),
                    Analyzer::Sudachi(sudachi) => sudachi.split(text, &mut work.rewritten, finish)?,
                    Analyzer::Jumanpp(jumanpp) => jumanpp.split(text, &mut work.line, &mut work.rewritten, finish)?,
                }
            }
        }
        Ok(())
    }
}

/// How much of `text` to give an analyzer that takes `limit` bytes: all, or else up to the last end
/// of a sentence, or else of a clause or a word, or else of a character.
fn chunk_len(text: &str, limit: usize) -> usize {
    if text.len() <= limit {
        return text.len();
    }
    let head = &text[..text.floor_char_boundary(limit)];
    let after_last = |marks: &[char]| head.rfind(marks).map(|at| head.ceil_char_boundary(at + 1));
    let sentences = after_last(&['。', '｡', '．', '！', '？', '!', '?', '\n']);
    sentences.or_else(|| after_last(&['、', '，', ' ', '　', '\t'])).unwrap_or(head.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_cut_at_the_best_boundary_within_the_limit() {
        let text = "雨だ。川、山へ行く。";
        assert_eq!([30, 29, 8].map(|limit| &text[..chunk_len(text, limit)]), [text, "雨だ。", "雨だ"]);
        assert_eq!(chunk_len("川、山へ行く。", 20), "川、".len());
    }
}
