//! What MeCab knows: words, what it costs to put two together, and how to guess at unknown ones.

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::files::{self, Purpose, Words};
use crate::algorithms::sweep::{STARTS, Sweep};
use crate::algorithms::{Code, Trie};
use crate::files::{File, LoadError};

/// One reading of a word. Its ids say how it connects to either side.
#[derive(Clone, Copy)]
pub struct Entry {
    pub left_id: u16,
    pub right_id: u16,
    pub cost: i16,
}

pub struct Dictionary {
    pub lexicon: Lexicon,
    pub matrix: Matrix,
    categories: Vec<Category>,
    /// The entries that an unknown word has, by [`Category::index`].
    guesses: Vec<Vec<Entry>>,
}

type Bytes = File<Vec<u8>>;

impl Dictionary {
    pub fn new(words: &Bytes, unknown: &Bytes, characters: &Bytes, matrix: &Bytes) -> Result<Self, LoadError> {
        let matrix = files::matrix(&matrix.contents).map_err(|cause| matrix.error(cause))?;
        let lexicon = Lexicon::new(words, Purpose::System, &matrix)?;
        let (names, categories) = files::categories(&characters.contents).map_err(|cause| characters.error(cause))?;
        let by_name = Lexicon::new(unknown, Purpose::Unknown, &matrix)?;
        let guesses = names.iter().map(|name| match by_name.get(name) {
            [] => Err(unknown.error(format!("no entry is for the category `{name}` of `char.bin`"))),
            entries => Ok(entries.to_vec()),
        });
        Ok(Self { guesses: guesses.collect::<Result<_, _>>()?, lexicon, matrix, categories })
    }

    pub fn user_lexicon(&self, file: &Bytes) -> Result<Lexicon, LoadError> {
        Lexicon::new(file, Purpose::User, &self.matrix)
    }

    /// MeCab reads an astral character as U+0000, and finds zeros for U+FFFF, past its table's end.
    #[inline]
    pub fn category(&self, c: char) -> Category {
        let code = u16::try_from(c).unwrap_or(0);
        self.categories.get(usize::from(code)).copied().unwrap_or(Category(0))
    }

    /// Never empty.
    #[inline]
    pub fn guesses(&self, category: Category) -> &[Entry] {
        &self.guesses[category.index()]
    }
}

pub struct Lexicon {
    /// The place of a spelling's first entry, and their number in the lowest byte.
    trie: Trie<u32>,
    entries: Vec<Entry>,
}

impl Lexicon {
    fn new(file: &Bytes, purpose: Purpose, matrix: &Matrix) -> Result<Self, LoadError> {
        let Words { spellings, homographs, entries: all } =
            files::words(&file.contents, purpose, matrix).map_err(|cause| file.error(cause))?;
        let mut entries = Vec::new();
        let places = homographs.into_iter().map(|range| {
            let first = entries.len();
            entries.extend(contenders(&all[range]));
            (first << 8 | (entries.len() - first)) as u32
        });
        let trie = Trie::new(spellings.iter().zip(places).filter(|(_, place)| place & 0xFF != 0));
        Ok(Self { trie, entries })
    }

    fn get(&self, spelling: &str) -> &[Entry] {
        self.trie.get(spelling).map_or(&[], |place| self.at(place))
    }

    #[inline]
    fn at(&self, place: u32) -> &[Entry] {
        &self.entries[place as usize >> 8..][..place as usize & 0xFF]
    }
}

/// The words of one lexicon in a text, found for many starts at once.
#[derive(Default)]
pub struct Survey {
    codes: Vec<Code>,
    sweep: Sweep<u32>,
    /// The starts that the last sweep took.
    swept: Range<usize>,
}

impl Survey {
    pub fn begin(&mut self, lexicon: &Lexicon, text: &str) {
        self.codes.clear();
        self.codes.extend(text.chars().map(|c| lexicon.trie.code(c)));
        self.swept = 0..0;
    }

    /// Makes the words at `start` known.
    #[inline]
    pub fn reach(&mut self, lexicon: &Lexicon, start: usize) {
        if !self.swept.contains(&start) {
            self.swept = start..self.codes.len().min(start + STARTS);
            self.sweep.run(&lexicon.trie, &self.codes[start..], 0);
            let found = self.sweep.matches(0..self.swept.len());
            found.for_each(|word| prefetch_index(&lexicon.entries, word.value as usize >> 8));
        }
    }

