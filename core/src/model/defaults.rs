//! `[defaults]`: the options of a model for the requests that leave them out.

use serde::{Deserialize, Serialize};

use super::field::Field;
use super::truncation::{Direction, Padding, Strategy};
use crate::text::OffsetUnit;

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Defaults {
    pub fields: Option<Vec<Field>>,
    pub offset_unit: Option<OffsetUnit>,
    pub add_special_tokens: Option<bool>,
    pub parse_special_tokens: Option<bool>,
    pub max_length: Option<usize>,
    pub truncation: Option<Strategy>,
    pub truncation_side: Option<Direction>,
    pub padding: Option<Padding>,
    pub padding_side: Option<Direction>,
    pub skip_special_tokens: Option<bool>,
    pub clean_up_tokenization_spaces: Option<bool>,
    pub lang: Option<String>,
    pub target_lang: Option<String>,
    /// The options of documents, which their own module reads and checks.
    #[serde(flatten)]
    pub others: toml::Table,
}
