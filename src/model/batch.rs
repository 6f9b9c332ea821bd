//! Encodings as views into shared columns. Framing, truncating and padding copy no token.

use std::borrow::Cow;
use std::iter;
use std::ops::Range;

use super::entities::{Entities, Entity, Mentions};
use super::{EncodeOptions, Field, Framing, Input, Model, Refusal, Role, Scratch, Side, Tokens};
use crate::text::Span;

/// The encodings of several inputs under one model and one set of options.
pub struct Batch<'m> {
    model: &'m Model,
    options: EncodeOptions,
    framing: Cow<'m, Framing>,
    target_prefix: Option<(&'m str, Option<u32>)>,
    tokens: Tokens,
    items: Vec<Item>,
    input_bytes: usize,
    /// The next input's place in its request, which its draws depend on.
    pub place: u64,
}

struct Item {
    /// The rows kept of the text, and of its pair.
    text: Range<usize>,
    pair: Option<Range<usize>>,
    truncated: usize,
    mentioned: Option<Box<Mentioned>>,
}

/// The entities of an input, with their positions in its encoding.
pub struct Mentioned {
    pub entities: Vec<Entity>,
    pub truncated: usize,
}

impl<'m> Batch<'m> {
    pub(super) fn new(model: &'m Model, options: EncodeOptions) -> Self {
        let with_id = |token| (token, model.vocabulary_of(Side::Target).and_then(|known| known.id(token)));
        let target_prefix = model.tokenizer.target_prefix(&options).map(with_id);
        let (framing, tokens) = (model.framing(&options), Tokens::new(options.fields));
        Self { model, options, framing, target_prefix, tokens, items: Vec::new(), input_bytes: 0, place: 0 }
    }

    /// Makes room for this many inputs of this many bytes in all.
    pub fn reserve(&mut self, inputs: usize, bytes: usize) {
        self.items.reserve(inputs);
        self.tokens.reserve(bytes, self.model.vocabulary().is_none());
    }

    /// Prepares for the texts that are about to be pushed, which makes that quicker.
    pub fn foresee<'t>(&self, mut texts: impl Iterator<Item = &'t str>, scratch: &mut Scratch) {
        if self.options.sample.is_none() {
            self.model.side(self.options.side).foresee(&mut texts, scratch);
        }
    }

    /// Encodes one more input. A refused one adds no encoding.
    pub fn push(&mut self, input: Input, scratch: &mut Scratch) -> Result<(), Refusal> {
        if self.options.fields.contains(Field::Entities) {
            return self.push_with_mentions(input, &Default::default(), scratch);
        }
        let sampler = self.options.sample.map(|sample| sample.sampler(self.place));
        self.place += 1;
        let (text, pair) = scratch.sampling(sampler, |scratch| {
            let mut tokenize = |text| {
                let first = self.tokens.len();
                self.model.tokenize(text, &self.options, scratch, &mut self.tokens);
                first..self.tokens.len()
            };
            (tokenize(input.text), input.pair.map(tokenize))
        });
        let item = self.fit(input, text, pair)?;
        self.items.push(item);
        Ok(())
    }

    /// The same, with the mentions in the text and those in its pair.
    pub fn push_with_mentions(
        &mut self,
        input: Input,
        mentions: &[Mentions; 2],
        scratch: &mut Scratch,
    ) -> Result<(), Refusal> {
        let model = self.model.entities().ok_or(Refusal::NoEntities)?;
        model.check(mentions, input.pair.is_some())?;
        let mut sides = [Vec::new(), Vec::new()];
        let mut tokenize = |text, side: usize| {
            let first = self.tokens.len();
            let entities =
                self.model.tokenize_mentions(text, &mentions[side], &self.options, scratch, &mut self.tokens);
            self.tokens.take_failure()?;
            sides[side] = entities?;
            Ok(first..self.tokens.len())
        };
        let (text, pair) = (tokenize(input.text, 0)?, input.pair.map(|pair| tokenize(pair, 1)).transpose()?);
        let item = self.fit(input, text, pair)?;

        let given: usize = sides.iter().map(Vec::len).sum();
        if self.options.max_length.is_some() {
            model.truncate(&mut sides, [item.text.len(), item.pair.as_ref().map_or(0, Range::len)]);
        }
        let frames = self.framing.frames(input.pair.is_some());
        let before_pair = frames.get(1).map_or(0, |frame| frame.before.len());
        let starts = [frames[0].before.len(), frames[0].len() + item.text.len() + before_pair];
        let moved = sides.into_iter().zip(starts).flat_map(|(entities, by)| {
            entities
                .into_iter()
                .map(move |Entity { id, tokens }| Entity { id, tokens: tokens.start + by..tokens.end + by })
        });
        let entities: Vec<_> = moved.collect();
        let mentioned = Mentioned { truncated: given - entities.len(), entities };
        self.items.push(Item { mentioned: Some(mentioned.into()), ..item });
        Ok(())
    }

    /// The item that keeps as many of these rows as `max_length` has room for.
    #[inline]
    fn fit(&mut self, input: Input, text: Range<usize>, pair: Option<Range<usize>>) -> Result<Item, Refusal> {
        self.tokens.take_failure()?;
        let room = self.options.room(self.framing.len(input.pair.is_some()))?;
        let lens = [text.len(), pair.as_ref().map_or(0, Range::len)];
        let kept = self.model.tokenizer.truncation().fit(lens, room);
        self.input_bytes += input.bytes();
        Ok(Item {
            text: text.start..text.start + kept[0],
            pair: pair.map(|rows| rows.start..rows.start + kept[1]),
            truncated: lens[0] + lens[1] - kept[0] - kept[1],
            mentioned: None,
        })
    }

    /// Encodes one more text, unless it comes to more than `limit` tokens. Returns how many tokens it has too many.
    pub fn push_whole(&mut self, text: &str, limit: usize, scratch: &mut Scratch) -> Result<usize, Refusal> {
        self.push(Input { text, pair: None }, scratch)?;
        let excess = |item: &Item| (self.framing.len(false) + item.text.len() + item.truncated).saturating_sub(limit);
        let Some(item) = self.items.pop_if(|item| excess(item) > 0) else { return Ok(0) };
        self.tokens.truncate(item.text.start);
        self.input_bytes -= text.len();
        Ok(excess(&item))
    }

    /// The offsets of the last text, for a caller that made it from another. Empty if none are wanted.
    pub fn last_offsets_mut(&mut self) -> &mut [Span] {
        let both = self.tokens.places.offsets.as_mut().zip(self.items.last());
        both.map(|(offsets, item)| &mut offsets[item.text.clone()]).unwrap_or_default()
    }

    /// The encodings in the order of their inputs, each padded to at least `padded_len` tokens.
    pub fn encodings(&self, padded_len: usize) -> impl Iterator<Item = Encoding<'_>> + Clone {
        let pad = self.model.pad_id(self.options.side).map(|id| (id, padded_len));
        self.items.iter().map(move |item| Encoding { batch: self, item, pad, padded_entities: 0 })
    }

    pub fn options(&self) -> &EncodeOptions {
        &self.options
    }

    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    pub fn input_bytes(&self) -> usize {
        self.input_bytes
    }

    /// About how much memory it takes.
    pub fn held_bytes(&self) -> usize {
        size_of_val(&*self.items) + self.tokens.held_bytes()
    }

    /// How many of the texts' tokens are the unknown one, counting those that truncation dropped.
    pub fn unknown_tokens(&self) -> usize {
        let unknown = self.model.side(self.options.side).specials().id(Role::Unk);
        unknown.map_or(0, |unknown| self.tokens.ids.iter().filter(|&&id| id == unknown).count())
    }
}

