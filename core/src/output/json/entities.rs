//! Writes an encoding's entities as the inputs that LUKE takes.

use std::iter;

use super::lists::close;
use super::numbers::push_number;
use crate::model::entities::{Entities, Entity, Task};
use crate::text::Buffer;

/// Appends the keys for `entities`, padded to at least `padded_len`, each with a comma after it.
pub fn push(model: &Entities, entities: &[Entity], padded_len: usize, out: &mut Buffer) {
    let rows = entities.iter().map(Some).chain(iter::repeat_n(None, padded_len.saturating_sub(entities.len())));
    let mut column = |key: &str, write: &dyn Fn(Option<&Entity>, &mut Buffer)| {
        ["\"", key, "\":["].iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        rows.clone().for_each(|row| write(row, out));
        close(b']', out);
        out.push(b',');
    };
    column("entity_ids", &|row, out| push_number(row.map_or(model.padding, |entity| entity.id), out));
    column("entity_position_ids", &|row, out| {
        let positions = row.map_or(0..0, |entity| entity.tokens.clone());
        out.push(b'[');
        positions.clone().take(model.max_mention_length).for_each(|at| push_number(at as u32, out));
        (positions.len()..model.max_mention_length).for_each(|_| out.extend_from_slice(b"-1,"));
        close(b']', out);
        out.push(b',');
    });
    column("entity_attention_mask", &|row, out| push_number(row.is_some().into(), out));
    if model.task == Some(Task::Spans) {
        column("entity_start_positions", &|row, out| push_number(row.map_or(0, |it| it.tokens.start as u32), out));
        column("entity_end_positions", &|row, out| match row.map_or(1, |entity| entity.tokens.end) {
            0 => out.extend_from_slice(b"-1,"),
            end => push_number(end as u32 - 1, out),
        });
    }
}

/// The minimum size of one entity's JSON.
pub fn min_bytes(model: &Entities) -> usize {
    2 * model.max_mention_length + 6
}
