//! The options of one document, resolved against its model.

use super::protection::Protection;
use crate::model::{EncodeOptions, Model};

/// How a document is to be prepared.
pub struct Plan<'a> {
    pub model: &'a Model,
    pub options: EncodeOptions,
    pub lang: Option<&'a str>,
    pub target_lang: Option<&'a str>,
    pub prefix: &'a str,
    pub protection: Protection,
    pub max_segments: usize,
}
