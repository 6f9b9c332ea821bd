//! One model as its TOML, or its folder or file alone, describes it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Deserialize;
use toml::Spanned;

use super::examples::Example;
use super::packages::{Dictionaries, Package};
use super::settings::ModelSettings;
use crate::families::{KINDS, Kind};
use crate::files::{
    Folder, Hub, LoadError, Location, ModelInfo, TomlFile, TomlTable, absolute_lexically, has_extension,
};
use crate::model::Model;

/// The keys that any model may have. The rest are its kind's.
#[derive(Deserialize)]
struct CommonKeys {
    kind: Option<Spanned<String>>,
    description: Option<String>,
    #[serde(default)]
    optional: bool,
    lang: Option<String>,
    target_lang: Option<String>,
    /// Transformers' names for `lang` and `target_lang`.
    src_lang: Option<String>,
    tgt_lang: Option<String>,
    #[serde(default)]
    examples: Vec<Spanned<Example>>,
}

impl CommonKeys {
    fn take(keys: &mut TomlTable) -> Result<Self, LoadError> {
        keys.take(&["kind", "description", "optional", "lang", "target_lang", "src_lang", "tgt_lang", "examples"])
    }
}

pub struct Definition {
    pub name: String,
    pub description: Option<String>,
    /// Whether the service starts even if this model fails to load.
    pub optional: bool,
    /// For a model without a TOML, an empty file at the model's own path.
    toml: TomlFile,
    info: ModelInfo,
    examples: Vec<Spanned<Example>>,
    package: Option<Package>,
    /// Unset until a package has been recognized.
    settings: OnceLock<ModelSettings>,
}

impl Definition {
    pub fn parse(name: String, toml: TomlFile, dictionaries: &Dictionaries) -> Result<Self, LoadError> {
        let mut keys = toml.table()?;
        let CommonKeys { kind, description, optional, lang, target_lang, src_lang, tgt_lang, examples } =
            CommonKeys::take(&mut keys)?;
        let (package, settings) = if kind.is_none() && keys.has("path") {
            (Some(Package::parse(keys, &toml, dictionaries)?), OnceLock::new())
        } else {
            let settings = ModelSettings::parse(find_kind(kind, &toml)?, keys)?;
            settings.check().map_err(|cause| toml.error(None, cause))?;
            (None, settings.into())
        };
        for example in &examples {
            example.get_ref().check_keys().map_err(|cause| toml.error(Some(example.span()), cause))?;
        }
        let info = ModelInfo { lang: lang.or(src_lang), target_lang: target_lang.or(tgt_lang), ..ModelInfo::default() };
        Ok(Self { name, description, optional, toml, info, examples, package, settings })
    }

    /// A model whose TOML is in the binary.
    pub fn built_in(name: &str, toml: &str) -> Result<Self, LoadError> {
        let file = TomlFile { path: format!("(built in)/{name}.toml").into(), text: toml.into() };
        Self::parse(name.into(), file, &Dictionaries::new())
    }

    /// The model that a TOML file describes, or that a file or folder is, wherever it lies.
    pub fn at(path: &Path, dictionaries: &Dictionaries) -> Result<Self, LoadError> {
        let name = model_name(&absolute_lexically(path))?;
        if has_extension(path, "toml") {
            return Self::parse(name, TomlFile::read(path.into())?, dictionaries);
        }
        let path = if path.file_name().is_some() { path.into() } else { absolute_lexically(path) };
        Ok(Self::without_toml(name, Package::at(&path, dictionaries), path))
    }

    /// The model that a repository is, or a folder or file in one. Its address is its name.
    pub fn on_hub(address: &str, dictionaries: &Dictionaries) -> Result<Self, LoadError> {
        Folder::try_from(address.to_owned()).map_err(|cause| LoadError::new(address, cause))?;
        Ok(Self::without_toml(address.into(), Package::on_hub(address, dictionaries), address.into()))
    }

    fn without_toml(name: String, package: Package, path: PathBuf) -> Self {
        let toml = TomlFile { path, text: String::new() };
        let (description, info, examples, settings) = Default::default();
        Self { name, description, optional: false, toml, info, examples, package: Some(package), settings }
    }

    /// The model's TOML file, or the file or folder of a model that needs none.
    pub fn path(&self) -> &Path {
        &self.toml.path
    }

    /// What the model's relative paths start from.
    pub fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(Path::new(""))
    }

    pub fn kind(&self) -> &'static str {
        self.settings.get().map_or("package", |settings| settings.kind)
    }

    /// For a package that has not been recognized, only the local paths that its TOML names.
    pub fn files(&self) -> Vec<&Location> {
        self.settings
            .get()
            .map_or_else(|| self.package.iter().flat_map(|it| &it.local_paths).collect(), ModelSettings::files)
    }

    /// Whether the model's TOML names anything on the hub.
    pub fn may_download(&self) -> bool {
        let is_on_hub = |location: &&Location| matches!(location, Location::Hub(_));
        self.package.as_ref().is_some_and(|package| package.names_the_hub) || self.files().iter().any(is_on_hub)
    }

    /// Finds a package's kind and files by looking into it. [`load`](Self::load) does this too.
    pub fn recognize(&self, hub: &dyn Hub) -> Result<(), LoadError> {
        if let (Some(package), None) = (&self.package, self.settings.get()) {
            let mut overrides = self.toml.table()?;
            CommonKeys::take(&mut overrides)?;
            let settings = package.recognize(overrides, self.folder(), hub)?;
            settings.check().map_err(|cause| self.toml.error(None, cause))?;
            self.settings.get_or_init(|| settings);
        }
        Ok(())
    }

    /// Loads the model, and checks it against its examples.
    pub fn load(&self, hub: &dyn Hub) -> Result<Model, LoadError> {
        self.recognize(hub)?;
        let mut model = self.settings.get().expect("it has been recognized").load(self.path(), &self.info, hub)?;
        for example in &self.examples {
            example.get_ref().check(&mut model).map_err(|cause| self.toml.error(Some(example.span()), cause))?;
        }
        Ok(model)
    }
}

fn find_kind(name: Option<Spanned<String>>, toml: &TomlFile) -> Result<&'static Kind, LoadError> {
    let kinds = KINDS.iter().map(|kind| format!("`{}`", kind.name)).collect::<Vec<_>>().join(", ");
    let name =
        name.ok_or_else(|| toml.error(None, format!("missing key `kind`, which is one of {kinds}, or else `path`")))?;
    let known = KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name.get_ref()));
    known.ok_or_else(|| toml.error(Some(name.span()), format!("unknown kind `{name}`, expected one of {kinds}")))
}

/// A folder has no extension, whatever dots its name has.
fn model_name(path: &Path) -> Result<String, LoadError> {
    let name = if path.is_dir() { path.file_name() } else { path.file_stem() }.and_then(|name| name.to_str());
    name.map(str::to_owned).ok_or_else(|| LoadError::new(path.display(), "a model's name must be UTF-8"))
}
