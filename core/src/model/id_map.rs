//! Ids from another vocabulary than the segmenter's own: a `vocab` file, or a translation model's.
//!
//! A token that this vocabulary lacks keeps its text, and gets the id of the unknown token.

use std::sync::Arc;

use super::renumbering::Renumbering;
use super::segmenter::Encoded;
use super::token_texts::TokenTexts;
use super::tokens::Tokens;
use crate::algorithms::Vocabulary;
use crate::files::Shared;
use crate::text::Strings;

pub struct IdMap {
    pub vocabulary: Arc<Vocabulary>,
    unknown: u32,
    /// Set where the segmenter has ids of its own, which spares looking up their tokens.
    renumbering: Option<Renumbering>,
    /// What the segmenter's own unknown token is renumbered to.
    own_unknown: Option<u32>,
}

impl IdMap {
    /// `own` is the segmenter's vocabulary, here and below.
    pub fn new(vocabulary: Vocabulary, unknown: u32, own: Option<&Vocabulary>, mut own_unknown: Option<u32>) -> Self {
        let renumbering = own.map(|own| Renumbering::new(own, &vocabulary));
        renumbering.iter().for_each(|renumbering| _ = renumbering.apply(own_unknown.as_mut_slice()));
        static VOCABULARIES: Shared<Vocabulary> = Shared::new();
        let (shadowed, vocabulary) = (format!("{:?}", vocabulary.shadowed()), Arc::new(vocabulary));
        let vocabulary = VOCABULARIES.get_or(vocabulary.tokens().chain([&*shadowed]), &vocabulary);
        Self { vocabulary, unknown, renumbering, own_unknown }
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
                // An added token is known, though it has the spaces that it took in.
                let id = tokens.ids[row];
                match self.own_unknown.is_some_and(|unknown| id != unknown) && Renumbering::missing(id).is_none() {
                    true => tokens.set_id(row, text, None, id),
                    false => tokens.set_id(row, text, self.vocabulary.find(text), self.unknown),
                }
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
