//! MeCab's words, from its own compiled dictionaries.
//!
//! The files are read into structures of our own and never looked at again. Only what decides the
//! words is kept: no feature string is.

mod category;
mod costs;
mod dictionary;
mod files;
mod lattice;

use std::sync::Arc;

use serde::Deserialize;

pub use lattice::Lattice as Workspace;

use super::{Analyzer, Method};
use crate::files::{Folder, LoadError, Loader, Location};
use crate::text::AlignedStr;
use dictionary::{Dictionary, Lexicon};

const KEY: &str = "mecab.dictionary";
const FILES: [&str; 4] = ["sys.dic", "unk.dic", "char.bin", "matrix.bin"];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub dictionary: Option<DictionaryFiles>,
    #[serde(default)]
    pub user_dictionaries: Vec<Location>,
    pub normalize_text: Option<bool>,
}

#[derive(Deserialize)]
#[serde(from = "Folder")]
pub struct DictionaryFiles([Location; FILES.len()]);

impl From<Folder> for DictionaryFiles {
    fn from(folder: Folder) -> Self {
        Self(FILES.map(|name| folder.file(name)))
    }
}

impl Settings {
    pub fn files(&self) -> impl Iterator<Item = &Location> {
        self.dictionary.iter().flat_map(|files| &files.0).chain(&self.user_dictionaries)
    }

    pub fn load(&self, loader: &mut Loader) -> Result<Method, LoadError> {
        let mut read = |index: usize| {
            loader.bytes(&format!("{KEY}/{}", FILES[index]), self.dictionary.as_ref().map(|files| &files.0[index]))
        };
        let [words, unknown, characters, matrix] = [read(0)?, read(1)?, read(2)?, read(3)?];
        let system = loader.shared(KEY, || Dictionary::new(&words, &unknown, &characters, &matrix))?;
        let mut users = Vec::new();
        for (index, location) in self.user_dictionaries.iter().enumerate() {
            let file = loader.bytes(&format!("mecab.user_dictionaries/{index}"), location)?;
            users.push(system.user_lexicon(&file)?);
        }
        let normalizes = loader.option("mecab.normalize_text", self.normalize_text, true);
        Ok(Method::Analyzer { analyzer: Analyzer::Mecab(Mecab { system, users }), normalizes, trims: false })
    }
}

pub struct Mecab {
    system: Arc<Dictionary>,
    users: Vec<Lexicon>,
}

impl Mecab {
    fn lexicons(&self) -> impl DoubleEndedIterator<Item = &Lexicon> {
        [&self.system.lexicon].into_iter().chain(&self.users)
    }

    pub fn split(&self, text: AlignedStr, lattice: &mut Workspace, mut emit: impl FnMut(AlignedStr)) {
        lattice.best_path(self, text.text).for_each(|word| emit(text.slice(word)));
    }
}
