//! The places where mentions start and end, at which a text is cut.

use std::ops::Range;

use crate::model::error::TokenizeError;
use crate::text::OffsetUnit;

pub struct Edges<'s> {
    spans: &'s [[i64; 2]],
    /// Ascending, in the caller's unit.
    places: Vec<i64>,
    /// The byte at which each is cut. A space before a mention goes with it.
    pub cuts: Vec<usize>,
}

impl<'s> Edges<'s> {
    pub fn new(text: &str, spans: &'s [[i64; 2]], unit: OffsetUnit) -> Result<Self, TokenizeError> {
        if let Some(span) = spans.iter().find(|[start, end]| start > end) {
            return Err(TokenizeError::Entities(format!("the span {span:?} ends before it starts")));
        }
        let mut places = spans.concat();
        places.sort_unstable();
        places.dedup();
        let mut boundaries = unit.boundaries(text);
        let cut = |&place: &i64| match boundaries.find(|&(units, _)| units as i64 >= place) {
            Some((units, byte)) if units as i64 == place => Ok(byte - usize::from(text[..byte].ends_with(' '))),
            Some(_) if place > 0 => Err(format!("a span's edge at {place} is inside a character; check `offset_unit`")),
            _ => Err(format!("a span's edge at {place} is outside its text; check `offset_unit`")),
        };
        let cuts = places.iter().map(cut).collect::<Result<_, _>>().map_err(TokenizeError::Entities)?;
        Ok(Self { spans, places, cuts })
    }

    /// Each span as a run of tokens, given how many tokens come before each cut.
    pub fn runs(&self, tokens_before: &[usize]) -> impl Iterator<Item = Range<usize>> {
        let at = |edge: i64| tokens_before[self.places.partition_point(|&place| place < edge)];
        self.spans.iter().map(move |&[start, end]| at(start)..at(end))
    }
}
