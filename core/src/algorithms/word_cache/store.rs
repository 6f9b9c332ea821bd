//! Where the cache keeps its words: a hash table of fixed size, and the ids of all words end to end.
//!
//! A bucket is one cache line, with two entries. The word that was last used twice has the first, so
//! a frequent word is found by one comparison. Ids lie in the order in which their words first came,
//! which packs those of the frequent words too. When they fill their list, the store starts again.

use std::mem;

use memmap2::MmapMut;
use prefetch_index::prefetch_index;

use super::CacheId;

/// The longest word that the table holds.
pub const KEY_BYTES: usize = 24;
/// This many ids can be read from wherever a word's ids start.
pub const SHORT_IDS: usize = 8;
pub const MAX_IDS: usize = u8::MAX as usize;

/// Tests get little room, so that they fill it.
const BUCKETS: usize = if cfg!(test) { 1 << 7 } else { 1 << 16 };
const IDS: usize = BUCKETS * 8;
/// The list of ids starts with those of words too long for the table, which last for one run.
const PASSING_IDS: usize = IDS / 8;
const MEMORY_BYTES: usize = BUCKETS * size_of::<Bucket>() + IDS * size_of::<u32>();

const LEN_BITS: u32 = 5;
const MAX_MODELS: usize = if cfg!(test) { 8 } else { (1 << (u16::BITS - LEN_BITS)) - 1 };

/// A word with zeros after it, and then its [`Value`].
type Entry = [u64; 4];
type Bucket = [Entry; 2];

/// From the high bits: where a word's ids start (24), their count (8), its payload (16), and its key's tag (16).
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Value(u64);

impl Value {
    /// Stands for a new word whose ids are still to come. `number` is its place among the new words.
    #[inline]
    pub fn pending(number: usize) -> Self {
        Self::new(IDS + number, 0, 0)
    }

    #[inline]
    pub fn pending_number(self) -> Option<usize> {
        self.start().checked_sub(IDS)
    }

    #[inline]
    pub fn payload(self) -> u16 {
        (self.0 >> 16) as u16
    }

    #[inline]
    pub fn count(self) -> usize {
        usize::from((self.0 >> 32) as u8)
    }

    #[inline]
    fn new(start: usize, count: usize, payload: u16) -> Self {
        Self((start as u64) << 40 | (count as u64) << 32 | u64::from(payload) << 16)
    }

    #[inline]
    fn start(self) -> usize {
        (self.0 >> 40) as usize
    }
}

/// A model's number in one store, shifted past the length in a tag. None is zero, as an empty entry's is.
#[derive(Clone, Copy)]
pub struct ModelTag(u16);

#[derive(Clone, Copy)]
pub struct Key {
    word: [u64; 3],
    tag: u16,
}

impl Key {
    /// The word is the first `len` bytes of `window`. A longer one gets a key that no entry has.
    #[inline]
    pub fn new(model: ModelTag, window: &[u8; KEY_BYTES], len: usize) -> Self {
        static MASKS: [[u64; 4]; KEY_BYTES + 2] = {
            let (mut masks, mut len) = ([[0; 4]; _], 1);
            while len <= KEY_BYTES {
                masks[len] = masks[len - 1];
                masks[len][(len - 1) / 8] |= 0xFF << ((len - 1) % 8 * 8);
                len += 1;
            }
            masks
        };
        let len = len.min(KEY_BYTES + 1);
        let word = [0, 1, 2].map(|part| u64::from_le_bytes(window.as_chunks().0[part]) & MASKS[len][part]);
        Self { word, tag: model.0 | len as u16 }
    }

    /// A weak hash will do: words that collide only evict each other.
    #[inline]
    pub fn bucket(self) -> u32 {
        let [head, middle, tail] = self.word;
        let rest = (middle ^ 0xBF58_476D_1CE4_E5B9).wrapping_add(tail.rotate_left(23)).wrapping_add(self.tag.into());
        let product = u128::from(head ^ 0x9E37_79B9_7F4A_7C15) * u128::from(rest);
        ((product >> 64) as u32 ^ (product >> 32) as u32) % BUCKETS as u32
    }

    /// The whole word is compared, so a hit is never a guess.
    #[inline]
    fn is_in(self, &[head, middle, tail, value]: &Entry) -> bool {
        let [a, b, c] = self.word;
        (head ^ a) | (middle ^ b) | (tail ^ c) | u64::from(value as u16 ^ self.tag) == 0
    }
}

pub struct Store {
    /// The buckets, and then the ids.
    memory: MmapMut,
    /// Where the next ids go of a word that the table holds, and of a longer one.
    kept_end: usize,
    passing_end: usize,
    models: Vec<CacheId>,
}

