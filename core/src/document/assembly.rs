//! Puts a translation together from a layout and one hypothesis for each segment.
//!
//! Whatever the model failed to deliver is listed beside the text, whose length is linear in that of
//! the layout and the hypotheses.

use std::borrow::Cow;

use serde::Serialize;

use super::layout::Layout;
use super::restoration::{self, Outcome};
use super::spacing::Spacing;
use super::whitespace::{is_hard_break, is_space};
use crate::text::Language;

/// What the model made of one segment.
pub struct Hypothesis<'a> {
    pub text: Cow<'a, str>,
    /// Whether an unknown token was left out of `text`.
    pub had_unknown: bool,
}

/// A translated document.
#[derive(Default, Serialize)]
pub struct Translation<'a> {
    pub text: String,
    /// The protected spans that the model dropped or repeated. Each is in `text` once all the same.
    pub lost: Vec<Lost<'a>>,
    /// The numbers of the segments whose translation was empty.
    pub empty: Vec<usize>,
    /// The numbers of the segments in which the model wrote its unknown token, which `text` leaves out.
    pub unknown: Vec<usize>,
}

/// A protected span whose stand-in did not come back exactly once.
#[derive(Debug, PartialEq, Serialize)]
pub struct Lost<'a> {
    text: &'a str,
    segment: usize,
    count: usize,
}

impl Layout<'_> {
    /// `hypotheses` has [the right length](Self::check_count). `target_lang` overrides the layout's.
    pub(super) fn assemble<'h>(
        &self,
        hypotheses: impl Iterator<Item = Hypothesis<'h>>,
        target_lang: Option<Language>,
    ) -> Translation<'_> {
        let target = target_lang.map(Spacing::of_language).or(self.target);
        let (mut translation, mut previous) = (Translation::default(), None);
        for (index, (segment, hypothesis)) in self.segments.iter().zip(hypotheses).enumerate() {
            let text = hypothesis.text.trim_matches(is_space);
            translation.text.push_str(match previous {
                Some((source, translated)) if !segment.before.contains(is_hard_break) => {
                    respace(&segment.before, source, translated, target.is_some())
                }
                _ => &segment.before,
            });
            previous = Some((segment.spacing, target.unwrap_or_else(|| Spacing::of_text(text))));

            let Outcome { counts, is_empty } =
                restoration::restore(segment, self.stem.as_deref(), text, &mut translation.text);
            let lost = segment.protected.iter().zip(counts).filter(|&(_, count)| count != 1);
            translation.lost.extend(lost.map(|(span, count)| Lost { text: &span.text, segment: index, count }));
            translation.empty.extend(is_empty.then_some(index));
            translation.unknown.extend(hypothesis.had_unknown.then_some(index));
        }
        translation.text.push_str(&self.after);
        translation
    }
}

/// What `gap` becomes within a line, after a segment whose spacing went from `source` to `target`.
/// Unless the target language `is_named`, `target` is a guess from the script.
fn respace(gap: &str, source: Spacing, target: Spacing, is_named: bool) -> &str {
    match target {
        Spacing::Unspaced if is_named || source != Spacing::Unspaced => "",
        spacing if spacing != source && (gap.is_empty() || source == Spacing::Unspaced) => " ",
        _ => gap,
    }
}
