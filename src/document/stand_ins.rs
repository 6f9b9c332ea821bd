//! What a model sees in place of a protected span: a stem and a number, such as `XYZ101`.
//!
//! Models copy these as they would a product's name. Those of one segment are equally long, so
//! none begins another, and each can be found again whatever is attached to it. A model may change
//! the case or the width of a character, so neither counts.

use foldhash::HashSet;

use super::error::Error;
use crate::model::{DecodeOptions, EncodeOptions, Encoded, Field, Fields, Model, Scratch};
use crate::text::{Span, Strings};

/// t5-small copies `XYZ` more often than one letter. The others are for models that lack a letter.
const STEMS: [&str; 10] = ["XYZ", "xyz", "X", "Z", "Q", "K", "x", "z", "q", "k"];
const MAX_LETTERS: usize = 8;
/// t5-small copies `XYZ101` more often than `XYZ1`.
const MIN_DIGITS: usize = 3;
/// No text within the limits can use up the numbers of this many digits.
const MAX_DIGITS: usize = 9;

/// The first stem whose stand-ins `model` knows, and decodes as they were.
pub fn stem_for(model: &Model, options: &EncodeOptions) -> Result<&'static str, Error> {
    let fields = Fields::from_iter([Field::Tokens]);
    let options = EncodeOptions { fields, add_special_tokens: false, max_length: None, sample: None, ..*options };
    for stem in STEMS {
        let (sample, mut decoded) = (format!("{stem}1234567890"), String::new());
        let mut batch = model.batch(&options);
        Scratch::with(|scratch| {
            batch.push_whole(&sample, scratch)?;
            let tokens: Strings = batch.encodings(0).flat_map(|it| it.to_vec()).map(|(_, token)| token).collect();
            model.decode(Encoded::Tokens(&tokens), &DecodeOptions::default(), scratch, &mut decoded)
        })?;
        if batch.unknown_tokens() == 0 && decoded.trim().eq_ignore_ascii_case(&sample) {
            return Ok(stem);
        }
    }
    Err(Error::NoStandIn)
}

/// The stand-ins that do not occur in a text: those of the fewest digits, of one more, and so on.
#[derive(Default)]
pub struct StandIns(Vec<Strings>);

impl StandIns {
    /// Enough stand-ins for a segment with `most` protected spans.
    pub fn new(stem: &str, text: &str, most: usize) -> Self {
        let mut all: Vec<Strings> = Vec::new();
        while all.last().map_or(0, Strings::len) < most {
            let digits = MIN_DIGITS + all.len();
            let round = 10u32.pow(digits as u32 - 1);
            let taken: HashSet<u32> = find(text, stem, digits).map(|(_, number)| number).collect();
            let free = (round + 1..round * 10).filter(|number| !taken.contains(number));
            all.push(free.take(most).map(|number| format!("{stem}{number}")).collect());
        }
        Self(all)
    }

    /// At least `count` stand-ins of one length, which is as short as possible.
    pub fn series(&self, count: usize) -> impl Iterator<Item = &str> {
        self.0.iter().find(|series| series.len() >= count).into_iter().flat_map(Strings::iter)
    }
}

/// Each place where `text` has `stem` and then this many digits, with their number.
pub fn find(text: &str, stem: &str, digits: usize) -> impl Iterator<Item = (Span, u32)> {
    let is = |c, letter: u8| narrow(c).eq_ignore_ascii_case(&letter.into());
    text.match_indices(move |c| is(c, stem.as_bytes()[0])).filter_map(move |(start, _)| {
        let mut rest = text[start..].chars();
        stem.bytes().try_for_each(|letter| is(rest.next()?, letter).then_some(()))?;
        let number = (0..digits).try_fold(0, |number, _| Some(number * 10 + narrow(rest.next()?).to_digit(10)?))?;
        Some((Span::new(start, text.len() - rest.as_str().len()), number))
    })
}

/// The stem, the count of digits and the number of a well-formed stand-in.
pub fn parse(stand_in: &str) -> Option<(&str, usize, u32)> {
    let (stem, digits) = stand_in.split_at(stand_in.bytes().take_while(u8::is_ascii_alphabetic).count());
    let is_number = digits.len() <= MAX_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit());
    let number = digits.parse().ok().filter(|_| is_number && (1..=MAX_LETTERS).contains(&stem.len()))?;
    Some((stem, digits.len(), number))
}

/// `X` for `Ｘ`.
fn narrow(c: char) -> char {
    if ('！'..='～').contains(&c) { char::from((u32::from(c) - u32::from('！')) as u8 + b'!') } else { c }
}
