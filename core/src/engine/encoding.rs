//! One input's encoding, as a view into shared columns. Special tokens, truncation and padding copy
//! no token.

use std::iter;
use std::ops::Range;

use super::plan::EncodePlan;
use crate::algorithms::Vocabulary;
use crate::model::entities::{Entities, Entity};
use crate::model::{Direction, Field, Pipeline, Role, Slot, Tokens};
use crate::text::Span;

/// What the encodings of one batch share.
pub(super) struct Columns<'m> {
    pub pipeline: &'m Pipeline,
    pub plan: EncodePlan,
    pub tokens: Tokens,
    /// How many special tokens go around a text, and around a text with a pair.
    pub special_counts: [usize; 2],
    pub target_prefix: Option<(&'m str, Option<u32>)>,
}

/// One input's part of the columns.
pub(super) struct Rows {
    /// The rows of the text, and of its pair, that truncation kept.
    pub text: Range<usize>,
    pub pair: Option<Range<usize>>,
    /// Whether it goes without the template's special tokens.
    pub is_bare: bool,
    pub truncated: usize,
    /// All the rows of both, if some of them overflow.
    pub whole: Option<Box<[Range<usize>; 2]>>,
    /// The entities with their positions in the encoding, and how many were dropped.
    pub entities: Option<Box<(Vec<Entity>, usize)>>,
    pub place: Option<SegmentPlace>,
}

impl Columns<'_> {
    #[inline]
    pub fn special_count(&self, rows: &Rows) -> usize {
        if rows.is_bare { 0 } else { self.special_counts[usize::from(rows.pair.is_some())] }
    }
}

impl Rows {
    #[inline]
    pub fn lens(&self) -> [usize; 2] {
        [self.text.len(), self.pair.as_ref().map_or(0, Range::len)]
    }
}

/// Where a segment stands in its document.
#[derive(Clone, Copy)]
pub struct SegmentPlace {
    /// The segment's span in the text that it was sent in, in the unit asked for.
    pub span: Span,
    /// Which text that is, if the sentences came split.
    pub sentence: Option<u32>,
}

/// How many tokens and entities each encoding has at least.
#[derive(Clone, Copy)]
pub struct PadTo {
    pub tokens: usize,
    pub entities: usize,
}

impl PadTo {
    pub const NONE: Self = Self { tokens: 0, entities: 0 };

    pub(super) fn max(self, other: Self) -> Self {
        Self { tokens: self.tokens.max(other.tokens), entities: self.entities.max(other.entities) }
    }
}

#[derive(Clone, Copy)]
pub struct Encoding<'b> {
    pub(super) columns: &'b Columns<'b>,
    pub(super) rows: &'b Rows,
    pub pad_to: PadTo,
}

/// Neighbouring tokens of one origin.
pub enum Run {
    Special { id: u32, type_id: u32 },
    Text { rows: Range<usize>, type_id: u32 },
    Padding { id: u32, count: usize },
}

impl Run {
    pub fn count(&self) -> usize {
        match self {
            Self::Special { .. } => 1,
            Self::Text { rows, .. } => rows.len(),
            Self::Padding { count, .. } => *count,
        }
    }
}

