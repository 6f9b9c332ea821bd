//! What the routes that decode take.

use serde::Deserialize;
use serde_json::value::RawValue;
use tokend_core::engine::DecodeField;
use tokend_core::model::Side;
use tokend_core::text::OffsetUnit;
use tokend_core::text::integer::Integer;
use utoipa::ToSchema;

use super::document::TranslationItem;
use super::{Items, Text};
use crate::server::http::schemas::{self, Layout};

/// The body of every route that decodes. `L` holds one raw list, or many.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DecodeRequest<'a, L> {
    /// A name that `/v1/models` lists. Without it, `lang` and `target_lang` choose the model.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub model: Option<Text<'a>>,
    /// Each must be in the vocabulary.
    #[schema(value_type = Option<Vec<u32>>)]
    pub ids: Option<L>,
    /// In place of `ids`. They need not be in the vocabulary.
    #[schema(value_type = Option<Vec<String>>)]
    pub tokens: Option<L>,
    /// As `/v1/documents/encode` gave it.
    #[serde(borrow)]
    #[schema(value_type = Option<Layout>)]
    pub layout: Option<&'a RawValue>,
    /// In place of `ids`: the translation of each segment as text.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<String>>)]
    pub texts: Option<Items<'a>>,
    /// For each segment a matrix: a row for each target token, and a column for each source token.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<Vec<f32>>>>)]
    pub attention: Option<Items<'a>>,
    /// In place of `attention`: for each segment, pairs of a source token and a target token.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<Vec<u32>>>>)]
    pub alignment: Option<Items<'a>>,
    /// There may be fewer lists than segments, and the last may be unfinished. `text` is then what will not change.
    #[schema(default = false)]
    pub partial: Option<bool>,
    /// Each layout, with what the model made of its segments.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<TranslationItem>>)]
    pub documents: Option<Items<'a>>,
    /// Drop special tokens, but never the unknown one.
    #[schema(default = true)]
    pub skip_special_tokens: Option<bool>,
    /// Take out the spaces before punctuation and English contractions, as Transformers does.
    #[schema(default = false)]
    pub clean_up_tokenization_spaces: Option<bool>,
    /// Ids to pass over, such as the -100 of training labels.
    #[schema(value_type = Option<Vec<i64>>)]
    pub ignore_ids: Option<Vec<Integer<i64>>>,
    /// The number of tokens already shown. `text` is then what the others add, less what may still change.
    #[schema(value_type = Option<u64>)]
    pub stream_from: Option<Integer<usize>>,
    /// With `stream_from`: no more tokens will come, so nothing is held back.
    #[schema(default = false)]
    pub last: Option<bool>,
    /// `["offsets"]` adds each token's span in the text.
    #[schema(value_type = Option<Vec<schemas::DecodeField>>)]
    pub fields: Option<Vec<DecodeField>>,
    /// What offsets and spans count; `char` by default.
    #[schema(value_type = Option<schemas::OffsetUnit>)]
    pub offset_unit: Option<OffsetUnit>,
    /// Of a translation model; `target` by default.
    #[schema(value_type = Option<schemas::Side>)]
    pub side: Option<Side>,
    /// The text's language, in place of the config's. A kind without rules for languages ignores it.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub lang: Option<Text<'a>>,
    /// The language that the text is translated into.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub target_lang: Option<Text<'a>>,
    /// Answer 409 unless the model has this fingerprint.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub fingerprint: Option<Text<'a>>,
}

impl<'a> DecodeRequest<'a, Items<'a>> {
    /// Takes out the one document that it holds, if it has a layout.
    pub fn take_translation(&mut self) -> Option<TranslationItem<'a>> {
        let Self { layout, ids, tokens, texts, attention, alignment, partial, .. } = self;
        Some(TranslationItem {
            layout: layout.take()?,
            ids: ids.take(),
            tokens: tokens.take(),
            texts: texts.take(),
            attention: attention.take(),
            alignment: alignment.take(),
            partial: partial.take(),
        })
    }
}

impl<L> DecodeRequest<'_, L> {
    pub fn has_document_keys(&self) -> bool {
        let has_links = self.attention.is_some() || self.alignment.is_some();
        has_links || self.texts.is_some() || self.layout.is_some() || self.partial.is_some() || self.documents.is_some()
    }

    /// Whether it has an option that makes sense only for a list that is decoded by itself.
    pub fn has_list_options(&self) -> bool {
        let has_flag = self.clean_up_tokenization_spaces.or(self.last).is_some();
        has_flag || self.ignore_ids.is_some() || self.stream_from.is_some() || self.fields.is_some()
    }
}
