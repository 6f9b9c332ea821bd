//! Cuts a sentence that is too long for the model.
//!
//! The pieces are about equally long, since a model makes little of two words left over. A piece
//! that is still too long is cut again.

use std::ops::Range;
use std::sync::LazyLock;

use super::sentences::{self, is_gap};
use super::writing::Writing;
use crate::parts::word_breaks::{Breaker, Locale, Workspace};
use crate::text::Span;

/// What a cut at some byte would come between, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Between {
    Nothing,
    Characters,
    /// As in `and/or`.
    PartsOfAWord,
    Words,
}

/// Where one sentence can be cut.
pub struct Seams<'t> {
    text: &'t str,
    start: usize,
    /// For each byte of the sentence, a cut before it.
    between: Vec<Between>,
}

impl<'t> Seams<'t> {
    pub fn new(text: &'t str, span: Span, protected: &[Span]) -> Self {
        static BREAKER: LazyLock<Breaker> = LazyLock::new(|| Breaker::new(Locale::Root));
        let (sentence, start) = (&text[span.range()], span.start as usize);
        let mut between = vec![Between::Nothing; sentence.len() + 1];
        for &at in BREAKER.boundaries(sentence, &mut Workspace::default()) {
            between[at as usize] = Between::PartsOfAWord;
        }
        for ((at, next), previous) in sentence.char_indices().skip(1).zip(sentence.chars()) {
            let needs_no_space = [previous, next].iter().any(|&c| !Writing::of_char(c).is_spaced());
            between[at] = match between[at] {
                _ if is_gap(next) => Between::Nothing,
                _ if is_gap(previous) && !"\u{A0}\u{202F}".contains(previous) => Between::Words,
                Between::PartsOfAWord if needs_no_space && next.is_alphanumeric() => Between::Words,
                found => found.max(Between::Characters),
            };
        }
        for span in protected {
            between[span.start as usize - start + 1..span.end as usize - start].fill(Between::Nothing);
        }
        Self { text, start, between }
    }

    /// Cuts `piece` at its best seams into about `count` pieces, and at least two. `None` if it has
    /// no seam.
    pub fn cut(&self, piece: Span, count: usize) -> Option<Vec<Span>> {
        let Range { start, end } = piece.range();
        let inside = (start + 1..end).map(|at| (at, self.between[at - self.start]));
        let best = inside.clone().map(|(_, between)| between).max().filter(|&best| best != Between::Nothing)?;
        let mut seams = inside.filter(|&(_, between)| between == best).map(|(at, _)| at).peekable();

        let count = count.clamp(2, end - start);
        let (mut bounds, mut seam) = (vec![start], seams.next()?);
        for goal in (1..count).map(|i| start + (end - start) * i / count) {
            while let Some(nearer) = seams.next_if(|next| next.abs_diff(goal) < seam.abs_diff(goal)) {
                seam = nearer;
            }
            bounds.push(seam);
        }
        bounds.push(end);
        Some(bounds.array_windows().filter_map(|&[start, end]| sentences::trim(self.text, start..end)).collect())
    }
}
