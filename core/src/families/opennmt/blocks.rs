//! The modes `conservative` and `aggressive` for the usual text and settings, 64 bytes at a time.
//!
//! It gives the tokens that the [`scanner`](super::scanner) and the [`writer`](super::writer) give, without positions.
//! Bit `i` of a mask describes byte `i` of a block.

use super::classes::Kind;
use super::is_word_break;
use super::markers::{self, OPEN};
use super::rules::{Case, Mode, Notation, Rules, Spacing};
use crate::model::Tokens;
use crate::text::Span;
use crate::text::scan::{self, BLOCK, Block, Shifter};

pub struct BlockScanner {
    is_conservative: bool,
    joiner: Option<String>,
}

#[derive(Default)]
pub struct Workspace {
    blocks: Vec<Classes>,
    starts: Vec<u32>,
    ends: Vec<u32>,
    /// For each place where two tokens touch: the one that gets the joiner, and whether that goes before it.
    joins: Vec<(usize, bool)>,
}

/// A byte that is in none of the first three is part of a symbol.
#[derive(Clone, Copy)]
struct Classes {
    letters: u64,
    digits: u64,
    /// The bytes after the text count too.
    spaces: u64,
    continuations: u64,
    underscores: u64,
    hyphens: u64,
    /// Dots and commas.
    stops: u64,
}

impl BlockScanner {
    /// `None` for settings that it does not cover.
    pub fn new(rules: &Rules, notation: &Notation) -> Option<Self> {
        let segments = rules.segment_case
            || rules.segment_numbers
            || rules.segment_alphabet_change
            || !rules.segment_alphabet.is_empty();
        let cuts_plainly = matches!(rules.mode, Mode::Conservative | Mode::Aggressive)
            && !segments
            && !rules.with_separators
            && rules.prior_joiner.is_none();
        let writes_plainly = notation.spacing != Spacing::Spacers && !notation.apart && notation.case == Case::Kept;
        (cuts_plainly && writes_plainly).then(|| Self {
            is_conservative: rules.mode == Mode::Conservative,
            joiner: (notation.spacing == Spacing::Joiners).then(|| notation.joiner.clone()),
        })
    }

    /// Appends the tokens of `text`, unless it has a character with rules of its own. Returns whether it did.
    #[inline]
    pub fn encode(&self, text: &str, work: &mut Workspace, tokens: &mut Tokens) -> bool {
        if classify(text, &mut work.blocks).is_none() {
            return false;
        }
        if self.is_conservative {
            extend_words(&mut work.blocks);
        }
        work.find_tokens();
        let (first, stored) = (tokens.len(), tokens.store(text));
        tokens.push_parts(stored, work.starts.iter().zip(&work.ends).map(|(&start, &end)| Span { start, end }));
        if let Some(joiner) = self.joiner.as_deref() {
            for &(index, is_before) in &work.joins {
                let [before, after] = if is_before { [joiner, ""] } else { ["", joiner] };
                tokens.surround(first + index, before, after);
            }
        }
        true
    }
}

/// Replaces `blocks` by those of `text`, of which the last has at least one byte after it.
#[inline]
fn classify(text: &str, blocks: &mut Vec<Classes>) -> Option<()> {
    let ((whole, rest), mut has_controls, mut is_ascii) = (text.as_bytes().as_chunks(), false, true);
    let mut last = [b' '; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    blocks.clear();
    for block in whole.iter().chain([&last]).map(Block::new) {
        let continuations = block.continuations();
        has_controls |= block.within([0..=0x1F]) != 0;
        is_ascii &= continuations == 0;
        blocks.push(Classes {
            letters: block.letters(),
            digits: block.within([b'0'..=b'9']),
            spaces: block.within([b' '..=b' ']),
            continuations,
            underscores: block.within([b'_'..=b'_']),
            hyphens: block.within([b'-'..=b'-']),
            stops: block.within([b','..=b',', b'.'..=b'.']),
        });
    }
    if !is_ascii {
        scan::positions(text.as_bytes(), |block| block.within([0xC2..=0xF4]))
            .try_for_each(|at| classify_char(text[at..].chars().next()?, at, blocks))?;
    }
    (!has_controls).then_some(())
}

/// For a character outside ASCII, which starts at the byte `start`.
#[inline]
fn classify_char(c: char, start: usize, blocks: &mut [Classes]) -> Option<()> {
    let kind = Kind::of(c);
    let is_marker = c == OPEN || markers::substitute(c).is_some();
    if matches!(kind, Kind::Mark | Kind::Separator) || is_marker || c == '\u{FEFF}' || is_word_break(c) {
        return None;
    }
    for at in start..start + c.len_utf8() {
        let Classes { letters, digits, .. } = &mut blocks[at / BLOCK];
        *letters |= u64::from(kind.is_letter()) << (at % BLOCK);
        *digits |= u64::from(kind == Kind::Number) << (at % BLOCK);
    }
    Some(())
}

/// Makes letters of what keeps `2,000`, `e-mail` and `my_file` whole.
#[inline]
fn extend_words(blocks: &mut [Classes]) {
    let mut ends_in_word = 0;
    for index in 0..blocks.len() {
        let next_is_alphanumeric = blocks.get(index + 1).map_or(0, |next| next.letters | next.digits) << (BLOCK - 1);
        let Classes { letters, digits, underscores, hyphens, stops, .. } = blocks[index];
        let (words, links) =
            (letters | digits | underscores, hyphens | stops & ((letters | digits) >> 1 | next_is_alphanumeric));
        // Adding the first bit of a run of links clears that run.
        let words = words | links & !links.wrapping_add(links & (words << 1 | ends_in_word));
        (blocks[index].letters, blocks[index].digits, ends_in_word) = (words, 0, words >> (BLOCK - 1));
    }
}

impl Workspace {
    #[inline]
    fn find_tokens(&mut self) {
        let [mut after_letters, mut after_digits, mut after_tokens] = [Shifter::default(); _];
        self.starts.clear();
        self.ends.clear();
        self.joins.clear();
        for (offset, &Classes { letters, digits, spaces, continuations, .. }) in (0..).step_by(BLOCK).zip(&self.blocks)
        {
            let after_letter = after_letters.shift(letters);
            let goes_on = letters & after_letter | digits & after_digits.shift(digits) | continuations;
            let (starts, ends) = (!spaces & !goes_on, after_tokens.shift(!spaces) & !goes_on);
            // A symbol takes the joiner on either side of it, and so does a number beside a letter.
            let (mut joins, joined_left) = (starts & ends, !letters & (!digits | after_letter));
            while joins != 0 {
                let bit = joins & joins.wrapping_neg();
                let (right, is_before) =
                    (self.starts.len() + (starts & (bit - 1)).count_ones() as usize, joined_left & bit != 0);
                self.joins.push((right - usize::from(!is_before), is_before));
                joins ^= bit;
            }
            scan::push_positions(starts, offset, &mut self.starts);
            scan::push_positions(ends, offset, &mut self.ends);
        }
    }
}
