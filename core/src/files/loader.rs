//! Every file and option of a model is read through one [`Loader`], which is how the fingerprint
//! comes to cover them all. Loading blocks.

use std::any::{Any, type_name};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use serde::Serialize;

use super::error::LoadError;
use super::file::{File, read_text};
use super::fingerprint::{Digests, Fingerprint};
use super::hub::Hub;
use super::location::Location;
use super::shared::Shared;
use super::vocab::Format;
use super::{archive, wrong_file_type};
use crate::algorithms::Vocabulary;

/// What a model's TOML, or else its package, says of a model of any kind.
#[derive(Clone, Default)]
pub struct ModelInfo {
    pub lang: Option<String>,
    pub target_lang: Option<String>,
    /// What a Marian package says it translates into. That may be a group, so it never picks a tag.
    pub described_target_lang: Option<String>,
    /// The most tokens that the model reads.
    pub max_length: Option<usize>,
    /// Whether type ids are among the model's inputs.
    pub takes_type_ids: Option<bool>,
}

pub struct Loader<'a> {
    /// What relative paths start from.
    pub folder: &'a Path,
    pub info: &'a ModelInfo,
    /// The files that it has read.
    pub paths: Vec<PathBuf>,
    /// The size of their contents.
    pub bytes_read: usize,
    hub: &'a dyn Hub,
    digests: Digests,
    /// Most translation models have one vocabulary for both sides.
    last_vocabulary: Option<(VocabularyKey, File<Vocabulary>)>,
    ahead: Vec<Ahead>,
}

/// A thread that builds something, and holds it. Dropping this waits for the thread.
struct Ahead(Option<JoinHandle<Box<dyn Send>>>);

impl Drop for Ahead {
    fn drop(&mut self) {
        drop(self.0.take().map(JoinHandle::join));
    }
}

/// The setting that names a vocabulary, and the unknown token that it was read with.
type VocabularyKey = (String, Option<String>);

impl<'a> Loader<'a> {
    pub fn new(folder: &'a Path, info: &'a ModelInfo, hub: &'a dyn Hub) -> Self {
        let (paths, bytes_read, digests, last_vocabulary, ahead) = Default::default();
        Self { folder, info, paths, bytes_read, hub, digests, last_vocabulary, ahead }
    }

    /// Reads the binary file that the setting `key` names.
    pub fn bytes<'l>(&mut self, key: &str, file: impl Into<Option<&'l Location>>) -> Result<File<Vec<u8>>, LoadError> {
        let path = self.resolve(key, file.into())?;
        let contents = archive::read(&path).map_err(|error| LoadError::new(path.display(), error))?;
        wrong_file_type::check(&contents).map_err(|cause| LoadError::new(path.display(), cause))?;
        self.digests.add(key, [contents.as_slice()]);
        self.bytes_read += contents.len();
        Ok(File { path, contents })
    }

    /// Has another thread `build` a [`Shared`] value from a binary file that is still to be read, so that the value
    /// is ready by then. Whatever is wrong with the file's contents shows only then.
    pub fn build_ahead<T: Send + 'static>(
        &mut self,
        file: &Location,
        build: impl FnOnce(File<Vec<u8>>) -> T + Send + 'static,
    ) -> Result<(), LoadError> {
        let path = file.resolve(self.folder, self.hub)?;
        let work = move || Box::new(archive::read(&path).map(|contents| build(File { path, contents }))) as _;
        self.ahead.push(Ahead(thread::Builder::new().spawn(work).ok()));
        Ok(())
    }

    /// Reads the text file that the setting `key` names. How it was saved (a byte order mark, its
    /// line ends) does not reach the fingerprint.
    pub fn text<'l>(&mut self, key: &str, file: impl Into<Option<&'l Location>>) -> Result<File<String>, LoadError> {
        let path = self.resolve(key, file.into())?;
        let contents = read_text(&path)?;
        wrong_file_type::check(contents.as_bytes()).map_err(|cause| LoadError::new(path.display(), cause))?;
        self.digests.add(key, contents.lines().flat_map(|line| [line.as_bytes(), b"\n"]));
        self.bytes_read += contents.len();
        Ok(File { path, contents })
    }

    /// Reads the [vocabulary](File::vocabulary) that the setting `key` names.
    pub fn vocabulary(
        &mut self,
        key: &str,
        file: &Location,
        unk_token: Option<&str>,
    ) -> Result<File<Vocabulary>, LoadError> {
        let wanted = (key.to_owned(), unk_token.map(str::to_owned));
        let last = self.last_vocabulary.take().filter(|(known, _)| *known == wanted);
        let read = last.map_or_else(|| self.read_vocabulary(key, file, unk_token), |(_, read)| Ok(read))?;
        Ok(self.last_vocabulary.insert((wanted, read)).1.clone())
    }

    fn read_vocabulary(
        &mut self,
        key: &str,
        file: &Location,
        unk_token: Option<&str>,
    ) -> Result<File<Vocabulary>, LoadError> {
        let file = self.text(key, file)?;
        let vocabulary = file.vocabulary(unk_token)?;
        // These carriage returns are no line ends, so they must reach the fingerprint.
        if file.vocabulary_format() == Format::Lines && vocabulary.tokens().any(|token| token.ends_with('\r')) {
            self.digests.add(key, vocabulary.tokens().flat_map(|token| [token.as_bytes(), b"\n"]));
        }
        Ok(File { path: file.path, contents: vocabulary })
    }

    fn resolve(&mut self, key: &str, file: Option<&Location>) -> Result<PathBuf, LoadError> {
        let file = required(key, file).map_err(|cause| LoadError::new(self.folder.display(), cause))?;
        file.resolve(self.folder, self.hub).inspect(|path| self.paths.push(path.clone()))
    }

    /// What `build` makes of the files read so far under the keys that start with `prefix`. The result
    /// is in memory once, however many models have files of the same contents.
    pub fn shared<T: Any + Send + Sync>(
        &self,
        prefix: &str,
        build: impl FnOnce() -> Result<T, LoadError>,
    ) -> Result<Arc<T>, LoadError> {
        static BUILT: Shared<dyn Any + Send + Sync> = Shared::new();
        let digests = self.digests.digests(prefix);
        let key = digests.iter().map(|digest| &digest[..]).chain([type_name::<T>().as_bytes()]);
        let value = BUILT.get_or_build(key, || build().map(|value| Arc::new(value) as _))?;
        Ok(value.downcast().expect("the key has the type"))
    }

    /// The value of a setting that bears on the tokens: the `given` one, or else the `baseline`.
    ///
    /// A value equal to its baseline stays out of the fingerprint, so that a release can add settings
    /// and keep the fingerprints it had. A baseline must therefore never change. To change a default,
    /// pass the new one as `given`.
    pub fn option<T: Serialize + PartialEq>(&mut self, key: &'static str, given: Option<T>, baseline: T) -> T {
        let Some(value) = given.filter(|value| *value != baseline) else { return baseline };
        let json = serde_json::to_vec(&value).expect("settings are plain data");
        self.digests.add(key, [json.as_slice()]);
        value
    }

    pub fn fingerprint(&self, kind: &str, revision: u32) -> Fingerprint {
        self.digests.fingerprint(kind, revision)
    }
}

/// The value of a key that neither a model's TOML nor its package may leave out.
pub fn required<T>(key: &str, value: Option<T>) -> Result<T, String> {
    value.ok_or_else(|| format!("missing key `{key}`"))
}
