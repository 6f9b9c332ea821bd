//! ICU's word rules: an automaton whose longest match is the next segment.
//!
//! Starting it anew for each segment costs a mispredicted branch each time. Here a step that would stop
//! it goes on as the first step of the next segment, and records a boundary without branching.

use std::array;

use super::classes::{CLASSES, Class};
use super::tables::{ACCEPTS, FIRST_DICTIONARY_CATEGORY, POSIX_CATEGORIES, TRANSITIONS};
use crate::text::CharMap;

const STOP: u8 = 0;
const START: u8 = 1;
/// The table is rounded up to these sizes, so that a mask stands in for a bounds check.
const STATES: usize = TRANSITIONS.len().next_power_of_two();
const CATEGORIES: usize = TRANSITIONS[0].len().next_power_of_two();

/// ICU has the same word rules for every locale but one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Locale {
    Root,
    /// Neither `.` nor `:` joins letters.
    Posix,
}

impl Locale {
    pub const ALL: [Self; 2] = [Self::Root, Self::Posix];
    pub const POSIX_CODE: &str = "en_US_POSIX";

    pub fn of(code: &str) -> Self {
        let starts_with = |name: &str| {
            let mut subtags = code.split(['_', '-', '@']);
            name.split('_').all(|wanted| subtags.next().is_some_and(|subtag| subtag.eq_ignore_ascii_case(wanted)))
        };
        if starts_with(Self::POSIX_CODE) || starts_with("en_US_u_va_posix") { Self::Posix } else { Self::Root }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Step {
    /// [`STOP`] if the match cannot go on and is not whole here, as at the space in `end. `.
    state: u8,
    /// Whether a segment ends before this character.
    cuts: bool,
    /// Whether a segment may end after this character.
    accepts: bool,
}

impl Step {
    fn new(state: usize, category: usize) -> Option<Self> {
        let next = *TRANSITIONS.get(state)?.get(category)?;
        let cuts = next == STOP && ACCEPTS[state];
        let state = if cuts { TRANSITIONS[usize::from(START)][category] } else { next };
        Some(Self { state, cuts, accepts: ACCEPTS[usize::from(state)] })
    }
}

pub struct Rules {
    /// By category first, which keeps the multiplication out of the chain from state to state.
    steps: Box<[[Step; STATES]; CATEGORIES]>,
    ascii: [u8; 128],
    classes: &'static CharMap<Class>,
}

pub struct Segments<'b> {
    /// From 0 to the length of the text.
    pub bounds: &'b [u32],
    pub need_dictionary: bool,
}

impl Rules {
    pub fn new(locale: Locale) -> Self {
        let column = |category| array::from_fn(|state| Step::new(state, category).unwrap_or_default());
        let mut ascii = array::from_fn(|byte| CLASSES.get(char::from(byte as u8)).category);
        if locale == Locale::Posix {
            POSIX_CATEGORIES.iter().for_each(|&(byte, category)| ascii[usize::from(byte)] = category);
        }
        Self { steps: Box::new(array::from_fn(column)), ascii, classes: &CLASSES }
    }

    pub fn cut<'b>(&self, text: &str, buffer: &'b mut Vec<u32>) -> Segments<'b> {
        buffer.resize(buffer.len().max(text.len() + 1), 0);
        let bounds = &mut buffer[..];
        let (mut count, mut highest_category) = (1, 0);
        // Where the last whole match ends. Any one character is a match, so each round advances.
        let mut matched = 0;
        while matched < text.len() {
            let (mut at, mut state) = (matched, START);
            while let Some((category, len)) = self.category_at(text, at) {
                let step = self.steps[usize::from(category) % CATEGORIES][usize::from(state) % STATES];
                if step.state == STOP {
                    break;
                }
                bounds[count] = at as u32;
                count += usize::from(step.cuts);
                (at, state) = (at + len, step.state);
                matched = if step.accepts { at } else { matched };
                highest_category = highest_category.max(category);
            }
            bounds[count] = matched as u32;
            count += 1;
        }
        Segments { bounds: &bounds[..count], need_dictionary: highest_category >= FIRST_DICTIONARY_CATEGORY }
    }

    /// The category of the character at `at`, and its length.
    #[inline]
    fn category_at(&self, text: &str, at: usize) -> Option<(u8, usize)> {
        match self.ascii.get(usize::from(*text.as_bytes().get(at)?)) {
            Some(&category) => Some((category, 1)),
            None => text[at..].chars().next().map(|c| (self.classes.get(c).category, c.len_utf8())),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    fn longest_match(text: &str) -> Option<usize> {
        let (mut state, mut longest) = (START, None);
        for (at, c) in text.char_indices() {
            state = TRANSITIONS[usize::from(state)][usize::from(CLASSES.get(c).category)];
            if ACCEPTS[usize::from(state)] {
                longest = Some(at + c.len_utf8());
            }
        }
        longest
    }

    proptest! {
        #![proptest_config(testing::seeded(2048))]

        #[test]
        fn one_pass_cuts_where_repeated_longest_matches_do(
            text in "[a1 .,:'\"_!\r\n\u{85}\u{301}\u{200d}א😀ℹ🇩〆\u{16fe4}กั々日カの한]{0,30}",
        ) {
            let next = |&at: &u32| longest_match(&text[at as usize..]).map(|len| at + len as u32);
            let expected: Vec<_> = std::iter::successors(Some(0), next).collect();
            prop_assert_eq!(Rules::new(Locale::Root).cut(&text, &mut Vec::new()).bounds.to_vec(), expected);
        }
    }
}
