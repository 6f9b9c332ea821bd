//! Keeps one copy in memory of what several models build from the same contents.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use sha2::{Digest, Sha256};

/// The values that are in use, by their keys. One is forgotten with its last user.
pub struct Shared<T: ?Sized>(Mutex<Vec<(Key, Arc<Slot<T>>)>>);

type Key = [u8; 32];

/// Locked while its value is built, so that models which load side by side build it once.
type Slot<T> = Mutex<Option<Weak<T>>>;

impl<T: ?Sized> Shared<T> {
    #[expect(clippy::new_without_default, reason = "only statics have this type")]
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// The parts of `key` must be all that the result of `build` depends on.
    pub fn get_or_build<E>(
        &self,
        key: impl IntoIterator<Item: AsRef<[u8]>>,
        build: impl FnOnce() -> Result<Arc<T>, E>,
    ) -> Result<Arc<T>, E> {
        let add = |hash: Sha256, part: &[u8]| hash.chain_update((part.len() as u32).to_le_bytes()).chain_update(part);
        let slot =
            self.slot(key.into_iter().fold(Sha256::new(), |hash, part| add(hash, part.as_ref())).finalize().into());
        let mut known = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let value = known.as_ref().and_then(Weak::upgrade).map_or_else(build, Ok)?;
        *known = Some(Arc::downgrade(&value));
        Ok(value)
    }

    /// The value with this `key` that is in use already, or else `value`.
    pub fn get_or(&self, key: impl IntoIterator<Item: AsRef<[u8]>>, value: &Arc<T>) -> Arc<T> {
        let Ok(value) = self.get_or_build(key, || Ok::<_, std::convert::Infallible>(value.clone()));
        value
    }

    fn slot(&self, key: Key) -> Arc<Slot<T>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let has_user =
            |slot: &Slot<T>| slot.lock().is_ok_and(|known| known.as_ref().is_some_and(|it| it.strong_count() > 0));
        slots.retain(|(_, slot)| Arc::strong_count(slot) > 1 || has_user(slot));
        let index = slots.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            slots.push((key, Arc::default()));
            slots.len() - 1
        });
        slots[index].1.clone()
    }
}
