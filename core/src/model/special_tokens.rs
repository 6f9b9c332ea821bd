//! A model's special tokens: their roles, and how to find them in a text.

use aho_corasick::{AhoCorasick, BuildError, MatchKind};
use serde::Serialize;

use crate::algorithms::Vocabulary;
use crate::text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Unk,
    Pad,
    Bos,
    Eos,
    Cls,
    Sep,
    Mask,
}

impl Role {
    pub const ALL: [Self; 7] = [Self::Unk, Self::Pad, Self::Bos, Self::Eos, Self::Cls, Self::Sep, Self::Mask];
}

#[derive(Default)]
pub struct SpecialTokens {
    roles: Vec<(Role, u32)>,
    /// Every special token, with a role or without.
    ids: Vec<u32>,
    /// Pattern `i` is the token of `ids[i]`.
    finder: Option<AhoCorasick>,
    /// Set for a segmenter with rules of its own for what stands around a special token.
    pub found_by_segmenter: bool,
}

impl SpecialTokens {
    /// The tokens with a role are special, and so are `others`.
    pub fn new(
        vocabulary: &Vocabulary,
        roles: Vec<(Role, u32)>,
        others: impl IntoIterator<Item = u32>,
    ) -> Result<Self, BuildError> {
        let ids: Vec<u32> = roles.iter().map(|&(_, id)| id).chain(others).collect();
        let tokens = ids.iter().map(|&id| vocabulary.token(id));
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(tokens)?;
        Ok(Self { roles, ids, finder: Some(finder), found_by_segmenter: false })
    }

    pub fn roles(&self) -> &[(Role, u32)] {
        &self.roles
    }

    pub fn id(&self, role: Role) -> Option<u32> {
        self.roles.iter().find(|(known, _)| *known == role).map(|&(_, id)| id)
    }

    /// The ids that `skip_special_tokens` drops: all but the unknown one.
    pub fn skipped(&self) -> impl Iterator<Item = u32> {
        self.ids.iter().copied().filter(|&id| Some(id) != self.id(Role::Unk))
    }

    /// The id and the span of each special token written in `text`.
    pub fn find_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (u32, Span)> {
        let found = self.finder.iter().flat_map(move |finder| finder.find_iter(text));
        found.map(|found| (self.ids[found.pattern()], Span::new(found.start(), found.end())))
    }
}
