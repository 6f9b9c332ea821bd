//! A model's special tokens: their roles, and how they and its other added tokens are found in a text.

use aho_corasick::BuildError;
use serde::Serialize;

use super::added_tokens::{AddedToken, Dialect, TokenFinder};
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

    /// Transformers' name for the token, such as `eos_token`.
    pub fn key(self) -> String {
        format!("{self:?}_token").to_lowercase()
    }
}

#[derive(Default)]
pub struct SpecialTokens {
    roles: Vec<(Role, u32)>,
    /// Every special token, with a role or without.
    ids: Vec<u32>,
    /// What stands for text that the vocabulary lacks. A byte-level model has none, whatever its config calls `unk`.
    pub unknown: Option<u32>,
    /// The tokens that are looked for in a text as it is written, and those for what the normalizer makes of it.
    pub(super) written: TokenFinder,
    pub(super) normalized: TokenFinder,
    /// Set for a segmenter that finds all added tokens itself.
    pub found_by_segmenter: bool,
}

impl SpecialTokens {
    /// The tokens with a role are special, and so are `others`.
    pub fn new(
        vocabulary: &Vocabulary,
        roles: Vec<(Role, u32)>,
        others: impl IntoIterator<Item = u32>,
    ) -> Result<Self, BuildError> {
        let ids = roles.iter().map(|&(_, id)| id).chain(others);
        let tokens = ids.map(|id| (id, AddedToken::new(vocabulary.token(id), true))).collect();
        Self::from_added(tokens, roles, Dialect::default())
    }

    /// The content of a `normalized` token must be in its normal form.
    pub fn from_added(
        tokens: Vec<(u32, AddedToken)>,
        roles: Vec<(Role, u32)>,
        dialect: Dialect,
    ) -> Result<Self, BuildError> {
        let ids = tokens.iter().filter(|(_, token)| token.special).map(|&(id, _)| id).collect();
        let (normalized, written) = tokens.into_iter().partition(|(_, token)| token.normalized);
        Ok(Self {
            ids,
            unknown: roles.iter().find(|(role, _)| *role == Role::Unk).map(|&(_, id)| id),
            roles,
            written: TokenFinder::new(written, dialect)?,
            normalized: TokenFinder::new(normalized, dialect)?,
            found_by_segmenter: false,
        })
    }

    /// The same tokens under other `roles`, and with the ids of `other` in place of those of `own`.
    pub fn renumbered(
        &self,
        own: &Vocabulary,
        other: &Vocabulary,
        roles: Vec<(Role, u32)>,
    ) -> Result<Self, BuildError> {
        let tokens = self.written.tokens().iter().chain(self.normalized.tokens());
        let tokens = tokens.filter_map(|(id, token)| Some((other.find(own.token(*id))?, token.clone()))).collect();
        Ok(Self { found_by_segmenter: self.found_by_segmenter, ..Self::from_added(tokens, roles, Dialect::default())? })
    }

    pub fn roles(&self) -> &[(Role, u32)] {
        &self.roles
    }

    pub fn id(&self, role: Role) -> Option<u32> {
        self.roles.iter().find(|(known, _)| *known == role).map(|&(_, id)| id)
    }

    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The ids that `skip_special_tokens` drops: all but the unknown one.
    pub fn skipped(&self) -> impl Iterator<Item = u32> {
        self.ids.iter().copied().filter(|&id| Some(id) != self.unknown)
    }

    /// Whether `id` is a special token, other than the unknown one.
    pub fn is_marker(&self, id: u32) -> bool {
        Some(id) != self.unknown && self.ids.contains(&id)
    }

    /// Whether a text can become a special token that it does not spell.
    pub fn has_normalized(&self) -> bool {
        self.found_by_segmenter || self.normalized.tokens().iter().any(|(_, token)| token.special)
    }

    /// The spans of the special tokens that are written in `text`, in order.
    pub fn find_in(&self, text: &str) -> Vec<Span> {
        let found = self.written.find_in(text).chain(self.normalized.find_in(text));
        let mut spans: Vec<_> = found.filter(|it| it.1.special).map(|(.., at)| Span::new(at.start, at.end)).collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, last| next.start < last.end);
        spans
    }
}