/// The hash table of a store.
pub struct Table<'s>(&'s mut [Bucket; BUCKETS]);

/// The ids of a store.
#[derive(Clone, Copy)]
pub struct Ids<'s>(&'s [u32; IDS]);

impl Default for Store {
    fn default() -> Self {
        let memory = MmapMut::map_anon(MEMORY_BYTES).expect("there is memory for the word cache");
        // Lookups land anywhere, so with small pages most would miss the TLB. A system may refuse this.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Self { memory, kept_end: PASSING_IDS, passing_end: 0, models: Vec::with_capacity(16) }
    }
}

impl Store {
    pub fn clear(&mut self) {
        self.memory.fill(0);
        self.kept_end = PASSING_IDS;
        self.models.clear();
    }

    /// Starts on a run of words, which makes the values of earlier runs invalid.
    #[inline]
    pub fn start_run(&mut self, cache_id: CacheId) -> ModelTag {
        if self.kept_end > IDS - IDS / 16 || self.models.len() == MAX_MODELS {
            self.clear();
        }
        self.passing_end = 0;
        let index = self.models.iter().position(|&known| known == cache_id).unwrap_or_else(|| {
            self.models.push(cache_id);
            self.models.len() - 1
        });
        ModelTag((index as u16 + 1) << LEN_BITS)
    }

    #[inline]
    pub fn table(&mut self) -> Table<'_> {
        Table(bytemuck::cast_slice_mut(&mut self.memory).first_chunk_mut().expect("it is mapped"))
    }

    #[inline]
    pub fn ids(&self) -> Ids<'_> {
        Ids(bytemuck::cast_slice(&self.memory).last_chunk().expect("it is mapped"))
    }

    /// Stores the `ids` of a word, for this run alone unless it `is_in_table`. `None` if there is no room.
    #[inline]
    pub fn push_ids(&mut self, ids: &[u32], payload: u16, is_in_table: bool) -> Option<Value> {
        let all: &mut [u32; IDS] = bytemuck::cast_slice_mut(&mut self.memory).last_chunk_mut()?;
        let (end, limit) =
            if is_in_table { (&mut self.kept_end, IDS - SHORT_IDS) } else { (&mut self.passing_end, PASSING_IDS) };
        let room = all[*end..limit].get_mut(..ids.len()).filter(|_| ids.len() <= MAX_IDS)?;
        room.copy_from_slice(ids);
        Some(Value::new(mem::replace(end, *end + ids.len()), ids.len(), payload))
    }
}

impl Table<'_> {
    #[inline]
    pub fn prefetch(&self, bucket: u32) {
        prefetch_index(self.0.as_slice(), bucket as usize % BUCKETS);
    }

    /// The value of `key`, if it has the first entry of its `bucket`.
    #[inline]
    pub fn first(&self, bucket: u32, key: Key) -> Option<Value> {
        let [entry, _] = &self.0[bucket as usize % BUCKETS];
        key.is_in(entry).then_some(Value(entry[3]))
    }

    /// For a key that lacks the first entry: its value, or else `None` after giving it the `new` one.
    #[inline]
    pub fn second_or_insert(&mut self, bucket: u32, key: Key, new: Value) -> Option<Value> {
        let bucket = &mut self.0[bucket as usize % BUCKETS];
        if key.is_in(&bucket[1]) {
            bucket.swap(0, 1);
            return Some(Value(bucket[0][3]));
        }
        let [head, middle, tail] = key.word;
        bucket[usize::from(bucket[0][3] != 0)] = [head, middle, tail, new.0 | u64::from(key.tag)];
        None
    }

    /// Replaces a `pending` value, unless its word has been evicted. Without a `value`, the entry is emptied.
    #[inline]
    pub fn settle(&mut self, bucket: u32, pending: Value, value: Option<Value>) {
        for [.., stored] in &mut self.0[bucket as usize % BUCKETS] {
            let settled = value.map_or(0, |value| value.0 | *stored & 0xFFFF);
            *stored = std::hint::select_unpredictable(*stored & !0xFFFF == pending.0, settled, *stored);
        }
    }
}

impl Ids<'_> {
    #[inline]
    pub fn prefetch(self, value: Value) {
        prefetch_index(self.0.as_slice(), value.start());
    }

    /// Puts the ids of `value` at the start of `room`, and up to [`SHORT_IDS`] others after them.
    #[inline]
    pub fn copy(self, value: Value, room: &mut [u32]) {
        // A copy of fixed size has no branch on the number of ids.
        let ids = &self.0[value.start()..];
        room[..SHORT_IDS].copy_from_slice(&ids[..SHORT_IDS]);
        if value.count() > SHORT_IDS {
            room[..value.count()].copy_from_slice(&ids[..value.count()]);
        }
    }
}
