//! The formats that `mecab-dict-index` writes, all little-endian. Nothing in them is trusted.

use std::ops::Range;

use super::category::Category;
use super::costs::{Entry, Matrix};
use crate::text::Strings;

const DAMAGED: &str =
    "this file is truncated, damaged, or not part of a compiled MeCab dictionary; install the dictionary again";
/// A `.dic` file starts with its size, masked by this.
const MAGIC: u32 = 0xEF71_8F77;
const VERSION: u32 = 102;
const NAME_BYTES: usize = 32;
/// MeCab looks no further ahead than this.
const MAX_WORD_BYTES: usize = 65_535;

#[derive(Clone, Copy)]
pub enum Purpose {
    System = 0,
    User = 1,
    Unknown = 2,
}

/// What a `.dic` file holds.
pub struct Words {
    pub surfaces: Strings,
    /// The entries of each surface form.
    pub homographs: Vec<Range<usize>>,
    pub entries: Vec<Entry>,
}

pub fn words(file: &[u8], purpose: Purpose, matrix: &Matrix) -> Result<Words, String> {
    let (header, rest) = file.split_first_chunk::<40>().ok_or(DAMAGED)?;
    let [magic, version, found_purpose, count, rights, lefts, index_bytes, entry_bytes, ..] =
        std::array::from_fn::<_, 10, _>(|field| u32::from_le_bytes(header.as_chunks().0[field]));
    let (charset, rest) = rest.split_first_chunk().ok_or(DAMAGED)?;
    if (magic ^ MAGIC) as usize != file.len() || version != VERSION {
        return Err(DAMAGED.into());
    }
    if !["utf8", "utf-8", "utf_8"].contains(&name(charset).to_lowercase().as_str()) {
        let charset = name(charset);
        return Err(format!(
            "this dictionary is encoded in {charset}; use a UTF-8 dictionary, or compile it with `-t utf-8`"
        ));
    }
    if found_purpose != purpose as u32 {
        let wanted = ["a system dictionary", "a user dictionary", "a dictionary of unknown words"][purpose as usize];
        return Err(format!("this file is not {wanted}; check the dictionary's path"));
    }
    if [rights, lefts].map(|ids| ids as usize) != matrix.sides() {
        return Err(
            "this file was compiled against another dictionary's `matrix.bin`; compile it again for this dictionary"
                .into(),
        );
    }
    let (index, rest) = rest.split_at_checked(index_bytes as usize).ok_or(DAMAGED)?;
    let entries: Vec<_> = rest.get(..entry_bytes as usize).ok_or(DAMAGED)?.as_chunks().0.iter().map(entry).collect();
    let (surfaces, homographs) = DoubleArray(index.as_chunks().0).keys().ok_or(DAMAGED)?;
    let is_valid = entries.len() == count as usize
        && entries.iter().all(|entry| matrix.connects(entry))
        && homographs.iter().all(|range| range.end <= entries.len());
    if is_valid { Ok(Words { surfaces, homographs, entries }) } else { Err(DAMAGED.into()) }
}

fn entry(record: &[u8; 16]) -> Entry {
    let field = |index: usize| u16::from_le_bytes(record.as_chunks().0[index]);
    Entry { left_id: field(0), right_id: field(1), cost: field(3).cast_signed() }
}

fn name(padded: &[u8; NAME_BYTES]) -> String {
    padded.iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte)).collect()
}

/// A trie over bytes. The children of a node lie at its `base`, plus one, plus their byte, and have
/// that base as their `check`. At the base itself is the value of a key that ends there.
struct DoubleArray<'f>(&'f [[u8; 8]]);

impl DoubleArray<'_> {
    fn unit(&self, at: usize) -> (i32, usize) {
        let unit = u64::from_le_bytes(self.0[at]);
        (unit as i32, (unit >> 32) as usize)
    }

    /// Reads each key from its value up to the root, since going down would mean trying 256 bytes
    /// at every node.
    fn keys(&self) -> Option<(Strings, Vec<Range<usize>>)> {
        let (mut node_with_base, mut values) = (vec![None; self.0.len()], Vec::new());
        for at in 0..self.0.len() {
            match self.unit(at) {
                (base @ ..=-1, check) if check == at => values.push((!base as usize, at)),
                (base @ 1.., _) => *node_with_base.get_mut(base as usize)? = Some(at as u32),
                _ => {}
            }
        }
        // This is the order of the keys, in which the nodes lie too.
        values.sort_unstable();

        let (mut keys, mut ranges, mut key) = (Strings::default(), Vec::new(), Vec::new());
        for (value, mut base) in values {
            key.clear();
            while let node @ 1.. = (*node_with_base.get(base)?)? as usize {
                base = self.unit(node).1;
                key.push(u8::try_from(node.checked_sub(base + 1)?).ok().filter(|_| key.len() < MAX_WORD_BYTES)?);
            }
            key.reverse();
            // Some published dictionaries have a few broken surface forms, which are no word of any text.
            if let Ok(key) = str::from_utf8(&key) {
                let (first, count) = (value >> 8, value & 0xFF);
                keys.push(key);
                ranges.push(first..first + count);
            }
        }
        Some((keys, ranges))
    }
}

/// `char.bin`: the names of the categories, and the category of each code point below U+FFFF.
pub fn categories(file: &[u8]) -> Result<(Vec<String>, Vec<Category>), String> {
    let (count, rest) = file.split_first_chunk().ok_or(DAMAGED)?;
    let (names, table) = rest.split_last_chunk::<{ 4 * 0xFFFF }>().ok_or(DAMAGED)?;
    let table: Vec<_> = table.as_chunks().0.iter().map(|&bits| Category(u32::from_le_bytes(bits))).collect();
    let count = u32::from_le_bytes(*count) as usize;
    if names.len() != count * NAME_BYTES || table.iter().any(|category| category.index() >= count) {
        return Err(DAMAGED.into());
    }
    Ok((names.as_chunks().0.iter().map(name).collect(), table))
}

/// `matrix.bin`
pub fn matrix(file: &[u8]) -> Result<Matrix, String> {
    let ([rights, lefts], costs) = file.as_chunks().0.split_first_chunk().ok_or(DAMAGED)?;
    let [rights, lefts] = [rights, lefts].map(|&side| usize::from(u16::from_le_bytes(side)));
    if costs.is_empty() || file.len() != 4 + 2 * rights * lefts {
        return Err(DAMAGED.into());
    }
    Ok(Matrix::new(costs.iter().map(|&cost| i16::from_le_bytes(cost)).collect(), rights))
}
