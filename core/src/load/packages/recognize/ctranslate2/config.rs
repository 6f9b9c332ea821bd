//! What a converted model says of its special tokens.

use serde::Deserialize;

/// `config.json`, which Transformers has too.
#[derive(Default, Deserialize)]
pub struct Config {
    pub model_type: Option<String>,
    pub add_source_bos: Option<bool>,
    pub add_source_eos: Option<bool>,
    pub unk_token: Option<String>,
    pub bos_token: Option<String>,
    pub eos_token: Option<String>,
    pub decoder_start_token: Option<String>,
}
