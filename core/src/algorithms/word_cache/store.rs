//! Where the cache keeps its words: a log of records, and an index that points into it.
//!
//! Records lie end to end in the order in which their words first came, so the frequent ones share
//! a few cache lines at the start. A full log starts again from nothing.
//!
//! ```text
//! cache_id: u32 | payload: u16 | word length: u8 | id count: u8 | word | ids: u32 …
//! ```

use std::array;

use prefetch_index::prefetch_index;

use super::CacheId;
use crate::text::scan;

pub const MAX_WORD_BYTES: usize = 32;
const MAX_IDS: usize = 8;
const HEADER_BYTES: usize = 8;
const MAX_RECORD_BYTES: usize = HEADER_BYTES + MAX_WORD_BYTES + MAX_IDS * size_of::<u32>();

/// Room for about 130,000 words. Tests get little, so that they fill it.
const LOG_BYTES: usize = if cfg!(test) { 8 << 10 } else { 4 << 20 };
const BUCKETS: usize = LOG_BYTES / 32;
/// In a hash and in a link, the bits above an offset into the log.
const TAG: u32 = !(LOG_BYTES as u32 - 1);

/// A word, at the start of a window whose other bytes mean nothing.
#[derive(Clone, Copy)]
pub struct Key<'w> {
    pub cache_id: CacheId,
    pub window: &'w [u8; MAX_WORD_BYTES],
    /// The word's length. A word longer than the window is never found.
    pub len: usize,
}

impl Key<'_> {
    /// Hashes the word's two ends. A weak hash will do: words that collide only evict each other.
    #[inline]
    pub fn hash(self) -> u32 {
        const ONES_THEN_ZEROS: [[u8; 8]; 2] = [[0xFF; 8], [0; 8]];
        let eight = |bytes: &[u8]| u64::from_le_bytes(*bytes.first_chunk().expect("it is within the window"));
        let mask = eight(&ONES_THEN_ZEROS.as_flattened()[8 - self.len.min(8)..]);
        let head = (eight(self.window) & mask) ^ 0x9E37_79B9_7F4A_7C15;
        let tail = (eight(&self.window[self.len.clamp(8, MAX_WORD_BYTES) - 8..]) & mask)
            ^ 0xBF58_476D_1CE4_E5B9
            ^ u64::from(self.cache_id.0);
        let product = u128::from(head) * u128::from(tail.wrapping_add(self.len as u64));
        ((product >> 64) as u64 ^ product as u64 >> 32) as u32
    }
}

/// Where a word's record is, if it has one.
#[derive(Clone, Copy, Default)]
pub struct Slot(u32);

impl Slot {
    #[inline]
    pub fn is_missing(self) -> bool {
        self.0 as usize == LOG_BYTES
    }
}

pub struct Record<'s> {
    pub payload: u16,
    id_count: usize,
    ids: &'s [u8; MAX_IDS * size_of::<u32>()],
}

pub struct Store {
    /// Two links a bucket, the newer first. A link is its word's tag and its record's offset.
    index: Box<[[u32; 2]; BUCKETS]>,
    /// The spare bytes at the log's end stay zero, which is the record of no model.
    log: Box<[u8; LOG_BYTES + MAX_RECORD_BYTES]>,
    len: usize,
}

impl Default for Store {
    fn default() -> Self {
        Self { index: zeroed(), log: zeroed(), len: 0 }
    }
}

impl Store {
    /// Makes room for this many records, which may empty the store and so invalidates every [`Slot`].
    #[inline]
    pub fn make_room(&mut self, records: usize) {
        if self.len + records * MAX_RECORD_BYTES > LOG_BYTES {
            self.index.fill([0; 2]);
            self.len = 0;
        }
    }

    /// Starts loading what [`Self::locate`] reads.
    #[inline]
    pub fn prefetch(&self, hash: u32) {
        prefetch_index(self.index.as_slice(), hash as usize % BUCKETS);
    }

    /// Finds the slot for `hash`, and starts loading what [`Self::read`] reads.
    #[inline]
    pub fn locate(&self, hash: u32) -> Slot {
        let [newer, older] = self.index[hash as usize % BUCKETS].map(|link| link ^ (hash & TAG));
        let offset = newer.min(older).min(LOG_BYTES as u32);
        prefetch_index(self.log.as_slice(), offset as usize);
        prefetch_index(self.log.as_slice(), offset as usize + MAX_RECORD_BYTES * 2 / 3);
        Slot(offset)
    }

    /// The record at `offset`, if it is that of `key`. The whole word is compared, so a hit is exact.
    #[inline]
    pub fn read(&self, Slot(offset): Slot, key: Key) -> Option<Record<'_>> {
        let record = &self.log[(offset as usize).min(LOG_BYTES)..][..MAX_RECORD_BYTES];
        let (&[cache_id @ .., payload_low, payload_high, len, id_count], rest) =
            record.split_first_chunk::<HEADER_BYTES>()?;
        let holds = (u32::from_le_bytes(cache_id) == key.cache_id.0)
            & (usize::from(len) == key.len)
            & (scan::common_len(rest.first_chunk()?, key.window) >= key.len);
        let (payload, id_count) = (u16::from_le_bytes([payload_low, payload_high]), id_count.into());
        holds.then(|| rest[key.len..].first_chunk().map(|ids| Record { payload, id_count, ids }))?
    }

    /// Adds a record under the `hash` of its `key`, unless the word or its ids are too long.
    pub fn insert(&mut self, key: Key, hash: u32, ids: &[u32], payload: u16) {
        if key.len > MAX_WORD_BYTES || ids.len() > MAX_IDS {
            return;
        }
        self.link(hash, self.len as u32);
        let record = &mut self.log[self.len..][..MAX_RECORD_BYTES];
        record[..4].copy_from_slice(&key.cache_id.0.to_le_bytes());
        record[4..6].copy_from_slice(&payload.to_le_bytes());
        record[6..HEADER_BYTES].copy_from_slice(&[key.len as u8, ids.len() as u8]);
        record[HEADER_BYTES..][..MAX_WORD_BYTES].copy_from_slice(key.window);
        let slots = record[HEADER_BYTES + key.len..].as_chunks_mut().0;
        slots.iter_mut().zip(ids).for_each(|(slot, id)| *slot = id.to_le_bytes());
        self.len += HEADER_BYTES + key.len + size_of_val(ids);
    }

    /// Adds `hash` to the index, pointing at another word's record for now. Returns whether it was new.
    #[inline]
    pub fn reserve(&mut self, hash: u32) -> bool {
        let is_new = self.locate(hash).is_missing();
        if is_new {
            self.link(hash, 0);
        }
        is_new
    }

    #[inline]
    fn link(&mut self, hash: u32, offset: u32) {
        let bucket = &mut self.index[hash as usize % BUCKETS];
        let other = bucket[usize::from(bucket[0] & TAG == hash & TAG)];
        *bucket = [hash & TAG | offset, other];
    }
}

impl Record<'_> {
    #[inline]
    pub fn append_to(&self, ids: &mut Vec<u32>) {
        // A copy of fixed size has no branch on the number of ids.
        let len = ids.len() + self.id_count;
        ids.extend_from_slice(&array::from_fn::<_, MAX_IDS, _>(|i| u32::from_le_bytes(self.ids.as_chunks().0[i])));
        ids.truncate(len);
    }
}

fn zeroed<T: Copy + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().ok().expect("the length is N")
}
