//! A quick way through Chinese for a BPE model with few pieces for it, such as Llama 2's.
//!
//! A *loner* is a character of three bytes that is in no longer piece. It never merges, so it is its own piece or
//! else those of its bytes.

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use crate::algorithms::unigram::UNKNOWN;

const THREE_BYTES: RangeInclusive<char> = '\u{800}'..='\u{FFFF}';
const NO_LONER: u32 = UNKNOWN - 1;
/// This many characters are written before their ids are appended.
const BLOCK_LEN: usize = 32;

pub struct Loners {
    /// By code point, and [`UNKNOWN`] for a loner that is no piece.
    ids: Box<[u32; 1 << 16]>,
    byte_ids: Box<[u32; 256]>,
}

impl Loners {
    /// `None` unless most characters that have a piece are loners. Telling them apart would cost more than it saves.
    pub fn new(pieces: &[(u32, &str)], byte_ids: Box<[u32; 256]>) -> Option<Self> {
        let mut ids: Box<[u32; 1 << 16]> = vec![UNKNOWN; 1 << 16].try_into().expect("it has that length");
        let singles = pieces.iter().filter_map(|&(id, key)| Some((key.parse().ok()?, id)));
        let singles = singles.filter(|(c, _): &(char, _)| THREE_BYTES.contains(c));
        singles.clone().for_each(|(c, id)| ids[c as usize] = id);
        let longer = pieces.iter().map(|(_, key)| key.chars()).filter(|chars| chars.clone().nth(1).is_some());
        longer.flatten().filter(|c| THREE_BYTES.contains(c)).for_each(|c| ids[c as usize] = NO_LONER);
        let merging = singles.clone().filter(|&(c, _)| ids[c as usize] == NO_LONER).count();
        (2 * merging <= singles.count()).then_some(Self { ids, byte_ids })
    }

    #[inline]
    pub fn contains(&self, c: char) -> bool {
        THREE_BYTES.contains(&c) && self.ids[c as usize] != NO_LONER
    }

    /// Appends the ids of the loners that `text` starts with, with no branch on which are pieces. Returns the rest.
    #[inline]
    pub fn take<'t>(&self, text: &'t str, ids: &mut Vec<u32>) -> &'t str {
        let (mut taken, mut block) = (0, [0; 3 * BLOCK_LEN]);
        for chars in text.as_bytes().as_chunks().0.chunks(BLOCK_LEN) {
            let (mut len, end) = (0, taken + 3 * chars.len());
            for &[lead, middle, last] in chars {
                let code = u16::from(lead) << 12 | u16::from(middle & 0x3F) << 6 | u16::from(last & 0x3F);
                let id = self.ids[usize::from(code)];
                if lead >> 4 != 0xE || id == NO_LONER {
                    break;
                }
                let [first, second, third] = [lead, middle, last].map(|byte| self.byte_ids[usize::from(byte)]);
                block[len..len + 3].copy_from_slice(&[select_unpredictable(id == UNKNOWN, first, id), second, third]);
                (len, taken) = (len + 1 + 2 * usize::from(id == UNKNOWN), taken + 3);
            }
            ids.extend_from_slice(&block[..len]);
            if taken < end {
                break;
            }
        }
        &text[taken..]
    }
}
