//! The tokens that were added to a model after its vocabulary was made, as Transformers' Python tokenizers take them.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::added_tokens::{AddedToken, Dialect};
use super::pipeline::Pipeline;
use super::special_tokens::SpecialTokens;
use crate::algorithms::Vocabulary;
use crate::files::{Loader, MAX_IDS};

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct SavedToken {
    /// `None` for a token that a config only names.
    pub id: Option<u32>,
    #[serde(flatten)]
    pub token: AddedToken,
}

/// Saved tokens that have their ids.
pub struct Numbered(Vec<(u32, AddedToken)>);

impl Numbered {
    /// Puts `saved` into `vocabulary`. A token without an id gets the next one. A token never replaces
    /// another: where a package gives both one id, each encodes to it, and it decodes to the first.
    pub fn new(saved: &[SavedToken], vocabulary: &mut Vocabulary, loader: &mut Loader) -> Result<Self, String> {
        Self::starting_at(vocabulary.len() as u32, saved, vocabulary, loader)
    }

    /// As [`new`](Self::new), for a vocabulary whose tokens from `first_free` on Transformers does not count.
    pub fn starting_at(
        first_free: u32,
        saved: &[SavedToken],
        vocabulary: &mut Vocabulary,
        loader: &mut Loader,
    ) -> Result<Self, String> {
        let mut next = saved.iter().filter_map(|saved| saved.id?.checked_add(1)).fold(first_free, u32::max);
        let (mut numbered, mut new) = (Vec::new(), BTreeMap::new());
        for SavedToken { id, token } in saved {
            let id = id.or_else(|| vocabulary.find(&token.content)).unwrap_or_else(|| {
                next = next.saturating_add(1);
                next - 1
            });
            if id >= MAX_IDS {
                return Err(format!(
                    "the added token `{}` has the id {id}, but ids must be below {MAX_IDS}",
                    token.content
                ));
            }
            if id as usize >= vocabulary.len() || vocabulary.token(id).is_empty() {
                new.entry(id).or_insert(token.content.as_str());
            }
            numbered.push((id, token.clone()));
        }
        loader.option("appended_tokens", Some(&new), &BTreeMap::new());
        vocabulary.insert(&new);
        Ok(Self(numbered))
    }

    pub fn id(&self, content: &str) -> Option<u32> {
        self.0.iter().find(|(_, token)| token.content == content).map(|&(id, _)| id)
    }

    /// The ids of the special ones.
    pub fn special(&self) -> impl Iterator<Item = u32> {
        self.0.iter().filter(|(_, token)| token.special).map(|&(id, _)| id)
    }

    /// Makes `pipeline` find these tokens. If its segmenter `lowercases`, an ordinary one is found in any case.
    pub fn add_to(self, mut pipeline: Pipeline, lowercases: bool, loader: &mut Loader) -> Result<Pipeline, String> {
        let Self(mut tokens) = self;
        let vocabulary = pipeline.vocabulary().expect("the tokens were numbered in it");
        let special: HashSet<u32> = pipeline.special_tokens.ids().iter().copied().collect();
        let is_listed = |id: u32, token: &AddedToken| vocabulary.token(id) == token.content;
        // A model that has only its usual special tokens keeps the fingerprint of one with no list of them.
        let is_usual = |(id, token): &&(u32, AddedToken)| {
            token.special && !token.single_word && special.contains(id) && is_listed(*id, token)
        };
        loader.option("saved_tokens", Some(Vec::from_iter(tokens.iter().filter(|it| !is_usual(it)))), Vec::new());

        let skipped = tokens.iter().filter(|(id, token)| token.special && is_listed(*id, token)).map(|&(id, _)| id);
        let skipped: Vec<_> = skipped.filter(|&id| Some(id) != pipeline.special_tokens.unknown).collect();
        let ordinary: Vec<_> = tokens.iter().filter(|(_, token)| !token.special).map(|&(id, _)| id).collect();
        let space = vocabulary.find("▁");
        let saved: HashSet<_> = tokens.iter().map(|(_, token)| token.content.clone()).collect();
        let unsaved = pipeline.special_tokens.ids().iter().filter(|&&id| !saved.contains(vocabulary.token(id)));
        tokens.extend(unsaved.map(|&id| (id, AddedToken::new(vocabulary.token(id), true))));

        if lowercases && !ordinary.is_empty() {
            pipeline.normalizers.push(Box::new(|text, _| text.lowercase()));
        }
        for (_, token) in &mut tokens {
            // Lowercasing passes over a token that was added with capitals.
            let keeps_case = lowercases && token.normalized && token.content != token.content.to_lowercase();
            token.normalized = !token.special && !keeps_case && !pipeline.normalizers.is_empty();
        }
        let roles = pipeline.special_tokens.roles().to_vec();
        let mut special_tokens =
            SpecialTokens::from_added(tokens, roles, Dialect::Python).map_err(|it| it.to_string())?;
        special_tokens.unknown = pipeline.special_tokens.unknown;
        pipeline.decoder.skip_too(skipped);
        pipeline.decoder.spaced =
            space.filter(|_| !ordinary.is_empty()).map(|space| (space, ordinary.into_iter().collect()));
        Ok(Pipeline { special_tokens, ..pipeline })
    }
}
