//! Text and positions in it. Nothing here knows what a token is.

mod char_map;
mod draft;
pub mod language;
pub mod nearest;
mod padded;
pub mod pattern;
pub mod python;
mod rewritten;
pub mod scan;
mod span;
mod strings;
mod units;
mod words;

pub use char_map::CharMap;
pub use draft::{Draft, Edit};
pub use padded::Padded;
pub use rewritten::Rewritten;
pub use span::Span;
pub use strings::Strings;
pub use units::OffsetUnit;
pub use words::{Cut, Words};
