//! Numbers a file's added tokens as the library does, whatever ids they are saved with.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::algorithms::Vocabulary;
use crate::files::MAX_IDS;
use crate::model::{AddedToken, SavedToken};

/// Appends the tokens that `vocabulary` lacks, in their order. Returns all of them by id.
pub fn number(saved: &[SavedToken], vocabulary: &mut Vocabulary) -> Result<Vec<(u32, AddedToken)>, String> {
    let (mut new_ids, mut added) = (HashMap::default(), BTreeMap::new());
    for SavedToken { token, .. } in saved.iter().filter(|saved| !saved.token.content.is_empty()) {
        let next = (vocabulary.len() + new_ids.len()) as u32;
        let id =
            vocabulary.id(&token.content).unwrap_or_else(|| *new_ids.entry(token.content.as_str()).or_insert(next));
        if id >= MAX_IDS || added.insert(id, token.clone()).is_some_and(|earlier| earlier != *token) {
            return Err(format!("the added token `{}`", token.content));
        }
    }
    vocabulary.insert(&new_ids.into_iter().map(|(token, id)| (id, token)).collect());
    Ok(added.into_iter().collect())
}
