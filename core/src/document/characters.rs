//! Sorts characters by how a document treats them when the model lacks one.

use std::sync::LazyLock;

use regex::Regex;

use super::spacing::Spacing;

pub const SOFT_HYPHEN: char = '\u{AD}';

#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Latin,
    /// A letter of another script that has spaces between its words.
    OtherLetter,
    /// A letter of a script without them, such as Chinese or Thai.
    UnspacedLetter,
    /// An accent, a vowel sign or a variation selector, which belongs to the character before it.
    Mark,
    /// An invisible character inside a word: the soft hyphen, ZWNJ or ZWJ.
    Joiner,
    Digit,
    /// Also fractions, superscripts, and characters that Unicode does not define.
    Symbol,
    /// Also white space and control characters.
    Punctuation,
}

impl Category {
    pub fn of(c: char) -> Self {
        static PATTERNS: LazyLock<[(Category, Regex); 6]> = LazyLock::new(|| {
            let patterns = [
                (Category::Joiner, r"[\xAD\u200C\u200D]"),
                // Unicode calls the last three a symbol and letters, but they are typed as apostrophes.
                (Category::Punctuation, r"[\pP\pZ\p{Cc}\p{Cf}´ʻʼ]"),
                (Category::Mark, r"\pM"),
                (Category::Latin, r"\p{Latin}"),
                (Category::OtherLetter, r"[\pL\p{Nl}]"),
                (Category::Digit, r"\p{Nd}"),
            ];
            patterns.map(|(category, pattern)| (category, Regex::new(pattern).expect("a test compiles each")))
        });
        let found = PATTERNS.iter().find(|(_, pattern)| pattern.is_match(c.encode_utf8(&mut [0; 4])));
        match found.map_or(Self::Symbol, |&(category, _)| category) {
            Self::OtherLetter if !Spacing::of_char(c).is_spaced() => Self::UnspacedLetter,
            category => category,
        }
    }
}

/// Whether `c` is the full-width or half-width form of another character.
pub fn is_width_variant(c: char) -> bool {
    ('\u{FF00}'..='\u{FFEF}').contains(&c)
}

/// Whether `c` is punctuation in every version of CommonMark.
pub fn is_punctuation(c: char) -> bool {
    static PUNCTUATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\pP").expect("a test compiles it"));
    c.is_ascii_punctuation() || !c.is_alphanumeric() && PUNCTUATION.is_match(c.encode_utf8(&mut [0; 4]))
}

/// Whether `c` is a letter or a digit of a script that has spaces between its words.
pub fn is_spaced_letter(c: char) -> bool {
    c.is_alphanumeric() && Spacing::of_char(c).is_spaced()
}

/// Whether `c` is Chinese or Japanese.
pub fn is_unspaced(c: char) -> bool {
    Spacing::of_char(c) == Spacing::Unspaced
}

/// Whether `c` is a combining mark.
pub fn is_mark(c: char) -> bool {
    !c.is_ascii() && unicode_normalization_alignments::char::is_combining_mark(c)
}
