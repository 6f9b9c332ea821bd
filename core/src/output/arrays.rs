//! Results as flat arrays, for a caller in the same process. The first bad item fails the batch.

use std::iter;
use std::ops::Range;

use crate::algorithms::Vocabulary;
use crate::engine::{Batch, Encoding, Item, Run, Sink};
use crate::model::{Field, TextRun, TokenizeError, Tokens};
use crate::text::{Span, Strings};

pub struct ArraySink<E> {
    /// Adds the index of the failed item to its error.
    pub about: fn(usize, E) -> E,
}

/// The results of one chunk, end to end. A column that was not asked for is empty.
#[derive(Default)]
pub struct Arrays {
    /// Where each item ends in the columns, which have a row for each token.
    ends: Vec<usize>,
    pub ids: Vec<u32>,
    pub tokens: Strings,
    pub offsets: Vec<Span>,
    /// [`Tokens::NO_WORD`] for an added token.
    pub word_ids: Vec<u32>,
    pub type_ids: Vec<u32>,
    pub attention_mask: Vec<u32>,
    pub special_tokens_mask: Vec<u32>,
    /// How many tokens each item lost, if a limit was given.
    pub truncated: Vec<usize>,
    /// The token that the decoder has to start with.
    pub target_prefix: Option<String>,
    pub target_prefix_id: Option<u32>,
    /// The text of each list that was decoded.
    pub texts: Strings,
}

impl<E: From<TokenizeError> + Send> Sink for ArraySink<E> {
    type Chunk = Arrays;
    type Error = E;

    fn begin(&self, batch: Option<&Batch>, _: usize, arrays: &mut Arrays) {
        let Some(batch) = batch else { return };
        // The surplus is for special tokens.
        let rows = batch.tokens().len() * 5 / 4 + 4;
        if batch.plan().fields.contains(Field::Ids) {
            arrays.ids.reserve(rows);
        }
        if batch.plan().fields.contains(Field::Tokens) {
            arrays.tokens.reserve(rows, 2 * batch.input_bytes());
        }
    }

    #[inline]
    fn write(&self, index: usize, item: Result<Item, E>, arrays: &mut Arrays) -> Result<(), E> {
        let item = item.map_err(|error| (self.about)(index, error))?;
        match item {
            Item::Decoded { text, offsets, .. } => {
                arrays.texts.push(text);
                arrays.offsets.extend(offsets.unwrap_or_default());
            }
            Item::Encoded(encoding) => arrays.push(&encoding),
        }
        arrays.end_item(item.tokens());
        Ok(())
    }
}

impl Arrays {
    /// Each item's part of the columns.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        (0..self.ends.len()).map(|item| self.rows_of(item))
    }

    pub fn rows_of(&self, item: usize) -> Range<usize> {
        item.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[item]
    }

    /// The number of tokens in all items.
    pub fn count(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Makes an item of the next `count` rows.
    pub fn end_item(&mut self, count: usize) {
        self.ends.push(self.count() + count);
    }

    #[inline]
    fn push(&mut self, encoding: &Encoding) {
        let (fields, tokens) = (encoding.plan().fields, encoding.tokens());
        if fields.contains(Field::Ids) {
            encoding.for_each_run(|run| match run {
                Run::Text { rows, .. } => self.ids.extend_from_slice(&tokens.ids[rows]),
                Run::Special { id, .. } | Run::Padding { id, .. } => self.ids.extend(iter::repeat_n(id, run.count())),
            });
        }
        if fields.contains(Field::Tokens) {
            encoding.for_each_run(|run| push_texts(run, tokens, encoding.vocabulary(), &mut self.tokens));
        }
        encoding.push_offsets(&mut self.offsets);
        if let Some(word_ids) = &tokens.positions.word_ids {
            encoding.for_each_run(|run| match run {
                Run::Text { rows, .. } => self.word_ids.extend_from_slice(&word_ids[rows]),
                added => self.word_ids.extend(iter::repeat_n(Tokens::NO_WORD, added.count())),
            });
        }
        let fill = |field, column: &mut Vec<u32>, value: fn(&Run) -> u32| {
            if fields.contains(field) {
                encoding.for_each_run(|run| column.extend(iter::repeat_n(value(&run), run.count())));
            }
        };
        fill(Field::TypeIds, &mut self.type_ids, |run| match *run {
            Run::Text { type_id, .. } | Run::Special { type_id, .. } => type_id,
            Run::Padding { .. } => 0,
        });
        fill(Field::AttentionMask, &mut self.attention_mask, |run| (!matches!(run, Run::Padding { .. })).into());
        fill(Field::SpecialTokensMask, &mut self.special_tokens_mask, |run| (!matches!(run, Run::Text { .. })).into());
        self.truncated.extend(encoding.truncated());
        if let (None, Some((token, id))) = (&self.target_prefix, encoding.target_prefix()) {
            (self.target_prefix, self.target_prefix_id) = (Some(token.into()), id);
        }
    }
}

fn push_texts(run: Run, tokens: &Tokens, vocabulary: Option<&Vocabulary>, texts: &mut Strings) {
    let known = |id| vocabulary.filter(|_| id != Tokens::NO_ID).map_or("", |vocabulary| vocabulary.token(id));
    match run {
        Run::Special { id, .. } | Run::Padding { id, .. } => (0..run.count()).for_each(|_| texts.push(known(id))),
        Run::Text { rows, .. } => tokens.for_each_text(rows, |run| match run {
            TextRun::Ids(ids) => ids.iter().for_each(|&id| texts.push(known(id))),
            TextRun::One(text) => texts.push(text),
            TextRun::Parts(text, parts) => parts.iter().for_each(|part| texts.push(&text[part.range()])),
        }),
    }
}
