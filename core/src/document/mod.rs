//! Whole documents, to a translation model and back.
//!
//! The prose of a [`Document`] is cut into sentences, which are encoded as segments: one each, or
//! several where a sentence is too long. Every word to translate is in exactly one segment, with a
//! stand-in for each protected span. What the model does not see goes into the [`Layout`], which is
//! all that it takes to put the translated segments together.
//!
//! | Folder | Job |
//! |---|---|
//! | `format` | Reads the prose out of HTML, Markdown and the rest |
//! | `protection`, `unknown` | Find what the model must not translate, and what it would damage |
//! | `encoding` | Makes segments and their layout |
//! | `layout` | The JSON that a client carries from one to the other |
//! | `decoding` | Puts a translation together |

mod characters;
mod decoding;
mod encoding;
mod error;
mod escape;
mod format;
mod layout;
mod offset_map;
mod options;
mod position_index;
mod probe;
mod protection;
mod respellings;
mod spacing;
mod spans;
mod stand_ins;
#[cfg(test)]
mod tests;
mod unknown;
mod whitespace;
mod words;

pub use decoding::{DecodeOptions, Hypotheses, Links, Translation};
pub use encoding::{Document, Markup, Plan, Segments, Source};
pub use error::Error;
pub use escape::Escape;
pub use format::Format;
pub use layout::Layout;
pub use options::{GlossaryEntry, Options, Rules};
pub use protection::Class;
pub use spacing::Spacing;
