//! Sudachi's words, by the library that SudachiPy wraps, with its default settings.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sudachi::analysis::stateful_tokenizer::StatefulTokenizer;
use sudachi::config::{Config, SurfaceProjection};
use sudachi::dic::description::DescriptionError;
use sudachi::dic::dictionary::JapaneseDictionary;
use sudachi::dic::storage::{Storage, SudachiDicData};
use sudachi::prelude::{Mode, Morpheme, MorphemeList, SudachiError};

use super::{Analyzer, Method, chunk_len};
use crate::files::{File, LoadError, Loader, Location};
use crate::text::{AlignedStr, AlignedString};

const KEY: &str = "sudachi.dictionary";
const MAX_INPUT_BYTES: usize = 49_149;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub dictionary: Option<Location>,
    #[serde(alias = "sudachi_split_mode")]
    pub split_mode: Option<SplitMode>,
    #[serde(alias = "sudachi_projection")]
    pub projection: Option<SurfaceProjection>,
    pub normalize_text: Option<bool>,
    pub trim_whitespace: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub enum SplitMode {
    A,
    B,
    C,
}

impl Settings {
    pub fn load(&self, loader: &mut Loader) -> Result<Method, LoadError> {
        let file = loader.bytes(KEY, &self.dictionary)?;
        let sudachi = Sudachi {
            dictionary: loader.shared(KEY, || dictionary(file))?,
            mode: match loader.option("sudachi.split_mode", self.split_mode, SplitMode::A) {
                SplitMode::A => Mode::A,
                SplitMode::B => Mode::B,
                SplitMode::C => Mode::C,
            },
            projection: loader.option("sudachi.projection", self.projection, SurfaceProjection::Surface),
        };
        Ok(Method::Analyzer {
            analyzer: Analyzer::Sudachi(sudachi),
            normalizes: loader.option("sudachi.normalize_text", self.normalize_text, true),
            trims: loader.option("sudachi.trim_whitespace", self.trim_whitespace, false),
        })
    }
}

/// The dictionary owns its bytes: a mapped file would crash the server when it is overwritten.
fn dictionary(File { path, contents }: File<Vec<u8>>) -> Result<JapaneseDictionary, LoadError> {
    let config = Config::new_embedded().expect("the library's own settings are valid");
    JapaneseDictionary::from_cfg_storage(&config, SudachiDicData::new(Storage::Owned(contents))).map_err(|error| {
        let cause = match error {
            SudachiError::InvalidDescription(DescriptionError::V0Version) => {
                "this dictionary is older than 20260723.1, when the format changed; install a newer one".into()
            }
            error => format!(
                "this file is truncated, damaged, or not Sudachi's `system.dic`: {error}; install the dictionary again"
            ),
        };
        LoadError::new(path.display(), cause)
    })
}

pub struct Sudachi {
    dictionary: Arc<JapaneseDictionary>,
    mode: Mode,
    projection: SurfaceProjection,
}

impl Sudachi {
    pub fn split(
        &self,
        mut rest: AlignedStr,
        buffer: &mut AlignedString,
        mut emit: impl FnMut(AlignedStr),
    ) -> Result<(), String> {
        // Not kept in the scratch, where these two would hold on to the dictionary of an unloaded model.
        let mut tokenizer = StatefulTokenizer::new(&*self.dictionary, self.mode);
        let mut morphemes = MorphemeList::empty(&*self.dictionary);
        let mut limit = MAX_INPUT_BYTES;
        while !rest.text.is_empty() {
            let (text, after) = rest.split_at(chunk_len(rest.text, limit));
            tokenizer.reset().push_str(text.text);
            match tokenizer.do_tokenize().and_then(|()| morphemes.collect_results(&mut tokenizer)) {
                Ok(()) => rest = after,
                // Sudachi's own normalizing made the text grow past another limit.
                Err(SudachiError::InputTooLong(..)) => {
                    limit /= 2;
                    continue;
                }
                Err(error) => return Err(format!("Sudachi failed: {error}")),
            }
            for morpheme in morphemes.iter() {
                let surface = text.slice(morpheme.begin()..morpheme.end());
                emit(self.project(&morpheme).map_or(surface, |form| buffer.rewrite_all(surface, form)));
            }
        }
        Ok(())
    }

    /// The form that stands for a word, unless that is its surface.
    fn project<'m>(&self, word: &'m Morpheme<&JapaneseDictionary>) -> Option<&'m str> {
        let conjugates = || matches!(word.part_of_speech()[0].as_str(), "動詞" | "形容詞" | "助動詞");
        match self.projection {
            SurfaceProjection::Surface => None,
            SurfaceProjection::Normalized => Some(word.normalized_form()),
            SurfaceProjection::Reading => Some(word.reading_form()),
            SurfaceProjection::Dictionary => Some(word.dictionary_form()),
            SurfaceProjection::DictionaryAndSurface => (!conjugates()).then(|| word.dictionary_form()),
            SurfaceProjection::NormalizedAndSurface => (!conjugates()).then(|| word.normalized_form()),
            SurfaceProjection::NormalizedNouns => (word.part_of_speech()[5] == "*").then(|| word.normalized_form()),
        }
    }
}
