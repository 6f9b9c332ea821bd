//! From a tokenizer's own ids to those of another vocabulary, and back.

use crate::algorithms::Vocabulary;

/// Marks an own id whose token the other vocabulary lacks.
const MISSING: u32 = 1 << 31;

pub struct Renumbering {
    /// The other id of each own id, up to where the rest only moves by `shift`: three entries for fairseq's ids.
    forward: Vec<u32>,
    shift: u32,
    /// The own id of each other id.
    backward: Vec<u32>,
}

impl Renumbering {
    pub fn new(own: &Vocabulary, other: &Vocabulary) -> Self {
        let ids = |from: &Vocabulary, to: &Vocabulary| -> Vec<u32> {
            (0..).zip(from.tokens()).map(|(id, token)| to.find(token).unwrap_or(id | MISSING)).collect()
        };
        let mut forward = ids(own, other);
        let shift_at = |id: usize, forward: &[u32]| forward[id].wrapping_sub(id as u32);
        let shift = forward.len().checked_sub(1).map_or(0, |last| shift_at(last, &forward));
        forward.truncate((0..forward.len()).rfind(|&id| shift_at(id, &forward) != shift).map_or(0, |id| id + 1));
        forward.shrink_to_fit();
        Self { forward, shift, backward: ids(other, own) }
    }

    /// Renumbers `ids` in place. Returns whether any is now marked as [`missing`](Self::missing).
    #[inline]
    pub fn apply(&self, ids: &mut [u32]) -> bool {
        let mut marks = 0;
        for id in ids {
            *id = self.forward.get(*id as usize).copied().unwrap_or(id.wrapping_add(self.shift));
            marks |= *id;
        }
        marks & MISSING != 0
    }

    /// The own id behind `id`, if [`apply`](Self::apply) found no other id for it.
    pub fn missing(id: u32) -> Option<u32> {
        (id & MISSING != 0).then_some(id ^ MISSING)
    }

    /// Replaces `own` with the own ids of `ids`. Returns whether each has one.
    #[inline]
    pub fn undo(&self, ids: impl Iterator<Item = Option<u32>>, own: &mut Vec<u32>) -> bool {
        own.clear();
        own.extend(ids.map(|id| id.map_or(MISSING, |id| self.backward[id as usize])));
        own.iter().fold(0, |marks, id| marks | id) & MISSING == 0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(512))]

        #[test]
        fn each_id_becomes_that_of_its_token(
            [own, other] in prop::array::uniform2(prop::collection::vec("[a-f]", 0..5)),
            shared in prop::collection::vec("[e-z]", 0..5),
        ) {
            let [own, other] = [own, other].map(|start| Vocabulary::new(start.iter().chain(&shared).collect()));
            let mut ids: Vec<u32> = (0..own.len() as u32).collect();
            let misses_any = Renumbering::new(&own, &other).apply(&mut ids);
            for ((own_id, token), &id) in (0..).zip(own.tokens()).zip(&ids) {
                prop_assert_eq!(Renumbering::missing(id).map_or(Ok(id), Err), other.id(token).ok_or(own_id));
            }
            prop_assert_eq!(misses_any, own.tokens().any(|token| other.id(token).is_none()));
        }
    }
}