/// The tokens of one input, with frame and padding.
#[derive(Clone, Copy)]
pub struct Encoding<'b> {
    batch: &'b Batch<'b>,
    item: &'b Item,
    /// The padding token, and the length to reach.
    pad: Option<(u32, usize)>,
    /// How many entities it is padded to.
    pub padded_entities: usize,
}

/// Neighbouring tokens of one origin.
pub enum Run<'b> {
    Frame { ids: &'b [u32], type_id: u32 },
    Text { rows: Range<usize>, type_id: u32 },
    Padding { id: u32, count: usize },
}

impl Run<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Frame { ids, .. } => ids.len(),
            Self::Text { rows, .. } => rows.len(),
            Self::Padding { count, .. } => *count,
        }
    }
}

impl<'b> Encoding<'b> {
    /// The columns that [`Run::Text`] points into.
    pub fn tokens(&self) -> &'b Tokens {
        &self.batch.tokens
    }

    pub fn options(&self) -> &'b EncodeOptions {
        &self.batch.options
    }

    /// Its entities and their model, if they were asked for.
    pub fn entities(&self) -> Option<(&'b Mentioned, &'b Entities)> {
        let mentioned = self.item.mentioned.as_deref().filter(|_| self.options().fields.contains(Field::Entities))?;
        Some((mentioned, self.batch.model.entities()?))
    }

    /// The number of tokens dropped, if a limit was given.
    pub fn truncated(&self) -> Option<usize> {
        self.options().max_length.map(|_| self.item.truncated)
    }

    /// The token that the decoder has to start with, and its id if it has one.
    pub fn target_prefix(&self) -> Option<(&'b str, Option<u32>)> {
        self.batch.target_prefix
    }

    pub fn len(&self) -> usize {
        self.unpadded_len().max(self.pad.map_or(0, |(_, len)| len))
    }

    fn unpadded_len(&self) -> usize {
        let Item { text, pair, .. } = self.item;
        self.batch.framing.len(pair.is_some()) + text.len() + pair.as_ref().map_or(0, Range::len)
    }

    /// Each token's id and text.
    pub fn to_vec(self) -> Vec<(u32, &'b str)> {
        let (tokens, mut all) = (self.tokens(), Vec::new());
        let vocabulary = self.batch.model.vocabulary_of(self.options().side);
        let known = |&id: &u32| (id, vocabulary.filter(|_| id != Tokens::NO_ID).map_or("", |known| known.token(id)));
        self.for_each_run(|run| match run {
            Run::Frame { ids, .. } => all.extend(ids.iter().map(known)),
            Run::Padding { id, count } => all.extend(iter::repeat_n(known(&id), count)),
            Run::Text { rows, .. } => {
                let first = all.len();
                all.extend(tokens.ids[rows.clone()].iter().map(known));
                tokens.spelled(rows.clone()).for_each(|(row, text)| all[first + row - rows.start].1 = text);
            }
        });
        all
    }

    /// Visits the runs in order. Some may be empty.
    #[inline]
    pub fn for_each_run(&self, mut visit: impl FnMut(Run<'b>)) {
        let (framing, Item { text, pair, .. }) = (&*self.batch.framing, self.item);
        let texts = [(text, 0), (pair.as_ref().unwrap_or(text), framing.pair_type)];
        for (frame, (rows, type_id)) in framing.frames(pair.is_some()).iter().zip(texts) {
            visit(Run::Frame { ids: &frame.before, type_id });
            visit(Run::Text { rows: rows.clone(), type_id });
            visit(Run::Frame { ids: &frame.after, type_id });
        }
        if let Some((id, len)) = self.pad {
            visit(Run::Padding { id, count: len.saturating_sub(self.unpadded_len()) });
        }
    }
}
