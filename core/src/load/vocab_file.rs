//! Ids from a `vocab` file, for a kind that has none of its own or lets them be replaced.

use serde::Deserialize;

use crate::files::{File, LoadError, Loader, Location, TomlTable};
use crate::model::{Pipeline, Role, SpecialTokens, Template};

const KEYS: [&str; 7] = ["vocab", "unk_token", "bos_token", "eos_token", "pad_token", "add_bos", "add_eos"];

#[derive(Default, PartialEq, Deserialize)]
pub struct VocabSettings {
    pub vocab: Option<Location>,
    pub unk_token: Option<String>,
    bos_token: Option<String>,
    eos_token: Option<String>,
    pad_token: Option<String>,
    add_bos: Option<bool>,
    pub add_eos: Option<bool>,
}

impl VocabSettings {
    pub fn take(keys: &mut TomlTable) -> Result<Self, LoadError> {
        keys.take(&KEYS)
    }

    /// For a kind with ids of its own, which without a `vocab` reads `add_bos` and `add_eos` itself.
    pub fn take_if_named(keys: &mut TomlTable) -> Result<Self, LoadError> {
        if keys.has("vocab") { Self::take(keys) } else { Ok(Self::default()) }
    }

    pub fn check(&self) -> Result<(), String> {
        if self.vocab.is_none() && *self != Self::default() {
            Err("missing key `vocab`, which the options for special tokens need; set it to a vocabulary file".into())
        } else {
            Ok(())
        }
    }

    /// Gives `pipeline` the file's ids, if there is one. A special token may be missing from it only
    /// if nothing names or needs that token.
    pub fn apply(&self, pipeline: Pipeline, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let Some(location) = &self.vocab else { return Ok(pipeline) };
        let File { path, contents: vocabulary } = loader.vocabulary("vocab", location, self.unk_token.as_deref())?;
        let error = |cause: String| LoadError::new(path.display(), cause);
        let add_bos = loader.option("add_bos", self.add_bos, false);
        let add_eos = loader.option("add_eos", self.add_eos, false);
        let mut roles = Vec::new();
        for (role, key, named, default, needed) in [
            (Role::Unk, "unk_token", &self.unk_token, "<unk>", true),
            (Role::Bos, "bos_token", &self.bos_token, "<s>", add_bos),
            (Role::Eos, "eos_token", &self.eos_token, "</s>", add_eos),
            (Role::Pad, "pad_token", &self.pad_token, "<pad>", false),
        ] {
            let token = loader.option(key, named.as_deref(), default);
            match vocabulary.find(token) {
                Some(id) => roles.push((role, id)),
                None if named.is_none() && !needed => {}
                None => {
                    let formats = "a text file with one token on each line, a `.json` or a `.yml`";
                    return Err(error(format!(
                        "the vocabulary has no token `{token}`; set `{key}` to a token that it has, or check that the \
                         file is {formats}"
                    )));
                }
            }
        }
        let special_tokens = SpecialTokens::new(&vocabulary, roles, []).map_err(|cause| error(cause.to_string()))?;
        let added = |role, is_added: bool| special_tokens.id(role).filter(|_| is_added);
        let template = Template::around_each(added(Role::Bos, add_bos), added(Role::Eos, add_eos));
        Ok(Pipeline { template, ..pipeline.with_ids(vocabulary, special_tokens) })
    }
}