    /// The length and the entries of each word at `start`, which has been reached.
    #[inline]
    pub fn words<'a>(&'a self, lexicon: &'a Lexicon, start: usize) -> impl Iterator<Item = (usize, &'a [Entry])> {
        let at = start - self.swept.start;
        self.sweep.matches(at..at + 1).map(|word| (word.chars as usize, lexicon.at(word.value)))
    }
}

/// Of the entries that connect alike, only the first of the cheapest can be on a best path.
fn contenders(entries: &[Entry]) -> impl Iterator<Item = Entry> {
    let ranked = entries.iter().zip(0..);
    let is_beaten = move |entry: &Entry, rank: usize| {
        let mut alike = entries.iter().zip(0..).filter(|(other, _)| other.ids() == entry.ids());
        alike.any(|(other, other_rank)| (other.cost, other_rank) < (entry.cost, rank))
    };
    ranked.filter(move |&(entry, rank)| !is_beaten(entry, rank)).map(|(entry, _)| *entry)
}

impl Entry {
    fn ids(&self) -> [u16; 2] {
        [self.left_id, self.right_id]
    }
}

/// The cost of putting one word after another.
pub struct Matrix {
    costs: Vec<i16>,
    right_ids: usize,
}

impl Matrix {
    pub fn new(costs: Vec<i16>, right_ids: usize) -> Self {
        Self { costs, right_ids }
    }

    /// How many right ids it has, and how many left ones.
    pub fn sides(&self) -> [usize; 2] {
        [self.right_ids, self.costs.len() / self.right_ids]
    }

    pub fn connects(&self, entry: &Entry) -> bool {
        let [rights, lefts] = self.sides();
        usize::from(entry.right_id) < rights && usize::from(entry.left_id) < lefts
    }

    /// The costs for a word with `left_id`, by the right id of the word before it.
    #[inline]
    pub fn row(&self, left_id: u16) -> &[i16] {
        &self.costs[usize::from(left_id) * self.right_ids..][..self.right_ids]
    }
}

/// A character's line in `char.def`: 18 bits for the categories that it is in, 8 for the first of
/// them, and then that one's three settings.
#[derive(Clone, Copy)]
pub struct Category(pub u32);

impl Category {
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 & 0x3FFFF != 0
    }

    pub fn index(self) -> usize {
        (self.0 >> 18 & 0xFF) as usize
    }

    /// Unknown words of each length up to this are tried.
    pub fn length(self) -> usize {
        (self.0 >> 26 & 0xF) as usize
    }

    /// Whether a whole run is tried as one unknown word.
    pub fn groups(self) -> bool {
        self.0 >> 30 & 1 != 0
    }

    /// Whether unknown words are tried even where a known one starts.
    pub fn always_guesses(self) -> bool {
        self.0 >> 31 != 0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(64))]

        #[test]
        fn a_survey_finds_what_a_lookup_of_every_prefix_finds(
            spellings in prop::collection::vec("[a-c]{1,4}", 1..40),
            text in "[a-d]{600}",
            starts in prop::collection::vec(0..600usize, 40),
        ) {
            let entries = (0..40).map(|cost| Entry { left_id: 0, right_id: 0, cost }).collect();
            let places = (0..).map(|first: u32| first << 8 | 1);
            let lexicon = Lexicon { trie: Trie::new(spellings.iter().map(String::as_str).zip(places)), entries };
            let costs = |(len, entries): (usize, &[Entry])| entries.first().map(|entry| (len, entry.cost));
            let mut survey = Survey::default();
            survey.begin(&lexicon, &text);
            for start in starts {
                survey.reach(&lexicon, start);
                let mut fast: Vec<_> = survey.words(&lexicon, start).filter_map(costs).collect();
                fast.sort();
                let plain = (1..=4).filter_map(|len| costs((len, lexicon.get(text.get(start..start + len)?))));
                prop_assert_eq!(fast, plain.collect::<Vec<_>>());
            }
        }
    }
}
