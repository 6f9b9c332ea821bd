//! Finds a model's language tokens in its vocabulary.

use super::convention::Convention;
use crate::algorithms::Vocabulary;
use crate::model::{LanguageToken, LanguageTokens, Languages, Tagging};

/// `special` are the ids of the special tokens that have no role.
pub fn find(convention: Convention, vocabulary: &Vocabulary, special: &[u32]) -> Languages {
    let language = |id: u32, code: &str| LanguageToken { code: code.into(), token: vocabulary.token(id).into(), id };
    match convention.library_default_language() {
        // Fine-tuning adds languages of any shape. What is in brackets is a marker, such as `<mask>`.
        Some(placeholder) => {
            let tokens = special.iter().map(|&id| (id, vocabulary.token(id)));
            let tokens = tokens.filter(|(_, token)| !token.starts_with(['<', '[']) || is_bracketed_language(token));
            let languages = tokens.map(|(id, token)| language(id, convention.language_of(token).unwrap_or(token)));
            LanguageTokens::new(Tagging::Both { placeholder }, languages).into()
        }
        // Marian's tags are ordinary tokens.
        None => {
            let tags = (0..)
                .zip(vocabulary.tokens())
                .filter_map(|(id, token)| Some(language(id, convention.language_of(token)?)));
            LanguageTokens::new(Tagging::Target, tags).into()
        }
    }
}

/// Whether `token` is a language as other models write theirs, such as `<2tyv>` or `[tyv_Cyrl]`.
fn is_bracketed_language(token: &str) -> bool {
    token.starts_with("<2") || Convention::Nllb.language_of(token.trim_matches(['<', '>', '[', ']'])).is_some()
}
