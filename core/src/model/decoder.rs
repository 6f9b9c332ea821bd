//! The steps around a segmenter's join: dropping special tokens before it, and cleaning up the text after it.

use super::segmenter::Encoded;
use crate::algorithms::Vocabulary;
use crate::text::Strings;

#[derive(Default)]
pub struct Decoder {
    /// By id: whether `skip_special_tokens` drops the token. Empty where the segmenter drops them itself.
    skipped: Vec<bool>,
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

    pub(super) fn skips_any(&self) -> bool {
        !self.skipped.is_empty()
    }

    /// Copies `encoded` into one of the buffers, less its special tokens.
    pub(super) fn skip<'a>(
        &self,
        encoded: Encoded,
        vocabulary: &Vocabulary,
        ids: &'a mut Vec<u32>,
        texts: &'a mut Strings,
    ) -> Encoded<'a> {
        let is_kept = |id: u32| !self.skipped[id as usize];
        match encoded {
            Encoded::Ids(given) => {
                ids.clear();
                ids.extend(given.iter().filter(|&&id| is_kept(id)));
                Encoded::Ids(ids)
            }
            Encoded::Tokens(tokens) => {
                texts.clear();
                tokens
                    .iter()
                    .filter(|token| vocabulary.find(token).is_none_or(is_kept))
                    .for_each(|token| texts.push(token));
                Encoded::Tokens(texts)
            }
        }
    }

    /// Cleans up the part of `text` from `start` on.
    #[inline]
    pub(super) fn clean_up(&self, text: &mut String, start: usize, skip_special_tokens: bool) {
        if let Some(is_trimmed) = self.trimmed {
            text.truncate(start + text[start..].trim_end_matches(is_trimmed).len());
            text.drain(start..text.len() - text[start..].trim_start_matches(is_trimmed).len());
        }
        if let Some(prefix) = self.target_prefix.as_ref().filter(|_| skip_special_tokens)
            && let Some(rest) = text[start..].strip_prefix(prefix)
        {
            text.drain(start..text.len() - rest.strip_prefix(' ').unwrap_or(rest).len());
        }
        if self.underscore_to_space && text[start..].contains('_') {
            let spaced = text[start..].replace('_', " ");
            text.replace_range(start.., &spaced);
        }
    }
}
