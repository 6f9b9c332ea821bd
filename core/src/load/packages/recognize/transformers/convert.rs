//! Makes a `tokenizer.json` of `vocab.txt`, or of `vocab.json` and `merges.txt`, as Transformers does.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde_json::json;

use super::arguments::Arguments;
use super::class::Fast;
use crate::algorithms::{byte_level, split};
use crate::families::huggingface::TokenizerJson;
use crate::files::{File, LoadError, Loader, Location};
use crate::load::packages::contents::Contents;
use crate::model::Role;

pub struct VocabularyFiles {
    pub vocab: Location,
    /// `None` for WordPiece.
    pub merges: Option<Location>,
}

/// `None` if the files are missing, or if `fast` is not made from such files.
pub fn find(fast: Fast, contents: &Contents) -> Result<Option<VocabularyFiles>, LoadError> {
    Ok(match fast {
        Fast::Bert => contents.find(&["vocab.txt"])?.map(|vocab| VocabularyFiles { vocab, merges: None }),
        Fast::Gpt2 | Fast::Qwen2 | Fast::Roberta => match contents.find(&["merges.txt"])? {
            None => None,
            merges => contents.find(&["vocab.json"])?.map(|vocab| VocabularyFiles { vocab, merges }),
        },
        _ => None,
    })
}

pub fn to_json(
    files: &VocabularyFiles,
    arguments: &Arguments,
    loader: &mut Loader,
) -> Result<TokenizerJson, LoadError> {
    loader.option("class", Some(Some(format!("{:?}", arguments.fast))), None);
    let vocab = loader.text("vocab", &files.vocab)?;
    match &files.merges {
        None => wordpiece(vocab, arguments),
        Some(merges) => byte_level_bpe(vocab, &loader.text("merges", merges)?, arguments),
    }
}

fn wordpiece(vocab: File<String>, arguments: &Arguments) -> Result<TokenizerJson, LoadError> {
    let ids: BTreeMap<&str, u32> = vocab.contents.lines().map(str::trim_end).zip(0..).collect();
    let model = json!({
        "type": "WordPiece", "vocab": ids, "unk_token": arguments.token(Role::Unk),
        "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
    });
    let mut json = TokenizerJson::new(&model, vocab.path);
    json.normalizer = json!({"type": "BertNormalizer", "clean_text": true});
    json.pre_tokenizer = json!({"type": "BertPreTokenizer"});
    json.decoder = json!({"type": "WordPiece", "prefix": "##", "cleanup": true});
    arguments.bert_template(&mut json).map(|()| json)
}

fn byte_level_bpe(
    vocab: File<String>,
    merges: &File<String>,
    arguments: &Arguments,
) -> Result<TokenizerJson, LoadError> {
    let ids: BTreeMap<String, u32> =
        serde_json::from_str(&vocab.contents).map_err(|error| vocab.error(&error).at_line(error.line()))?;
    let is_byte_level = |token: &String| token.starts_with(byte_level::char_of(b' '));
    if !ids.keys().any(is_byte_level) || ids.keys().any(|token| token.ends_with("</w>")) {
        return Err(
            vocab.error("this is not a byte-level vocabulary such as GPT-2's; use the model's tokenizer.json instead")
        );
    }
    let mut json = TokenizerJson::new(&json!({"type": "BPE", "vocab": ids, "merges": pairs(merges)?}), vocab.path);
    let adds_space = arguments.config.flag("add_prefix_space", false)?;
    let step = |use_regex: bool| json!({"type": "ByteLevel", "add_prefix_space": adds_space, "trim_offsets": true, "use_regex": use_regex});
    (json.pre_tokenizer, json.decoder) = (step(true), step(true));
    match arguments.fast {
        Fast::Roberta => arguments.roberta_template(&mut json)?,
        Fast::Qwen2 => {
            let split =
                json!({"type": "Split", "pattern": {"Regex": split::QWEN}, "behavior": "Isolated", "invert": false});
            json.pre_tokenizer = json!({"type": "Sequence", "pretokenizers": [split, step(false)]});
            json.normalizer = json!({"type": "NFC"});
        }
        _ => {
            if let Some(bos) =
                arguments.token(Role::Bos).filter(|_| arguments.config.raw("add_bos_token") == Some(&true.into()))
            {
                let pair = [(bos, 0), ("$A", 0), ("$B", 1)];
                json.set_template(&pair[..2], &pair);
            }
        }
    }
    Ok(json)
}

/// A merge that is listed twice keeps its first place.
fn pairs(merges: &File<String>) -> Result<Vec<(&str, &str)>, LoadError> {
    let lines = (1..).zip(merges.contents.lines().map(str::trim));
    let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with("#version"));
    let (mut pairs, mut seen) = (Vec::new(), HashSet::default());
    for (number, line) in lines {
        let pair = line.split_once(' ').filter(|(_, right)| !right.contains(' '));
        let pair = pair.ok_or_else(|| {
            merges.error("this line must be a BPE merge: two tokens with a space between them").at_line(number)
        })?;
        pairs.extend(seen.insert(pair).then_some(pair));
    }
    Ok(pairs)
}
