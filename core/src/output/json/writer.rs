//! Writes encodings as JSON, straight from their columns.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::entities;
use super::lists::{close, push_list};
use super::numbers::{push_number, push_numbers, push_spans, push_word_ids};
use super::strings::{push_string, push_strings};
use crate::algorithms::{TokenBytes, Vocabulary};
use crate::engine::{Batch, EncodePlan, Encoding, PadTo, Run};
use crate::files::Shared;
use crate::model::{Field, Model, Pipeline, Role, Side, TextRun, Tokens};
use crate::text::{Buffer, Span};

pub struct JsonWriter {
    /// `"token",` for each id.
    tokens: Arc<TokenBytes>,
    pad_id: Option<u32>,
    /// The minimum size of one entity's JSON.
    entity_bytes: usize,
    /// The writer for the target side of a model that has two.
    target: Option<Box<Self>>,
}

impl JsonWriter {
    pub fn new(model: &Model) -> Self {
        let of = |pipeline: &Pipeline| Self {
            tokens: tokens_as_json(pipeline),
            pad_id: pipeline.special_tokens.id(Role::Pad),
            entity_bytes: pipeline.entities.as_ref().map_or(0, entities::min_bytes),
            target: None,
        };
        Self { target: model.target.as_ref().map(of).map(Box::new), ..of(&model.source) }
    }

