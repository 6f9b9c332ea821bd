//! Gives a model's tokens their ids: its pieces, its convention's special tokens, and those that were added to it.

use std::collections::BTreeMap;

use super::convention::{Convention, LanguageCodes, MASK};
use super::layout::Layout;
use super::settings::Settings;
use crate::algorithms::Vocabulary;
use crate::files::Loader;
use crate::model::{Numbered, SavedToken};
use crate::text::language;

const DEFAULT_EXTRA_IDS: u16 = 100;

impl Settings {
    /// `own` is the vocabulary of the pieces, and `listed` the model's vocabulary file. Returns the
    /// model's own, its saved tokens, and the ids of its special ones.
    pub(super) fn ids(
        &self,
        convention: Convention,
        own: &Vocabulary,
        listed: Option<&Vocabulary>,
        loader: &mut Loader,
    ) -> Result<(Vocabulary, Numbered, Vec<u32>), String> {
        let appended = convention.appended_tokens(
            loader.option("language_codes", self.language_codes, LanguageCodes::M2m100),
            loader.option("extra_ids", self.extra_ids, DEFAULT_EXTRA_IDS),
        );
        loader.option("added_tokens", Some(&self.added_tokens), &BTreeMap::new());
        if self.fast.is_some() && convention.names_languages() && appended.iter().all(|token| own.id(token).is_none()) {
            return Err(
                "this vocabulary has none of the language codes of its tokenizer class, so Transformers would encode \
                 each as the unknown token; check the tokenizer class"
                    .into(),
            );
        }
        let is_shifted = convention.is_shifted() && listed.is_none() && self.model.is_some();
        let mask = Vec::from_iter(is_shifted.then(|| MASK.to_owned()));
        // M2M100 counts its languages from the end of its vocabulary, whatever ids they are saved with.
        let fixed = if convention == Convention::M2m100 { &appended[..] } else { &[] };
        let lay_out = |added: &BTreeMap<String, u32>| {
            let mut layout = if is_shifted { Layout::shifted(own) } else { Layout::new(listed.unwrap_or(own)) };
            layout.fill(fixed);
            layout.insert_added(added)?;
            layout.fill(&appended);
            layout.fill(&mask);
            Ok::<_, String>(layout.finish())
        };

        let mut vocabulary = lay_out(&self.added_tokens)?;
        let mut saved = self.saved_tokens.clone();
        saved.retain(|saved| !self.is_converted || vocabulary.find(&saved.token.content).is_some());
        for SavedToken { id, token } in &mut saved {
            if self.is_converted || fixed.contains(&token.content) || self.was_moved(&token.content, *id) {
                *id = None;
            }
        }
        // Some packages have their languages' ids only in tokenizer.json.
        let is_elsewhere = |it: &SavedToken| it.id.zip(vocabulary.find(&it.token.content)).is_some_and(|(a, b)| a != b);
        if saved.iter().any(is_elsewhere) {
            let in_json = saved.iter().filter_map(|saved| Some((saved.token.content.clone(), saved.id?)));
            let all = in_json.chain(self.added_tokens.clone()).collect();
            vocabulary = lay_out(loader.option("all_added_tokens", Some(&all), &self.added_tokens))?;
        }
        let after_saved = self.saved_tokens.iter().filter_map(|saved| saved.id?.checked_add(1));
        let first_free = after_saved.fold((vocabulary.len() - fixed.len().min(vocabulary.len())) as u32, u32::max);
        let saved = Numbered::starting_at(first_free, &saved, &mut vocabulary, loader)?;

        let named = appended.iter().chain(self.added_tokens.keys());
        let mut special: Vec<_> = named.filter_map(|token| vocabulary.find(token)).collect();
        // A converted model lists the languages that were added to it only here, after the others.
        if let Some(&first) = special.iter().min().filter(|_| convention.names_languages() && listed.is_some()) {
            let is_language = |&id: &u32| convention.language_of(vocabulary.token(id)).is_some_and(language::is_code);
            special.extend((first..vocabulary.len() as u32).filter(is_language));
        }
        special.extend(saved.special().filter(|&id| convention.language_of(vocabulary.token(id)).is_some()));
        special.sort_unstable();
        special.dedup();
        Ok((vocabulary, saved, special))
    }

    /// Whether the model's TOML gives `token` another id than its package does.
    fn was_moved(&self, token: &str, saved_id: Option<u32>) -> bool {
        self.added_tokens.get(token).is_some_and(|&id| Some(id) != saved_id)
    }
}
