//! One model as its TOML, or its folder or file alone, describes it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::Deserialize;
use toml::Spanned;

use super::examples::Example;
use super::packages::{Dictionaries, Package};
use super::settings::ModelSettings;
use crate::engine::EncodePlan;
use crate::families::{KINDS, Kind};
use crate::files::{
    Folder, Hub, LoadError, Location, ModelInfo, TomlFile, TomlTable, absolute_lexically, has_extension,
};
use crate::model::{Coverage, Defaults, Model};
use crate::text::Language;

/// When a server loads a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Load {
    /// At its start.
    #[default]
    Eager,
    /// At the first request for it.
    Lazy,
}

/// The keys that any model may have. The rest are its kind's.
#[derive(Deserialize)]
struct CommonKeys {
    kind: Option<Spanned<String>>,
    description: Option<String>,
    #[serde(default)]
    optional: bool,
    load: Option<Load>,
    #[serde(default)]
    aliases: Vec<String>,
    #[serde(default)]
    defaults: Defaults,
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
        keys.take(&[
            "kind",
            "description",
            "optional",
            "load",
            "aliases",
            "defaults",
            "lang",
            "target_lang",
            "src_lang",
            "tgt_lang",
            "examples",
        ])
    }
}

pub struct Definition {
    pub name: String,
    pub description: Option<String>,
    /// Whether the service starts even if this model fails to load.
    pub optional: bool,
    /// Unset, it is the server's setting.
    pub load: Option<Load>,
    /// Further names.
    pub aliases: Vec<String>,
    pub defaults: Defaults,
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
        let CommonKeys {
            kind,
            description,
            optional,
            load,
            aliases,
            mut defaults,
            lang,
            target_lang,
            src_lang,
            tgt_lang,
            examples,
        } = CommonKeys::take(&mut keys)?;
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
        let (lang, target_lang) =
            (lang.or(src_lang).or(defaults.lang.take()), target_lang.or(tgt_lang).or(defaults.target_lang.take()));
        let info = ModelInfo { lang, target_lang, ..ModelInfo::default() };
        Ok(Self { name, description, optional, load, aliases, defaults, toml, info, examples, package, settings })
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
        let (description, load, aliases, defaults, info, examples, settings) = Default::default();
        // Nobody has vouched for what was only dropped into a folder, and it may be half copied.
        Self {
            name,
            description,
            optional: true,
            load,
            aliases,
            defaults,
            toml,
            info,
            examples,
            package: Some(package),
            settings,
        }
    }

    /// The model's TOML file, or the file or folder of a model that needs none.
    pub fn path(&self) -> &Path {
        &self.toml.path
    }

    /// Its name, and then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }

    /// Whether `other` says the same of the same model. The files that they name may differ all the same.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.toml.path, &self.toml.text, &self.package) == (&other.toml.path, &other.toml.text, &other.package)
    }

    /// The folder or file that its package is, if that is on this machine.
    pub fn package_path(&self) -> Option<PathBuf> {
        Some(self.folder().join(self.package.as_ref()?.local_path()?))
    }

    /// What its TOML and, once that is recognized, its package say of its languages.
    pub fn coverage(&self) -> Coverage {
        Coverage::described(&self.settings.get().map_or_else(|| self.info.clone(), |it| it.info(&self.info)))
    }

    /// Whether only loading it tells all of its languages.
    pub fn may_be_multilingual(&self) -> bool {
        let is_group = |code: &String| Language::new(code, None).base().len() != 2;
        let has_group =
            self.settings.get().is_some_and(|it| it.info.described_target_lang.as_ref().is_some_and(is_group));
        has_group || matches!(self.kind(), "nllb" | "m2m100" | "mbart" | "mbart50")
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
            let settings = self.settings_of(package, hub)?;
            self.settings.get_or_init(|| settings);
        }
        Ok(())
    }

    fn settings_of(&self, package: &Package, hub: &dyn Hub) -> Result<ModelSettings, LoadError> {
        let mut overrides = self.toml.table()?;
        CommonKeys::take(&mut overrides)?;
        let settings = package.recognize(overrides, self.folder(), hub)?;
        settings.check().map_err(|cause| self.toml.error(None, cause))?;
        Ok(settings)
    }

    /// Loads the model, and checks it against its examples.
    pub fn load(&self, hub: &dyn Hub) -> Result<Model, LoadError> {
        // What was recognized earlier may not fit the files of now.
        let earlier = self.package.as_ref().filter(|_| self.settings.get().is_some());
        let again = earlier.map(|package| self.settings_of(package, hub)).transpose()?;
        self.recognize(hub)?;
        let settings = again.as_ref().or(self.settings.get()).expect("it has been recognized");
        let mut model = settings.load(self.path(), &self.info, &self.defaults, hub)?;
        EncodePlan::check_defaults(&model).map_err(|cause| self.toml.error(None, format!("`defaults`: {cause}")))?;
        for example in &self.examples {
            example.get_ref().check(&mut model).map_err(|cause| self.toml.error(Some(example.span()), cause))?;
        }
        Ok(model)
    }
}

fn find_kind(name: Option<Spanned<String>>, toml: &TomlFile) -> Result<&'static Kind, LoadError> {
    let kinds = KINDS.iter().map(|kind| format!("`{}`", kind.name)).collect::<Vec<_>>().join(", ");
    let name = name.ok_or_else(|| {
        toml.error(None, format!("missing key `kind`; set it to one of {kinds}, or set `path` instead"))
    })?;
    let known = KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name.get_ref()));
    known.ok_or_else(|| toml.error(Some(name.span()), format!("unknown kind `{name}`, expected one of {kinds}")))
}

/// A folder has no extension, whatever dots its name has.
fn model_name(path: &Path) -> Result<String, LoadError> {
    let name = if path.is_dir() { path.file_name() } else { path.file_stem() }.and_then(|name| name.to_str());
    name.map(str::to_owned)
        .ok_or_else(|| LoadError::new(path.display(), "a model's name must be valid UTF-8; rename the file"))
}
