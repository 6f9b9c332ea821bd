//! Builds a model's frames around a language token.

use super::Convention;
use crate::model::{Frame, Framing};

pub struct Framer {
    pub convention: Convention,
    /// Each is `None` where it is not added.
    pub bos: Option<u32>,
    pub eos: Option<u32>,
    /// Whether the language comes last, as in mBART, and not first.
    pub ends_with_language: bool,
}

impl Framer {
    pub fn around(&self, language: Option<u32>) -> Framing {
        let (first, last) = if self.ends_with_language { (None, language) } else { (language, None) };
        let frame = |before: [Option<u32>; 2], after: [Option<u32>; 2]| Frame {
            before: before.into_iter().flatten().collect(),
            after: after.into_iter().flatten().collect(),
        };
        let (opening, closing, nothing) = ([self.bos, first], [self.eos, last], [None; 2]);
        let paired = match self.convention {
            Convention::T5 | Convention::Ctranslate2 => [frame(opening, closing), frame(opening, closing)],
            Convention::XlmRoberta => [frame(opening, closing), frame(closing, closing)],
            _ => [frame(opening, nothing), frame(nothing, closing)],
        };
        Framing { alone: frame(opening, closing), paired, pair_type: 0 }
    }
}
