//! A MeCab dictionary: its words, the cost of connecting two, and the entries for unknown words.

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::category::Category;
use super::costs::{Entry, Matrix};
use super::files::{self, Purpose, Words};
use crate::algorithms::sweep::{STARTS, Sweep};
use crate::algorithms::{Code, Trie};
use crate::files::{File, LoadError};
use crate::text::CharMap;

pub struct Dictionary {
    pub lexicon: Lexicon,
    pub matrix: Matrix,
    categories: Vec<Category>,
    /// The entries that an unknown word has, by [`Category::index`].
    unknown_entries: Vec<Vec<Entry>>,
}

type Bytes = File<Vec<u8>>;

impl Dictionary {
    pub fn new(words: &Bytes, unknown: &Bytes, characters: &Bytes, matrix: &Bytes) -> Result<Self, LoadError> {
        let mut matrix = files::matrix(&matrix.contents).map_err(|cause| matrix.error(cause))?;
        let words = files::words(&words.contents, Purpose::System, &matrix).map_err(|cause| words.error(cause))?;
        matrix.sort_columns(&right_id_weights(&words, matrix.sides()[0]));
        let lexicon = Lexicon::new(words, &matrix);
        let (names, categories) = files::categories(&characters.contents).map_err(|cause| characters.error(cause))?;
        let by_name = Lexicon::read(unknown, Purpose::Unknown, &matrix)?;
        let unknown_entries = names.iter().map(|name| match by_name.get(name) {
            [] => Err(unknown.error(format!(
                "this dictionary has no entry for the character category `{name}` of `char.bin`; install the \
                 dictionary again"
            ))),
            entries => Ok(entries.to_vec()),
        });
        Ok(Self { unknown_entries: unknown_entries.collect::<Result<_, _>>()?, lexicon, matrix, categories })
    }

    pub fn user_lexicon(&self, file: &Bytes) -> Result<Lexicon, LoadError> {
        Lexicon::read(file, Purpose::User, &self.matrix)
    }

    /// MeCab reads an astral character as U+0000, and finds zeros for U+FFFF, past its table's end.
    #[inline]
    pub fn category(&self, c: char) -> Category {
        let code = u16::try_from(c).unwrap_or(0);
        self.categories.get(usize::from(code)).copied().unwrap_or(Category(0))
    }

    /// The entries of an unknown word of this category. There is at least one.
    #[inline]
    pub fn unknown_entries(&self, category: Category) -> &[Entry] {
        &self.unknown_entries[category.index()]
    }
}

pub struct Lexicon {
    /// For each surface form: the index of its first entry, and in the lowest byte the number of its entries.
    trie: Trie<u32>,
    entries: Vec<Entry>,
}

impl Lexicon {
    fn read(file: &Bytes, purpose: Purpose, matrix: &Matrix) -> Result<Self, LoadError> {
        Ok(Self::new(files::words(&file.contents, purpose, matrix).map_err(|cause| file.error(cause))?, matrix))
    }

    fn new(Words { surfaces, homographs, entries: all }: Words, matrix: &Matrix) -> Self {
        let mut entries = Vec::new();
        let packed_ranges = homographs.into_iter().map(|range| {
            let first = entries.len();
            entries.extend(undominated(&all[range]).map(|entry| matrix.renumbered(entry)));
            (first << 8 | (entries.len() - first)) as u32
        });
        let trie = Trie::new(surfaces.iter().zip(packed_ranges).filter(|(_, packed)| packed & 0xFF != 0));
        Self { trie, entries }
    }

    fn get(&self, surface: &str) -> &[Entry] {
        self.trie.get(surface).map_or(&[], |packed| self.at(packed))
    }

    #[inline]
    fn at(&self, packed: u32) -> &[Entry] {
        &self.entries[packed as usize >> 8..][..packed as usize & 0xFF]
    }
}

/// The words of one lexicon in a text, found for many starts at once.
#[derive(Default)]
pub struct PrefixSearch {
    codes: Vec<Code>,
    sweep: Sweep<u32>,
    /// The starts that the last sweep took.
    swept: Range<usize>,
}

impl PrefixSearch {
    pub fn begin(&mut self, lexicon: &Lexicon, text: &str) {
        self.codes.clear();
        self.codes.extend(text.chars().map(|c| lexicon.trie.code(c)));
        self.swept = 0..0;
    }

    /// Sweeps from `start`, unless the last sweep covered it.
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

/// About how often a text has a word with each right id, if its characters come as often as they do in `words`.
fn right_id_weights(Words { surfaces, homographs, entries }: &Words, right_ids: usize) -> Vec<f32> {
    let (mut counts, mut weights) = (CharMap::new(0u32), vec![0.0; right_ids]);
    let total = surfaces.joined().chars().map(|c| *counts.get_mut(c) += 1).count() as f32;
    for (surface, range) in surfaces.iter().zip(homographs) {
        let chance: f32 = surface.chars().map(|c| counts.get(c) as f32 / total).product();
        entries[range.clone()].iter().for_each(|entry| weights[usize::from(entry.right_id)] += chance);
    }
    weights
}

/// Of the entries that connect alike, only the first of the cheapest can be on a best path.
fn undominated(entries: &[Entry]) -> impl Iterator<Item = Entry> {
    let ranked = entries.iter().zip(0..);
    let is_beaten = move |entry: &Entry, rank: usize| {
        let mut alike = entries.iter().zip(0..).filter(|(other, _)| other.ids() == entry.ids());
        alike.any(|(other, other_rank)| (other.cost, other_rank) < (entry.cost, rank))
    };
    ranked.filter(move |&(entry, rank)| !is_beaten(entry, rank)).map(|(entry, _)| *entry)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(64))]

        #[test]
        fn a_search_finds_what_a_lookup_of_every_prefix_finds(
            surfaces in prop::collection::vec("[a-c]{1,4}", 1..40),
            text in "[a-d]{600}",
            starts in prop::collection::vec(0..600usize, 40),
        ) {
            let entries = (0..40).map(|cost| Entry { left_id: 0, right_id: 0, cost }).collect();
            let packed_ranges = (0..).map(|first: u32| first << 8 | 1);
            let lexicon = Lexicon { trie: Trie::new(surfaces.iter().map(String::as_str).zip(packed_ranges)), entries };
            let costs = |(len, entries): (usize, &[Entry])| entries.first().map(|entry| (len, entry.cost));
            let mut search = PrefixSearch::default();
            search.begin(&lexicon, &text);
            for start in starts {
                search.reach(&lexicon, start);
                let mut fast: Vec<_> = search.words(&lexicon, start).filter_map(costs).collect();
                fast.sort();
                let plain = (1..=4).filter_map(|len| costs((len, lexicon.get(text.get(start..start + len)?))));
                prop_assert_eq!(fast, plain.collect::<Vec<_>>());
            }
        }
    }
}
