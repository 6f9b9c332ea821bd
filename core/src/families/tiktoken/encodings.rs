//! What tiktoken knows of each published rank file, and the file does not say.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::algorithms::split::{CL100K, O200K, R50K};

pub const END_OF_TEXT: &str = "<|endoftext|>";

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    #[serde(alias = "gpt2")]
    R50kBase,
    P50kBase,
    P50kEdit,
    Cl100kBase,
    O200kBase,
    O200kHarmony,
}

impl Encoding {
    pub fn pattern(self) -> &'static str {
        match self {
            Self::R50kBase | Self::P50kBase | Self::P50kEdit => R50K,
            Self::Cl100kBase => CL100K,
            Self::O200kBase | Self::O200kHarmony => O200K,
        }
    }

    /// The number of lines in its file.
    pub fn ranks(self) -> usize {
        match self {
            Self::R50kBase => 50256,
            Self::P50kBase | Self::P50kEdit => 50280,
            Self::Cl100kBase => 100256,
            Self::O200kBase | Self::O200kHarmony => 199998,
        }
    }

    pub fn special_tokens(self) -> BTreeMap<String, u32> {
        // Each run of names has the ids from its number on.
        let runs: &[(u32, &str)] = match self {
            Self::R50kBase | Self::P50kBase => &[(50256, "endoftext")],
            Self::P50kEdit => &[(50256, "endoftext"), (50281, "fim_prefix fim_middle fim_suffix")],
            Self::Cl100kBase => &[(100257, "endoftext fim_prefix fim_middle fim_suffix"), (100276, "endofprompt")],
            Self::O200kBase => &[(199999, "endoftext"), (200018, "endofprompt")],
            Self::O200kHarmony => &[
                (199998, "startoftext endoftext"),
                (200002, "return constrain"),
                (200005, "channel start end message"),
                (200012, "call"),
                (200018, "endofprompt"),
            ],
        };
        let named = runs.iter().flat_map(|&(first, names)| names.split(' ').map(str::to_owned).zip(first..));
        let reserved = [200000..200002, 200004..200005, 200009..200012, 200013..201088].into_iter().flatten();
        let reserved = reserved.filter(|_| matches!(self, Self::O200kHarmony)).map(|id| (format!("reserved_{id}"), id));
        named.chain(reserved).map(|(name, id)| (format!("<|{name}|>"), id)).collect()
    }
}
