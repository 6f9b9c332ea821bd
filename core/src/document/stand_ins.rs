//! What a model sees in place of a protected span: a stem and a number, such as `XYZ101`.
//!
//! Models copy these as they would a product's name. Those of one segment are equally long, so
//! none begins another, and each can be found again whatever is attached to it. A model may change
//! the case or the width of a character, or put a space before the number, so none of that counts.

use foldhash::HashSet;

use super::probe::Probe;
use crate::model::Result;
use crate::text::{Span, Strings};

/// t5-small copies `XYZ` more often than one letter. The others are for models that lack a letter.
const STEMS: [&str; 10] = ["XYZ", "xyz", "X", "Z", "Q", "K", "x", "z", "q", "k"];
const DIGITS: &str = "1234567890";
/// With fewer, too many numbers would have to be passed over.
const MIN_KNOWN_DIGITS: usize = 8;
const MAX_LETTERS: usize = 8;
/// t5-small copies `XYZ101` more often than `XYZ1`.
const MIN_DIGITS: usize = 3;
/// No text within the limits can use up the numbers of this many digits.
const MAX_DIGITS: usize = 9;

/// What stand-ins are made of.
pub struct Alphabet {
    pub stem: &'static str,
    digits: String,
}

impl Default for Alphabet {
    fn default() -> Self {
        Self { stem: STEMS[0], digits: DIGITS.into() }
    }
}

impl Alphabet {
    /// The first whose stand-ins the model knows, and decodes as they were.
    pub fn for_model(probe: Probe) -> Result<Option<Self>> {
        if let Some(alphabet) = Self::with_digits(probe, DIGITS)? {
            return Ok(Some(alphabet));
        }
        let mut known = String::new();
        for digit in DIGITS.chars() {
            known.extend(probe.knows(&digit.to_string())?.then_some(digit));
        }
        if (MIN_KNOWN_DIGITS..DIGITS.len()).contains(&known.len()) {
            Self::with_digits(probe, &known)
        } else {
            Ok(None)
        }
    }

    fn with_digits(probe: Probe, digits: &str) -> Result<Option<Self>> {
        for stem in STEMS {
            let decoded = probe.round_trip(&format!("{stem}{digits}"))?.unwrap_or_default();
            if find(&decoded, stem).any(|found| found.digits == digits) {
                return Ok(Some(Self { stem, digits: digits.into() }));
            }
        }
        Ok(None)
    }
}

/// The stand-ins that do not occur in a text: those of the fewest digits, of one more, and so on.
pub struct StandIns {
    pub stem: &'static str,
    series: Vec<Strings>,
}

impl StandIns {
    /// Enough stand-ins for a segment with `most` protected spans.
    pub fn new(Alphabet { stem, digits: known }: Alphabet, text: &str, most: usize) -> Self {
        let mut series: Vec<Strings> = Vec::new();
        while series.last().map_or(0, Strings::len) < most {
            let digits = MIN_DIGITS + series.len();
            let round = 10u32.pow(digits as u32 - 1);
            let taken: HashSet<u32> = find(text, stem).filter_map(|found| Some(found.number(digits)?.0)).collect();
            let free = (round + 1..round * 10).filter(|number| !taken.contains(number)).map(|it| it.to_string());
            let spellable = free.filter(|number| number.chars().all(|digit| known.contains(digit)));
            series.push(spellable.take(most).map(|number| format!("{stem}{number}")).collect());
        }
        Self { stem, series }
    }

    pub fn is_empty(&self) -> bool {
        self.series.is_empty()
    }

    /// At least `count` stand-ins of one length, which is as short as possible.
    pub fn series(&self, count: usize) -> impl Iterator<Item = &str> {
        self.series.iter().find(|series| series.len() >= count).into_iter().flat_map(Strings::iter)
    }
}

