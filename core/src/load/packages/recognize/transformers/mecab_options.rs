//! `mecab_option`, which is a command line for MeCab.

use std::path::Path;

use super::config::TransformersConfig;
use crate::files::{Folder, LoadError, Location};
use crate::load::packages::contents::Contents;

const KEY: &str = "mecab_kwargs/mecab_option";

#[derive(Default)]
pub struct MecabOptions {
    pub dictionary: Option<Folder>,
    pub user_dictionaries: Vec<Location>,
}

impl MecabOptions {
    /// Reads only the dictionaries that are wanted, since the model's TOML may give the others.
    pub fn read(
        config: &TransformersConfig,
        contents: &Contents,
        wants_dictionary: bool,
        wants_user_dictionaries: bool,
    ) -> Result<Self, LoadError> {
        let line: String = config.get(KEY)?.unwrap_or_default();
        let mut words =
            shlex::split(&line).ok_or_else(|| config.invalid(KEY, "a quotation mark is never closed"))?.into_iter();
        let mut options = Self::default();
        while let Some(word) = words.next() {
            let (flag, attached) = match word.starts_with("--") {
                true => word.split_once('=').unwrap_or((&word, "")),
                false => word.split_at_checked(2).unwrap_or((&word, "")),
            };
            let value = if attached.is_empty() { words.next().unwrap_or_default() } else { attached.into() };
            match flag {
                "-u" | "--userdic" if wants_user_dictionaries => {
                    let found = value.split(',').map(|path| user_dictionary(path, config, contents));
                    options.user_dictionaries = found.collect::<Result<_, _>>()?;
                }
                "-d" | "--dicdir" if wants_dictionary => {
                    let folder =
                        Path::new(&value).is_absolute().then(|| Folder::try_from(value.clone()).ok()).flatten();
                    let unknown = || {
                        config.invalid(
                            KEY,
                            format!(
                                "tokend does not take the dictionary from this option; set `{value}` as `dictionary` \
                                 under `[mecab]` in the model's TOML file"
                            ),
                        )
                    };
                    options.dictionary = Some(folder.ok_or_else(unknown)?);
                }
                // A format changes no word, and nor does an empty file of settings.
                "-u" | "--userdic" | "-d" | "--dicdir" | "-O" | "--output-format-type" => {}
                "-r" | "--rcfile" if value == "/dev/null" => {}
                _ => {
                    return Err(config
                        .invalid(KEY, format!("tokend supports the MeCab options `-d` and `-u`, but not `{flag}`")));
                }
            }
        }
        Ok(options)
    }
}

/// The path is of the machine that saved the model, so a file of its name in the package comes first.
fn user_dictionary(path: &str, config: &TransformersConfig, contents: &Contents) -> Result<Location, LoadError> {
    let in_package = contents.find(&[path.rsplit(['/', '\\']).next().unwrap_or(path)])?;
    let elsewhere = || Some(Path::new(path)).filter(|path| path.is_absolute() && path.is_file());
    in_package.or_else(|| elsewhere().map(|path| Location::Path(path.into()))).ok_or_else(|| {
        let remedy = "put it in the model's folder, or set `user_dictionaries` under `[mecab]`";
        config.invalid(KEY, format!("the user dictionary `{path}` is missing; {remedy}"))
    })
}
