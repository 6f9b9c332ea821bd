//! A model's special tokens: their roles, the frame they make, and how to find them in a text.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};
use serde::Serialize;
use utoipa::ToSchema;

use super::{EncodeOptions, Tokens};
use crate::parts::Vocabulary;
use crate::text::{Span, Strings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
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
#[derive(Clone, Default)]
pub struct Frame {
    pub before: Vec<u32>,
    pub after: Vec<u32>,
}

impl Frame {
    pub fn len(&self) -> usize {
        self.before.len() + self.after.len()
    }
}

/// The frames of an input.
#[derive(Clone, Default)]
pub struct Framing {
    pub alone: Frame,
    /// Around a text, and around its pair.
    pub paired: [Frame; 2],
    /// The type id of a pair and its frame. That of a text is 0.
    pub pair_type: u32,
}

impl Framing {
    /// One frame for each text of an input.
    #[inline]
    pub fn frames(&self, has_pair: bool) -> &[Frame] {
        if has_pair { &self.paired } else { std::slice::from_ref(&self.alone) }
    }

    #[inline]
    pub fn len(&self, has_pair: bool) -> usize {
        self.frames(has_pair).iter().map(Frame::len).sum()
    }
}

/// The usual case, in which a text has the same frame with a pair as without.
impl From<[Frame; 2]> for Framing {
    fn from(paired: [Frame; 2]) -> Self {
        Self { alone: paired[0].clone(), paired, pair_type: 1 }
    }
}

pub struct Specials {
    roles: Vec<(Role, u32)>,
    framing: Framing,
    /// Finds the spellings of `ids`.
    finder: AhoCorasick,
    ids: Vec<u32>,
}

impl Specials {
    /// The tokens with a role are special, and so are `others`.
    pub fn new(
        vocabulary: &Vocabulary,
        roles: Vec<(Role, u32)>,
        others: impl IntoIterator<Item = u32>,
        framing: impl Into<Framing>,
    ) -> Result<Self, BuildError> {
        let ids: Vec<u32> = roles.iter().map(|&(_, id)| id).chain(others).collect();
        let spellings = ids.iter().map(|&id| vocabulary.token(id));
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings)?;
        Ok(Self { roles, framing: framing.into(), finder, ids })
    }

    /// For a kind that has no special token.
    pub fn none() -> &'static Self {
        static NONE: LazyLock<Specials> = LazyLock::new(|| {
            Specials::new(&Vocabulary::new(Strings::default()), Vec::new(), [], Framing::default())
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

    /// Every special token.
    pub(super) fn ids(&self) -> &[u32] {
        &self.ids
    }

    pub(super) fn framing(&self) -> &Framing {
        &self.framing
    }

    /// Lets `encode` add the tokens of `text`. With `parse_special_tokens`, it is given each part
    /// between spelled-out special tokens as a text of its own.
    #[inline]
    pub fn encode_around(
        &self,
        text: &str,
        options: &EncodeOptions,
        tokens: &mut Tokens,
        mut encode: impl FnMut(&str, &mut Tokens),
    ) {
        if !options.parse_special_tokens {
            return encode(text, tokens);
        }
        let (mut start, mut words) = (0, 0);
        for special in self.finder.find_iter(text).map(Some).chain([None]) {
            let first = tokens.len();
            encode(&text[start..special.map_or(text.len(), |found| found.start())], tokens);
            words = tokens.places.relocate(first, start, words);
            if let Some(found) = special {
                tokens.push(self.ids[found.pattern()], Span::new(found.start(), found.end()), words);
                (start, words) = (found.end(), words + 1);
            }
        }
    }
}
