//! Moses's nonbreaking prefixes: for each of its languages, the words whose dot ends no sentence.

#[rustfmt::skip]
mod lists;

use std::sync::LazyLock;

use foldhash::HashMap;

use lists::LISTS;

/// Where a word is an abbreviation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    Anywhere,
    /// As `No` in `No. 5`.
    BeforeNumber,
}

/// One language's words, with spaces between them.
struct List {
    code: &'static str,
    name: &'static str,
    anywhere: &'static str,
    before_number: &'static str,
    /// The words that opus-fast-mosestokenizer reads otherwise, or `None` if it lacks the language.
    fast: Option<&'static [(&'static str, Option<Usage>)]>,
}

#[derive(Clone)]
pub struct Abbreviations {
    words: HashMap<&'static str, Usage>,
    longest: usize,
}

impl Abbreviations {
    /// The code and the English name of each language that has a list.
    pub fn languages() -> impl Iterator<Item = [&'static str; 2]> {
        LISTS.iter().map(|list| [list.code, list.name])
    }

    /// sacremoses's list for a language's code or name, or else its English one.
    pub fn of(lang: &str) -> &'static Self {
        static ALL: LazyLock<Vec<Abbreviations>> =
            LazyLock::new(|| LISTS.iter().map(|list| Abbreviations::new(list, &[])).collect());
        Self::languages().position(|names| names.contains(&lang)).map_or_else(|| Self::of("en"), |index| &ALL[index])
    }

    /// opus-fast-mosestokenizer's list for a language's code, or else its English one.
    pub(super) fn of_fast_dialect(code: &str) -> &'static Self {
        static ALL: LazyLock<HashMap<&str, Abbreviations>> = LazyLock::new(|| {
            LISTS.iter().filter_map(|list| Some((list.code, Abbreviations::new(list, list.fast?)))).collect()
        });
        ALL.get(code).unwrap_or_else(|| &ALL["en"])
    }

    fn new(list: &List, exceptions: &[(&'static str, Option<Usage>)]) -> Self {
        let each = |words: &'static str, usage| words.split_ascii_whitespace().map(move |word| (word, usage));
        let mut words: HashMap<_, _> =
            each(list.anywhere, Usage::Anywhere).chain(each(list.before_number, Usage::BeforeNumber)).collect();
        for &(word, usage) in exceptions {
            words.remove(word);
            words.extend(usage.map(|usage| (word, usage)));
        }
        Self { longest: words.keys().map(|word| word.len()).max().unwrap_or(0), words }
    }

    /// Looks up a word without its last dot, in a time that does not grow with it.
    #[inline]
    pub fn get(&self, word: &str) -> Option<Usage> {
        if word.len() <= self.longest { self.words.get(word).copied() } else { None }
    }
}
