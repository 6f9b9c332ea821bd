//! LUKE's second input: the entities that a text mentions, each with the positions of its tokens.
//!
//! A text is cut at the edges of its mentions and each part is tokenized alone, so that every
//! mention is a run of whole tokens.

mod edges;
mod settings;

use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub use edges::Edges;
pub use settings::Settings;

use super::error::{Result, TokenizeError};
use super::truncation::Truncation;
use crate::text::Strings;

/// What a model was fine-tuned for, which decides how mentions are marked.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub enum Task {
    #[serde(rename = "entity_classification")]
    Entity,
    #[serde(rename = "entity_pair_classification")]
    Pair,
    #[serde(rename = "entity_span_classification")]
    Spans,
}

/// The mentions in one text, as a caller gives them.
#[derive(Default)]
pub struct Mentions {
    /// In the request's `offset_unit`.
    pub spans: Vec<[i64; 2]>,
    /// The entity that each span names, if that is known.
    pub names: Option<Strings>,
}

/// An entity, and the positions of the tokens that mention it.
#[derive(Clone)]
pub struct Entity {
    pub id: u32,
    pub tokens: Range<usize>,
}

pub struct Entities {
    ids: HashMap<String, u32>,
    unknown: u32,
    pub padding: u32,
    /// `[MASK]` and `[MASK2]`, among the entities.
    masks: [u32; 2],
    /// `<ent>` and `<ent2>`, among the tokens.
    markers: [u32; 2],
    pub task: Option<Task>,
    pub max_entity_length: usize,
    pub max_mention_length: usize,
}

impl Entities {
    /// Refuses mentions that do not suit the task.
    pub fn check(&self, [text, pair]: &[Mentions; 2], has_pair: bool) -> Result<()> {
        let (count, invalid) = (text.spans.len(), |cause: String| Err(TokenizeError::Entities(cause)));
        for Mentions { spans, names } in [text, pair] {
            if let Some(names) = names.as_ref().filter(|names| names.len() != spans.len()) {
                return invalid(format!(
                    "there are {} entities for {} spans; send one entity for each span",
                    names.len(),
                    spans.len()
                ));
            }
        }
        match self.task {
            Some(_) if has_pair => invalid("this model's task takes a single text; leave out `pair`".into()),
            Some(Task::Entity) if count != 1 => {
                invalid(format!("this model's task takes exactly one entity span, but the request has {count}"))
            }
            Some(Task::Pair) if count != 2 => {
                invalid(format!("this model's task takes exactly two entity spans, but the request has {count}"))
            }
            Some(Task::Spans) if count == 0 => {
                invalid("this model's task takes at least one entity span; send `entity_spans`".into())
            }
            _ if !has_pair && !pair.spans.is_empty() => {
                invalid("`entity_spans_pair` refers to a second text; send that text as `pair`".into())
            }
            _ => Ok(()),
        }
    }

    /// The entities of checked `mentions`, which are these runs of tokens. `insert` puts a marker
    /// before a token.
    pub fn mark(
        &self,
        mentions: &Mentions,
        runs: impl Iterator<Item = Range<usize>>,
        mut insert: impl FnMut(usize, u32),
    ) -> Vec<Entity> {
        let id = |index: usize| match (self.task, &mentions.names) {
            (None, Some(names)) => self.ids.get(&names[index]).copied().unwrap_or(self.unknown),
            (Some(Task::Pair), _) => self.masks[index],
            _ => self.masks[0],
        };
        let mut entities: Vec<_> = runs.zip(0..).map(|(tokens, index)| Entity { id: id(index), tokens }).collect();
        let in_text_order: &[usize] = match self.task {
            Some(Task::Entity) => &[0],
            Some(Task::Pair) if entities[0].tokens.start < entities[1].tokens.start => &[0, 1],
            Some(Task::Pair) => &[1, 0],
            _ => &[],
        };
        // As in the reference, which counts as if two mentions never overlapped.
        for (earlier, &index) in in_text_order.iter().enumerate().rev() {
            let Range { start, end } = entities[index].tokens;
            insert(end, self.markers[index]);
            insert(start, self.markers[index]);
            entities[index].tokens = start + 2 * earlier..end + 2 * earlier + 2;
        }
        entities
    }

    /// Drops the entities whose tokens were cut, and then those past the limit.
    pub fn truncate(&self, sides: &mut [Vec<Entity>; 2], kept_tokens: [usize; 2]) {
        for (entities, kept) in sides.iter_mut().zip(kept_tokens) {
            entities.retain(|entity| entity.tokens.end <= kept);
        }
        let kept = Truncation::FavourText.fit(sides.each_ref().map(Vec::len), self.max_entity_length);
        sides.iter_mut().zip(kept).for_each(|(entities, kept)| entities.truncate(kept));
    }
}
