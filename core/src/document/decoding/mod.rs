//! From a layout and the model's hypotheses to the translated document.
//!
//! | Step | Modules |
//! |---|---|
//! | Decode each hypothesis | `hypotheses` |
//! | Find its stand-ins, and put back the dropped ones | `restoration` and `placement`, which work on a `draft` |
//! | Place its tags | `elements`, from stand-ins or from `alignment`, which reads `links` |
//! | Finish it | `translated`, with `punctuation`, `line_breaks` and `partial` |
//! | Write the document | `assembly`, with `pieces` |

mod alignment;
mod assembly;
mod draft;
mod elements;
mod hypotheses;
mod line_breaks;
mod links;
mod partial;
mod pieces;
mod placement;
mod punctuation;
mod restoration;
mod translated;

pub use assembly::Translation;
pub use hypotheses::{DecodeOptions, Hypotheses};
pub use links::Links;
