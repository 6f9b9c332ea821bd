//! Divides Chinese and Japanese into the words whose costs have the smallest sum.
//!
//! The dictionary is in NFKC, so the search runs over that form, and its boundaries are carried
//! back to the text.

use std::hint;
use std::num::NonZeroU8;

use icu_normalizer::ComposingNormalizerBorrowed;

use super::classes::{CLASSES, Form};
use super::dictionary::{CJ, Code, Walk};

/// The cost of a character taken as a word by itself. Every word of the dictionary costs less.
const UNKNOWN_COST: u16 = 255;
/// The cost of a whole stretch of katakana taken as one word, by its length less one. A longer stretch
/// costs more in ICU than its characters do singly.
const KATAKANA_COSTS: [u16; 8] = [984, 408, 240, 204, 252, 300, 372, 480];
/// Words of up to this length are looked up for all starts side by side, so that their cache misses overlap.
const SHORT: usize = 4;

/// The best path found to a position: its cost, and in the low byte the length of its last word,
/// inverted. The smaller of two is the cheaper, and between equals the one with the longer word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Path(u64);

impl Path {
    const NONE: Self = Self(u64::MAX);
    const EMPTY: Self = Self(0);

    fn then(self, len: usize, cost: u16) -> Self {
        Self((self.0 | 0xFF) + (u64::from(cost) << 8) - len as u64)
    }

    fn last_len(self) -> usize {
        usize::from(!(self.0 as u8))
    }
}

/// The first four columns have a row for each character of the normalized run.
#[derive(Default)]
pub struct CheapestPath {
    codes: Vec<Code>,
    katakana: Vec<bool>,
    /// The offset in the text that each character came from.
    origins: Vec<u32>,
    /// The costs of the short words that start there, and the walk on to the longer ones.
    short_words: Vec<([Option<NonZeroU8>; SHORT], Walk)>,
    paths: Vec<Path>,
}

impl CheapestPath {
    /// Appends the boundaries inside `run`, which stands at `origin` in the text.
    pub fn divide(&mut self, run: &str, origin: u32, bounds: &mut Vec<u32>) {
        self.read(run, origin);
        self.find_short_words();
        self.search();
        self.trace(origin, bounds);
    }

    fn read(&mut self, run: &str, origin: u32) {
        let (classes, nfkc) = (&*CLASSES, const { ComposingNormalizerBorrowed::new_nfkc() });
        self.codes.clear();
        self.katakana.clear();
        self.origins.clear();
        if run.chars().all(|c| classes.get(c).form == Form::Plain) || nfkc.is_normalized(run) {
            return run.char_indices().for_each(|(at, c)| self.push(c, origin + at as u32));
        }
        // A character and its marks are normalized together, and no boundary falls among them.
        let cuts = run.char_indices().skip(1).filter(|&(_, c)| classes.get(c).form != Form::Mark);
        let mut start = 0;
        for end in cuts.map(|(at, _)| at).chain([run.len()]) {
            nfkc.normalize_iter(run[start..end].chars()).for_each(|c| self.push(c, origin + start as u32));
            start = end;
        }
    }

    #[inline]
    fn push(&mut self, c: char, origin: u32) {
        self.codes.push(CJ.code(c));
        self.katakana.push(matches!(c, 'ァ'..='ヺ' | 'ー'..='ヾ'));
        self.origins.push(origin);
    }

    fn find_short_words(&mut self) {
        self.short_words.clear();
        self.short_words.resize(self.codes.len(), ([None; _], CJ.root()));
        for depth in 0..SHORT.min(self.codes.len()) {
            let codes = &self.codes[depth..];
            for (at, ((costs, walk), &code)) in self.short_words.iter_mut().zip(codes).enumerate() {
                costs[depth] = CJ.step(walk, code);
                CJ.prefetch(*walk, *codes.get(at + 1).unwrap_or(&code));
            }
        }
    }

    fn search(&mut self) {
        self.paths.clear();
        self.paths.resize(self.codes.len() + SHORT, Path::NONE);
        self.paths[0] = Path::EMPTY;
        let mut after_katakana = false;
        for (start, &is_katakana) in self.katakana.iter().enumerate() {
            let paths = &mut self.paths[start..];
            let here = paths[0];
            let mut offer = |len: usize, path: Path| paths[len] = paths[len].min(path);
            offer(1, here.then(1, UNKNOWN_COST));
            let mut offer_word = |(len, cost): (usize, Option<NonZeroU8>)| {
                let path = here.then(len, cost.map_or(0, NonZeroU8::get).into());
                offer(len, hint::select_unpredictable(cost.is_some(), path, Path::NONE));
            };
            let (short, walk) = self.short_words[start];
            (1..).zip(short).for_each(&mut offer_word);
            (SHORT + 1..)
                .zip(CJ.prefixes_from(walk, self.codes.get(start + SHORT..).unwrap_or(&[])))
                .for_each(offer_word);
            if is_katakana && !after_katakana {
                let len = self.katakana[start..].iter().take_while(|&&is_katakana| is_katakana).count();
                offer(len, KATAKANA_COSTS.get(len - 1).map_or(Path::NONE, |&cost| here.then(len, cost)));
            }
            after_katakana = is_katakana;
        }
    }

    fn trace(&self, origin: u32, bounds: &mut Vec<u32>) {
        let first = bounds.len();
        let (mut at, mut previous) = (self.codes.len(), u32::MAX);
        while at > 0 {
            at -= self.paths[at].last_len();
            // `㍿` becomes four characters, and the words among them all start where it does.
            let bound = self.origins[at];
            if origin < bound && bound < previous {
                bounds.push(bound);
            }
            previous = bound;
        }
        bounds[first..].reverse();
    }
}
