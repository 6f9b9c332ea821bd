//! Moses's punctuation normalizer, with the output of sacremoses's `MosesPunctNormalizer` at its
//! defaults, or of Moses 4.0's `normalize-punctuation.perl`.
//!
//! Each rule is a pass over what the rules before it left. A text is first scanned for the bytes that
//! it has, which rules out nearly all of them.

use std::collections::BTreeSet;

use super::classes::{DECIMAL, is, is_space};
use crate::text::{AlignedString, Edit, scan};
use Rule::{Near, Replace};

const NO_BREAK_SPACE: &str = "\u{a0}";

#[derive(Clone, Copy)]
enum Rule {
    Replace(&'static str, &'static str),
    /// Calls the function with the text and each offset of this string in it.
    Near(&'static str, fn(&str, usize) -> Option<Edit>),
}

const SINGLE_SPACES: Rule = Near("  ", |text, at| Some(Edit::new(at..at + run(&text[at..], &[' ']), " ")));

const SPACING: &[Rule] = &[
    Replace("\r", ""),
    Replace("(", " ("),
    Replace(")", ") "),
    SINGLE_SPACES,
    Near(") ", |text, at| text[at + 2..].starts_with(['.', '!', ':', '?', ';', ',']).then(|| remove_space(at + 1))),
    Replace("( ", "("),
    Replace(" )", ")"),
    Replace(" :", ":"),
    Replace(" ;", ";"),
];
const PERCENT: Rule = Near(" %", |text, at| text[..at].ends_with(is_digit).then(|| remove_space(at)));

const QUOTES_AND_DASHES: &[Rule] = &[
    Replace("`", "'"),
    Replace("''", " \" "),
    Replace("„", "\""),
    Replace("“", "\""),
    Replace("”", "\""),
    Replace("–", "-"),
    Replace("—", " - "),
    SINGLE_SPACES,
    Replace("´", "'"),
];
const SINGLE_QUOTES: &[Rule] = &[Replace("‘", "'"), Replace("‚", "'"), Replace("’", "'")];
const PAIRS_AND_ELLIPSES: &[Rule] = &[Replace("''", "\""), Replace("…", "...")];

const SPACED_GUILLEMETS: &[Rule] =
    &[Replace("\u{a0}«\u{a0}", "\""), Replace("«\u{a0}", "\""), Replace("«", "\""), Replace("\u{a0}»\u{a0}", "\"")];
const CLOSING_GUILLEMETS: &[Rule] = &[Replace("\u{a0}»", "\""), Replace("»", "\"")];

const NO_BREAK_SPACES: &[Rule] = &[
    Replace("\u{a0}%", "%"),
    Replace("nº\u{a0}", "nº "),
    Replace("\u{a0}:", ":"),
    Replace("\u{a0}ºC", " ºC"),
    Replace("\u{a0}cm", " cm"),
    Replace("\u{a0}?", "?"),
    Replace("\u{a0}!", "!"),
    Replace("\u{a0};", ";"),
    Replace(",\u{a0}", ", "),
    SINGLE_SPACES,
];

const MARKS_INSIDE_QUOTES: &[Rule] = &[Near("\"", move_quote_past_marks)];
const MARKS_OUTSIDE_QUOTES: &[Rule] = &[Replace(",\"", "\","), Near(".\"", move_quote_before_dots)];

const COMMA_IN_NUMBERS: Rule = Near(NO_BREAK_SPACE, |text, at| separate_digits(text, at, ",", is_digit));
const DOT_IN_NUMBERS: Rule = Near(NO_BREAK_SPACE, |text, at| separate_digits(text, at, ".", is_digit));

/// Where the Perl script differs. It reads bytes, so it knows only ASCII's digits, letters and spaces.
mod perl {
    use super::*;

    pub const PERCENT: Rule = Near(" %", |text, at| text[..at].ends_with(is_digit).then(|| remove_space(at)));
    pub const SINGLE_QUOTES: &[Rule] =
        &[Near("‘", apostrophe), Near("’", apostrophe), Replace("‘", "\""), Replace("‚", "\""), Replace("’", "\"")];
    pub const MARKS_OUTSIDE_QUOTES: &[Rule] = &[Replace(",\"", "\","), Near(".\"", move_quote_before_dots)];
    pub const SPACED_GUILLEMETS: &[Rule] = &[
        Replace("\u{a0}«\u{a0}", " \""),
        Replace("«\u{a0}", "\""),
        Replace("«", "\""),
        Replace("\u{a0}»\u{a0}", "\" "),
    ];
    pub const COMMA_IN_NUMBERS: Rule = Near(NO_BREAK_SPACE, |text, at| separate_digits(text, at, ",", is_digit));
    pub const DOT_IN_NUMBERS: Rule = Near(NO_BREAK_SPACE, |text, at| separate_digits(text, at, ".", is_digit));

