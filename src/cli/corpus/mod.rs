//! The corpus commands: each turns its flags into a job and its work, and runs it.

mod documents;
mod job;
mod mozilla;
mod progress;
mod remap;
mod stats;
mod texts;

pub use documents::Documents;
pub use remap::Remap;
pub use stats::Stats;
pub use texts::{Decode, Encode};

use super::Errors;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub(super) fn outcome(outcome: Outcome) -> Result<(), Errors> {
    outcome.map_err(|error| Errors::of([error]))
}
