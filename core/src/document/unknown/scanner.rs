//! Decides, for each word that a model would damage, between a stand-in and another spelling.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::coverage::{self, Coverage};
use super::forms;
use super::words::{self, Word};
use crate::document::characters::{Category, SOFT_HYPHEN};
use crate::document::probe::Probe;
use crate::document::respellings::{Respelling, Respellings};
use crate::document::spans::{self, Spans};
use crate::model::Result;
use crate::text::Span;

/// Some of these are too rare even for a French vocabulary, as in `Laïque` or `Âgé`.
const FRENCH_LETTERS: &str = "àâçéèêëîïôùûÿ";
/// Up to this many letters before a superscript or a subscript are a unit or a formula: `km²`, `CO₂`.
const MAX_UNIT_LETTERS: usize = 2;
/// Without its accents, a shorter word is too often another word: `À`, `Où`.
const MIN_RESTORED_LETTERS: usize = 3;

pub struct Scanner<'a> {
    probe: Probe<'a>,
    coverage: Coverage<'a>,
    text: &'a str,
    /// The letters beyond ASCII of the text's lowercase words, which are those of its language.
    alphabet: OnceCell<HashSet<char>>,
    pub respellings: Respellings,
}

impl<'a> Scanner<'a> {
    pub fn new(probe: Probe<'a>, coverage: Coverage<'a>, text: &'a str) -> Self {
        Self { probe, coverage, text, alphabet: OnceCell::new(), respellings: Respellings::default() }
    }

    /// Respells what it can of a sentence, outside its `protected` spans, and returns the spans that
    /// need a stand-in. These may overlap.
    pub fn scan(&mut self, sentence: Span, protected: &[Span]) -> Result<Vec<Span>> {
        let mut hidden = Vec::new();
        let mut visible = spans::between(sentence, protected).map(|part| &self.text[part.range()]);
        if !visible.try_fold(false, |found, part| if found { Ok(true) } else { self.coverage.damages(part) })? {
            return Ok(hidden);
        }
        let mut skipped = Spans::default();
        skipped.append(protected.iter().copied().chain(self.probe.special_tokens(self.text, sentence)));
        let parts = spans::between(sentence, skipped.within(sentence));
        let words: Vec<Word> = parts.flat_map(|part| words::split(self.text, part, &self.coverage)).collect();
        let latin = words.iter().filter(|word| word.category == Category::Latin).count();
        let is_latin = latin >= words.iter().filter(|word| is_other_script(word)).count();

        let mut is_hidden = vec![false; words.len()];
        for (index, word) in words.iter().enumerate() {
            if self.coverage.damages(&self.text[word.span.range()])? {
                // No other spelling will do for a word that is quoted in its own script.
                is_hidden[index] = is_latin && is_other_script(word) || !self.respell(*word, sentence)?;
                hidden.extend(is_hidden[index].then(|| self.with_unit(&words[..index], *word)));
            }
        }
        let passages = foreign_passages(&words, &is_hidden);
        hidden.extend(passages.into_iter().map(|passage| if latin == 0 { sentence } else { passage }));
        Ok(hidden)
    }

    /// Gives `word` its nearest spelling. Returns false if it has none, or is a name.
    fn respell(&mut self, word: Word, sentence: Span) -> Result<bool> {
        let mut changes = Vec::new();
        for span in words::characters(self.text, word.span, &self.coverage) {
            let character = &self.text[span.range()];
            if self.coverage.lacks(character)? {
                let Some(form) = self.coverage.nearest_form(character)? else { return Ok(false) };
                changes.push(Respelling { span, form: form.into() });
            }
        }
        if word.category == Category::Latin && self.text[word.span.range()].starts_with(char::is_uppercase) {
            let letters: Vec<char> = changes.iter().filter_map(|change| self.changed_letter(change)).collect();
            if self.is_name(word.span, sentence, &letters)? {
                return Ok(false);
            }
            self.remember_spelling(word.span, &changes, &letters)?;
        }
        changes.into_iter().for_each(|change| self.respellings.push_character(self.text, change));
        Ok(true)
    }

    /// The letter that a reader would see replaced, if any.
    fn changed_letter(&self, change: &Respelling) -> Option<char> {
        let letter = forms::normalized(&self.text[change.span.range()]);
        letter.chars().next().filter(|&c| c != SOFT_HYPHEN && letter != change.form)
    }

