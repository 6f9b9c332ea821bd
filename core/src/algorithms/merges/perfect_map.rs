//! A fixed map from 42-bit keys to 22-bit values, whose lookup has no branch and reads one slot.
//!
//! Keys are hashed into small groups. Each group has a pilot, found by trial, that sends its keys to free slots.

use prefetch_index::prefetch_index;

const VALUE_BITS: u32 = 22;
/// What a key that is not in the map has.
pub const ABSENT: u32 = (1 << VALUE_BITS) - 1;

pub struct PerfectMap {
    pilots: Vec<u16>,
    /// Each is a key above its value.
    slots: Vec<u64>,
}

impl PerfectMap {
    /// The keys must differ. `None` if some group has no pilot, which is most unlikely.
    pub fn new(entries: &[(u64, u32)]) -> Option<Self> {
        let (groups, slots) = (entries.len() / 3 + 1, entries.len() * 5 / 4 + 1);
        let mut map = Self { pilots: vec![0; groups], slots: vec![u64::MAX; slots] };
        let mut sorted: Vec<_> = entries.iter().map(|&(key, value)| (map.group(key), key, value)).collect();
        sorted.sort_unstable_by_key(|&(group, ..)| group);
        let mut groups: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).collect();
        // Large groups choose while most slots are free.
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let (mut is_taken, mut places) = (vec![false; slots], Vec::new());
        for group in groups {
            map.pilots[group[0].0] = (0..=u16::MAX).find(|&pilot| {
                places.clear();
                group.iter().map(|&(_, key, _)| map.slot(key, pilot)).all(|slot| {
                    let is_free = !is_taken[slot] && !places.contains(&slot);
                    places.push(slot);
                    is_free
                })
            })?;
            for (&slot, &(_, key, value)) in places.iter().zip(group) {
                (is_taken[slot], map.slots[slot]) = (true, key << VALUE_BITS | u64::from(value));
            }
        }
        Some(map)
    }

    /// Finds the slot of `key`, and starts loading it.
    #[inline]
    pub fn locate(&self, key: u64) -> usize {
        let slot = self.slot(key, self.pilots[self.group(key)]);
        prefetch_index(&self.slots, slot);
        slot
    }

    /// The value of `key`, whose `slot` has been located, or else [`ABSENT`].
    #[inline]
    pub fn read(&self, slot: usize, key: u64) -> u32 {
        (self.slots[slot] ^ key << VALUE_BITS).min(ABSENT.into()) as u32
    }

    #[inline]
    fn group(&self, key: u64) -> usize {
        scale(key.wrapping_mul(0x9E37_79B9_7F4A_7C15), self.pilots.len())
    }

    #[inline]
    fn slot(&self, key: u64, pilot: u16) -> usize {
        let mixed = key.wrapping_mul(0xBF58_476D_1CE4_E5B9).rotate_left(32) ^ u64::from(pilot);
        scale(mixed.wrapping_mul(0x94D0_49BB_1331_11EB), self.slots.len())
    }
}

/// A number below `len`, from the high bits of `hash`.
#[inline]
fn scale(hash: u64, len: usize) -> usize {
    ((u128::from(hash) * len as u128) >> 64) as usize
}
