//! The mutable state of tokenizing. Models have none: each thread brings its own.

use std::any::Any;
use std::cell::Cell;

use crate::parts::memo::Memo;
use crate::parts::sampler::Sampler;

/// Buffers that grew for a text longer than this are given back.
const LONGEST_TEXT_KEPT_FOR: usize = 64 << 10;

/// What it held before never shows in a result.
#[derive(Default)]
pub struct Scratch {
    memo: Memo,
    /// One for each family used so far.
    workspaces: Vec<Box<dyn Any>>,
}

impl Scratch {
    /// Lends this thread's scratch. A panic takes it along, so that nothing half written is used again.
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
        let mut scratch = SCRATCH.take().unwrap_or_default();
        let result = work(&mut scratch);
        SCRATCH.set(Some(scratch));
        result
    }

    /// The word memo, and the buffers of the family whose type `W` is.
    pub fn open<W: Any + Default>(&mut self) -> (&mut Memo, &mut W) {
        let index = self.workspaces.iter().position(|workspace| workspace.is::<W>()).unwrap_or_else(|| {
            self.workspaces.push(Box::<W>::default());
            self.workspaces.len() - 1
        });
        (&mut self.memo, self.workspaces[index].downcast_mut().expect("it was found by its type"))
    }

    /// Does `work` with its cuts drawn by `sampler`, if there is one.
    #[inline]
    pub(super) fn sampling<T>(&mut self, sampler: Option<Sampler>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.memo.sampler = sampler;
        let result = work(self);
        self.memo.sampler = None;
        result
    }

    pub(super) fn shrink_after(&mut self, text_len: usize) {
        if text_len > LONGEST_TEXT_KEPT_FOR {
            self.workspaces.clear();
        }
    }
}
