//! Which of an input's tokens an encoding keeps, and which go into its overflowing encodings.

use std::ops::Range;

use super::encoding::{Columns, Rows};
use crate::model::{Direction, Result, Slot, Strategy, Tagging, TokenizeError};

impl Columns<'_> {
    /// Keeps as many of these rows as `max_length` has room for.
    #[inline(always)]
    pub(super) fn truncate(&self, text: Range<usize>, pair: Option<Range<usize>>, is_bare: bool) -> Result<Rows> {
        let rows = Rows { text, pair, is_bare, truncated: 0, whole: None, entities: None, place: None };
        if self.plan.max_length.is_some() { self.apply_max_length(rows) } else { Ok(rows) }
    }

    fn apply_max_length(&self, mut rows: Rows) -> Result<Rows> {
        let (room, lens) = (self.plan.room(self.special_count(&rows))?, rows.lens());
        if lens[0] + lens[1] <= room {
            return Ok(rows);
        }
        let kept = self.fit(lens, rows.pair.is_some(), room)?;
        if let Some(stride) = self.plan.stride {
            if let Some(kept) =
                (0..2).map(|side| kept[side]).zip(lens).find(|&(kept, len)| kept < len && kept <= stride)
            {
                let cause = format!(
                    "`stride` must be less than the {} tokens that fit into each window; lower `stride`, or raise \
                     `max_length`",
                    kept.0
                );
                return Err(TokenizeError::CannotTruncate(cause));
            }
            rows.whole = Some([rows.text.clone(), rows.pair.clone().unwrap_or_default()].into());
        }
        Ok(Rows {
            text: self.window(&rows.text, kept[0], 0),
            pair: rows.pair.as_ref().map(|pair| self.window(pair, kept[1], 0)),
            truncated: lens[0] + lens[1] - kept[0] - kept[1],
            ..rows
        })
    }

    /// How many tokens of a text and of its pair stay, which together are more than `room`.
    fn fit(&self, [text, pair]: [usize; 2], has_pair: bool, room: usize) -> Result<[usize; 2]> {
        let left_by = |other: usize, key| {
            let cause = || {
                format!(
                    "the truncation strategy `{key}` cannot shorten the other text, which fills `max_length` by \
                     itself; raise `max_length`, or use `longest_first`"
                )
            };
            room.checked_sub(other).filter(|&left| left > 0).ok_or_else(|| TokenizeError::CannotTruncate(cause()))
        };
        Ok(match self.plan.truncation {
            Strategy::OnlyFirst => [left_by(pair, "only_first")?, pair],
            Strategy::OnlySecond => [text, left_by(text, "only_second")?],
            Strategy::LongestFirst => {
                // Marian's tag is the first token of the text, also where the template holds it.
                let has_tag =
                    has_pair && self.pipeline.languages.tokens().is_some_and(|it| it.tagging == Tagging::Target);
                let tag = usize::from(has_tag && self.plan.special_token(Slot::Language).is_some());
                let [text, pair] = self.pipeline.truncation.fit([text + tag, pair], room + tag);
                [text.saturating_sub(tag), pair.min(room)]
            }
        })
    }

    /// Up to `len` of the `whole` rows, after those `skipped` at the end that is kept.
    fn window(&self, whole: &Range<usize>, len: usize, skipped: usize) -> Range<usize> {
        let len = len.min(whole.len() - skipped);
        match self.plan.truncation_side {
            Direction::Left => whole.end - skipped - len..whole.end - skipped,
            Direction::Right => whole.start + skipped..whole.start + skipped + len,
        }
    }

    /// Each window of the text with each of its pair, in the order of the tokenizers library.
    pub(super) fn overflowing<'a>(&'a self, rows: &'a Rows) -> impl Iterator<Item = Rows> + 'a {
        let windows = move |side: usize| {
            let (whole, len) = (rows.whole.as_ref().map_or(0..0, |whole| whole[side].clone()), rows.lens()[side]);
            let step = len.saturating_sub(self.plan.stride.unwrap_or(0)).max(1);
            (0..=whole.len().saturating_sub(len).div_ceil(step))
                .map(move |index| self.window(&whole, len, index * step))
        };
        let texts = windows(0).skip(1).flat_map(move |text| windows(1).map(move |pair| (text.clone(), pair)));
        texts.chain(windows(1).skip(1).map(|pair| (rows.text.clone(), pair))).map(|(text, pair)| Rows {
            truncated: rows.truncated + rows.lens().iter().sum::<usize>() - text.len() - pair.len(),
            text,
            pair: rows.pair.as_ref().and(Some(pair)),
            is_bare: rows.is_bare,
            whole: None,
            entities: None,
            place: None,
        })
    }
}
