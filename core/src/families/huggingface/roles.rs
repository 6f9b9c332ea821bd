//! Tells which of a file's special tokens has which role.

use crate::algorithms::Vocabulary;
use crate::model::{AddedToken, Role};

/// The tokens that a config gives roles.
pub type NamedTokens = [(Role, String)];

/// The format gives tokens no roles, so without a config they are known by their usual names.
const USUAL_NAMES: [(Role, &[&str]); 7] = [
    (Role::Unk, &["<unk>", "[UNK]"]),
    (Role::Pad, &["<pad>", "[PAD]"]),
    (Role::Bos, &["<s>", "<bos>"]),
    (Role::Eos, &["</s>", "<eos>", "<|endoftext|>"]),
    (Role::Cls, &["<cls>", "[CLS]"]),
    (Role::Sep, &["<sep>", "[SEP]"]),
    (Role::Mask, &["<mask>", "[MASK]"]),
];

pub struct Roles<'a> {
    pub vocabulary: &'a Vocabulary,
    pub added: &'a [(u32, AddedToken)],
    /// What the file's model gives for unknown text, and what the file pads with.
    pub unknown: Option<u32>,
    pub pad_token: Option<&'a str>,
}

impl Roles<'_> {
    pub fn find(&self, named: &NamedTokens) -> Result<Vec<(Role, u32)>, String> {
        let has_config = named.iter().any(|(role, _)| *role != Role::Pad);
        let mut roles = Vec::new();
        for (role, usual) in USUAL_NAMES {
            let id = match (named.iter().find(|(known, _)| *known == role), role) {
                (Some((_, token)), _) => Some(self.vocabulary.find(token).ok_or_else(|| {
                    format!("the vocabulary has no token `{token}`; set `pad_token` to a token that it has")
                })?),
                (None, Role::Pad) => self.pad_token.and_then(|it| self.vocabulary.find(it)).or(self.special(usual)),
                (None, _) if has_config => None,
                (None, Role::Unk) => self.unknown(),
                (None, _) => self.special(usual),
            };
            roles.extend(id.map(|id| (role, id)));
        }
        Ok(roles)
    }

    /// The token that decoding keeps, though it is special.
    pub fn unknown(&self) -> Option<u32> {
        self.unknown.or(self.special(USUAL_NAMES[0].1))
    }

    fn special(&self, names: &[&str]) -> Option<u32> {
        let find = |name: &&str| self.added.iter().find(|(_, token)| token.special && token.content == *name);
        names.iter().find_map(find).map(|&(id, _)| id)
    }
}