    /// Appends `{…}`.
    pub fn encoding(&self, encoding: &Encoding, out: &mut Buffer) {
        let (side, fields) = (self.side(encoding.plan().side), encoding.plan().fields);
        out.push(b'{');
        for field in fields.iter() {
            push_list(opening(field), out, |out| {
                encoding.for_each_run(|run| side.run(field, run, encoding.tokens(), out))
            });
        }
        if fields.contains(Field::Unknown) {
            for (opening, spans) in [r#""unknown":["#, r#""unknown_pair":["#].into_iter().zip(encoding.unknown_spans())
            {
                push_list(opening, out, |out| spans.for_each(|span| push_spans(&[span], out)));
            }
        }
        if let Some((kept, dropped, vocabulary)) = encoding.entities() {
            entities::push(vocabulary, kept, encoding.pad_to.entities, out);
            push_key(r#""truncated_entities":"#, encoding.truncated().and(Some(dropped)), out);
        }
        push_key(r#""count":"#, Some(encoding.count()), out);
        push_key(r#""truncated":"#, encoding.truncated(), out);
        if let Some((token, id)) = encoding.target_prefix() {
            push_list(r#""target_prefix":["#, out, |out| push_string(token, out));
            if let Some(id) = id.filter(|_| fields.contains(Field::Ids)) {
                push_list(r#""target_prefix_ids":["#, out, |out| push_number(id, out));
            }
        }
        if let Some(place) = encoding.place() {
            out.extend_from_slice(br#""span":"#);
            push_spans(&[place.span], out);
            push_key(r#""sentence":"#, place.sentence.map(|sentence| sentence as usize), out);
        }
        close(b'}', out);
    }

    /// Appends each encoding of `batch` and a comma, if all have the same JSON around their tokens and ids. That is
    /// then written once, and copied. Returns whether they have.
    pub(super) fn uniform(&self, batch: &Batch, out: &mut Buffer) -> bool {
        let (side, fields) = (self.side(batch.plan().side), batch.plan().fields);
        let has_other_fields =
            Field::ALL.into_iter().any(|it| fields.contains(it) && !matches!(it, Field::Tokens | Field::Ids));
        let Some(first) = batch.uniform_example().filter(|_| !has_other_fields) else { return false };
        let around_text = |field| {
            let (mut around, mut texts) = (<[Buffer; 2]>::default(), 0);
            around[0].extend_from_slice(opening(field).as_bytes());
            first.for_each_run(|run| match run {
                Run::Text { .. } => texts += 1,
                special => side.run(field, special, batch.tokens(), &mut around[texts.min(1)]),
            });
            (texts == 1).then_some((field, around))
        };
        let Some(lists) = fields.iter().map(around_text).collect::<Option<Vec<_>>>() else { return false };
        for encoding in batch.encodings(PadTo::NONE) {
            out.push(b'{');
            for (field, [before, after]) in &lists {
                out.extend_from_slice(before);
                match field {
                    Field::Ids => push_numbers(&batch.tokens().ids[encoding.text_rows()], out),
                    _ => side.texts(batch.tokens(), encoding.text_rows(), out),
                }
                if !after.is_empty() {
                    out.extend_from_slice(after);
                }
                close(b']', out);
                out.push(b',');
            }
            push_key(r#""count":"#, Some(encoding.count()), out);
            close(b'}', out);
            out.push(b',');
        }
        true
    }

    /// `{"tokens":[…]}` with the whole vocabulary.
    pub fn vocabulary(&self) -> Vec<u8> {
        let mut out = Buffer::default();
        out.push(b'{');
        push_list(opening(Field::Tokens), &mut out, |out| self.tokens.append(&Vec::from_iter(self.tokens.ids()), out));
        close(b'}', &mut out);
        out.into()
    }

    /// The minimum size of this many padding `tokens` and `entities`. A token counts as at least one
    /// byte, so that `count` stays bounded where no field is asked for.
    pub fn padding_bytes(&self, plan: &EncodePlan, tokens: usize, entities: usize) -> usize {
        let (side, mut one) = (self.side(plan.side), Buffer::default());
        if let Some(id) = side.pad_id.filter(|_| tokens > 0) {
            let none = Tokens::new(plan.fields);
            plan.fields.iter().for_each(|field| side.run(field, Run::Padding { id, count: 1 }, &none, &mut one));
        }
        tokens.saturating_mul(one.len().max(1)).saturating_add(entities.saturating_mul(side.entity_bytes))
    }

    /// Starts loading what the encodings of `batch` are written from.
    pub(super) fn prefetch(&self, batch: &Batch) {
        if batch.plan().fields.contains(Field::Tokens) && !batch.tokens().all_have_texts() {
            self.side(batch.plan().side).tokens.prefetch(&batch.tokens().ids);
        }
    }

    /// About how many bytes the encodings of `batch` take, before padding.
    pub(super) fn size_hint(batch: &Batch) -> usize {
        let fields = batch.plan().fields.iter().count();
        batch.encodings(PadTo::NONE).map(|encoding| 32 + fields * (16 + 8 * encoding.count())).sum()
    }

    fn side(&self, side: Side) -> &Self {
        self.target.as_deref().filter(|_| side == Side::Target).unwrap_or(self)
    }

    #[inline]
    fn run(&self, field: Field, run: Run, tokens: &Tokens, out: &mut Buffer) {
        let count = run.count();
        let repeat = |number, out: &mut Buffer| (0..count).for_each(|_| push_number(number, out));
        let same: &[u8] = match (field, run) {
            (Field::Tokens, Run::Text { rows, .. }) => return self.texts(tokens, rows, out),
            (Field::Tokens, Run::Special { id, .. } | Run::Padding { id, .. }) => self.tokens.get(id),
            (Field::Ids, Run::Text { rows, .. }) => return push_numbers(&tokens.ids[rows], out),
            (Field::Ids, Run::Special { id, .. } | Run::Padding { id, .. }) => return repeat(id, out),
            (Field::Offsets, Run::Text { rows, .. }) => {
                return push_spans(column(&tokens.positions.offsets, rows), out);
            }
            (Field::Offsets, _) => b"[0,0],",
            (Field::WordIds, Run::Text { rows, .. }) => {
                return push_word_ids(column(&tokens.positions.word_ids, rows), out);
            }
            (Field::WordIds, _) => b"null,",
            (Field::TypeIds, Run::Text { type_id, .. } | Run::Special { type_id, .. }) => match type_id {
                0 | 1 => bit(type_id == 1),
                _ => return repeat(type_id, out),
            },
            (Field::TypeIds, Run::Padding { .. }) => bit(false),
            (Field::AttentionMask, run) => bit(!matches!(run, Run::Padding { .. })),
            (Field::SpecialTokensMask, run) => bit(!matches!(run, Run::Text { .. })),
            (Field::Entities | Field::Unknown, _) => return,
        };
        (0..count).for_each(|_| out.extend_from_slice(same));
    }

    fn texts(&self, tokens: &Tokens, rows: Range<usize>, out: &mut Buffer) {
        tokens.for_each_text(rows, |texts| match texts {
            TextRun::Ids(ids) => self.tokens.append(ids, out),
            TextRun::One(token) => push_string(token, out),
            TextRun::Parts(text, parts) => push_strings(text, parts, out),
        });
    }
}

/// Appends `{"text":…}`.
pub fn push_text(text: &str, offsets: Option<&[Span]>, out: &mut Buffer) {
    out.extend_from_slice(br#"{"text":"#);
    push_string(text, out);
    if let Some(offsets) = offsets {
        push_list(opening(Field::Offsets), out, |out| push_spans(offsets, out));
    }
    close(b'}', out);
}

/// Appends `{"error":…}`.
pub fn push_error(error: &impl Serialize, out: &mut Buffer) {
    out.extend_from_slice(br#"{"error":"#);
    serde_json::to_writer(&mut *out, error).expect("an error is plain data");
    out.push(b'}');
}

fn tokens_as_json(pipeline: &Pipeline) -> Arc<TokenBytes> {
    static ALL: Shared<TokenBytes> = Shared::new();
    let tokens = Arc::new(TokenBytes::new(pipeline.vocabulary().into_iter().flat_map(Vocabulary::tokens), push_string));
    ALL.get_or([tokens.layout()], &tokens)
}

/// Appends `key` with its number, if it has one.
#[inline]
fn push_key(key: &str, number: Option<usize>, out: &mut Buffer) {
    if let Some(number) = number {
        out.extend_from_slice(key.as_bytes());
        push_number(number as u32, out);
    }
}

fn opening(field: Field) -> &'static str {
    match field {
        Field::Tokens => r#""tokens":["#,
        Field::Ids => r#""ids":["#,
        Field::Offsets => r#""offsets":["#,
        Field::WordIds => r#""word_ids":["#,
        Field::TypeIds => r#""type_ids":["#,
        Field::AttentionMask => r#""attention_mask":["#,
        Field::SpecialTokensMask => r#""special_tokens_mask":["#,
        Field::Entities | Field::Unknown => "",
    }
}

fn column<T>(column: &Option<Vec<T>>, rows: Range<usize>) -> &[T] {
    &column.as_ref().expect("a field that is written was asked for")[rows]
}

fn bit(set: bool) -> &'static [u8] {
    if set { b"1," } else { b"0," }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;

    use super::*;
    use crate::engine::{EncodeOptions, Input};
    use crate::model::{Fields, Scratch};
    use crate::testing::{self, MODELS};

    static WRITERS: LazyLock<Vec<JsonWriter>> = LazyLock::new(|| MODELS.values().map(JsonWriter::new).collect());

    proptest! {
        #![proptest_config(testing::seeded(120))]

        #[test]
        fn a_uniform_batch_is_written_as_its_encodings_are(
            texts in prop::collection::vec(prop_oneof![3 => testing::text(), 1 => "( |>>fra<< a|__fr__ a|</s>|a</s>)?"], 2..5),
            fields in prop::sample::subsequence(&[Field::Tokens, Field::Ids], 0..=2),
            add_special_tokens: bool,
            side in prop::sample::select(&[Side::Source, Side::Target][..]),
        ) {
            let (fields, add_special_tokens) = (Some(Fields::from_iter(fields)), Some(add_special_tokens));
            let options = EncodeOptions { fields, add_special_tokens, side: Some(side), ..Default::default() };
            let mut uniform = 0;
            for ((name, model), writer) in MODELS.iter().zip(&*WRITERS) {
                let Ok(plan) = EncodePlan::new(model, &options) else { continue };
                let (mut batch, mut fast, mut plain) = (Batch::new(model, &plan), Buffer::default(), Buffer::default());
                for text in &texts {
                    Scratch::with(|scratch| batch.push(&Input::from(text.as_str()), 0, scratch)).ok();
                }
                if writer.uniform(&batch, &mut fast) {
                    uniform += 1;
                    for encoding in batch.encodings(PadTo::NONE) {
                        writer.encoding(&encoding, &mut plain);
                        plain.push(b',');
                    }
                }
                prop_assert_eq!(str::from_utf8(&fast), str::from_utf8(&plain), "{}", name);
            }
            prop_assert!(uniform > 10);
        }
    }
}
