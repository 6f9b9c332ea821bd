//! Other ways to write a letter or a punctuation mark, nearest first. Nothing here knows a model.

use std::sync::LazyLock;

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use regex::Regex;

use crate::document::characters::Category;

/// The spellings that a language itself falls back on, which leave a word the same word.
const DIGRAPHS: [(char, &str); 6] = [('ä', "ae"), ('ö', "oe"), ('ü', "ue"), ('ß', "ss"), ('æ', "ae"), ('œ', "oe")];

/// Letters that Unicode does not decompose, and Romanian's two encodings of each of its own.
const LETTERS: [(char, &str); 12] = [
    ('ø', "o"),
    ('ł', "l"),
    ('đ', "d"),
    ('ð', "d"),
    ('þ', "th"),
    ('ħ', "h"),
    ('ı', "i"),
    ('ŋ', "ng"),
    ('ş', "ș"),
    ('ș', "ş"),
    ('ţ', "ț"),
    ('ț', "ţ"),
];

const PUNCTUATION: [(&str, &[&str]); 12] = [
    ("'‘’‚‛′‹›´ʻʼ׳", &["'", "’"]),
    ("\"“”„‟″«»「」『』《》〈〉״", &["\"", "”", "'"]),
    ("-‐‑‒–—―־〜", &["-", "–"]),
    ("…", &["..."]),
    ("。।۔։።", &["."]),
    ("、،", &[","]),
    ("؟", &["?"]),
    ("؛", &[";"]),
    ("【〔", &["[", "("]),
    ("】〕", &["]", ")"]),
    ("・", &["·", " "]),
    // The mark at the end of the sentence says the same.
    ("¿¡", &[""]),
];

/// The compatibility form (NFKC), which differs only in width, ligatures and how accents are encoded.
pub fn normalized(text: &str) -> String {
    ComposingNormalizerBorrowed::new_nfkc().normalize(text).into_owned()
}

pub fn lowercase(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

pub fn has_digraph(letter: char) -> bool {
    DIGRAPHS.iter().any(|&(known, _)| known == lowercase(letter))
}

/// The forms of a `letter` with its marks: `Ä` gives `Ä`, `Ae`, `A` and `ä`.
pub fn of_letter(letter: &str) -> Vec<String> {
    let composed = normalized(letter);
    let mut forms = vec![composed.clone()];
    let Some(first) = composed.chars().next() else { return forms };
    let spelling = DIGRAPHS.iter().chain(&LETTERS).find(|&&(known, _)| known == lowercase(first));
    forms.extend(spelling.map(|&(_, form)| if first.is_uppercase() { capitalized(form) } else { form.into() }));
    let decomposed = DecomposingNormalizerBorrowed::new_nfkd().normalize(letter);
    forms.push(decomposed.chars().filter(|&c| Category::of(c) != Category::Mark).collect());
    // A model that lacks a capital of another script more likely lacks the script.
    if Category::of(first) == Category::Latin {
        forms.push(composed.to_lowercase());
    }
    forms
}

/// The forms of a punctuation mark, of white space, or of an invisible character.
pub fn of_punctuation(c: char) -> Vec<String> {
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\p{Cc}\p{Cf}\pM]").expect("a test compiles it"));
    let text = c.to_string();
    if c.is_whitespace() || c == '\u{200B}' {
        return vec![" ".into()];
    }
    if INVISIBLE.is_match(&text) {
        return vec![String::new()];
    }
    let listed = PUNCTUATION.iter().filter(|(marks, _)| marks.contains(c)).flat_map(|(_, forms)| *forms);
    listed.map(|&form| form.into()).chain([normalized(&text)]).collect()
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
