//! Puts a translation together from a layout and one hypothesis for each segment.

use serde::Serialize;
use utoipa::ToSchema;

use super::layout::{Layout, SegmentLayout};
use super::spacing::Spacing;
use super::stand_ins;
use super::whitespace::{is_hard_break, is_space};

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
        let target = target_lang.map(Spacing::of_language).or(self.target);
        let (mut assembly, mut previous) = (Assembly::default(), None);
        for (index, (slot, hypothesis)) in self.segments.iter().zip(hypotheses).enumerate() {
            let hypothesis = hypothesis.trim_matches(is_space);
            assembly.pieces.push(match previous {
                Some((source, translated)) if !slot.before.contains(is_hard_break) => {
                    respace(&slot.before, source, target, translated)
                }
                _ => &slot.before,
            });
            assembly.restore(index, slot, hypothesis);
            previous = Some((slot.spacing, hypothesis));
        }
        assembly.pieces.push(&self.after);
        assembly
    }
}

/// What `gap` becomes within a line, after a segment in the `source` writing was `translated`.
fn respace<'a>(gap: &'a str, source: Spacing, target: Option<Spacing>, translated: &str) -> &'a str {
    match target.unwrap_or_else(|| Spacing::of_text(translated)) {
        Spacing::Unspaced if target.is_some() || source != Spacing::Unspaced => "",
        spacing if spacing != source && (gap.is_empty() || source == Spacing::Unspaced) => " ",
        _ => gap,
    }
}

impl<'a> Assembly<'a> {
    fn restore(&mut self, segment: usize, slot: &'a SegmentLayout, hypothesis: &'a str) {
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
        self.lost.extend(lost.map(|(span, count)| Lost { text: &span.text, segment, count }));
    }
}
