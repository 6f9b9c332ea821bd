//! Runs a `tokenizer.json` on the tokenizers crate, which turns one text into tokens.

use serde::Deserialize;
use tokenizers::DecoderWrapper;
use tokenizers::models::unigram::Unigram;
use tokenizers::{
    AddedVocabulary, Decoder as _, Model, ModelWrapper, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer,
};

use super::json::TokenizerJson;
use super::roles::{NamedTokens, Roles};
use super::template;
use crate::algorithms::{Vocabulary, byte_level};
use crate::files::MAX_IDS;
use crate::model::{
    AddedToken, Encoded, JoinOptions, Pace, Pipeline, Result, Scratch, SegmentOptions, Segmenter, SpecialTokens,
    TokenizeError, Tokens, byte_of, marked_piece,
};
use crate::text::{Buffer, Span};

pub fn pipeline(json: &TokenizerJson, named: &NamedTokens) -> Result<Pipeline, String> {
    HuggingFace::load(json, named).map_err(|error| error.to_string())
}

struct HuggingFace {
    library: tokenizers::Tokenizer,
    /// The library's added tokens, but set to leave a special token that is written in a text as ordinary text.
    ordinary_added: AddedVocabulary,
    vocabulary: Vocabulary,
    unknown: Option<u32>,
}

impl HuggingFace {
    fn load(json: &TokenizerJson, named: &NamedTokens) -> tokenizers::Result<Pipeline> {
        let invalid = |error| format!("this is not a valid tokenizer.json: {error}");
        let mut library: tokenizers::Tokenizer =
            serde_json::from_str(&serde_json::to_string(json)?).map_err(invalid)?;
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
        let vocabulary = vocabulary(&library)?;
        library.with_post_processor(template::post_processor(json, &vocabulary)?);

        let added = library.get_added_tokens_decoder().into_iter();
        let added: Vec<_> = added.map(|(id, token)| (id, AddedToken::new(&token.content, token.special))).collect();
        let unknown = unknown(&library, json, &vocabulary);
        let roles = Roles { vocabulary: &vocabulary, added: &added, unknown, pad_token: json.pad_token() };
        let others = added.iter().filter(|(_, token)| token.special).map(|&(id, _)| id);
        let mut special_tokens = SpecialTokens::new(&vocabulary, roles.find(named)?, others)?;
        (special_tokens.unknown, special_tokens.found_by_segmenter) = (roles.unknown(), true);
        if let (ModelWrapper::Unigram(model), Some(unknown)) = (library.get_model(), unknown) {
            let model = without_pieces(model, special_tokens.ids(), unknown)?;
            library.with_model(model);
        }
        let template = template::of(json, &vocabulary)?;
        let segmenter = Self { unknown: special_tokens.unknown, library, ordinary_added, vocabulary };
        Ok(Pipeline { special_tokens, template, ..Pipeline::new(segmenter) })
    }

