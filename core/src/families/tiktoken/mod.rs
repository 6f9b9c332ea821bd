//! A rank file, with the tokens of tiktoken's `encode_ordinary`.

mod encodings;

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::byte_level::{ByteBpe, ByteLevel};
use crate::algorithms::split::{Split, Syntax};
use crate::algorithms::word_cache::CacheId;
use crate::algorithms::{TokenBytes, Vocabulary, byte_level};
use crate::families::KindSettings;
use crate::files::{File, LoadError, Loader, Location, MAX_IDS, required};
use crate::model::{AddedToken, Decoder, Dialect, Pipeline, Role, SpecialTokens};
use encodings::{END_OF_TEXT, Encoding};

pub const KIND: &str = "tiktoken";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub file: Option<Location>,
    encoding: Option<Encoding>,
    pattern: Option<String>,
    special_tokens: Option<BTreeMap<String, u32>>,
    pad_token: Option<String>,
}

impl KindSettings for Settings {
    fn files(&self) -> Vec<&Location> {
        self.file.iter().collect()
    }

    fn check(&self) -> Result<(), String> {
        required("file", self.file.as_ref())?;
        match self.special_tokens.iter().flatten().find(|&(token, &id)| token.is_empty() || id >= MAX_IDS) {
            Some((token, _)) => {
                Err(format!("the special token `{token}` must not be empty, and its id must be below {MAX_IDS}"))
            }
            None => self.split().map(drop),
        }
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let file = loader.text("file", &self.file)?;
        let special = self.special_tokens.clone().or(self.encoding.map(Encoding::special_tokens));
        let special = loader.option("special_tokens", special, BTreeMap::new());
        loader.option("pattern", self.pattern(), "");
        loader.option("pad_token", self.pad_token.as_deref(), "");
        let pipeline = self.pipeline(read_ranks(&file)?, &special).map_err(|cause| file.error(cause))?;
        Ok(pipeline.deduplicated(&loader.fingerprint(KIND, 0).to_string()))
    }
}

impl Settings {
    fn pattern(&self) -> Option<&str> {
        self.pattern.as_deref().or(self.encoding.map(Encoding::pattern))
    }

    fn split(&self) -> Result<Split, String> {
        let pattern = self
            .pattern()
            .ok_or("missing key `encoding`; set it to a name such as `cl100k_base`, or set `pattern` instead")?;
        Split::new(pattern, Syntax::Tiktoken, true)
            .map_err(|error| format!("`pattern` is not a valid regular expression: {error}"))
    }

    /// `tokens` are by id, and a gap is empty.
    fn pipeline(&self, mut tokens: Vec<Vec<u8>>, special: &BTreeMap<String, u32>) -> Result<Pipeline, String> {
        let ordinary: Vec<u32> = (0..).zip(&tokens).filter(|(_, token)| !token.is_empty()).map(|(id, _)| id).collect();
        if let Some(encoding) = self.encoding.filter(|it| it.ranks() != ordinary.len() && self.special_tokens.is_none())
        {
            let (found, wanted) = (ordinary.len(), encoding.ranks());
            return Err(format!(
                "this file has {found} tokens, but the chosen `encoding` has {wanted}; set `encoding` to the one that \
                 the file belongs to"
            ));
        }
        let mut texts: Vec<String> =
            tokens.iter().map(|it| it.iter().copied().map(byte_level::char_of).collect()).collect();
        for (token, &id) in special {
            if ordinary.binary_search(&id).is_ok() {
                return Err(format!(
                    "the special token `{token}` has the id {id}, which a token of this file already has; give it an \
                     unused id"
                ));
            }
            let len = tokens.len().max(id as usize + 1);
            tokens.resize(len, Vec::new());
            texts.resize(len, String::new());
            (tokens[id as usize], texts[id as usize]) = (token.clone().into(), token.clone());
        }
        let vocabulary = Vocabulary::new(texts.iter().collect());
        if let Some(id) = vocabulary.shadowed().into_iter().find(|id| ordinary.binary_search(id).is_ok()) {
            return Err(format!("the token of rank {id} is listed twice"));
        }
        let bpe = ByteBpe::new(
            TokenBytes::new(tokens.iter(), |token, bytes| bytes.extend_from_slice(token)),
            &ordinary,
            None,
            true,
        );
        if let Some(byte) = bpe.missing_byte() {
            return Err(format!(
                "this file has no token for the byte {byte:#04x}, so it is not a tiktoken rank file, or it is \
                 incomplete; download it again"
            ));
        }
        let special_tokens = self.special_tokens(special)?;
        let decoder = Decoder::skipping(&vocabulary, special_tokens.skipped());
        let (splits, cache_ids) = (vec![self.split()?], [(); _].map(|()| CacheId::unique()));
        let segmenter = ByteLevel { vocabulary, bpe, splits, adds_prefix_space: false, cache_ids };
        Ok(Pipeline { special_tokens, decoder, ..Pipeline::new(segmenter) })
    }

    fn special_tokens(&self, special: &BTreeMap<String, u32>) -> Result<SpecialTokens, String> {
        let mut roles = Vec::from_iter(special.get(END_OF_TEXT).map(|&id| (Role::Eos, id)));
        if let Some(token) = &self.pad_token {
            roles.push((
                Role::Pad,
                *special.get(token).ok_or(format!(
                    "there is no special token `{token}`; set `pad_token` to one of the model's special tokens"
                ))?,
            ));
        }
        let tokens = special.iter().map(|(token, &id)| (id, AddedToken::new(token, true))).collect();
        SpecialTokens::from_added(tokens, roles, Dialect::default()).map_err(|error| error.to_string())
    }
}

/// Each line is a token in Base64, and its rank, which is its id.
fn read_ranks(file: &File<String>) -> Result<Vec<Vec<u8>>, LoadError> {
    let mut tokens = Vec::new();
    for (number, line) in (1..).zip(file.contents.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()) {
        let entry = line.split_once(char::is_whitespace).and_then(|(token, rank)| {
            Some((BASE64_STANDARD.decode(token).ok()?, rank.trim_start().parse().ok().filter(|&rank| rank < MAX_IDS)?))
        });
        let invalid =
            || file.error(format!("this line must have a token in Base64 and a rank below {MAX_IDS}")).at_line(number);
        let (token, rank): (_, u32) = entry.ok_or_else(invalid)?;
        tokens.resize(tokens.len().max(rank as usize + 1), Vec::new());
        if !std::mem::replace(&mut tokens[rank as usize], token).is_empty() {
            return Err(file.error(format!("the rank {rank} is listed twice")).at_line(number));
        }
    }
    Ok(tokens)
}