/// A stem in a text, with all the digits after it, if there are any.
pub struct Match<'t> {
    pub span: Span,
    pub digits: &'t str,
    /// Whether a space or a hyphen comes before the digits.
    pub is_split: bool,
    /// Whether it cannot be ordinary text, as the `x` of `x 100` or `Box100` can.
    pub is_distinctive: bool,
}

impl Match<'_> {
    /// The number that its first `count` digits make, and the span up to their end.
    pub fn number(&self, count: usize) -> Option<(u32, Span)> {
        let mut rest = self.digits.chars();
        let number = (0..count).try_fold(0, |number, _| Some(number * 10 + narrow(rest.next()?).to_digit(10)?))?;
        Some((number, Span { end: self.span.end - rest.as_str().len() as u32, ..self.span }))
    }

    pub fn ascii_digits(&self) -> String {
        self.digits.chars().map(narrow).collect()
    }
}

/// Each place where `text` has `stem`, from left to right. No two overlap.
pub fn find<'t>(text: &'t str, stem: &'t str) -> impl Iterator<Item = Match<'t>> {
    let is = |c, letter: u8| narrow(c).eq_ignore_ascii_case(&letter.into());
    let is_digit = |c| narrow(c).is_ascii_digit();
    let mut done = 0;
    text.match_indices(move |c| is(c, stem.as_bytes()[0])).filter_map(move |(start, _)| {
        let mut letters = text[start..].chars();
        stem.bytes().try_for_each(|letter| is(letters.next()?, letter).then_some(()))?;
        let may_be_split = stem.len() > 1 || !text[..start].ends_with(char::is_alphabetic);
        let split =
            letters.as_str().strip_prefix([' ', '\u{A0}', '-']).filter(|it| may_be_split && it.starts_with(is_digit));
        let number = split.unwrap_or(letters.as_str());
        let rest = number.trim_start_matches(is_digit);
        let (digits, is_split) = (&number[..number.len() - rest.len()], split.is_some());
        // A stem inside a longer word is none, and could overlap the next match.
        if start < done || digits.is_empty() && rest.starts_with(|c| narrow(c).is_ascii_alphabetic()) {
            return None;
        }
        done = text.len() - rest.len();
        let is_distinctive = stem.len() > 1 || may_be_split && !is_split && digits.len() >= MIN_DIGITS;
        Some(Match { span: Span::new(start, done), digits, is_split, is_distinctive })
    })
}

/// Where the end of `text` starts that more text could make part of a stand-in, or else its length.
pub fn unfinished_start(text: &str, stem: &str) -> usize {
    let number = text.trim_end_matches(|c| narrow(c).is_ascii_digit());
    let start_of = |text: &str, letters: &str| {
        let mut rest = text.chars();
        let matches = letters
            .chars()
            .rev()
            .all(|letter| rest.next_back().is_some_and(|c| narrow(c).eq_ignore_ascii_case(&letter)));
        matches.then_some(rest.as_str().len())
    };
    let whole = start_of(number.strip_suffix([' ', '\u{A0}', '-']).unwrap_or(number), stem);
    whole.or_else(|| (1..stem.len()).rev().find_map(|len| start_of(text, &stem[..len]))).unwrap_or(text.len())
}

pub fn is_stem(stem: &str) -> bool {
    (1..=MAX_LETTERS).contains(&stem.len()) && stem.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// The stem, the count of digits and the number of a well-formed stand-in.
pub fn parse(stand_in: &str) -> Option<(&str, usize, u32)> {
    let (stem, digits) = stand_in.split_at(stand_in.bytes().take_while(u8::is_ascii_alphabetic).count());
    let is_number = digits.len() <= MAX_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit());
    let number = digits.parse().ok().filter(|_| is_number && is_stem(stem))?;
    Some((stem, digits.len(), number))
}

/// `X` for `Ｘ`.
fn narrow(c: char) -> char {
    if ('！'..='～').contains(&c) { char::from((u32::from(c) - u32::from('！')) as u8 + b'!') } else { c }
}