    /// Whether a capitalized `word` is a name, given the `letters` of it that the model lacks.
    ///
    /// German capitalizes every noun, so its letters never make a name. Nor does a letter of the
    /// text's own language, where any word would have a capital.
    fn is_name(&self, word: Span, sentence: Span, letters: &[char]) -> Result<bool> {
        let before = self.text[sentence.start as usize..word.start as usize].trim_end();
        let starts_clause = !before.ends_with(|c: char| c.is_alphanumeric() || c == ',');
        let expects_capital = starts_clause || !self.text[word.range()].contains(char::is_lowercase);
        for &letter in letters.iter().filter(|&&letter| !letter.is_ascii() && !forms::has_digraph(letter)) {
            if !(expects_capital && self.is_native(letter)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_native(&self, letter: char) -> Result<bool> {
        let small = forms::lowercase(letter);
        let alphabet = self.alphabet.get_or_init(|| {
            // Each word is looked at from its first such letter only.
            let (mut letters, mut end, mut is_lowercase) = (HashSet::default(), 0, false);
            coverage::for_each_beyond_ascii(self.text, |at, c| {
                if at >= end {
                    let start = end + self.text[end..at].trim_end_matches(char::is_alphabetic).len();
                    end = self.text[at..].find(|c: char| !c.is_alphabetic()).map_or(self.text.len(), |len| at + len);
                    is_lowercase = self.text[start..end].starts_with(char::is_lowercase);
                }
                letters.extend(is_lowercase.then_some(c));
            });
            letters
        });
        let is_familiar = FRENCH_LETTERS.contains(small) || alphabet.contains(&small);
        Ok(is_familiar || small != letter && self.probe.knows(&small.to_string())?)
    }

    /// A capitalized word may be a name after all: if the model copies `Oezil`, the reader gets `Özil`.
    fn remember_spelling(&mut self, word: Span, changes: &[Respelling], letters: &[char]) -> Result<()> {
        let spans: Vec<Span> = changes.iter().map(|change| change.span).collect();
        let forms = changes.iter().map(|change| change.form.as_str()).chain([""]);
        let kept = spans::between(word, &spans).map(|part| &self.text[part.range()]);
        let form: String = kept.zip(forms).flat_map(|(kept, form)| [kept, form]).collect();
        if letters.is_empty() || form.chars().count() < MIN_RESTORED_LETTERS {
            return Ok(());
        }
        // `Education` is a token of the target language, and so more likely a translation than a copy.
        let target = self.probe.target().unwrap_or(self.probe);
        if letters.iter().all(|&letter| forms::has_digraph(letter)) || target.count_tokens(&form)? > 1 {
            self.respellings.push_word(Respelling { span: word, form });
        }
        Ok(())
    }

    /// The span of `word`, with the unit before it if it is an exponent or an index.
    fn with_unit(&self, earlier: &[Word], word: Word) -> Span {
        let is_index = word.category == Category::Symbol && self.text[word.span.range()].starts_with(char::is_numeric);
        let is_unit = |unit: &&Word| {
            unit.category == Category::Latin
                && unit.span.end == word.span.start
                && unit.span.range().len() <= MAX_UNIT_LETTERS
        };
        earlier
            .last()
            .filter(is_unit)
            .filter(|_| is_index)
            .map_or(word.span, |unit| Span { end: word.span.end, ..unit.span })
    }
}

fn is_other_script(word: &Word) -> bool {
    matches!(word.category, Category::OtherLetter | Category::UnspacedLetter)
}

/// The stretches without a Latin word in which at least half the words are hidden. The model does
/// not read their script, and could only garble the few words that it happens to spell.
fn foreign_passages(words: &[Word], is_hidden: &[bool]) -> Vec<Span> {
    let words: Vec<_> = words.iter().zip(is_hidden).collect();
    let passage = |stretch: &[(&Word, &bool)]| {
        let mut letters = stretch.iter().filter(|(word, _)| is_other_script(word));
        let hidden = letters.clone().filter(|&&(_, &is_hidden)| is_hidden).count();
        let is_foreign = 2 * hidden >= letters.clone().count();
        let (first, last) = (letters.clone().next()?.0, letters.next_back()?.0);
        is_foreign.then_some(Span { end: last.span.end, ..first.span })
    };
    words.split(|(word, _)| word.category == Category::Latin).filter_map(passage).collect()
}
