//! Finds the run of target words that an element's source words became.
//!
//! Links between tokens are summed into links between words. An element then takes the run in which
//! the words owe the most to its own: each counts for its share of links to them, less one half.

mod spelling;
mod weights;
mod words;

use std::ops::Range;

use super::draft::Draft;
use super::elements::Element;
use super::links::Weights;
use crate::document::layout::{SegmentLayout, TagLayout};
use crate::text::Span;
use weights::{accumulated, attention_links, pair_links};
use words::{MAX_WORDS_IN_TOKEN, Words};

/// Beyond this, elements are placed by their position alone.
const MAX_WORDS: usize = 2048;

pub struct Aligner<'a> {
    tags: &'a [TagLayout],
    source: Words<'a>,
    target: Words<'a>,
    /// For each target word, its source words in order, each with the share of all up to it.
    shares: Vec<Vec<(u32, f32)>>,
}

impl<'a> Aligner<'a> {
    pub fn new(segment: &'a SegmentLayout, draft: &'a Draft, weights: Option<&Weights>) -> Self {
        let (source, target) = (Words::new(segment.seen.as_deref().unwrap_or_default()), Words::new(&draft.text));
        let size = source.spans.len() * target.spans.len();
        let weights = weights.filter(|_| source.spans.len().max(target.spans.len()) <= MAX_WORDS && size > 0);
        let words = |words: &Words, tokens: &[Span]| Vec::from_iter(tokens.iter().map(|&token| words.of_token(token)));
        let (columns, rows) = (words(&source, &segment.offsets), words(&target, &draft.tokens));
        let links = match weights {
            // The work is bounded by the size of what was sent.
            Some(Weights::Attention(matrix)) if size <= MAX_WORDS_IN_TOKEN.pow(2) * rows.len() * columns.len() => {
                attention_links(matrix, [&source, &target], [&columns, &rows])
            }
            Some(Weights::Pairs(pairs)) => pair_links(pairs, target.spans.len(), [&columns, &rows]),
            _ => Vec::new(),
        };
        Self { tags: &segment.tags, source, target, shares: links.into_iter().map(accumulated).collect() }
    }

    /// Whether the links tell anything. If not, each element goes as far into the translation as it stood.
    pub fn has_links(&self) -> bool {
        self.shares.iter().any(|shares| !shares.is_empty())
    }

    /// The surest of the `siblings` chooses its words first.
    pub fn wish(&self, siblings: &[Element], parent: Span) -> Vec<Span> {
        let within = self.target.overlapping(parent);
        let (sources, mut wishes) =
            (Vec::from_iter(siblings.iter().map(|it| self.source_words(it))), vec![parent; siblings.len()]);
        let mut is_taken = vec![false; if self.has_links() { self.target.spans.len() } else { 0 }];
        let mut order: Vec<_> =
            (0..siblings.len()).map(|it| (self.best_run(&sources[it], &within, &is_taken).0, it)).collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, index) in order {
            let (element, source) = (&siblings[index], &sources[index]);
            let (_, run) = self.best_run(source, &within, if element.is_empty_tag() { &[] } else { &is_taken });
            let run = self.with_edges_of(source, run, &within, &is_taken);
            let Some(span) = self.target.span(&run) else { continue };
            wishes[index] = match element.open.filter(|_| element.is_empty_tag()) {
                Some(tag) if self.follows_word(&self.tags[tag]) => Span { start: span.end, ..span },
                Some(_) => Span { end: span.start, ..span },
                None => {
                    is_taken.get_mut(run).into_iter().for_each(|taken| taken.fill(true));
                    span
                }
            };
        }
        wishes
    }

    /// The words inside an element, or the one that an empty tag belongs to.
    fn source_words(&self, element: &Element) -> Range<usize> {
        let at = |tag: Option<usize>| tag.map(|tag| self.tags[tag].at);
        let (start, end) = (at(element.open).unwrap_or(0), at(element.close).unwrap_or(u32::MAX));
        let (words, count) = (self.source.overlapping(Span { start, end: end.max(start) }), self.source.spans.len());
        match element.open.filter(|_| words.is_empty()) {
            Some(tag) if self.follows_word(&self.tags[tag]) => words.start.saturating_sub(1)..words.start,
            Some(_) => words.start..count.min(words.start + 1),
            None => words,
        }
    }

    fn follows_word(&self, tag: &TagLayout) -> bool {
        tag.joins.previous() || tag.at as usize >= self.source.text.len()
    }

    /// The best run of words `within` that are not taken, with its score.
    fn best_run(&self, source: &Range<usize>, within: &Range<usize>, is_taken: &[bool]) -> (f32, Range<usize>) {
        let scaled = |word: usize| {
            (word * self.target.spans.len() + self.source.spans.len() / 2) / self.source.spans.len().max(1)
        };
        let start = scaled(source.start).min(within.end.saturating_sub(1)).max(within.start);
        let mut best = (f32::MIN, start..scaled(source.end).max(start + 1).min(within.end));
        let (mut sum, mut first) = (0.0, 0);
        for word in within.clone().take_while(|_| !self.shares.is_empty()) {
            if sum <= 0.0 {
                (sum, first) = (0.0, word);
            }
            // Among equals, the position decides.
            sum += self.score(word, source) - 1e-5 * word.abs_diff(start) as f32;
            if is_taken.get(word) == Some(&true) {
                sum = 0.0;
            } else if sum > best.0 {
                best = (sum, first..word + 1);
            }
        }
        best
    }

    fn score(&self, word: usize, source: &Range<usize>) -> f32 {
        let shares = &self.shares[word];
        let before =
            |end: usize| shares[..shares.partition_point(|it| (it.0 as usize) < end)].last().map_or(0.0, |it| it.1);
        match shares.is_empty() {
            // A word without links may lie inside a run, but adds nothing to its ends.
            true => -0.01,
            false => before(source.end) - before(source.start) - 0.49,
        }
    }

    /// Attention to punctuation means little, so a run has it at an end just if its `source` has.
    fn with_edges_of(
        &self,
        source: &Range<usize>,
        mut run: Range<usize>,
        within: &Range<usize>,
        is_taken: &[bool],
    ) -> Range<usize> {
        let is_free_mark =
            |word: usize| within.contains(&word) && is_taken.get(word) != Some(&true) && self.target.is_mark(word);
        if source.is_empty() || run.is_empty() {
            return run;
        }
        match self.source.is_mark(source.start) {
            true if !self.target.is_mark(run.start) && run.start > 0 && is_free_mark(run.start - 1) => run.start -= 1,
            true => {}
            false => run.start = run.clone().find(|&word| !self.target.is_mark(word)).unwrap_or(run.start),
        }
        match self.source.is_mark(source.end - 1) {
            true if !self.target.is_mark(run.end - 1) && is_free_mark(run.end) => run.end += 1,
            true => {}
            false => run.end = run.clone().rfind(|&word| !self.target.is_mark(word)).map_or(run.end, |last| last + 1),
        }
        run
    }
}
