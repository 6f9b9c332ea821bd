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
    /// The name of a model that `/v1/models` lists. If it is left out, `lang` and `target_lang` choose the model.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub model: Option<Text<'a>>,
    /// The token ids to decode. Each must be in the model's vocabulary.
    #[schema(value_type = Option<Vec<u32>>)]
    pub ids: Option<L>,
    /// The tokens to decode, instead of `ids`. They do not have to be in the vocabulary.
    #[schema(value_type = Option<Vec<String>>)]
    pub tokens: Option<L>,
    /// The layout that `/v1/documents/encode` returned, unchanged.
    #[serde(borrow)]
    #[schema(value_type = Option<Layout>)]
    pub layout: Option<&'a RawValue>,
    /// The translation of each segment as text, instead of `ids` or `tokens`.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<String>>)]
    pub texts: Option<Items<'a>>,
    /// An attention matrix for each segment, which is used to place inline tags. It has a row for each target token and
    /// a column for each source token.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<Vec<f32>>>>)]
    pub attention: Option<Items<'a>>,
    /// For each segment, pairs of a source token's index and a target token's index, instead of `attention`.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<Vec<Vec<u32>>>>)]
    pub alignment: Option<Items<'a>>,
    /// Whether the translation is still being generated. There may then be fewer lists than segments, and the last may
    /// be unfinished. The response has only the text that can no longer change.
    #[schema(default = false)]
    pub partial: Option<bool>,
    /// The documents to rebuild, each as its layout and the translations of its segments.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<TranslationItem>>)]
    pub documents: Option<Items<'a>>,
    /// Whether to leave special tokens out of the text. This never removes the unknown token.
    #[schema(default = true)]
    pub skip_special_tokens: Option<bool>,
    /// Whether to remove the spaces before punctuation and English contractions, as Transformers does.
    #[schema(default = false)]
    pub clean_up_tokenization_spaces: Option<bool>,
    /// Ids to skip, such as the -100 in training labels.
    #[schema(value_type = Option<Vec<i64>>)]
    pub ignore_ids: Option<Vec<Integer<i64>>>,
    /// For streaming, the number of tokens that were already decoded. The response then has only the text that the
    /// later tokens add, without any part that may still change.
    #[schema(value_type = Option<u64>)]
    pub stream_from: Option<Integer<usize>>,
    /// With `stream_from`, whether these are the last tokens, so that no text is held back.
    #[schema(default = false)]
    pub last: Option<bool>,
    /// Additional fields to return. `["offsets"]` adds each token's span in the text.
    #[schema(value_type = Option<Vec<schemas::DecodeField>>)]
    pub fields: Option<Vec<DecodeField>>,
    /// The unit of offsets and spans. The default is `char`.
    #[schema(value_type = Option<schemas::OffsetUnit>)]
    pub offset_unit: Option<OffsetUnit>,
    /// For a translation model, whether the text is the source or the target. The default is `target`.
    #[schema(value_type = Option<schemas::Side>)]
    pub side: Option<Side>,
    /// The language of the text, which overrides the model's config. A model without language-specific rules ignores
    /// it.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub lang: Option<Text<'a>>,
    /// The language that the text is translated into.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub target_lang: Option<Text<'a>>,
    /// The fingerprint that the model must have. If it has another, the request fails with status 409.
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
