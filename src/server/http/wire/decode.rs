//! What the routes that decode take.

use serde::Deserialize;
use serde_json::value::RawValue;
use tokend_core::model::Side;
use utoipa::ToSchema;

use super::Text;
use crate::server::http::schemas::{self, Layout};

/// The body of every route that decodes. `L` holds one raw list, or many.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DecodeRequest<'a, L> {
    /// A name that `/v1/models` lists.
    #[serde(borrow)]
    #[schema(value_type = String)]
    pub model: Text<'a>,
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
    /// Drop special tokens, but never the unknown one.
    #[schema(default = true)]
    pub skip_special_tokens: Option<bool>,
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
