//! Cuts a sentence that is too long for the model, between words where it can, and never inside a
//! protected span.
//!
//! The pieces are about equally long, since two words left over translate badly. A piece that is
//! still too long is cut again.

use std::ops::Range;
use std::sync::LazyLock;

use crate::algorithms::word_breaks::{Breaker, Locale, Workspace};
use crate::document::spacing::Spacing;
use crate::document::whitespace::{is_space, trim};
use crate::text::Span;

/// What a cut before some byte would separate, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Boundary {
    Nothing,
    Characters,
    /// As in `and/or`.
    PartsOfAWord,
    Words,
    /// A space in Thai, Lao, Khmer or Burmese.
    Phrases,
}

/// Where one sentence can be cut.
pub struct BreakPoints<'t> {
    text: &'t str,
    start: usize,
    /// For each byte of the sentence, what a cut before it would separate.
    between: Vec<Boundary>,
}

impl<'t> BreakPoints<'t> {
    pub fn new(text: &'t str, span: Span, protected: &[Span]) -> Self {
        static BREAKER: LazyLock<Breaker> = LazyLock::new(|| Breaker::new(Locale::Root));
        let (sentence, start) = (&text[span.range()], span.start as usize);
        let mut between = vec![Boundary::Nothing; sentence.len() + 1];
        for &at in BREAKER.boundaries(sentence, &mut Workspace::default()) {
            between[at as usize] = Boundary::PartsOfAWord;
        }
        for ((at, next), previous) in sentence.char_indices().skip(1).zip(sentence.chars()) {
            let needs_no_space = [previous, next].iter().any(|&c| !Spacing::of_char(c).is_spaced());
            between[at] = match between[at] {
                _ if is_space(next) => Boundary::Nothing,
                _ if is_space(previous) && !"\u{A0}\u{202F}".contains(previous) => match Spacing::of_char(next) {
                    Spacing::Phrased => Boundary::Phrases,
                    _ => Boundary::Words,
                },
                Boundary::PartsOfAWord if needs_no_space && next.is_alphanumeric() => Boundary::Words,
                found => found.max(Boundary::Characters),
            };
        }
        for span in protected {
            between[span.start as usize - start + 1..span.end as usize - start].fill(Boundary::Nothing);
        }
        Self { text, start, between }
    }

    /// Cuts `piece` at its best break points into about `count` pieces, and at least two. `None` if it has
    /// no break point.
    pub fn cut(&self, piece: Span, count: usize) -> Option<Vec<Span>> {
        let Range { start, end } = piece.range();
        let inside = (start + 1..end).map(|at| (at, self.between[at - self.start]));
        let best = inside.clone().map(|(_, between)| between).max().filter(|&best| best != Boundary::Nothing)?;
        let mut breaks = inside.filter(|&(_, between)| between == best).map(|(at, _)| at).peekable();

        let count = count.clamp(2, end - start);
        let (mut bounds, mut chosen) = (vec![start], breaks.next()?);
        for goal in (1..count).map(|i| start + (end - start) * i / count) {
            while let Some(nearer) = breaks.next_if(|next| next.abs_diff(goal) < chosen.abs_diff(goal)) {
                chosen = nearer;
            }
            bounds.push(chosen);
        }
        bounds.push(end);
        Some(bounds.array_windows().filter_map(|&[start, end]| trim(self.text, start..end)).collect())
    }
}
