//! The offsets where mentions start and end, at which a text is cut.

use std::ops::Range;

use crate::model::error::{Result, TokenizeError};
use crate::text::OffsetUnit;

pub struct Edges<'s> {
    spans: &'s [[i64; 2]],
    /// The edges in ascending order, in the caller's unit.
    offsets: Vec<i64>,
    /// The byte at which each edge cuts the text. A space before a mention goes with it.
    pub cuts: Vec<usize>,
}

impl<'s> Edges<'s> {
    pub fn new(text: &str, spans: &'s [[i64; 2]], unit: OffsetUnit) -> Result<Self> {
        if let Some(span) = spans.iter().find(|[start, end]| start > end) {
            return Err(TokenizeError::Entities(format!(
                "the entity span {span:?} ends before it starts; send it as [start, end]"
            )));
        }
        let mut offsets = spans.concat();
        offsets.sort_unstable();
        offsets.dedup();
        let mut boundaries = unit.boundaries(text);
        let cut = |&edge: &i64| match boundaries.find(|&(units, _)| units as i64 >= edge) {
            Some((units, byte)) if units as i64 == edge => Ok(byte - usize::from(text[..byte].ends_with(' '))),
            Some(_) if edge > 0 => Err(format!(
                "an entity span starts or ends at {edge}, which is inside a character; check `offset_unit`"
            )),
            _ => {
                Err(format!("an entity span starts or ends at {edge}, which is outside its text; check `offset_unit`"))
            }
        };
        let cuts = offsets.iter().map(cut).collect::<Result<_, _>>().map_err(TokenizeError::Entities)?;
        Ok(Self { spans, offsets, cuts })
    }

    /// Each span as a run of tokens, given how many tokens come before each cut.
    pub fn runs(&self, tokens_before: &[usize]) -> impl Iterator<Item = Range<usize>> {
        let at = |edge: i64| tokens_before[self.offsets.partition_point(|&offset| offset < edge)];
        self.spans.iter().map(move |&[start, end]| at(start)..at(end))
    }
}
