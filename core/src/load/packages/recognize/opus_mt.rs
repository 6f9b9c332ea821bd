//! An original OPUS-MT release, whose text goes through its `preprocess.sh` before Marian sees it.
//!
//! The early ones have Moses's tokenizer and BPE. The later ones have SentencePiece, and but for the
//! script they are the folders that Transformers reads.

use std::sync::LazyLock;

use regex::Regex;

use super::ctranslate2::Ctranslate2;
use super::preprocess_script::{Script, Tokenizer};
use crate::families::moses::{self, preprocessing::Filter};
use crate::files::{LoadError, Location, ModelInfo};
use crate::load::packages::contents::Contents;
use crate::load::settings::ModelSettings;
use crate::load::vocab_file::VocabSettings;

pub const MARIAN_VOCABS: [&str; 5] = ["vocab.json", "vocab.yml", "*src.vocab.yml", "*src.vocab", "*.vocab.yml"];
const KIND: &str = "marian";
const ADVICE: &str = "set `normalize_punctuation` to load the model without this script";

/// A release with BPE codes.
pub fn find_bpe(contents: &Contents, converted: Option<&Ctranslate2>) -> Result<Option<ModelSettings>, LoadError> {
    let Some(codes) = contents.find_listed(&["source.bpe"])? else { return Ok(None) };
    let mut keys = contents.env.keys();
    let (mut vocab, mut settings): (_, moses::Settings) = (VocabSettings::take(&mut keys)?, keys.finish()?);

    let Script { mut filters, tokenizer } = script(contents)?.unwrap_or_else(|| Script {
        filters: if settings.normalize_punctuation.is_some() { Vec::new() } else { released_filters() },
        tokenizer: Some(Tokenizer { aggressive_dash_splits: true, escape: true }),
    });
    let untokenized = "this model's preprocess.sh does not run tokenizer.perl; describe the model in a TOML file with \
                       `kind = \"bpe\"`";
    let tokenizer = tokenizer.ok_or_else(|| contents.error(untokenized))?;
    settings.aggressive_dash_splits.get_or_insert(tokenizer.aggressive_dash_splits);
    settings.escape.get_or_insert(tokenizer.escape);
    filters.push(Filter::SeparateSigns);
    (settings.filters, settings.needs_language) = (filters, true);

    let bpe = settings.bpe.get_or_insert_default();
    bpe.codes.get_or_insert(codes);
    bpe.target_codes = bpe.target_codes.take().or(contents.find_listed(&["target.bpe"])?);

    let ids = find_vocab(contents, converted)?;
    vocab.vocab = Some(ids);
    vocab.add_eos.get_or_insert(!converted.is_some_and(Ctranslate2::adds_eos));
    Ok(Some(ModelSettings { vocab, info: languages(contents)?, ..ModelSettings::new(KIND, settings) }))
}

/// What goes before SentencePiece in a release that has that.
pub fn filters(contents: &Contents) -> Result<Vec<Filter>, LoadError> {
    match script(contents)?.unwrap_or_default() {
        Script { filters, tokenizer: None } => Ok(filters),
        _ => Err(contents.error(format!(
            "this model's preprocess.sh runs tokenizer.perl before SentencePiece, which tokend does not support; \
             {ADVICE}"
        ))),
    }
}

/// Only the link in a release's README names its languages. A group, such as `ROMANCE`, names none.
pub fn languages(contents: &Contents) -> Result<ModelInfo, LoadError> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"/OPUS-MT-models/(?:([a-z]{2,3})|[^/-]+)-(?:([a-z]{2,3})|[^/-]+)/").expect("a test compiles it")
    });
    let is_release = contents.find_listed(&["preprocess.sh", "source.bpe"])?.is_some();
    let Some(readme) = contents.find_listed(&["README.md"])?.filter(|_| is_release) else {
        return Ok(ModelInfo::default());
    };
    let readme = contents.read(&readme)?;
    let code = |group| Some(LINK.captures(&readme.contents)?.get(group)?.as_str().to_owned());
    Ok(ModelInfo { lang: code(1), described_target_lang: code(2), ..ModelInfo::default() })
}

/// `None` if there is none, or if the model's TOML says how to normalize.
fn script(contents: &Contents) -> Result<Option<Script>, LoadError> {
    let file = contents.find_listed(&["preprocess.sh"])?;
    let file = file.filter(|_| !contents.env.overrides.has("normalize_punctuation"));
    file.map(|file| Script::parse(&contents.read(&file)?, ADVICE)).transpose()
}

/// Every release with BPE codes has these.
fn released_filters() -> Vec<Filter> {
    vec![Filter::ReplaceUnicodePunctuation, Filter::RemoveNonPrinting, Filter::NormalizePunctuation { lang: None }]
}

fn find_vocab(contents: &Contents, converted: Option<&Ctranslate2>) -> Result<Location, LoadError> {
    let vocab = match converted.and_then(|converted| converted.vocab.clone()) {
        Some(vocab) if !contents.env.overrides.has("vocab") => Some(vocab),
        _ => contents.find_for("vocab", &MARIAN_VOCABS)?,
    };
    let missing =
        "this model's ids are in a vocab.yml, which is missing from its folder; add that file, or set `vocab`";
    let vocab = vocab.ok_or_else(|| contents.error(missing))?;
    let has_target_vocab = converted.is_some_and(|converted| converted.target_vocab.is_some())
        || contents.find_listed(&["*trg.vocab.yml", "*trg.vocab"])?.is_some();
    let is_tag = |token: &str| token.starts_with(">>") && token.ends_with("<<");
    let unsupported = if has_target_vocab {
        "a vocabulary for each side"
    } else if contents.read(&vocab)?.vocabulary(None)?.tokens().any(is_tag) {
        "`>>tag<<`s for its target languages"
    } else {
        return Ok(vocab);
    };
    Err(contents.error(format!(
        "this OPUS-MT release has BPE codes and {unsupported}, which tokend supports only with SentencePiece; \
         describe the model in a TOML file with `kind = \"moses\"`"
    )))
}
