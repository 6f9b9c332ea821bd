//! The steps around a segmenter's join: dropping special tokens before it, and cleaning up the text after it.

use foldhash::HashSet;

use super::segmenter::{Encoded, JoinOptions};
use super::tokens::Tokens;
use crate::algorithms::Vocabulary;
use crate::text::Strings;

#[derive(Default)]
pub struct Decoder {
    /// By id: whether `skip_special_tokens` drops the token. Empty where the segmenter drops them itself.
    skipped: Vec<bool>,
    /// SentencePiece's `▁`, and the added tokens that it goes before, since they lose their space when encoded.
    pub(super) spaced: Option<(u32, HashSet<u32>)>,
    /// The characters that a text loses at its ends.
    pub trimmed: Option<fn(char) -> bool>,
    /// The token that every translation starts with. `skip_special_tokens` drops it too.
    pub target_prefix: Option<String>,
    pub underscore_to_space: bool,
}

impl Decoder {
    /// A decoder that skips the tokens of these `ids`, also under any other id that they have.
    pub fn skipping(vocabulary: &Vocabulary, ids: impl IntoIterator<Item = u32>) -> Self {
        let mut skipped = vec![false; vocabulary.len()];
        ids.into_iter().for_each(|id| skipped[id as usize] = true);
        for id in vocabulary.shadowed() {
            skipped[id as usize] |= vocabulary.id(vocabulary.token(id)).is_some_and(|found| skipped[found as usize]);
        }
        Self { skipped, ..Self::default() }
    }

    pub(super) fn skip_too(&mut self, ids: Vec<u32>) {
        ids.into_iter().for_each(|id| self.skipped[id as usize] = true);
    }

    pub(super) fn skips_any(&self) -> bool {
        !self.skipped.is_empty()
    }

    /// Copies `encoded` into one of the buffers, less its special tokens and with a space before each added one.
    pub(super) fn prepare<'a>(
        &self,
        encoded: Encoded<'a>,
        options: JoinOptions,
        vocabulary: &Vocabulary,
        (ids, texts): &'a mut (Vec<u32>, Strings),
    ) -> Encoded<'a> {
        let is_kept = |id: u32| !(options.skip_special_tokens && self.skipped[id as usize]);
        let space_before = |id: Option<u32>, last: Option<u32>| {
            let (space, spaced) = self.spaced.as_ref()?;
            (spaced.contains(&id?) && last.is_some_and(|last| last != *space)).then_some(*space)
        };
        ids.clear();
        texts.clear();
        match encoded {
            _ if !options.skip_special_tokens && self.spaced.is_none() => return encoded,
            Encoded::Ids(given) if self.spaced.is_none() => ids.extend(given.iter().filter(|&&id| is_kept(id))),
            Encoded::Ids(given) => {
                for &id in given.iter().filter(|&&id| is_kept(id)) {
                    ids.extend(space_before(Some(id), ids.last().copied()).into_iter().chain([id]));
                }
            }
            Encoded::Tokens(tokens) => {
                let (mut last, found) = (None, tokens.iter().map(|token| (token, vocabulary.find(token))));
                for (token, id) in found.filter(|(_, id)| id.is_none_or(is_kept)) {
                    space_before(id, last).into_iter().for_each(|space| texts.push(vocabulary.token(space)));
                    texts.push(token);
                    last = id.or(Some(Tokens::NO_ID));
                }
                return Encoded::Tokens(texts);
            }
        }
        Encoded::Ids(ids)
    }

    /// Cleans up the part of `text` from `start` on.
    #[inline]
    pub(super) fn clean_up(&self, text: &mut String, start: usize, options: JoinOptions) {
        if options.is_partial {
            // These may be the first bytes of a character.
            text.truncate(start + text[start..].trim_end_matches(char::REPLACEMENT_CHARACTER).len());
        }
        if let Some(is_trimmed) = self.trimmed {
            text.truncate(start + text[start..].trim_end_matches(is_trimmed).len());
            text.drain(start..text.len() - text[start..].trim_start_matches(is_trimmed).len());
        }
        if let Some(prefix) = self.target_prefix.as_ref().filter(|_| options.skip_special_tokens) {
            match text[start..].strip_prefix(prefix) {
                Some(rest) => _ = text.drain(start..text.len() - rest.strip_prefix(' ').unwrap_or(rest).len()),
                None if options.is_partial && prefix.starts_with(&text[start..]) => text.truncate(start),
                None => {}
            }
        }
        if self.underscore_to_space && text[start..].contains('_') {
            let spaced = text[start..].replace('_', " ");
            text.replace_range(start.., &spaced);
        }
    }
}
