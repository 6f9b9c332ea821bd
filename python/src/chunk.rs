//! The encodings of neighbouring items, whether the engine wrote them or a server sent them.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokend_core::model::{Field, Fields};
use tokend_core::output::arrays::Arrays;

/// The fields that have a row for each token, by their names in the API.
pub const COLUMNS: [(&str, Field); 7] = [
    ("tokens", Field::Tokens),
    ("ids", Field::Ids),
    ("offsets", Field::Offsets),
    ("word_ids", Field::WordIds),
    ("type_ids", Field::TypeIds),
    ("attention_mask", Field::AttentionMask),
    ("special_tokens_mask", Field::SpecialTokensMask),
];

pub struct Chunk {
    pub arrays: Arrays,
    /// The columns that `arrays` has.
    pub fields: Fields,
    /// In the order of their items.
    pub extras: Vec<Extra>,
}

/// A key of an encoding that is neither a column nor `count`, such as `truncated`.
pub struct Extra {
    pub item: usize,
    pub key: String,
    pub value: Box<RawValue>,
}

impl Chunk {
    pub fn new(arrays: Arrays, fields: Fields) -> Self {
        let mut extras = Vec::new();
        for item in 0..arrays.rows().len() {
            let prefix_id = arrays.target_prefix_id.filter(|_| fields.contains(Field::Ids));
            extras.extend(arrays.truncated.get(item).map(|count| Extra::new(item, "truncated", count)));
            extras.extend(arrays.target_prefix.as_ref().map(|token| Extra::new(item, "target_prefix", [token])));
            extras.extend(prefix_id.map(|id| Extra::new(item, "target_prefix_ids", [id])));
        }
        Self { arrays, fields, extras }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.arrays.rows().len()
    }

    /// The column of a field that has one number for each token. Any other field has none.
    pub fn numbers(&self, field: Field) -> &[u32] {
        match field {
            Field::Ids => &self.arrays.ids,
            Field::WordIds => &self.arrays.word_ids,
            Field::TypeIds => &self.arrays.type_ids,
            Field::AttentionMask => &self.arrays.attention_mask,
            Field::SpecialTokensMask => &self.arrays.special_tokens_mask,
            Field::Tokens | Field::Offsets | Field::Entities | Field::Unknown => &[],
        }
    }

    /// Whether the column of `field` has a row for each token.
    pub fn has_rows(&self, field: Field) -> bool {
        let rows = match field {
            Field::Tokens => self.arrays.tokens.len(),
            Field::Offsets => self.arrays.offsets.len(),
            _ => self.numbers(field).len(),
        };
        rows == self.arrays.count()
    }

    pub fn extras_of(&self, item: usize) -> impl Iterator<Item = &Extra> {
        let first = self.extras.partition_point(|extra| extra.item < item);
        self.extras[first..].iter().take_while(move |extra| extra.item == item)
    }
}

impl Extra {
    fn new(item: usize, key: &str, value: impl Serialize) -> Self {
        Self { item, key: key.into(), value: to_raw_value(&value).expect("it is plain data") }
    }
}

/// The field with this name, if it is a column.
pub fn column(name: &str) -> Option<Field> {
    COLUMNS.iter().find(|(known, _)| *known == name).map(|&(_, field)| field)
}
