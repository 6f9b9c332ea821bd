//! The encodings of several inputs under one plan, with their tokens end to end in shared columns.

use std::ops::Range;

use super::encoding::{Columns, Encoding, PadTo, Rows, SegmentPlace};
use super::input::Input;
use super::plan::EncodePlan;
use crate::model::entities::{Edges, Entity, Mentions};
use crate::model::{Direction, Field, Model, Result, Scratch, Side, Slot, Tagging, TokenizeError, Tokens};
use crate::text::Span;

pub struct Batch<'m> {
    columns: Columns<'m>,
    items: Vec<Rows>,
    input_bytes: usize,
}

impl<'m> Batch<'m> {
    pub fn new(model: &'m Model, plan: &EncodePlan) -> Self {
        let pipeline = model.side(plan.side);
        let special_counts = [false, true].map(|has_pair| plan.special_token_count(pipeline.template.slots(has_pair)));
        let with_id = |token| (token, model.side(Side::Target).vocabulary().and_then(|known| known.id(token)));
        let target_prefix = target_prefix(model, plan).map(with_id);
        let columns =
            Columns { pipeline, plan: *plan, tokens: Tokens::new(plan.fields), special_counts, target_prefix };
        Self { columns, items: Vec::new(), input_bytes: 0 }
    }

    /// Makes room for this many inputs of this many bytes in all.
    pub fn reserve(&mut self, inputs: usize, bytes: usize) {
        self.items.reserve(inputs);
        self.columns.tokens.reserve(bytes, self.columns.pipeline.vocabulary().is_none());
    }