impl<'b> Encoding<'b> {
    /// The columns that [`Run::Text`] points into.
    pub fn tokens(&self) -> &'b Tokens {
        &self.columns.tokens
    }

    /// The rows of the text, without those of its pair.
    #[inline]
    pub fn text_rows(&self) -> Range<usize> {
        self.rows.text.clone()
    }

    pub fn plan(&self) -> &'b EncodePlan {
        &self.columns.plan
    }

    pub fn vocabulary(&self) -> Option<&'b Vocabulary> {
        self.columns.pipeline.vocabulary()
    }

    /// The entities, how many were dropped, and their vocabulary, if they were asked for.
    pub fn entities(&self) -> Option<(&'b [Entity], usize, &'b Entities)> {
        let (kept, dropped) = self.rows.entities.as_deref().filter(|_| self.plan().fields.contains(Field::Entities))?;
        Some((kept, *dropped, self.columns.pipeline.entities.as_ref()?))
    }

    /// The number of tokens dropped, if a limit was given.
    pub fn truncated(&self) -> Option<usize> {
        self.plan().max_length.map(|_| self.rows.truncated)
    }

    /// Visits the encodings of what truncation cut off, if a stride was given.
    pub fn try_for_each_overflowing<E>(&self, mut visit: impl FnMut(Encoding) -> Result<(), E>) -> Result<(), E> {
        self.columns.overflowing(self.rows).try_for_each(|rows| visit(Encoding { rows: &rows, ..*self }))
    }

    /// The spans that became the unknown token: those of the text, and if there is a pair, those of that.
    pub fn unknown_spans(&self) -> impl Iterator<Item = impl Iterator<Item = Span>> {
        let (tokens, unknown) = (self.tokens(), self.columns.pipeline.special_tokens.unknown);
        let span = move |row: usize| {
            Some(tokens.positions.offsets.as_ref()?[row]).filter(|_| Some(tokens.ids[row]) == unknown)
        };
        [self.rows.text.clone()].into_iter().chain(self.rows.pair.clone()).map(move |rows| rows.filter_map(span))
    }

    /// How many tokens of the text and its pair are the unknown one.
    pub fn unknown_count(&self) -> usize {
        let Some(unknown) = self.columns.pipeline.special_tokens.unknown else { return 0 };
        let count = |rows: Range<usize>| self.tokens().ids[rows].iter().filter(|&&id| id == unknown).count();
        count(self.rows.text.clone()) + self.rows.pair.clone().map_or(0, count)
    }

    /// The token that the decoder has to start with, and its id if it has one.
    pub fn target_prefix(&self) -> Option<(&'b str, Option<u32>)> {
        self.columns.target_prefix
    }

    pub fn place(&self) -> Option<SegmentPlace> {
        self.rows.place
    }

    /// The number of tokens, padding included.
    #[inline]
    pub fn count(&self) -> usize {
        self.unpadded_count().max(self.pad_to.tokens)
    }

    /// The numbers of tokens and entities before padding.
    pub(super) fn size(&self) -> PadTo {
        PadTo { tokens: self.unpadded_count(), entities: self.entities().map_or(0, |(kept, ..)| kept.len()) }
    }

    #[inline]
    fn unpadded_count(&self) -> usize {
        self.columns.special_count(self.rows) + self.rows.lens().iter().sum::<usize>()
    }

    /// Visits the runs in order. Some may be empty.
    #[inline]
    pub fn for_each_run(&self, mut visit: impl FnMut(Run)) {
        let (Columns { pipeline, plan, .. }, Rows { text, pair, .. }) = (self.columns, self.rows);
        let padding = || {
            let id = (self.pad_to.tokens > 0).then(|| pipeline.special_tokens.id(Role::Pad))??;
            Some(Run::Padding { id, count: self.count() - self.unpadded_count() })
        };
        if let (Some(padding), Direction::Left) = (padding(), plan.padding_side) {
            visit(padding);
        }
        for &(slot, type_id) in pipeline.template.slots(pair.is_some()) {
            match (slot, plan.special_token(slot)) {
                (_, Some(id)) if !self.rows.is_bare => visit(Run::Special { id, type_id }),
                (Slot::Text, _) => visit(Run::Text { rows: text.clone(), type_id }),
                (Slot::Pair, _) => visit(Run::Text { rows: pair.clone().unwrap_or_default(), type_id }),
                _ => {}
            }
        }
        if let (Some(padding), Direction::Right) = (padding(), plan.padding_side) {
            visit(padding);
        }
    }

    /// Appends each token's offsets, if the batch has them. Those of an added token are empty.
    pub fn push_offsets(&self, all: &mut Vec<Span>) {
        let Some(offsets) = &self.tokens().positions.offsets else { return };
        self.for_each_run(|run| match run {
            Run::Text { rows, .. } => all.extend(&offsets[rows]),
            added => all.resize(all.len() + added.count(), Span::default()),
        });
    }

    /// Each token's id and text.
    pub fn to_vec(self) -> Vec<(u32, &'b str)> {
        let (tokens, vocabulary, mut all) = (self.tokens(), self.columns.pipeline.vocabulary(), Vec::new());
        let known = |id: u32| (id, vocabulary.filter(|_| id != Tokens::NO_ID).map_or("", |known| known.token(id)));
        self.for_each_run(|run| match run {
            Run::Special { id, .. } | Run::Padding { id, .. } => all.extend(iter::repeat_n(known(id), run.count())),
            Run::Text { rows, .. } => {
                let first = all.len();
                all.extend(tokens.ids[rows.clone()].iter().copied().map(known));
                tokens.texts(rows.clone()).for_each(|(row, text)| all[first + row - rows.start].1 = text);
            }
        });
        all
    }
}
