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

#[derive(Default)]
pub struct CheapestPath {
    letters: Vec<Letter>,
    paths: Vec<Path>,
}

/// A character of the normalized run.
#[derive(Clone, Copy)]
struct Letter {
    code: Code,
    is_katakana: bool,
    /// The offset in the text that it came from.
    origin: u32,
    /// The costs of the short words that start here, and the walk on to the longer ones.
    costs: [Option<NonZeroU8>; SHORT],
    walk: Walk,
}

impl Letter {
    /// With the word that is this character alone.
    #[inline]
    fn new(c: char, origin: u32) -> Self {
        let (code, mut costs, mut walk) = (CJ.code(c), [None; _], CJ.root());
        costs[0] = CJ.step(&mut walk, code);
        Self { code, is_katakana: matches!(c, 'ァ'..='ヺ' | 'ー'..='ヾ'), origin, costs, walk }
    }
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
        let mut is_plain = true;
        self.letters.clear();
        for (at, c) in run.char_indices() {
            is_plain &= classes.get(c).form == Form::Plain;
            self.push(Letter::new(c, origin + at as u32));
        }
        if is_plain || nfkc.is_normalized(run) {
            return;
        }
        self.letters.clear();
        // A character and its marks are normalized together, and no boundary falls among them.
        let cuts = run.char_indices().skip(1).filter(|&(_, c)| classes.get(c).form != Form::Mark);
        let mut start = 0;
        for end in cuts.map(|(at, _)| at).chain([run.len()]) {
            nfkc.normalize_iter(run[start..end].chars()).for_each(|c| self.push(Letter::new(c, origin + start as u32)));
            start = end;
        }
    }

    #[inline]
    fn push(&mut self, letter: Letter) {
        if let Some(previous) = self.letters.last() {
            CJ.prefetch(previous.walk, letter.code);
        }
        self.letters.push(letter);
    }

    fn find_short_words(&mut self) {
        let letters = self.letters.as_mut_slice();
        for depth in 1..SHORT.min(letters.len()) {
            for start in 0..letters.len() - depth {
                let [code, next] = [0, 1].map(|ahead| letters[(start + depth + ahead).min(letters.len() - 1)].code);
                let Letter { costs, walk, .. } = &mut letters[start];
                costs[depth] = CJ.step(walk, code);
                CJ.prefetch(*walk, next);
            }
        }
    }

    fn search(&mut self) {
        self.paths.clear();
        self.paths.resize(self.letters.len() + SHORT, Path::NONE);
        self.paths[0] = Path::EMPTY;
        let mut after_katakana = false;
        for (start, &Letter { is_katakana, costs, walk, .. }) in self.letters.iter().enumerate() {
            let paths = &mut self.paths[start..];
            let here = paths[0];
            let mut offer = |len: usize, path: Path| paths[len] = paths[len].min(path);
            offer(1, here.then(1, UNKNOWN_COST));
            let mut offer_word = |(len, cost): (usize, Option<NonZeroU8>)| {
                let path = here.then(len, cost.map_or(0, NonZeroU8::get).into());
                offer(len, hint::select_unpredictable(cost.is_some(), path, Path::NONE));
            };
            (1..).zip(costs).for_each(&mut offer_word);
            let rest = self.letters.iter().skip(start + SHORT).map(|letter| letter.code);
            (SHORT + 1..).zip(CJ.prefixes_from(walk, rest)).for_each(offer_word);
            if is_katakana && !after_katakana {
                let len = self.letters[start..].iter().take_while(|letter| letter.is_katakana).count();
                offer(len, KATAKANA_COSTS.get(len - 1).map_or(Path::NONE, |&cost| here.then(len, cost)));
            }
            after_katakana = is_katakana;
        }
    }

    fn trace(&self, origin: u32, bounds: &mut Vec<u32>) {
        let first = bounds.len();
        let (mut at, mut previous) = (self.letters.len(), u32::MAX);
        while at > 0 {
            at -= self.paths[at].last_len();
            // `㍿` becomes four characters, and the words among them all start where it does.
            let bound = self.letters[at].origin;
            if origin < bound && bound < previous {
                bounds.push(bound);
            }
            previous = bound;
        }
        bounds[first..].reverse();
    }
}
