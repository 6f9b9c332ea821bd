//! The filters that a text goes through before it is tokenized: Moses's Perl scripts, and the `sed`
//! commands that stand in for them.
//!
//! The scripts are those of Moses 4.0, which OPUS-MT trained with. Later ones treat `１`, `‘` and `‚` differently.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::classes::{ALNUM, DECIMAL, HAN, HANGUL, INDIC_SIGN, KANA, is};
use super::language::{self, Rules};
use crate::files::{Loader, ModelInfo};
use crate::model::{Normalize, Side};
use crate::text::{AlignedString, Edit, Language};

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// `replace-unicode-punctuation.perl`
    ReplaceUnicodePunctuation,
    /// `remove-non-printing-char.perl`
    RemoveNonPrinting,
    /// `normalize-punctuation.perl`. Without a `lang` of its own, it takes the text's.
    NormalizePunctuation {
        lang: Option<String>,
    },
    /// `s/old/new/g`, or `s/old */new/g`. `old` is not empty.
    Replace {
        old: String,
        with_spaces: bool,
        new: String,
    },
    TrimSpaces,
    /// Sets apart the signs that `tokenizer.perl` cuts out of a word and sacremoses does not, such as a virama.
    SeparateSigns,
}

/// For a model that is not Moses's own. A text without a language gets the English rules, as in Moses.
pub fn normalizer(filters: &[Filter], side: Side, loader: &mut Loader) -> Box<Normalize> {
    let ModelInfo { lang, target_lang, described_target_lang, .. } = loader.info;
    let (key, lang) = match side {
        Side::Source => ("filters.lang", lang.as_deref()),
        Side::Target => ("filters.target_lang", target_lang.as_deref().or(described_target_lang.as_deref())),
    };
    let filters = loader.option("filters", Some(filters.to_vec()), Vec::new());
    let lang = lang.filter(|_| filters.contains(&Filter::NormalizePunctuation { lang: None }));
    loader.option(key, lang.map(language::code_of_rules), language::DEFAULT);
    // The index of such a model's language is not that of its rules.
    Box::new(move |text, options| {
        apply(&filters, Rules::for_code(options.lang.as_ref().map_or(language::DEFAULT, Language::base)), text);
    })
}

pub(super) fn apply(filters: &[Filter], rules: &'static Rules, text: &mut AlignedString) {
    for filter in filters {
        match filter {
            Filter::ReplaceUnicodePunctuation => replace_unicode_punctuation(text),
            Filter::RemoveNonPrinting => remove_non_printing(text),
            Filter::NormalizePunctuation { lang } => {
                lang.as_deref().map_or(rules, Rules::for_code).perl_normalizer.normalize(text);
            }
            Filter::Replace { old, with_spaces, new } => replace(text, old, *with_spaces, new),
            Filter::TrimSpaces => text.trim(|c| c == ' '),
            Filter::SeparateSigns => separate_signs(text),
        }
    }
}

fn replace_unicode_punctuation(text: &mut AlignedString) {
    text.edit(|rest| {
        let (at, old, new) = rest.char_indices().find_map(|(at, c)| Some((at, c, ascii_form(c)?)))?;
        let end = at + old.len_utf8();
        Some(Edit::new(at..if new.ends_with(' ') { after_spaces(rest, end) } else { end }, new))
    });
}

fn ascii_form(c: char) -> Option<&'static str> {
    Some(match c {
        // A slip in the script, which the models have learned.
        '１' => "\"",
        '０'..='９' => &"0123456789"[c as usize - '０' as usize..][..1],
        '。' | '．' => ". ",
        '，' | '、' => ",",
        '“' | '”' | '《' | '》' | '「' | '」' => "\"",
        '’' => "'",
        '∶' | '：' => ":",
        '；' => ";",
        '？' => "?",
        '！' => "!",
        '（' => "(",
        '）' => ")",
        '〈' => "<",
        '〉' => ">",
        '【' => "[",
        '】' => "]",
        '～' => "~",
        '━' => "-",
        '％' => "%",
        '…' => "...",
        _ => return None,
    })
}

fn remove_non_printing(text: &mut AlignedString) {
    static OTHER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{C}").expect("a test compiles it"));
    text.edit(|rest| Some(Edit::new(OTHER.find(rest)?.range(), " ")));
}

fn separate_signs(text: &mut AlignedString) {
    fn first_sign(text: &str) -> Option<Range<usize>> {
        let is_sign = |c| is(ALNUM | INDIC_SIGN | HAN | KANA | HANGUL, c) && !c.is_alphabetic() && !is(DECIMAL, c);
        text.match_indices(is_sign).next().map(|(at, sign)| at..at + sign.len())
    }
    // An edit has only two parts, so each side takes a pass.
    if text.edit(|rest| first_sign(rest).map(|sign| Edit { new: [" ", &rest[sign.clone()]], range: sign, skip: 0 })) {
        text.edit(|rest| first_sign(rest).map(|sign| Edit { new: [&rest[sign.clone()], " "], range: sign, skip: 0 }));
    }
}

fn replace(text: &mut AlignedString, old: &str, with_spaces: bool, new: &str) {
    text.replace_ranges(new, |rest| {
        let start = memchr::memmem::find(rest.as_bytes(), old.as_bytes())?;
        let end = start + old.len();
        Some(start..if with_spaces { after_spaces(rest, end) } else { end })
    });
}

fn after_spaces(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start_matches(' ').len()
}
