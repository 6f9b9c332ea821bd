//! Ids from another vocabulary than the segmenter's own: a `vocab` file, or a translation model's.
//!
//! A token that this vocabulary lacks keeps its text, and gets the id of the unknown token.

use super::renumbering::Renumbering;
use super::segmenter::Encoded;
use super::token_texts::TokenTexts;
use super::tokens::Tokens;
use crate::algorithms::Vocabulary;
use crate::text::Strings;

pub struct IdMap {
    pub vocabulary: Vocabulary,
    unknown: u32,
    /// Set where the segmenter has ids of its own, which spares looking up their tokens.
    renumbering: Option<Renumbering>,
}

impl IdMap {
    /// `own` is the segmenter's vocabulary, here and below.
    pub fn new(vocabulary: Vocabulary, unknown: u32, own: Option<&Vocabulary>) -> Self {
        Self { renumbering: own.map(|own| Renumbering::new(own, &vocabulary)), vocabulary, unknown }
    }

    /// Gives the rows from `first` on their ids. `texts` are those that the segmenter gave them.
    #[inline]
    pub fn apply(&self, own: Option<&Vocabulary>, texts: &TokenTexts, first: usize, tokens: &mut Tokens) {
        let misses_any =
            self.renumbering.as_ref().is_some_and(|renumbering| renumbering.apply(&mut tokens.ids[first..]));
        if !misses_any && texts.is_empty() {
            return;
        }
        let mut texts = texts.among(first..tokens.len()).peekable();
        for row in first..tokens.len() {
            let missing = || Some(own?.token(Renumbering::missing(tokens.ids[row])?));
            if let Some(text) = texts.next_if(|&(at, _)| at == row).map(|(_, text)| text).or_else(missing) {
                tokens.set_id(row, text, self.vocabulary.find(text), self.unknown);
            }
        }
    }

    /// What the segmenter is to join: its own ids if every token has one, and else their texts.
    pub fn undo<'a>(&self, encoded: Encoded<'a>, ids: &'a mut Vec<u32>, texts: &'a mut Strings) -> Encoded<'a> {
        let has_own_ids = self.renumbering.as_ref().is_some_and(|renumbering| match encoded {
            Encoded::Ids(given) => renumbering.undo(given.iter().copied().map(Some), ids),
            Encoded::Tokens(tokens) => renumbering.undo(tokens.iter().map(|token| self.vocabulary.find(token)), ids),
        });
        match encoded {
            _ if has_own_ids => Encoded::Ids(ids),
            Encoded::Ids(given) => {
                texts.clear();
                given.iter().for_each(|&id| texts.push(self.vocabulary.token(id)));
                Encoded::Tokens(texts)
            }
            Encoded::Tokens(_) => encoded,
        }
    }
}
