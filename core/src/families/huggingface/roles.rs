//! Tells which of a file's special tokens has which role.

use serde::Deserialize;
use tokenizers::{ModelWrapper, Tokenizer};

use crate::algorithms::Vocabulary;
use crate::model::Role;

/// The format gives tokens no roles, so they are known by their usual names.
const NAMES: [(Role, &[&str]); 7] = [
    (Role::Unk, &["<unk>", "[UNK]"]),
    (Role::Pad, &["<pad>", "[PAD]"]),
    (Role::Bos, &["<s>", "<bos>"]),
    (Role::Eos, &["</s>", "<eos>", "<|endoftext|>"]),
    (Role::Cls, &["<cls>", "[CLS]"]),
    (Role::Sep, &["<sep>", "[SEP]"]),
    (Role::Mask, &["<mask>", "[MASK]"]),
];

/// `json` is the file that `library` was read from.
pub fn of(
    library: &Tokenizer,
    json: &str,
    vocabulary: &Vocabulary,
    pad_token: Option<&str>,
    stored_pad: Option<&str>,
) -> Result<Vec<(Role, u32)>, String> {
    let id = |token: &str| vocabulary.find(token);
    if let Some(missing) = pad_token.filter(|token| id(token).is_none()) {
        return Err(format!("no token is `{missing}`; set `pad_token`"));
    }
    let unk_token = match library.get_model() {
        ModelWrapper::BPE(model) => model.unk_token.as_deref(),
        ModelWrapper::WordPiece(model) => Some(model.unk_token.as_str()),
        ModelWrapper::WordLevel(model) => Some(model.unk_token.as_str()),
        ModelWrapper::Unigram(_) => unigram_unk_id(json).and_then(|id| vocabulary.tokens().nth(id)),
    };
    let roles = NAMES.into_iter().filter_map(|(role, names)| {
        let named = match role {
            Role::Unk => unk_token,
            Role::Pad => pad_token.or(stored_pad),
            _ => None,
        };
        let usual = names.iter().copied().filter(|name| library.get_added_vocabulary().is_special_token(name));
        Some((role, named.into_iter().chain(usual).find_map(id)?))
    });
    Ok(roles.collect())
}

/// The library reads a unigram model's `unk_id`, but does not expose it.
fn unigram_unk_id(json: &str) -> Option<usize> {
    #[derive(Deserialize)]
    struct File {
        model: Unigram,
    }
    #[derive(Deserialize)]
    struct Unigram {
        unk_id: Option<usize>,
    }
    serde_json::from_str::<File>(json).ok()?.model.unk_id
}
