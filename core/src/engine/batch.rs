//! The encodings of several inputs under one plan, with their tokens end to end in shared columns.

use std::ops::Range;

use super::chat;
use super::encoding::{Columns, Encoding, PadTo, Rows, SegmentPlace};
use super::input::{Content, Input};
use super::plan::EncodePlan;
use crate::model::chat::ChatTemplates;
use crate::model::entities::{Edges, Entity, Mentions};
use crate::model::{
    Field, Model, Pace, Pipeline, Positions, Result, SHRINK_ABOVE_BYTES, Scratch, Side, Slot, Tagging, TokenizeError,
    Tokens,
};
use crate::text::{Span, Strings};

pub struct Batch<'m> {
    columns: Columns<'m>,
    chat_templates: &'m ChatTemplates,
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
        Self { columns, chat_templates: &model.chat_templates, items: Vec::new(), input_bytes: 0 }
    }

    /// Has it find offsets, even if the plan has them not written.
    pub fn with_offsets(mut self) -> Self {
        self.columns.tokens.positions.offsets.get_or_insert_default();
        self
    }

    /// Makes room for this many inputs of this many bytes in all.
    pub fn reserve(&mut self, inputs: usize, bytes: usize) {
        self.items.reserve(inputs);
        self.columns.tokens.reserve(bytes, self.columns.pipeline.vocabulary().is_none());
    }

    /// Encodes all of `texts` at once, which is much quicker than [pushing](Self::push) each. Returns
    /// false, with the batch unchanged, if the plan or one of the texts needs more than the usual.
    pub fn push_all(&mut self, texts: &[&str], scratch: &mut Scratch) -> bool {
        let Columns { pipeline, plan, tokens, .. } = &mut self.columns;
        let (first, items, bytes) =
            (tokens.len(), self.items.len(), texts.iter().map(|text| text.len()).sum::<usize>());
        let is_usual = plan.sample.is_none()
            && !plan.fields.contains(Field::Entities)
            && !tokens.positions.are_wanted()
            && pipeline.segmenter.pace() == Pace::Quick
            && bytes <= SHRINK_ABOVE_BYTES;
        let has_tags = pipeline.languages.tokens().is_some_and(|languages| {
            plan.needs_tag || texts.iter().any(|text| !matches!(languages.leading_tag(text), Ok(None)))
        });
        if !is_usual || has_tags {
            return false;
        }
        let mut ends = Vec::with_capacity(texts.len());
        let encoded = pipeline.encode_all(texts, plan.segment_options(), scratch, tokens, &mut ends);
        let pushed = encoded.and_then(|()| {
            ends.into_iter().try_fold(first, |start, end| {
                let text = Some(start..end).filter(|rows| !self.ends_in_closing_token(rows.clone()))?;
                self.items.push(self.columns.truncate(text, None, false).ok()?);
                Some(end)
            })
        });
        if pushed.is_some() {
            self.input_bytes += bytes;
        } else {
            self.columns.tokens.truncate(first);
            self.items.truncate(items);
        }
        pushed.is_some()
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

    /// One of several encodings, if each is a whole text between the same special tokens, with nothing more to tell.
    pub fn uniform_example(&self) -> Option<Encoding<'_>> {
        let is_whole_text = |rows: &Rows| rows.pair.is_none() && !rows.is_bare && rows.place.is_none();
        let has_extras =
            self.plan().max_length.is_some() || self.plan().stride.is_some() || self.columns.target_prefix.is_some();
        self.last().filter(|_| self.items.len() > 1 && !has_extras && self.items.iter().all(is_whole_text))
    }

    pub fn last(&self) -> Option<Encoding<'_>> {
        self.items.last().map(|rows| Encoding { columns: &self.columns, rows, pad_to: PadTo::NONE })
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
        let text = self.encode_content(&input.text, self.plan().needs_tag, scratch)?;
        let pair = input.pair.as_ref().map(|pair| self.encode_content(pair, false, scratch)).transpose()?;
        let is_bare = matches!(input.text, Content::Messages(_)) && !self.plan().adds_to_messages;
        self.columns.truncate(text, pair, is_bare)
    }

    #[inline]
    fn encode_content(&mut self, content: &Content, needs_tag: bool, scratch: &mut Scratch) -> Result<Range<usize>> {
        let first = self.tokens().len();
        match content {
            Content::Text(text) => return self.encode_text(text, needs_tag, scratch),
            Content::Words(words) => self.encode_words(words, needs_tag, scratch)?,
            Content::Messages(messages) => chat::encode(self.chat_templates, messages, &mut self.columns, scratch)?,
        }
        Ok(first..self.tokens().len())
    }

    /// Each token's word is its item of `words`, and its offsets point into that.
    fn encode_words(&mut self, words: &Strings, needs_tag: bool, scratch: &mut Scratch) -> Result<()> {
        let mut spaced = String::new();
        for (index, word) in (0..).zip(words.iter()) {
            let adds_space = self.columns.pipeline.spaces_words && word.starts_with(|c| c != ' ');
            spaced.replace_range(.., if adds_space { " " } else { "" });
            spaced.push_str(word);
            let rows = self.encode_text(&spaced, needs_tag && index == 0, scratch)?;
            let Positions { offsets, word_ids } = &mut self.columns.tokens.positions;
            word_ids.iter_mut().for_each(|word_ids| word_ids[rows.clone()].fill(index));
            for span in offsets.iter_mut().filter(|_| adds_space).flat_map(|offsets| &mut offsets[rows.clone()]) {
                *span = Span { start: span.start.saturating_sub(1), end: span.end.saturating_sub(1) };
            }
        }
        Ok(())
    }

    /// Returns the rows of `text`, whose offsets are in the unit asked for.
    #[inline]
    fn encode_text(&mut self, text: &str, needs_tag: bool, scratch: &mut Scratch) -> Result<Range<usize>> {
        let first = self.tokens().len();
        let tag_len = self.take_tag(text, needs_tag)?;
        let Columns { pipeline, plan, tokens, .. } = &mut self.columns;
        let after_tag = tokens.len();
        pipeline.encode(&text[tag_len..], plan.segment_options(), scratch, tokens)?;
        let is_closed = self.ends_in_closing_token(after_tag..self.tokens().len());
        let Columns { plan, tokens, .. } = &mut self.columns;
        if is_closed {
            tokens.truncate(tokens.len() - 1);
        }
        if tag_len > 0 {
            tokens.positions.relocate(after_tag, tag_len, (after_tag - first) as u32);
        }
        tokens.positions.convert(first, text, plan.offset_unit);
        Ok(first..tokens.len())
    }

    /// Whether these `rows` end in a token that the template adds too, and does not repeat.
    #[inline]
    fn ends_in_closing_token(&self, rows: Range<usize>) -> bool {
        let Columns { pipeline: Pipeline { template, .. }, plan, tokens, .. } = &self.columns;
        let closing = || plan.special_token(template.single.last()?.0);
        !template.repeats_end && closing().is_some_and(|id| tokens.ids[rows].last() == Some(&id))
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

    fn encode_with_entities(&mut self, input: &Input, mentions: &[Mentions; 2], scratch: &mut Scratch) -> Result<Rows> {
        let pipeline = self.columns.pipeline;
        let vocabulary = pipeline.entities.as_ref().ok_or(TokenizeError::NoEntities)?;
        vocabulary.check(mentions, input.pair.is_some())?;
        let (text, in_text) = self.encode_mentions(&input.text, &mentions[0], scratch)?;
        let pair = input.pair.as_ref().map(|pair| self.encode_mentions(pair, &mentions[1], scratch)).transpose()?;
        let (pair, in_pair) = pair.unzip();
        let (rows, mut sides) = (self.columns.truncate(text, pair, false)?, [in_text, in_pair.unwrap_or_default()]);

        let (given, lens) = (sides[0].len() + sides[1].len(), rows.lens());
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
        content: &Content,
        mentions: &Mentions,
        scratch: &mut Scratch,
    ) -> Result<(Range<usize>, Vec<Entity>)> {
        let Columns { pipeline, plan, tokens, .. } = &mut self.columns;
        let vocabulary = pipeline.entities.as_ref().ok_or(TokenizeError::NoEntities)?;
        let text = content.as_text().ok_or_else(|| TokenizeError::Entities("entities work only with `text`".into()))?;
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
