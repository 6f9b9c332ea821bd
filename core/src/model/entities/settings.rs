//! The `[entities]` table, with the names and defaults of Transformers' `LukeTokenizer`.

use foldhash::HashMap;
use serde::Deserialize;

use super::{Entities, Task};
use crate::algorithms::Vocabulary;
use crate::files::{LoadError, Loader, Location};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub vocab: Location,
    task: Option<Task>,
    max_entity_length: Option<u16>,
    max_mention_length: Option<u8>,
    entity_token_1: Option<String>,
    entity_token_2: Option<String>,
    entity_unk_token: Option<String>,
    entity_pad_token: Option<String>,
    entity_mask_token: Option<String>,
    entity_mask2_token: Option<String>,
}

impl Settings {
    /// The tokens that mark mentions. The model's vocabulary must gain those that it lacks.
    pub fn markers(&self, loader: &mut Loader) -> [&str; 2] {
        [
            loader.option("entities.entity_token_1", self.entity_token_1.as_deref(), "<ent>"),
            loader.option("entities.entity_token_2", self.entity_token_2.as_deref(), "<ent2>"),
        ]
    }

    pub fn load(&self, tokens: &Vocabulary, loader: &mut Loader) -> Result<Entities, LoadError> {
        let file = loader.text("entities.vocab", &self.vocab)?;
        let ids: HashMap<String, u32> = serde_json::from_str(&file.contents).map_err(|error| {
            file.error(format!("{error}; this file must be a JSON object that maps entities to their ids"))
                .at_line(error.line())
        })?;
        let mut id = |key: &'static str, named: &Option<String>, default| {
            let name = loader.option(key, named.as_deref(), default);
            ids.get(name).copied().ok_or_else(|| {
                file.error(format!(
                    "the entity vocabulary has no `{name}`; add it, or set `{key}` to an entity that it has"
                ))
            })
        };
        let unknown = id("entities.entity_unk_token", &self.entity_unk_token, "[UNK]")?;
        let padding = id("entities.entity_pad_token", &self.entity_pad_token, "[PAD]")?;
        let mask = id("entities.entity_mask_token", &self.entity_mask_token, "[MASK]")?;
        let second_mask = id("entities.entity_mask2_token", &self.entity_mask2_token, "[MASK2]")?;
        let task = loader.option("entities.task", Some(self.task), None);
        Ok(Entities {
            ids,
            unknown,
            padding,
            masks: [mask, second_mask],
            markers: self.markers(loader).map(|marker| tokens.id(marker).expect("the vocabulary has gained it")),
            task,
            max_entity_length: match task {
                Some(Task::Entity) => 1,
                Some(Task::Pair) => 2,
                _ => loader.option("entities.max_entity_length", self.max_entity_length, 32).into(),
            },
            max_mention_length: loader.option("entities.max_mention_length", self.max_mention_length, 30).into(),
        })
    }
}
