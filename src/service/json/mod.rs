//! Writes encodings as JSON, straight from their columns.
//!
//! Every value is written with a comma after it, and closing a list overwrites the last one, so the
//! loops have no first or last case.

mod entities;
mod numbers;
mod strings;

use std::ops::Range;

use crate::document::Segment;
use crate::model::{Batch, EncodeOptions, Encoding, Field, Fields, Model, Run, Side, Tokens};
use crate::parts::{Snippets, Vocabulary};
pub use numbers::push_numbers;
use numbers::{push_number, push_spans, push_word_ids};
use strings::{push_string, push_strings};

/// One model's writer.
pub struct Writer {
    /// `"token",` for each id.
    tokens: Snippets,
    /// For the target side of a model that has two.
    target: Option<Box<Self>>,
}

impl Writer {
    pub fn new(model: &Model) -> Self {
        let tokens =
            |side| Snippets::new(model.vocabulary_of(side).into_iter().flat_map(Vocabulary::tokens), push_string);
        let target = model.has_two_sides().then(|| Box::new(Self { tokens: tokens(Side::Target), target: None }));
        Self { tokens: tokens(Side::Source), target }
    }

    /// Appends `{…}`.
    pub fn encoding(&self, encoding: &Encoding, out: &mut Vec<u8>) {
        let side = self.side(encoding.options().side);
        out.push(b'{');
        for field in encoding.options().fields.iter() {
            push_list(opening(field), out, |out| {
                encoding.for_each_run(|run| side.run(field, run, encoding.tokens(), out))
            });
        }
        if let Some((mentioned, model)) = encoding.entities() {
            entities::push(model, &mentioned.entities, encoding.padded_entities, out);
            if encoding.truncated().is_some() {
                out.extend_from_slice(b"\"truncated_entities\":");
                push_number(mentioned.truncated as u32, out);
            }
        }
        out.extend_from_slice(b"\"count\":");
        push_number(encoding.len() as u32, out);
        if let Some(truncated) = encoding.truncated() {
            out.extend_from_slice(b"\"truncated\":");
            push_number(truncated as u32, out);
        }
        if let Some((token, id)) = encoding.target_prefix() {
            push_list(r#""target_prefix":["#, out, |out| push_string(token, out));
            if let Some(id) = id.filter(|_| encoding.options().fields.contains(Field::Ids)) {
                push_list(r#""target_prefix_ids":["#, out, |out| push_number(id, out));
            }
        }
        close(b'}', out);
    }

    /// `{"tokens":[…]}` with the whole vocabulary.
    pub fn vocabulary(&self) -> Vec<u8> {
        let mut out = [b"{", opening(Field::Tokens).as_bytes(), self.tokens.all()].concat();
        close(b']', &mut out);
        out.push(b'}');
        out
    }

    /// Starts loading what the encodings of `batch` are written from.
    pub fn expect(&self, batch: &Batch) {
        if batch.options().fields.contains(Field::Tokens) && batch.tokens().all_spelled().is_none() {
            self.side(batch.options().side).tokens.expect(&batch.tokens().ids);
        }
    }

    /// About how many bytes the encodings of `batch` take, before padding.
    pub fn size_hint(&self, batch: &Batch) -> usize {
        let fields = batch.options().fields.iter().count();
        batch.encodings(0).map(|encoding| 32 + fields * (16 + 8 * encoding.len())).sum()
    }

    /// How many bytes one padding token adds to an encoding. It is at least one, so that `count`
    /// stays bounded where no field is asked for.
    pub fn padding_bytes(&self, model: &Model, &EncodeOptions { fields, side, .. }: &EncodeOptions) -> usize {
        let (mut out, tokens) = (Vec::new(), Tokens::new(fields));
        if let Some(id) = model.pad_id(side) {
            fields
                .iter()
                .for_each(|field| self.side(side).run(field, Run::Padding { id, count: 1 }, &tokens, &mut out));
        }
        out.len().max(1)
    }

    /// The fewest bytes that one entity adds to an encoding.
    pub fn entity_bytes(&self, model: &Model, fields: Fields) -> usize {
        model.entities().filter(|_| fields.contains(Field::Entities)).map_or(0, entities::least_bytes)
    }

    fn side(&self, side: Side) -> &Self {
        self.target.as_deref().filter(|_| side == Side::Target).unwrap_or(self)
    }

    #[inline]
    fn run(&self, field: Field, run: Run, tokens: &Tokens, out: &mut Vec<u8>) {
        let count = run.len();
        let same: &[u8] = match (field, run) {
            (Field::Tokens, Run::Text { rows, .. }) => return self.spelled_tokens(tokens, rows, out),
            (Field::Tokens, Run::Frame { ids, .. }) => return self.tokens.append(ids, out),
            (Field::Tokens, Run::Padding { id, .. }) => self.tokens.get(id),
            (Field::Ids, Run::Text { rows, .. }) => return push_numbers(&tokens.ids[rows], out),
            (Field::Ids, Run::Frame { ids, .. }) => return push_numbers(ids, out),
            (Field::Ids, Run::Padding { id, .. }) => return (0..count).for_each(|_| push_number(id, out)),
            (Field::Offsets, Run::Text { rows, .. }) => return push_spans(column(&tokens.places.offsets, rows), out),
            (Field::Offsets, _) => b"[0,0],",
            (Field::WordIds, Run::Text { rows, .. }) => {
                return push_word_ids(column(&tokens.places.word_ids, rows), out);
            }
            (Field::WordIds, _) => b"null,",
            (Field::TypeIds, Run::Text { type_id, .. } | Run::Frame { type_id, .. }) => bit(type_id == 1),
            (Field::TypeIds, Run::Padding { .. }) => bit(false),
            (Field::AttentionMask, run) => bit(!matches!(run, Run::Padding { .. })),
            (Field::SpecialTokensMask, run) => bit(!matches!(run, Run::Text { .. })),
            (Field::Entities, _) => return,
        };
        (0..count).for_each(|_| out.extend_from_slice(same));
    }

    fn spelled_tokens(&self, tokens: &Tokens, rows: Range<usize>, out: &mut Vec<u8>) {
        if let Some((text, parts)) = tokens.all_spelled() {
            return push_strings(text, &parts[rows], out);
        }
        let mut next = rows.start;
        for (row, text) in tokens.spelled(rows.clone()) {
            self.tokens.append(&tokens.ids[next..row], out);
            push_string(text, out);
            next = row + 1;
        }
        self.tokens.append(&tokens.ids[next..rows.end], out);
    }
}

/// Appends `{"text":…}`.
pub fn push_text(text: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(b"{\"text\":");
    push_string(text, out);
    close(b'}', out);
}

/// Adds a segment's `span` and `sentence` to its encoding, which `out` ends with.
pub fn add_place(segment: &Segment, out: &mut Vec<u8>) {
    out.pop();
    out.extend_from_slice(b",\"span\":");
    push_spans(&[segment.span], out);
    if let Some(sentence) = segment.sentence {
        out.extend_from_slice(b"\"sentence\":");
        push_number(sentence, out);
    }
    close(b'}', out);
}

/// Ends a list or an object whose values each have a comma after them.
#[inline]
pub fn close(bracket: u8, out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

/// Appends a key with a list, whose values `push` appends.
#[inline]
fn push_list(opening: &str, out: &mut Vec<u8>, push: impl FnOnce(&mut Vec<u8>)) {
    out.extend_from_slice(opening.as_bytes());
    push(out);
    close(b']', out);
    out.push(b',');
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
        Field::Entities => "",
    }
}

fn column<T>(column: &Option<Vec<T>>, rows: Range<usize>) -> &[T] {
    &column.as_ref().expect("a field that is written was asked for")[rows]
}

fn bit(set: bool) -> &'static [u8] {
    if set { b"1," } else { b"0," }
}