    fn is_digit(c: char) -> bool {
        c.is_ascii_digit()
    }

    /// Straightens a curly quote between letters. No letter serves twice.
    fn apostrophe(text: &str, at: usize) -> Option<Edit<'_>> {
        let (end, is_letter) = (at + '’'.len_utf8(), |c: char| c.is_ascii_alphabetic());
        (text[..at].ends_with(is_letter) && text[end..].starts_with(is_letter))
            .then(|| Edit { skip: 1, ..Edit::new(at..end, "'") })
    }

    /// The script sees the line break too, so this applies at the end of a text.
    fn move_quote_before_dots(text: &str, last_dot: usize) -> Option<Edit<'_>> {
        let edit = quote_before_dots(text, last_dot, |c| matches!(c, ' ' | '\t'..='\r'));
        (edit.skip > 0 || edit.range.end == text.len()).then_some(edit)
    }
}

/// What a text has of the things that rules look for, a bit each.
type Marks = u64;

pub struct Normalizer {
    /// The rules, each with the marks that it needs.
    rules: Vec<(Rule, Marks)>,
    mark_of: [Marks; 256],
    trims: bool,
}

impl Normalizer {
    pub fn new(lang: &str) -> Self {
        let numbers = if has_decimal_comma(lang) { COMMA_IN_NUMBERS } else { DOT_IN_NUMBERS };
        Self::with_rules(lang, &[numbers])
    }

    /// Without the rule that makes `2.500` of a `2 500` with a no-break space, which in another language
    /// than its own changes the number.
    pub fn keeping_numbers(lang: &str) -> Self {
        Self::with_rules(lang, &[])
    }

    pub fn perl(lang: &str) -> Self {
        let marks = match lang {
            "en" => MARKS_INSIDE_QUOTES,
            "cs" | "cz" => &[],
            _ => perl::MARKS_OUTSIDE_QUOTES,
        };
        let numbers = if has_decimal_comma(lang) { perl::COMMA_IN_NUMBERS } else { perl::DOT_IN_NUMBERS };
        let normalizer = Self::assemble(perl::PERCENT, perl::SINGLE_QUOTES, perl::SPACED_GUILLEMETS, marks, &[numbers]);
        Self { trims: false, ..normalizer }
    }

    fn with_rules(lang: &str, for_numbers: &[Rule]) -> Self {
        let marks = match lang {
            "en" => MARKS_INSIDE_QUOTES,
            "de" | "es" | "fr" => MARKS_OUTSIDE_QUOTES,
            _ => &[],
        };
        Self::assemble(PERCENT, SINGLE_QUOTES, SPACED_GUILLEMETS, marks, for_numbers)
    }

    fn assemble(percent: Rule, quotes: &[Rule], guillemets: &[Rule], marks: &[Rule], numbers: &[Rule]) -> Self {
        let rules = [
            SPACING,
            &[percent],
            QUOTES_AND_DASHES,
            quotes,
            PAIRS_AND_ELLIPSES,
            guillemets,
            CLOSING_GUILLEMETS,
            NO_BREAK_SPACES,
            marks,
            numbers,
        ]
        .concat();
        let (mut mark_of, mut last) = ([0; 256], 1 as Marks);
        for byte in rules.iter().flat_map(|rule| rule.needle().bytes()).collect::<BTreeSet<_>>() {
            last = last.rotate_left(1);
            mark_of[usize::from(byte)] = last;
        }
        let rules = Vec::from_iter(rules.into_iter().map(|rule| (rule, marks_in(&mark_of, rule.needle()))));
        debug_assert!(rules.iter().all(|&(_, needed)| needed != 0));
        Self { rules, mark_of, trims: true }
    }

