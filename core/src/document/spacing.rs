//! Whether a language or a script puts spaces between words and sentences. Layouts call this `writing`.

use serde::{Deserialize, Serialize};

use crate::text::Language;

/// This many characters tell a text's script, even with a foreign name among them.
const SAMPLE: usize = 32;

/// Where a language puts spaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Spacing {
    /// Between words and between sentences.
    #[default]
    Spaced,
    /// Between sentences and phrases only: Thai, Lao, Khmer and Burmese.
    Phrased,
    /// Nowhere: Chinese and Japanese.
    Unspaced,
}

impl Spacing {
    pub const ALL: [Self; 3] = [Self::Spaced, Self::Phrased, Self::Unspaced];

    pub fn of_language(language: Language) -> Self {
        match language.base() {
            "zh" | "ja" | "yue" | "wuu" | "lzh" => Self::Unspaced,
            "th" | "lo" | "km" | "my" => Self::Phrased,
            _ => Self::Spaced,
        }
    }

    pub fn of_char(c: char) -> Self {
        match c {
            '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' => Self::Phrased,
            // Punctuation and kana, ideographs, and the forms of full and half width.
            '\u{3001}'..='\u{312F}' | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' => Self::Unspaced,
            '\u{FF01}'..='\u{FF9F}' | '\u{20000}'..='\u{3FFFF}' => Self::Unspaced,
            _ => Self::Spaced,
        }
    }

    /// The spacing of the script that `text` ends in. An ideograph counts as three letters.
    pub fn of_text(text: &str) -> Self {
        if text.as_bytes()[text.len().saturating_sub(SAMPLE)..].is_ascii() {
            return Self::Spaced;
        }
        let (mut letters, mut phrased, mut unspaced) = (0, 0, 0);
        for c in text.chars().rev().take(SAMPLE) {
            match Self::of_char(c) {
                Self::Spaced => letters += usize::from(c > '@'),
                Self::Phrased => phrased += 1,
                Self::Unspaced => unspaced += 3,
            }
        }
        match letters.max(phrased).max(unspaced) {
            most if most == letters => Self::Spaced,
            most if most == phrased => Self::Phrased,
            _ => Self::Unspaced,
        }
    }

    pub fn is_spaced(&self) -> bool {
        *self == Self::Spaced
    }
}
