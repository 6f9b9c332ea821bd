//! Finds the cheapest way to cover a text with words.
//!
//! Only the candidates that reach past the current position are held. Of the others, just those that
//! some path goes through leave a link behind, so a long text takes little memory.

use std::mem;
use std::ops::Range;

use prefetch_index::prefetch_index;

use super::Mecab;
use super::category::Category;
use super::costs::Entry;
use super::dictionary::{Dictionary, PrefixSearch};

/// A run is tried as one unknown word only where at most this much of it remains.
const MAX_GROUPING_SIZE: usize = 25;
/// The id of the text's start and of its end.
const EDGE: u16 = 0;
const NO_LINK: u32 = u32::MAX;

#[derive(Default)]
pub struct Lattice {
    letters: Vec<Letter>,
    searches: Vec<PrefixSearch>,
    /// The candidates that end past the current position. A tie goes to the later one.
    open: Vec<Candidate>,
    /// The candidates that end at the current position, in the same order, each with its link if it has one.
    ended: Vec<(Candidate, u32)>,
    links: Vec<Link>,
    path: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
struct Letter {
    category: Category,
    /// The offset of the letter's first byte.
    at: u32,
    /// The letters from this one on, as long as each shares a category with the one before.
    run: u32,
}

/// A word, in letters, and the link of the word before it.
#[derive(Clone, Copy)]
struct Link {
    start: u32,
    end: u32,
    previous: u32,
}

#[derive(Clone, Copy)]
struct Candidate {
    link: Link,
    right_id: u16,
    /// The cost of the cheapest path that ends with this candidate.
    cost: i64,
}

impl Lattice {
    /// The byte ranges of the words of `text`.
    pub fn best_path(&mut self, mecab: &Mecab, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.read(&mecab.system, text);
        self.searches.resize_with(mecab.lexicons().count(), PrefixSearch::default);
        self.searches.iter_mut().zip(mecab.lexicons()).for_each(|(search, lexicon)| search.begin(lexicon, text));
        self.links.clear();
        self.open.push(Candidate { link: Link { start: 0, end: 0, previous: NO_LINK }, right_id: EDGE, cost: 0 });
        let space = mecab.system.category(' ');
        while let Some(position) = self.advance() {
            let skipped = self.letters.get(position).filter(|letter| letter.category.meets(space));
            let start = position + skipped.map_or(0, |letter| letter.run as usize);
            if start < self.letters.len() {
                self.propose(mecab, start);
            }
        }

        let (_, last) = self.connect(mecab.system.matrix.row(EDGE));
        let byte = |letter: u32| self.letters.get(letter as usize).map_or(text.len(), |letter| letter.at as usize);
        let mut link = self.links[last as usize];
        while link.previous != NO_LINK {
            self.path.push(byte(link.start)..byte(link.end));
            link = self.links[link.previous as usize];
        }
        self.path.drain(..).rev()
    }

    fn read(&mut self, dictionary: &Dictionary, text: &str) {
        let letter = |(at, c)| Letter { category: dictionary.category(c), at: at as u32, run: 1 };
        self.open.clear();
        self.letters.clear();
        self.letters.extend(text.char_indices().map(letter));
        for next in (1..self.letters.len()).rev() {
            let Letter { category, run, .. } = self.letters[next];
            let letter = &mut self.letters[next - 1];
            letter.run += if letter.category.meets(category) { run } else { 0 };
        }
    }

    /// Moves to the next position where a candidate ends.
    fn advance(&mut self) -> Option<usize> {
        let position = self.open.iter().map(|candidate| candidate.link.end).min()?;
        self.ended.clear();
        let ended = self.open.extract_if(.., |candidate| candidate.link.end == position);
        self.ended.extend(ended.map(|candidate| (candidate, NO_LINK)));
        Some(position as usize)
    }

    /// Opens every candidate that starts at `start`.
    fn propose(&mut self, mecab: &Mecab, start: usize) {
        let (dictionary, first) = (&*mecab.system, self.open.len());
        let (letters, mut searches) = (mem::take(&mut self.letters), mem::take(&mut self.searches));
        let rest = &letters[start..];
        for (search, lexicon) in searches.iter_mut().zip(mecab.lexicons()) {
            search.reach(lexicon, start);
            search.words(lexicon, start).for_each(|(_, entries)| self.prefetch(dictionary, entries));
            search.words(lexicon, start).for_each(|(len, entries)| self.add(dictionary, start..start + len, entries));
        }
        let category = rest[0].category;
        if self.open.len() == first || category.always_invokes() {
            for len in unknown_lengths(rest) {
                self.add(dictionary, start..start + len, dictionary.unknown_entries(category));
            }
        }
        if self.open.len() == first {
            self.add(dictionary, start..start + 1, dictionary.unknown_entries(category));
        }
        // Among candidates of one start, MeCab gives a tie to the one that it found first.
        self.open[first..].reverse();
        (self.letters, self.searches) = (letters, searches);
    }

    #[inline]
    fn add(&mut self, dictionary: &Dictionary, word: Range<usize>, entries: &[Entry]) {
        for entry in entries {
            let (cost, previous) = self.connect(dictionary.matrix.row(entry.left_id));
            let link = Link { start: word.start as u32, end: word.end as u32, previous };
            self.open.push(Candidate { link, right_id: entry.right_id, cost: cost + i64::from(entry.cost) });
        }
    }

    /// Starts loading what it costs to add `entries`. The matrix is far larger than any cache.
    #[inline]
    fn prefetch(&self, dictionary: &Dictionary, entries: &[Entry]) {
        for row in entries.iter().map(|entry| dictionary.matrix.row(entry.left_id)) {
            self.ended.iter().for_each(|(candidate, _)| prefetch_index(row, candidate.right_id.into()));
        }
    }

    /// The cheapest way to a word with this `row` of the matrix: its cost, and the link before.
    #[inline]
    fn connect(&mut self, row: &[i16]) -> (i64, u32) {
        let (mut min_cost, mut best) = (i64::MAX, 0);
        for (index, (candidate, _)) in self.ended.iter().enumerate() {
            let cost = candidate.cost + i64::from(row[usize::from(candidate.right_id)]);
            (min_cost, best) = std::hint::select_unpredictable(cost <= min_cost, (cost, index), (min_cost, best));
        }
        let (candidate, link) = &mut self.ended[best];
        if *link == NO_LINK {
            *link = self.links.len() as u32;
            self.links.push(candidate.link);
        }
        (min_cost, *link)
    }
}

/// The lengths of the unknown words that may start with `letters`.
fn unknown_lengths(letters: &[Letter]) -> impl Iterator<Item = usize> {
    let Letter { category, run, .. } = letters[0];
    let group = category.groups().then_some(run as usize);
    let alike =
        1 + letters[1..].iter().take(category.length()).take_while(|next| next.category.meets(category)).count();
    let short = (1..=alike.min(category.length())).take_while(move |&len| Some(len) != group);
    group.filter(|&len| len <= MAX_GROUPING_SIZE).into_iter().chain(short)
}