    pub fn normalize(&self, edited: &mut AlignedString) {
        let mut present = marks_in(&self.mark_of, edited.as_str());
        let rules = if present == 0 { &[] } else { self.rules.as_slice() };
        for (rule, needed) in rules {
            if needed & !present == 0 && rule.apply(edited) {
                present = marks_in(&self.mark_of, edited.as_str());
            }
        }
        if self.trims {
            edited.trim(is_space);
        }
    }
}

impl Rule {
    fn needle(self) -> &'static str {
        let (Replace(needle, _) | Near(needle, _)) = self;
        needle
    }

    /// Returns whether the rule changed anything.
    fn apply(self, edited: &mut AlignedString) -> bool {
        match self {
            Replace(old, new) => edited.replace(old, new),
            Near(needle, edit) => {
                edited.as_str().contains(needle)
                    && edited.edit(|rest| rest.match_indices(needle).find_map(|(at, _)| edit(rest, at)))
            }
        }
    }
}

fn has_decimal_comma(lang: &str) -> bool {
    matches!(lang, "cs" | "cz" | "de" | "es" | "fr")
}

/// Passes over letters, digits, single spaces, commas and dots. Each needle has something else too.
fn marks_in(mark_of: &[Marks; 256], text: &str) -> Marks {
    let mut spaces_before = scan::Shifter::default();
    let telling = scan::positions(text.as_bytes(), |block| {
        let spaces = block.within([b' '..=b' ']);
        block.within([b'\r'..=b'\r', b'!'..=b')', b':'..=b'?', b'`'..=b'`', 0x80..=0xF4])
            | spaces & spaces_before.shift(spaces)
    });
    telling.fold(0, |marks, at| marks | mark_of[usize::from(text.as_bytes()[at])])
}

/// `",` becomes `,"`.
fn move_quote_past_marks(text: &str, quote: usize) -> Option<Edit<'_>> {
    let end = quote + 1 + run(&text[quote + 1..], &[',', '.']);
    (end > quote + 1).then(|| Edit { range: quote..end, new: [&text[quote + 1..end], "\""], skip: 0 })
}

/// `."` becomes `".`, except at the end of the text or right before a tag.
fn move_quote_before_dots(text: &str, last_dot: usize) -> Option<Edit<'_>> {
    Some(quote_before_dots(text, last_dot, is_space)).filter(|edit| edit.skip > 0)
}

fn quote_before_dots(text: &str, last_dot: usize, is_space: fn(char) -> bool) -> Edit<'_> {
    let after = &text[last_dot + 2..];
    // The reference's match takes in the next character that is no space, even another dot.
    let unseen = after.trim_start_matches(is_space);
    let skip = after.len() - unseen.strip_prefix(|c| c != '<').unwrap_or(unseen).len();
    let start = text[..last_dot].trim_end_matches('.').len();
    Edit { range: start..last_dot + 2, new: ["\"", &text[start..=last_dot]], skip }
}

/// Replaces a no-break space between digits. No digit serves twice.
fn separate_digits<'t>(text: &str, at: usize, separator: &'t str, is_digit: fn(char) -> bool) -> Option<Edit<'t>> {
    let end = at + NO_BREAK_SPACE.len();
    let digit = text[end..].chars().next().filter(|&c| is_digit(c) && text[..at].ends_with(is_digit))?;
    Some(Edit { skip: digit.len_utf8(), ..Edit::new(at..end, separator) })
}

fn remove_space(at: usize) -> Edit<'static> {
    Edit::new(at..at + 1, "")
}

fn is_digit(c: char) -> bool {
    is(DECIMAL, c)
}

/// The length of the run of `chars` that `text` starts with.
fn run(text: &str, chars: &[char]) -> usize {
    text.len() - text.trim_start_matches(chars).len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(2048))]

        #[test]
        fn the_prefilter_skips_no_rule_that_applies(
            text in "([\r ().,:;%?`'\"„”—´‘’…«»\u{a0}5<]|nº|cm){0,16}",
            lang in "en|de|cs",
            is_perl: bool,
        ) {
            let normalizer = if is_perl { Normalizer::perl(&lang) } else { Normalizer::new(&lang) };
            let [mut fast, mut plain] = [(); 2].map(|()| AlignedString::default());
            fast.set(&text, false);
            normalizer.normalize(&mut fast);
            plain.set(&text, false);
            for (rule, _) in normalizer.rules {
                rule.apply(&mut plain);
            }
            prop_assert_eq!(fast.as_str(), plain.as_str().trim_matches(|c| !is_perl && is_space(c)));
        }
    }
}
