//! Lays out a model's ids: its pieces, and after them its special tokens.

use std::collections::BTreeMap;

use crate::algorithms::Vocabulary;
use crate::files::MAX_IDS;

const FAIRSEQ_SPECIALS: [&str; 4] = ["<s>", "<pad>", "</s>", "<unk>"];
const SENTENCEPIECE_SPECIALS: usize = 3;

/// Tokens by id. An empty one is a gap.
pub struct Layout<'t> {
    known: &'t Vocabulary,
    tokens: Vec<&'t str>,
    /// Where the tokens start that `known` lacks.
    first_added: usize,
    /// The tokens that [`fill`](Self::fill) has given their ids.
    filled: &'t [String],
}

impl<'t> Layout<'t> {
    pub fn new(known: &'t Vocabulary) -> Self {
        Self { known, tokens: known.tokens().collect(), first_added: known.len(), filled: &[] }
    }

    /// fairseq's layout, which moves each piece up by one.
    pub fn shifted(pieces: &'t Vocabulary) -> Self {
        let tokens: Vec<_> = FAIRSEQ_SPECIALS.into_iter().chain(pieces.tokens().skip(SENTENCEPIECE_SPECIALS)).collect();
        Self { known: pieces, first_added: tokens.len(), tokens, filled: &[] }
    }

    /// Gives tokens the ids that a package lists for them, unless they have one or it is taken.
    pub fn insert_added(&mut self, added: &'t BTreeMap<String, u32>) -> Result<(), String> {
        for (token, &id) in added {
            if id >= MAX_IDS {
                return Err(format!("the id of the added token `{token}` is {id}, but ids must be below {MAX_IDS}"));
            }
            let id = id as usize;
            let is_free = id >= self.first_added && self.tokens.get(id).is_none_or(|known| known.is_empty());
            if is_free && self.known.id(token).is_none() && !self.filled.contains(token) {
                self.tokens.resize(self.tokens.len().max(id + 1), "");
                self.tokens[id] = token;
            }
        }
        Ok(())
    }

    /// Gives `appended` the first free ids after the pieces. If any of them has an id, the package has
    /// said which of them its model has.
    pub fn fill(&mut self, appended: &'t [String]) {
        let added = &self.tokens[self.first_added..];
        if appended.iter().any(|token| self.known.id(token).is_some() || added.contains(&token.as_str())) {
            return;
        }
        self.filled = appended;
        let mut appended = appended.iter().map(String::as_str);
        let gaps = self.tokens[self.first_added..].iter_mut().filter(|token| token.is_empty());
        gaps.zip(&mut appended).for_each(|(gap, token)| *gap = token);
        self.tokens.extend(appended);
    }

    pub fn finish(self) -> Vocabulary {
        if self.known.shadowed().is_empty() && self.known.tokens().eq(self.tokens.iter().copied()) {
            return self.known.clone();
        }
        Vocabulary::preferring_first(self.tokens.into_iter().collect())
    }
}
