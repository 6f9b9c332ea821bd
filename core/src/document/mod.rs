//! Whole documents, to a translation model and back.
//!
//! A [`Document`] is cut into sentences, which are encoded as segments: one each, or several where
//! a sentence is too long. Every character but the white space and the `>>tags<<` between them is in
//! exactly one segment, with a stand-in for each protected span. What the model does not see goes
//! into the [`Layout`], which is all that it takes to put the translated segments together.
//!
//! | Step | Modules |
//! |---|---|
//! | Find sentences and what to protect | `prepared`, which runs `source`, `sentences`, `protection` and `unknown` |
//! | Encode segments | `driver`, which runs `encoder`, with `input` and `wrap`; then `layout_writer` |
//! | Put a translation together | `driver`, which runs `assembly`, with `restoration` and `placement` |

mod assembly;
mod characters;
mod driver;
mod encoder;
mod error;
mod input;
mod layout;
mod layout_writer;
mod offset_counter;
mod placement;
mod plan;
mod prepared;
mod probe;
mod protection;
mod respellings;
mod restoration;
mod sentences;
mod source;
mod spacing;
mod spans;
mod stand_ins;
mod terms;
#[cfg(test)]
mod tests;
mod unknown;
mod urls;
mod whitespace;
mod wrap;

pub use assembly::Translation;
pub use driver::Hypotheses;
pub use error::Error;
pub use layout::Layout;
pub use plan::Plan;
pub use prepared::Document;
pub use protection::{Class, Protection};
pub use source::Source;
pub use spacing::Spacing;