    /// Prepares for the texts that are about to be pushed, which makes that quicker.
    pub fn prefetch<'t>(&self, mut texts: impl Iterator<Item = &'t str>, scratch: &mut Scratch) {
        if self.plan().sample.is_none() {
            self.columns.pipeline.segmenter.prefetch(&mut texts, scratch);
        }
    }

    /// Encodes one more input, whose `index` seeds its sampling. An error leaves the batch unchanged.
    #[inline]
    pub fn push(&mut self, input: &Input, index: usize, scratch: &mut Scratch) -> Result<()> {
        let first = self.tokens().len();
        scratch.context.sampler = self.plan().sample.map(|sample| sample.sampler(index));
        let rows = match input.mentions.as_deref() {
            None if !self.plan().fields.contains(Field::Entities) => self.encode(input, scratch),
            mentions => self.encode_with_entities(input, mentions.unwrap_or(&Default::default()), scratch),
        };
        scratch.context.sampler = None;
        self.items.push(rows.inspect_err(|_| self.columns.tokens.truncate(first))?);
        self.input_bytes += input.bytes();
        Ok(())
    }

    /// Encodes one more text, unless it has more than `limit` tokens. Returns the excess, or zero if it fits.
    pub fn push_if_fits(&mut self, text: &str, index: usize, limit: usize, scratch: &mut Scratch) -> Result<usize> {
        let first = self.tokens().len();
        self.push(&text.into(), index, scratch)?;
        let excess =
            |rows: &Rows| (self.columns.special_counts[0] + rows.text.len() + rows.truncated).saturating_sub(limit);
        let Some(rows) = self.items.pop_if(|rows| excess(rows) > 0) else { return Ok(0) };
        let excess = excess(&rows);
        self.columns.tokens.truncate(first);
        self.input_bytes -= text.len();
        Ok(excess)
    }

    /// Makes the last encoding a segment of a document. Returns its offsets, if any are wanted, for
    /// the caller to take back to that document.
    pub fn place_last(&mut self, place: SegmentPlace) -> &mut [Span] {
        let Some(rows) = self.items.last_mut() else { return &mut [] };
        rows.place = Some(place);
        self.columns.tokens.positions.offsets.as_mut().map_or(&mut [], |offsets| &mut offsets[rows.text.clone()])
    }

    /// The encodings in the order of their inputs.
    pub fn encodings(&self, pad_to: PadTo) -> impl Iterator<Item = Encoding<'_>> + Clone {
        self.items.iter().map(move |rows| Encoding { columns: &self.columns, rows, pad_to })
    }

    pub fn plan(&self) -> &EncodePlan {
        &self.columns.plan
    }

    pub fn tokens(&self) -> &Tokens {
        &self.columns.tokens
    }

    pub fn input_bytes(&self) -> usize {
        self.input_bytes
    }

    /// About how much memory the batch takes.
    pub fn held_bytes(&self) -> usize {
        size_of_val(&*self.items) + self.tokens().held_bytes()
    }

    /// How many of the texts' tokens are the unknown one, counting those that truncation dropped.
    pub fn unknown_tokens(&self) -> usize {
        let unknown = self.columns.pipeline.special_tokens.unknown;
        unknown.map_or(0, |unknown| self.tokens().ids.iter().filter(|&&id| id == unknown).count())
    }

    #[inline]
    fn encode(&mut self, input: &Input, scratch: &mut Scratch) -> Result<Rows> {
        let text = self.encode_text(&input.text, self.plan().needs_tag, scratch)?;
        let pair = input.pair.as_ref().map(|pair| self.encode_text(pair, false, scratch)).transpose()?;
        self.truncate(text, pair)
    }

    /// Returns the rows of `text`, whose offsets are in the unit asked for.
    #[inline]
    fn encode_text(&mut self, text: &str, needs_tag: bool, scratch: &mut Scratch) -> Result<Range<usize>> {
        let first = self.tokens().len();
        let tag_len = self.take_tag(text, needs_tag)?;
        let Columns { pipeline, plan, tokens, .. } = &mut self.columns;
        let after_tag = tokens.len();
        pipeline.encode(&text[tag_len..], plan.segment_options(), scratch, tokens)?;
        if !pipeline.template.repeats_end
            && let Some(&(closing, _)) = pipeline.template.single.last()
            && plan.special_token(closing).is_some_and(|id| tokens.ids[after_tag..].last() == Some(&id))
        {
            tokens.truncate(tokens.len() - 1);
        }
        if tag_len > 0 {
            tokens.positions.relocate(after_tag, tag_len, (after_tag - first) as u32);
        }
        tokens.positions.convert(first, text, plan.offset_unit);
        Ok(first..tokens.len())
    }

    /// Takes the `>>tag<<` that a text starts with, and returns its length. The model must see one
    /// tag, so where the template has it already, it makes no token.
    #[inline]
    fn take_tag(&mut self, text: &str, needs_tag: bool) -> Result<usize> {
        let Columns { pipeline, plan, tokens, .. } = &mut self.columns;
        let Some(languages) = pipeline.languages.tokens() else { return Ok(0) };
        let Some((id, len)) = languages.leading_tag(text)? else {
            match (needs_tag && plan.add_special_tokens).then(|| languages.missing()).flatten() {
                Some(missing) if plan.fields.iter().next().is_some() => return Err(missing),
                // Any tag gives the same count.
                Some(_) => languages.placeholder().into_iter().for_each(|id| tokens.push(id, Span::default(), 0)),
                None => {}
            }
            return Ok(0);
        };
        match plan.special_token(Slot::Language) {
            None => tokens.push(id, Span::new(0, len), 0),
            Some(in_template) if in_template == id => {}
            Some(_) => return Err(TokenizeError::ConflictingTag),
        }
        Ok(len)
    }

    /// Keeps as many of these rows as `max_length` has room for.
    #[inline]
    fn truncate(&self, text: Range<usize>, pair: Option<Range<usize>>) -> Result<Rows> {
        let Columns { pipeline, plan, special_counts, .. } = &self.columns;
        let room = plan.room(special_counts[usize::from(pair.is_some())])?;
        let lens = [text.len(), pair.as_ref().map_or(0, Range::len)];
        // Marian's tag is the first token of the text, also where the template holds it.
        let has_tag = pair.is_some() && pipeline.languages.tokens().is_some_and(|it| it.tagging == Tagging::Target);
        let tag = usize::from(has_tag && plan.special_token(Slot::Language).is_some());
        let kept = pipeline.truncation.fit([lens[0] + tag, lens[1]], room + tag);
        let kept = [kept[0].saturating_sub(tag), kept[1].min(room)];
        let keep = |rows: Range<usize>, count: usize| match plan.truncation_side {
            Direction::Left => rows.end - count..rows.end,
            Direction::Right => rows.start..rows.start + count,
        };
        Ok(Rows {
            text: keep(text, kept[0]),
            pair: pair.map(|rows| keep(rows, kept[1])),
            truncated: lens[0] + lens[1] - kept[0] - kept[1],
            entities: None,
            place: None,
        })
    }

    fn encode_with_entities(&mut self, input: &Input, mentions: &[Mentions; 2], scratch: &mut Scratch) -> Result<Rows> {
        let pipeline = self.columns.pipeline;
        let vocabulary = pipeline.entities.as_ref().ok_or(TokenizeError::NoEntities)?;
        vocabulary.check(mentions, input.pair.is_some())?;
        let (text, in_text) = self.encode_mentions(&input.text, &mentions[0], scratch)?;
        let pair = input.pair.as_ref().map(|pair| self.encode_mentions(pair, &mentions[1], scratch)).transpose()?;
        let (pair, in_pair) = pair.unzip();
        let (rows, mut sides) = (self.truncate(text, pair)?, [in_text, in_pair.unwrap_or_default()]);

        let (given, lens) =
            (sides[0].len() + sides[1].len(), [rows.text.len(), rows.pair.as_ref().map_or(0, Range::len)]);
        if self.plan().max_length.is_some() {
            vocabulary.truncate(&mut sides, lens);
        }
        let (mut entities, mut position) = (Vec::new(), 0);
        for &(slot, _) in pipeline.template.slots(input.pair.is_some()) {
            let side = [Slot::Text, Slot::Pair].iter().position(|&text| text == slot);
            let shifted = |Entity { id, tokens }| Entity { id, tokens: tokens.start + position..tokens.end + position };
            entities.extend(side.into_iter().flat_map(|side| std::mem::take(&mut sides[side])).map(shifted));
            position += side.map_or(self.plan().special_token(slot).iter().len(), |side| lens[side]);
        }
        let dropped = given - entities.len();
        Ok(Rows { entities: Some((entities, dropped).into()), ..rows })
    }

    /// Encodes `text` a part at a time, so that each mention is whole tokens. Returns its rows, and
    /// its entities with positions from the first of them.
    fn encode_mentions(
        &mut self,
        text: &str,
        mentions: &Mentions,
        scratch: &mut Scratch,
    ) -> Result<(Range<usize>, Vec<Entity>)> {
        let Columns { pipeline, plan, tokens, .. } = &mut self.columns;
        let vocabulary = pipeline.entities.as_ref().ok_or(TokenizeError::NoEntities)?;
        let edges = Edges::new(text, &mentions.spans, plan.offset_unit)?;
        let (first, mut start, mut words, mut tokens_before) = (tokens.len(), 0, 0, Vec::new());
        for end in edges.cuts.iter().copied().chain([text.len()]) {
            let row = tokens.len();
            pipeline.encode(&text[start..end], plan.segment_options(), scratch, tokens)?;
            (words, start) = (tokens.positions.relocate(row, start, words), end);
            tokens_before.push(tokens.len() - first);
        }
        tokens.positions.convert(first, text, plan.offset_unit);
        let entities =
            vocabulary.mark(mentions, edges.runs(&tokens_before), |at, marker| tokens.insert(first + at, marker));
        Ok((first..tokens.len(), entities))
    }
}

/// The token that a translation of the source side has to start with.
fn target_prefix<'m>(model: &'m Model, plan: &EncodePlan) -> Option<&'m str> {
    let pipeline = Some(&model.source).filter(|_| plan.side == Side::Source)?;
    pipeline.decoder.target_prefix.as_deref().or_else(|| {
        let languages = pipeline.languages.tokens().filter(|tokens| tokens.tagging != Tagging::Target)?;
        Some(pipeline.vocabulary()?.token(languages.id(plan.target_lang)?))
    })
}
