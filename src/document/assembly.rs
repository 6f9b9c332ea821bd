//! Puts a translation together from a layout and one hypothesis for each segment.

use serde::Serialize;
use utoipa::ToSchema;

use super::layout::{Layout, Slot};
use super::sentences::{is_break, is_gap};
use super::stand_ins;
use super::writing::Writing;

/// A translated document. Repeated stand-ins can make it far longer than what it was made from, so
/// it stays in pieces until its size has been approved.
#[derive(Default)]
pub struct Assembly<'a> {
    pub pieces: Vec<&'a str>,
    pub lost: Vec<Lost<'a>>,
}

/// A protected span whose stand-in did not come back exactly once.
#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Lost<'a> {
    text: &'a str,
    segment: usize,
    count: usize,
}

impl Layout<'_> {
    /// `hypotheses` has [the right length](Self::check_count). `target_lang` overrides the layout's.
    pub fn assemble<'a>(
        &'a self,
        hypotheses: impl Iterator<Item = &'a str>,
        target_lang: Option<&str>,
    ) -> Assembly<'a> {
        let target = target_lang.map(Writing::of_language).or(self.target);
        let (mut assembly, mut previous) = (Assembly::default(), None);
        for (index, (slot, hypothesis)) in self.segments.iter().zip(hypotheses).enumerate() {
            let hypothesis = hypothesis.trim_matches(is_gap);
            assembly.pieces.push(match previous {
                Some((source, translated)) if !slot.before.contains(is_break) => {
                    respace(&slot.before, source, target, translated)
                }
                _ => &slot.before,
            });
            assembly.restore(index, slot, hypothesis);
            previous = Some((slot.writing, hypothesis));
        }
        assembly.pieces.push(&self.after);
        assembly
    }
}

/// What `gap` becomes within a line, after a segment in the `source` writing was `translated`.
fn respace<'a>(gap: &'a str, source: Writing, target: Option<Writing>, translated: &str) -> &'a str {
    match target.unwrap_or_else(|| Writing::of_text(translated)) {
        Writing::Unspaced if target.is_some() || source != Writing::Unspaced => "",
        writing if writing != source && (gap.is_empty() || source == Writing::Unspaced) => " ",
        _ => gap,
    }
}

impl<'a> Assembly<'a> {
    fn restore(&mut self, segment: usize, slot: &'a Slot, hypothesis: &'a str) {
        let key = slot.key().expect("a layout is checked as it is read");
        let (mut counts, mut done) = (vec![0; slot.protected.len()], 0);
        for (span, number) in key.shape.iter().flat_map(|&(stem, digits)| stand_ins::find(hypothesis, stem, digits)) {
            if let Some(&place) = key.places.get(&number) {
                self.pieces.extend([&hypothesis[done..span.start as usize], &slot.protected[place].text]);
                counts[place] += 1;
                done = span.end as usize;
            }
        }
        self.pieces.push(&hypothesis[done..]);
        let lost = slot.protected.iter().zip(counts).filter(|&(_, count)| count != 1);
        self.lost.extend(lost.map(|(hidden, count)| Lost { text: &hidden.text, segment, count }));
    }
}
