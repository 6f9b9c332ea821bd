//! Refuses IndicTrans2, whose files would pass for NLLB's or Marian's.

use super::ctranslate2::Ctranslate2;
use crate::files::LoadError;
use crate::load::packages::contents::Contents;

const REFUSAL: &str = "this is IndicTrans2, which tokend does not support: its text must be normalized, \
                       transliterated and given two language tags, as IndicTransToolkit does. For text that is \
                       already prepared in that way, describe the SentencePiece file in a TOML file with `kind`";

/// A `convention` says that the user knows what the model is.
pub fn refuse(contents: &Contents, converted: Option<&Ctranslate2>) -> Result<(), LoadError> {
    if contents.env.overrides.has("convention") {
        return Ok(());
    }
    let has_files = contents.lists("vocab/model.SRC") || contents.lists("model.SRC");
    // NLLB has these tags too, but one vocabulary for both sides.
    let has_tags = match converted.filter(|converted| !has_files && converted.target_vocab.is_some()) {
        Some(converted) => converted.has_tokens(contents, &["eng_Latn", "hin_Deva"])?,
        None => false,
    };
    if has_files || has_tags { Err(contents.error(REFUSAL)) } else { Ok(()) }
}
