//! Finds a request's literal terms: leftmost first, and the longest at each place.
//!
//! The trie is built for each request from whatever a client sends, so it is a plain one. An
//! Aho-Corasick automaton searches faster, but takes seconds to build for terms that contain each other.

use std::iter;
use std::ops::Range;

use foldhash::HashMap;

use crate::document::error::Error;
use crate::document::whitespace::is_space;
use crate::text::Strings;

/// The search may look this far ahead from each byte.
const MAX_TERM_BYTES: usize = 128;
const MAX_TOTAL_BYTES: usize = 1 << 20;
const ROOT: u32 = 0;

pub fn check_len(term: &str) -> Result<(), Error> {
    if term.len() > MAX_TERM_BYTES { Err(Error::TooLong { what: "each term", limit: MAX_TERM_BYTES }) } else { Ok(()) }
}

pub struct Terms {
    /// From a node, by a byte, to the next.
    edges: HashMap<(u32, u8), u32>,
    /// For each node, whether a term ends there.
    ends: Vec<bool>,
    /// For each byte, whether a term starts with it.
    starts: [bool; 256],
}

impl Terms {
    /// The white space around a term is no part of it. `None` if that leaves no term.
    pub fn new(terms: &Strings) -> Result<Option<Self>, Error> {
        if terms.joined().len() > MAX_TOTAL_BYTES {
            return Err(Error::TooLong { what: "all terms together", limit: MAX_TOTAL_BYTES });
        }
        let mut trie = Self { edges: HashMap::default(), ends: vec![false], starts: [false; 256] };
        for term in terms.iter().map(|term| term.trim_matches(is_space)).filter(|term| !term.is_empty()) {
            check_len(term)?;
            trie.insert(term.as_bytes());
        }
        Ok((!trie.edges.is_empty()).then_some(trie))
    }

    fn insert(&mut self, term: &[u8]) {
        let last = term.iter().fold(ROOT, |node, &byte| {
            *self.edges.entry((node, byte)).or_insert_with(|| {
                self.ends.push(false);
                self.ends.len() as u32 - 1
            })
        });
        self.ends[last as usize] = true;
        self.starts[usize::from(term[0])] = true;
    }

    /// The matches from left to right, each the longest there that starts and ends at a boundary.
    pub fn find_iter(&self, text: &str, is_boundary: impl Fn(usize) -> bool) -> impl Iterator<Item = Range<usize>> {
        let (bytes, mut done) = (text.as_bytes(), 0);
        iter::from_fn(move || {
            let starts = (done..bytes.len()).filter(|&start| self.starts[usize::from(bytes[start])]);
            let ends = |start| self.prefix_lens(&bytes[start..]).map(move |len| start + len);
            let longest = |start| Some(start..ends(start).filter(|&end| is_boundary(end)).last()?);
            let found = starts.filter(|&start| is_boundary(start)).find_map(longest)?;
            done = found.end;
            Some(found)
        })
    }

    /// The length of each term that `bytes` start with.
    fn prefix_lens(&self, bytes: &[u8]) -> impl Iterator<Item = usize> {
        let path = bytes.iter().scan(ROOT, |node, &byte| {
            *node = *self.edges.get(&(*node, byte))?;
            Some(*node)
        });
        path.zip(1..).filter(|&(node, _)| self.ends[node as usize]).map(|(_, len)| len)
    }
}

#[cfg(test)]
mod tests {
    use aho_corasick::{AhoCorasick, MatchKind};
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(512))]

        #[test]
        fn it_finds_what_an_automaton_finds(terms in prop::collection::vec("[abéè]{1,4}", 1..8), text in "[abéè ]{0,40}") {
            let trie = Terms::new(&terms.iter().collect()).unwrap().unwrap();
            let automaton = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&terms).unwrap();
            prop_assert!(trie.find_iter(&text, |_| true).eq(automaton.find_iter(&text).map(|found| found.range())));
        }
    }
}
