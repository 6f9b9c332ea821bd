//! The mutable state of tokenizing. Models have none: each thread brings its own.

use std::any::Any;
use std::cell::Cell;

use crate::algorithms::sampler::Sampler;
use crate::algorithms::word_cache::WordCache;

/// Buffers that grew for a text longer than this are given back.
pub const SHRINK_ABOVE_BYTES: usize = 64 << 10;

/// One thread's buffers and word cache. What they held before never shows in a result.
#[derive(Default)]
pub struct Scratch {
    pub context: Context,
    /// The buffers of each stage used so far.
    workspaces: Vec<Box<dyn Any>>,
}

/// The part of a scratch that all families share.
#[derive(Default)]
pub struct Context {
    pub cache: WordCache,
    /// Set while a text is sampled. Its words then bypass the cache.
    pub sampler: Option<Sampler>,
}

impl Scratch {
    /// Lends this thread's scratch. A panic drops the scratch, so that nothing half written is used again.
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
        let mut scratch = SCRATCH.take().unwrap_or_default();
        let result = work(&mut scratch);
        SCRATCH.set(Some(scratch));
        result
    }

    /// The context, and the buffers of the stage whose type `W` is.
    pub fn open<W: Any + Default>(&mut self) -> (&mut Context, &mut W) {
        let index = self.workspaces.iter().position(|workspace| workspace.is::<W>()).unwrap_or_else(|| {
            self.workspaces.push(Box::<W>::default());
            self.workspaces.len() - 1
        });
        (&mut self.context, self.workspaces[index].downcast_mut().expect("it was found by its type"))
    }

    /// Takes the buffers `W` out while `work` runs, for a stage that calls another.
    #[inline]
    pub(super) fn lend<W: Any + Default, T>(&mut self, work: impl FnOnce(&mut W, &mut Self) -> T) -> T {
        let mut buffers = self.open::<Option<Box<W>>>().1.take().unwrap_or_default();
        let result = work(&mut buffers, self);
        *self.open().1 = Some(buffers);
        result
    }

    pub(super) fn shrink_after(&mut self, text_len: usize) {
        if text_len > SHRINK_ABOVE_BYTES {
            self.workspaces.clear();
        }
    }
}
