//! Which characters of a text a model would damage, and what it can be given instead.
//!
//! The model is asked once about each distinct character, and after that only about the sentences
//! and words that hold a doubtful one.

use foldhash::{HashMap, HashSet};

use super::forms;
use crate::document::characters::{Category, SOFT_HYPHEN, is_width_variant};
use crate::document::probe::Probe;
use crate::model::Result;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    /// It may become the unknown token, depending on what stands around it.
    Unknown,
    /// It does not come back as it was, wherever it stands.
    Altered,
}

pub struct Coverage<'a> {
    probe: Probe<'a>,
    /// The characters of the text that the model may damage.
    risks: HashMap<char, Risk>,
    /// For each byte, whether one of those starts with it.
    is_risky_byte: [bool; 256],
    categories: HashMap<char, Category>,
    /// For each word or letter asked about, whether it encodes without the unknown token.
    known: HashMap<&'a str, bool>,
    nearest: HashMap<&'a str, Option<String>>,
}

impl<'a> Coverage<'a> {
    pub fn new(probe: Probe<'a>, text: &str) -> Result<Self> {
        let categories: HashMap<_, _> = distinct_characters(text).map(|c| (c, Category::of(c))).collect();
        let mut risks = HashMap::default();
        for (&c, &category) in &categories {
            risks.extend(risk(probe, c, category)?.map(|risk| (c, risk)));
        }
        let mut is_risky_byte = [false; 256];
        risks.keys().for_each(|c| is_risky_byte[usize::from(c.encode_utf8(&mut [0; 4]).as_bytes()[0])] = true);
        Ok(Self { probe, risks, is_risky_byte, categories, known: HashMap::default(), nearest: HashMap::default() })
    }

    pub fn is_complete(&self) -> bool {
        self.risks.is_empty()
    }

    /// `c` must be in the text.
    pub fn category(&self, c: char) -> Category {
        self.categories[&c]
    }

    /// Whether the model would damage `part`, which is a sentence or a word.
    pub fn damages(&mut self, part: &'a str) -> Result<bool> {
        let first = part.bytes().position(|byte| self.is_risky_byte[usize::from(byte)]);
        match part[first.unwrap_or(part.len())..].chars().filter_map(|c| self.risks.get(&c)).max() {
            None => Ok(false),
            Some(Risk::Altered) => Ok(true),
            Some(Risk::Unknown) => match self.known.get(part) {
                Some(known) => Ok(!known),
                None => {
                    let known = self.probe.knows(part)?;
                    self.known.insert(part, known);
                    Ok(!known)
                }
            },
        }
    }

    /// Whether a character, with its marks, is to blame in a word that the model damages.
    pub fn lacks(&mut self, character: &'a str) -> Result<bool> {
        let mut chars = character.chars();
        match (chars.next(), chars.next()) {
            // WordPiece may know it alone, and yet not inside a word.
            (Some(c), None) if !c.is_ascii() => Ok(self.risks.contains_key(&c)),
            _ => self.damages(character),
        }
    }

    /// The nearest form of a character, with its marks, that the model knows.
    pub fn nearest_form(&mut self, character: &'a str) -> Result<Option<&str>> {
        if !self.nearest.contains_key(character) {
            let form = self.first_known(self.forms(character))?;
            self.nearest.insert(character, form);
        }
        Ok(self.nearest[character].as_deref())
    }

    fn forms(&self, character: &str) -> Vec<String> {
        let Some(c) = character.chars().next() else { return Vec::new() };
        let mut forms = match self.category(c) {
            Category::Latin | Category::OtherLetter | Category::UnspacedLetter => forms::of_letter(character),
            Category::Punctuation | Category::Mark | Category::Joiner => forms::of_punctuation(c),
            Category::Digit | Category::Symbol if is_width_variant(c) => vec![forms::normalized(character)],
            Category::Digit | Category::Symbol => Vec::new(),
        };
        forms.retain(|form| form != character);
        forms
    }

    fn first_known(&self, forms: Vec<String>) -> Result<Option<String>> {
        for form in forms {
            if form.trim().is_empty() || self.probe.knows(&form)? {
                return Ok(Some(form));
            }
        }
        Ok(None)
    }
}

fn risk(probe: Probe, c: char, category: Category) -> Result<Option<Risk>> {
    match (c, category) {
        (SOFT_HYPHEN, _) => return Ok(Some(Risk::Altered)),
        (' ', _) | (_, Category::Joiner) => return Ok(None),
        // A normalizer may compose a known letter and a known accent into an unknown letter.
        ('\u{300}'..='\u{36F}', _) => return Ok(Some(Risk::Unknown)),
        _ => {}
    }
    // NFKC makes `106` of `10⁶`, and a space and an accent of `´`.
    if category == Category::Symbol && !c.is_ascii() && !is_width_variant(c) || c == '´' {
        // Moses makes `10 ⁶` of it, which only shows after a digit.
        let sample = if c.is_numeric() { format!("1{c}") } else { c.to_string() };
        for side in [probe].into_iter().chain(probe.target()) {
            if !side.round_trip(&sample)?.is_some_and(|decoded| decoded.contains(&sample)) {
                return Ok(Some(Risk::Altered));
            }
        }
    }
    // Some vocabularies have one token for the start of a word, and another for the rest.
    Ok(if probe.knows(&format!("{c} {c}{c}"))? { None } else { Some(Risk::Unknown) })
}

fn distinct_characters(text: &str) -> impl Iterator<Item = char> {
    let (mut has_byte, mut others) = ([false; 256], HashSet::default());
    text.bytes().for_each(|byte| has_byte[usize::from(byte)] = true);
    for_each_beyond_ascii(text, |_, c| _ = others.insert(c));
    (0..128).filter(move |&byte| has_byte[usize::from(byte)]).map(char::from).chain(others)
}

/// Visits each character that is not ASCII, with its place.
pub fn for_each_beyond_ascii(text: &str, mut visit: impl FnMut(usize, char)) {
    const BLOCK: usize = 32;
    for (start, _) in (0..).step_by(BLOCK).zip(text.as_bytes().chunks(BLOCK)).filter(|(_, block)| !block.is_ascii()) {
        let (start, end) = (text.ceil_char_boundary(start), text.ceil_char_boundary(start + BLOCK));
        text[start..end].char_indices().filter(|(_, c)| !c.is_ascii()).for_each(|(at, c)| visit(start + at, c));
    }
}
