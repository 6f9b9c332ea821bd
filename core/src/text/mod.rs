//! Text and offsets into it. Nothing here knows what a token is.

mod aligned;
mod buffer;
mod char_map;
mod cut;
pub mod integer;
pub mod language;
pub mod nearest;
pub mod pattern;
pub mod python;
pub mod scan;
mod span;
mod strings;
mod units;
mod words;

pub use aligned::{AlignedStr, AlignedString, Edit, Rewriter, match_range};
pub use buffer::Buffer;
pub use char_map::CharMap;
pub use cut::Cut;
pub use language::Language;
pub use span::{Span, common_prefix_len};
pub use strings::Strings;
pub use units::OffsetUnit;
pub use words::Words;
