//! The characters that Moses's decoder would take for markup, and the entities that replace them.

use crate::text::{AlignedString, Edit, scan};

const ENTITIES: [(&str, &str); 8] = [
    ("&", "&amp;"),
    ("|", "&#124;"),
    ("<", "&lt;"),
    (">", "&gt;"),
    ("'", "&apos;"),
    ("\"", "&quot;"),
    ("[", "&#91;"),
    ("]", "&#93;"),
];
/// Older versions of Moses wrote these.
const OLD_ENTITIES: [(&str, &str); 3] = [("|", "&bar;"), ("[", "&bra;"), ("]", "&ket;")];

const ESCAPED: [u8; ENTITIES.len()] = {
    let (mut bytes, mut index) = ([0; _], 0);
    while index < ENTITIES.len() {
        bytes[index] = ENTITIES[index].0.as_bytes()[0];
        index += 1;
    }
    bytes
};

static ENTITY_OF: [Option<&str>; 256] = {
    let (mut table, mut index) = ([None; 256], 0);
    while index < ENTITIES.len() {
        let (plain, entity) = ENTITIES[index];
        table[plain.as_bytes()[0] as usize] = Some(entity);
        index += 1;
    }
    table
};

#[inline]
pub fn entity(c: char) -> Option<&'static str> {
    ENTITY_OF[usize::from(u8::try_from(c).ok()?)]
}

/// The most bytes that escaping adds to `text`, even after its quotation marks have been normalized.
pub fn max_growth(text: &str) -> usize {
    ("&quot;".len() - 1) * text.matches(|c| entity(c).is_some() || "`´«»‘’‚“”„".contains(c)).count()
}

/// The length of the prefix of `text` in which nothing is escaped.
#[inline]
pub fn plain_len(text: &str) -> usize {
    scan::len_before(text.as_bytes(), ESCAPED)
}

/// Appends `word`, which stands in its text at `origin`.
pub fn escape(word: &str, origin: usize, escaped: &mut AlignedString) {
    for (at, c) in word.char_indices() {
        match entity(c) {
            Some(entity) => entity.chars().for_each(|letter| escaped.put(letter, origin + at)),
            None => escaped.put(c, origin + at),
        }
    }
}

pub fn unescape(edited: &mut AlignedString) {
    edited.edit(|text| {
        text.match_indices('&').find_map(|(at, _)| {
            let mut known = ENTITIES.iter().chain(&OLD_ENTITIES);
            let (plain, entity) = known.find(|(_, entity)| text[at..].starts_with(entity))?;
            Some(Edit::new(at..at + entity.len(), plain))
        })
    });
}
