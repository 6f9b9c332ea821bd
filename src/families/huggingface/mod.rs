//! Any `tokenizer.json`, through the tokenizers library.
//!
//! The library turns one text into tokens. Frames, truncation and padding stay ours, as for every
//! kind, so those that the file stores apply only on request.

mod specials;

use std::panic;

use serde::Deserialize;
use tokenizers::{
    AddedVocabulary, Decoder, Model, ModelWrapper, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer,
};

use crate::model::load::{File, LoadError, Loader, Location, MOST_IDS, Recipe};
use crate::model::{DecodeOptions, EncodeOptions, Encoded, Language, Scratch, Specials, Tokenizer, Tokens};
use crate::parts::Vocabulary;
use crate::text::Span;

pub const KIND: &str = "huggingface";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    file: Location,
    pad_token: Option<String>,
}

impl Recipe for Settings {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn revision(&self) -> u32 {
        1
    }

    fn files(&self) -> Vec<&Location> {
        vec![&self.file]
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        let pad_token = loader.option("pad_token", Some(self.pad_token.as_deref()), None);
        Ok(Box::new(HuggingFace::new(&loader.text("file", &self.file)?, pad_token)?))
    }
}

pub struct HuggingFace {
    library: tokenizers::Tokenizer,
    /// The library's added tokens, but set to leave a special token's spelling as text.
    ordinary_added: AddedVocabulary,
    vocabulary: Vocabulary,
    specials: Specials,
}

impl HuggingFace {
    pub fn new(file: &File<String>, pad_token: Option<&str>) -> Result<Self, LoadError> {
        // The library meets some damage, such as a template that names no token, with a panic.
        let outcome = panic::catch_unwind(|| Self::parse(file, pad_token));
        outcome.unwrap_or_else(|_| Err(file.fault("the tokenizers library cannot read this file; it is damaged")))
    }

    fn parse(file: &File<String>, pad_token: Option<&str>) -> Result<Self, LoadError> {
        let mut library: tokenizers::Tokenizer = serde_json::from_str(&file.contents)
            .map_err(|error| file.fault(format!("this is no tokenizer.json: {error}")).at_line(error.line()))?;
        let stored_pad = library.get_padding().map(|padding| padding.pad_token.clone());
        library.with_padding(None).with_truncation(None).map_err(|cause| file.fault(cause))?;
        // Answers are cached, so they must not be left to chance.
        if let ModelWrapper::BPE(bpe) = library.get_model()
            && bpe.dropout.is_some()
        {
            let mut bpe = bpe.clone();
            bpe.dropout = None;
            library.with_model(bpe);
        }
        let mut ordinary_added = library.get_added_vocabulary().clone();
        ordinary_added.set_encode_special_tokens(true);
        let vocabulary = vocabulary(&library).map_err(|cause| file.fault(cause))?;
        let specials = specials::of(&library, &vocabulary, pad_token, stored_pad.as_deref());
        Ok(Self { specials: specials.map_err(|cause| file.fault(cause))?, library, ordinary_added, vocabulary })
    }

    fn encode_finding(&self, added: &AddedVocabulary, text: &str, tokens: &mut Tokens) {
        let outcome = self.split(added, text).and_then(|split| match tokens.places.are_wanted() {
            true => self.push_placed(split, text, tokens),
            false => {
                let parts = split.get_splits(OffsetReferential::Normalized, OffsetType::None);
                for token in parts.into_iter().flat_map(|(.., tokens)| tokens).flatten() {
                    self.push(token.id, &token.value, Span::default(), 0, tokens);
                }
                Ok(())
            }
        });
        outcome.unwrap_or_else(|cause| tokens.fail(format!("the tokenizers library failed: {cause}")));
    }

    /// The library's stages, called one by one so that each request can choose `added`.
    fn split(&self, added: &AddedVocabulary, text: &str) -> tokenizers::Result<PreTokenizedString> {
        let mut split = added.extract_and_normalize(self.library.get_normalizer(), text);
        if let Some(pre_tokenizer) = self.library.get_pre_tokenizer() {
            pre_tokenizer.pre_tokenize(&mut split)?;
        }
        split.tokenize(|word| self.library.get_model().tokenize(word.get()))?;
        Ok(split)
    }

    fn push_placed(&self, split: PreTokenizedString, text: &str, tokens: &mut Tokens) -> tokenizers::Result<()> {
        // The library trims a span by a count of characters, which would leave bytes inside one.
        let unit = if text.is_ascii() { OffsetType::Byte } else { OffsetType::Char };
        let encoding = self.library.post_process(split.into_encoding(None, 0, unit)?, None, false)?;
        let starts: Vec<usize> = text.char_indices().map(|(start, _)| start).collect();
        let byte = |char_index: usize| starts.get(char_index).copied().unwrap_or(text.len());
        for (row, &(start, end)) in encoding.get_offsets().iter().enumerate() {
            let (span, word) = (Span::new(byte(start), byte(end)), encoding.get_word_ids()[row].unwrap_or(0));
            self.push(encoding.get_ids()[row], &encoding.get_tokens()[row], span, word, tokens);
        }
        Ok(())
    }

    /// An unknown piece keeps its spelling, and an added token the spaces that it took in.
    fn push(&self, id: u32, spelling: &str, span: Span, word: u32, tokens: &mut Tokens) {
        tokens.push(id, span, word);
        if spelling != self.vocabulary.token(id) {
            tokens.spell_last(|text| text.push_str(spelling));
        }
    }
}

impl Tokenizer for HuggingFace {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    fn specials(&self) -> &Specials {
        &self.specials
    }

    fn encode(&self, text: &str, _: Option<Language>, _: &mut Scratch, tokens: &mut Tokens) {
        self.encode_finding(&self.ordinary_added, text, tokens);
    }

    /// The file has its own rules for what stands around a special token.
    fn encode_with(&self, text: &str, options: &EncodeOptions, _: &mut Scratch, tokens: &mut Tokens) {
        let all_added = self.library.get_added_vocabulary();
        self.encode_finding(if options.parse_special_tokens { all_added } else { &self.ordinary_added }, text, tokens);
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, _: &mut Scratch, text: &mut String) {
        let is_kept = |token: &&str| !(options.skip_special_tokens && self.ordinary_added.is_special_token(token));
        let decoded = match (encoded, self.library.get_decoder()) {
            (Encoded::Ids(ids), _) => self.library.decode(ids, options.skip_special_tokens),
            (Encoded::Tokens(tokens), Some(decoder)) => {
                decoder.decode(tokens.iter().filter(is_kept).map(str::to_owned).collect())
            }
            (Encoded::Tokens(tokens), None) => Ok(tokens.iter().filter(is_kept).collect::<Vec<_>>().join(" ")),
        };
        text.push_str(&decoded.expect("none of the library's decoders returns an error"));
    }
}

/// An id that no token has is the empty token.
fn vocabulary(library: &tokenizers::Tokenizer) -> Result<Vocabulary, String> {
    let added = library.get_added_vocabulary().get_added_tokens_decoder();
    let model = library.get_model();
    let last = model.get_vocab().into_values().chain(added.keys().copied()).max().ok_or("it has no tokens")?;
    if last >= MOST_IDS {
        return Err(format!("a token has the id {last}, but ids must be below {MOST_IDS}"));
    }
    let token = |id| added.get(&id).map(|added| added.content.clone()).or_else(|| model.id_to_token(id));
    Ok(Vocabulary::new((0..=last).map(|id| token(id).unwrap_or_default()).collect()))
}
