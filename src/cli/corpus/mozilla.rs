//! The tokenizers of the script that Mozilla's translation pipeline runs before aligning words.

use clap::ValueEnum;

use tokend_core::files::{LoadError, NoHub};
use tokend_core::load::Definition;
use tokend_core::model::Model;

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Tokenizer {
    Icu,
    SacreMoses,
    FastMoses,
}

impl Tokenizer {
    pub fn load(self) -> Result<Model, LoadError> {
        let toml = match self {
            Self::Icu => "kind = 'icu'",
            Self::SacreMoses => "kind = 'moses'",
            Self::FastMoses => "kind = 'moses'\ndialect = 'fast'",
        };
        Definition::built_in("tokenizer", toml)?.load(&NoHub)
    }
}