    fn encode(&self, added: &AddedVocabulary, text: &str, tokens: &mut Tokens) -> tokenizers::Result<()> {
        let split = self.split(added, text)?;
        if tokens.positions.are_wanted() {
            return self.push_located(split, text, tokens);
        }
        let parts = split.get_splits(OffsetReferential::Normalized, OffsetType::None);
        for token in parts.into_iter().flat_map(|(.., tokens)| tokens).flatten() {
            self.push(token.id, &token.value, Span::default(), 0, tokens);
        }
        Ok(())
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

    fn push_located(&self, split: PreTokenizedString, text: &str, tokens: &mut Tokens) -> tokenizers::Result<()> {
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

    /// An unknown piece keeps its text, and an added token the spaces that it took in.
    fn push(&self, id: u32, token_text: &str, span: Span, word: u32, tokens: &mut Tokens) {
        tokens.push(id, span, word);
        if token_text != self.vocabulary.token(id) {
            tokens.set_last_text(|text| text.push_str(token_text));
        }
    }
}

impl Segmenter for HuggingFace {
    fn pace(&self) -> Pace {
        // Any of its steps may have a pattern that backtracks.
        Pace::Unbounded
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    /// The file has its own rules for what stands around a special token.
    fn segment(&self, text: &str, options: SegmentOptions, _: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let added =
            if options.parse_special_tokens { self.library.get_added_vocabulary() } else { &self.ordinary_added };
        self.encode(added, text, tokens).map_err(failed)
    }

    fn piece(&self, token: &str) -> Vec<u8> {
        let Some(DecoderWrapper::ByteLevel(_)) = self.library.get_decoder() else { return marked_piece(token) };
        let mut bytes = Buffer::default();
        byte_level::append_bytes(token, &mut bytes);
        bytes.into()
    }

    /// The library would drop the unknown token with the other special ones, and leave no trace of it.
    fn join(&self, encoded: Encoded, options: JoinOptions, _: &mut Scratch, text: &mut String) -> Result<()> {
        let unknown = self.unknown.map(|id| self.vocabulary.token(id));
        let is_special = |token: &str| self.ordinary_added.is_special_token(token) && Some(token) != unknown;
        let tokens: Vec<&str> = match encoded {
            Encoded::Ids(ids) => ids.iter().map(|&id| self.vocabulary.token(id)).filter(|it| !it.is_empty()).collect(),
            Encoded::Tokens(tokens) => tokens.iter().collect(),
        };
        let kept = tokens.into_iter().filter(|token| !(options.skip_special_tokens && is_special(token)));
        let mut kept: Vec<_> = kept.map(str::to_owned).collect();
        // One more byte could spoil those before it.
        while options.is_partial && kept.pop_if(|token| byte_of(token).is_some()).is_some() {}
        text.push_str(&match self.library.get_decoder() {
            Some(decoder) => decoder.decode(kept).map_err(failed)?,
            None => kept.join(" "),
        });
        Ok(())
    }
}

/// The library lists special tokens among the pieces, where a text that spells one would become it.
fn without_pieces(model: &Unigram, special: &[u32], unknown: u32) -> tokenizers::Result<Unigram> {
    let mut pieces: Vec<_> = model.iter().cloned().collect();
    for &id in special.iter().chain([&unknown]) {
        pieces.get_mut(id as usize).into_iter().for_each(|(piece, _)| piece.clear());
    }
    Unigram::from(pieces, Some(unknown as usize), model.byte_fallback())
}

fn failed(cause: tokenizers::Error) -> TokenizeError {
    TokenizeError::TokenizerFailed(format!("the tokenizers library failed: {cause}"))
}

/// An id that no token has is the empty token.
fn vocabulary(library: &tokenizers::Tokenizer) -> Result<Vocabulary, String> {
    let added = library.get_added_vocabulary().get_added_tokens_decoder();
    let model = library.get_model();
    let last = model
        .get_vocab()
        .into_values()
        .chain(added.keys().copied())
        .max()
        .ok_or("this tokenizer has no tokens; check that the file is complete")?;
    if last >= MAX_IDS {
        return Err(format!("a token has the id {last}, but ids must be below {MAX_IDS}"));
    }
    let token = |id| added.get(&id).map(|added| added.content.clone()).or_else(|| model.id_to_token(id));
    Ok(Vocabulary::new((0..=last).map(|id| token(id).unwrap_or_default()).collect()))
}

fn unknown(library: &tokenizers::Tokenizer, json: &TokenizerJson, vocabulary: &Vocabulary) -> Option<u32> {
    /// The library reads a unigram model's `unk_id`, but does not expose it.
    #[derive(Deserialize)]
    struct Keys {
        unk_id: Option<u32>,
    }
    match library.get_model() {
        ModelWrapper::BPE(model) => vocabulary.find(model.unk_token.as_deref()?),
        ModelWrapper::WordPiece(model) => vocabulary.find(&model.unk_token),
        ModelWrapper::WordLevel(model) => vocabulary.find(&model.unk_token),
        ModelWrapper::Unigram(_) => serde_json::from_str::<Keys>(json.model.get()).ok()?.unk_id,
    }
}
