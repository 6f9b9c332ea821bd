//! A model's special tokens: their roles, the frame they make, and how to find them in a text.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};
use serde::Serialize;

use crate::parts::Vocabulary;
use crate::text::{Span, Strings};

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

/// The ids that a model needs around one text.
#[derive(Clone)]
pub struct Frame {
    pub before: Vec<u32>,
    pub after: Vec<u32>,
}

impl Frame {
    pub const NONE: &[Self; 2] = &[const { Self { before: Vec::new(), after: Vec::new() } }; 2];

    pub fn len(&self) -> usize {
        self.before.len() + self.after.len()
    }
}

pub struct Specials {
    roles: Vec<(Role, u32)>,
    frames: [Frame; 2],
    /// Finds the spellings of `ids`.
    finder: AhoCorasick,
    ids: Vec<u32>,
}

impl Specials {
    /// `frames` go around a text and around its pair. The tokens with a role are special, and so
    /// are `others`.
    pub fn new(
        vocabulary: &Vocabulary,
        roles: Vec<(Role, u32)>,
        others: impl IntoIterator<Item = u32>,
        frames: [Frame; 2],
    ) -> Result<Self, BuildError> {
        let ids: Vec<u32> = roles.iter().map(|&(_, id)| id).chain(others).collect();
        let spellings = ids.iter().map(|&id| vocabulary.token(id));
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings)?;
        Ok(Self { roles, frames, finder, ids })
    }

    /// For a kind that has no special token.
    pub fn none() -> &'static Self {
        static NONE: LazyLock<Specials> = LazyLock::new(|| {
            Specials::new(&Vocabulary::new(Strings::default()), Vec::new(), [], Frame::NONE.clone())
                .expect("there is nothing to find")
        });
        &NONE
    }

    pub fn roles(&self) -> &[(Role, u32)] {
        &self.roles
    }

    pub fn id(&self, role: Role) -> Option<u32> {
        self.roles.iter().find(|(known, _)| *known == role).map(|&(_, id)| id)
    }

    /// Whether `skip_special_tokens` drops `token`: it has a role, and is not the unknown one.
    #[inline]
    pub fn is_skipped(&self, token: &str, vocabulary: &Vocabulary) -> bool {
        self.roles.iter().any(|&(role, id)| role != Role::Unk && vocabulary.token(id) == token)
    }

    pub(super) fn frames(&self) -> &[Frame; 2] {
        &self.frames
    }

    /// Where `text` spells a special token, and which.
    pub(super) fn find_in(&self, text: &str) -> impl Iterator<Item = (Span, u32)> {
        self.finder.find_iter(text).map(|found| (Span::new(found.start(), found.end()), self.ids[found.pattern()]))
    }
}
