//! The filters that a text goes through before it is tokenized: Moses's Perl scripts, and the `sed`
//! commands that stand in for them.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::language::{self, Rules};
use crate::files::{Loader, ModelInfo};
use crate::model::{Normalize, Side};
use crate::text::{AlignedString, Edit};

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
}

/// For a model that is not Moses's own. A side without a language gets the English rules, as in Moses.
pub fn normalizer(filters: &[Filter], side: Side, loader: &mut Loader) -> Box<Normalize> {
    let ModelInfo { lang, target_lang, described_target_lang, .. } = loader.info;
    let (key, lang) = match side {
        Side::Source => ("filters.lang", lang.as_deref()),
        Side::Target => ("filters.target_lang", target_lang.as_deref().or(described_target_lang.as_deref())),
    };
    let filters = loader.option("filters", Some(filters.to_vec()), Vec::new());
    let lang = lang.filter(|_| filters.contains(&Filter::NormalizePunctuation { lang: None }));
    let rules = Rules::for_code(loader.option(key, lang.map(language::code_of_rules), language::DEFAULT));
    Box::new(move |text, _| apply(&filters, rules, text))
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
