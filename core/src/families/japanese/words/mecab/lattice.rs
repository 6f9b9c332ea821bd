//! Finds the cheapest way to cover a text with words.
//!
//! Only the candidates that reach past the current position are held. Of the others, just those that
//! some path goes through leave a link behind, so a long text takes little memory.

use std::collections::VecDeque;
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
/// Lists for candidates that end further ahead than this are not used again.
const KEPT_ENDS: usize = 32;

#[derive(Default)]
pub struct Lattice {
    letters: Vec<Letter>,
    searches: Vec<PrefixSearch>,
    /// The current position, and the furthest that a candidate reaches.
    position: usize,
    reach: usize,
    /// The candidates that end at the current position. A tie goes to the later one.
    ended: Vec<Candidate>,
    /// Those that end at each later position.
    open: VecDeque<Vec<Candidate>>,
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
    /// Where `link` is among the links, once some path goes through it.
    linked: u32,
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
        let start = Link { start: 0, end: 0, previous: NO_LINK };
        self.ended.clear();
        self.ended.push(Candidate { link: start, linked: NO_LINK, right_id: EDGE, cost: 0 });
        (self.position, self.reach) = (0, 0);
        let space = mecab.system.category(' ');
        loop {
            let skipped = self.letters.get(self.position).filter(|letter| letter.category.meets(space));
            let start = self.position + skipped.map_or(0, |letter| letter.run as usize);
            if start < self.letters.len() {
                self.propose(mecab, start);
            }
            if self.position == self.reach {
                break;
            }
            self.advance();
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
        self.letters.clear();
        self.letters.extend(text.char_indices().map(letter));
        for next in (1..self.letters.len()).rev() {
            let Letter { category, run, .. } = self.letters[next];
            let letter = &mut self.letters[next - 1];
            letter.run += if letter.category.meets(category) { run } else { 0 };
        }
    }

    /// Moves to the next position where a candidate ends.
    fn advance(&mut self) {
        self.ended.clear();
        while self.ended.is_empty() {
            let spare = mem::replace(&mut self.ended, self.open.pop_front().expect("a candidate ends at the reach"));
            if self.open.len() < KEPT_ENDS {
                self.open.push_back(spare);
            }
            self.position += 1;
        }
    }

    /// Opens every candidate that starts at `start`.
    fn propose(&mut self, mecab: &Mecab, start: usize) {
        let dictionary = &*mecab.system;
        let (letters, mut searches) = (mem::take(&mut self.letters), mem::take(&mut self.searches));
        let (rest, mut is_known) = (&letters[start..], false);
        for (search, lexicon) in searches.iter_mut().zip(mecab.lexicons()) {
            search.reach(lexicon, start);
            for (_, entries) in search.words(lexicon, start) {
                self.prefetch(dictionary, entries);
                is_known |= !entries.is_empty();
            }
        }
        // Among candidates of one start, MeCab gives a tie to the one that it found first, so here that comes last.
        let (category, mut has_any) = (rest[0].category, is_known);
        if !is_known || category.always_invokes() {
            for len in unknown_lengths(rest) {
                self.add(dictionary, start..start + len, dictionary.unknown_entries(category));
                has_any = true;
            }
        }
        if !has_any {
            self.add(dictionary, start..start + 1, dictionary.unknown_entries(category));
        }
        for (search, lexicon) in searches.iter().rev().zip(mecab.lexicons().rev()) {
            search.words(lexicon, start).for_each(|(len, entries)| self.add(dictionary, start..start + len, entries));
        }
        (self.letters, self.searches) = (letters, searches);
    }

    #[inline]
    fn add(&mut self, dictionary: &Dictionary, word: Range<usize>, entries: &[Entry]) {
        let ahead = word.end - self.position - 1;
        if self.open.len() <= ahead {
            self.open.resize_with(ahead + 1, Vec::new);
        }
        for entry in entries.iter().rev() {
            let (cost, previous) = self.connect(dictionary.matrix.row(entry.left_id));
            let link = Link { start: word.start as u32, end: word.end as u32, previous };
            let cost = cost + i64::from(entry.cost);
            self.open[ahead].push(Candidate { link, linked: NO_LINK, right_id: entry.right_id, cost });
            self.reach = self.reach.max(word.end);
        }
    }

    /// Starts loading what it costs to add `entries`. The matrix is far larger than any cache.
    #[inline]
    fn prefetch(&self, dictionary: &Dictionary, entries: &[Entry]) {
        for row in entries.iter().map(|entry| dictionary.matrix.row(entry.left_id)) {
            self.ended.iter().for_each(|candidate| prefetch_index(row, candidate.right_id.into()));
        }
    }

    /// The cheapest way to a word with this `row` of the matrix: its cost, and the link before.
    #[inline]
    fn connect(&mut self, row: &[i16]) -> (i64, u32) {
        let (mut min_cost, mut best) = (i64::MAX, 0);
        for (index, candidate) in self.ended.iter().enumerate() {
            let cost = candidate.cost + i64::from(row[usize::from(candidate.right_id)]);
            (min_cost, best) = std::hint::select_unpredictable(cost <= min_cost, (cost, index), (min_cost, best));
        }
        let Candidate { link, linked, .. } = &mut self.ended[best];
        if *linked == NO_LINK {
            *linked = self.links.len() as u32;
            self.links.push(*link);
        }
        (min_cost, *linked)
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
