//! Ids for a kind that has none of its own, from a `vocab` file.
//!
//! The kind goes on spelling its tokens and decoding from their texts. Around it, each token is
//! looked up, and one that the file lacks keeps its text and gets the id of the unknown token.

use std::mem;

use serde::Deserialize;

use super::load::{File, LoadError, Loader, Location, Recipe};
use super::tokens::Spellings;
use super::{DecodeOptions, Encoded, Frame, Language, Refusal, Role, Scheme, Scratch, Specials, Tokenizer, Tokens};
use crate::parts::Vocabulary;
use crate::text::Strings;

/// The keys that such a kind takes beside its own.
#[derive(Deserialize)]
pub struct Numbering {
    vocab: Location,
    unk_token: Option<String>,
    bos_token: Option<String>,
    eos_token: Option<String>,
    pad_token: Option<String>,
    add_bos: Option<bool>,
    add_eos: Option<bool>,
}

impl Numbering {
    pub const KEYS: [&str; 7] = ["vocab", "unk_token", "bos_token", "eos_token", "pad_token", "add_bos", "add_eos"];

    /// The recipe for the tokens of `spelled`, with these ids.
    pub fn around(self, spelled: Box<dyn Recipe>) -> Box<dyn Recipe> {
        Box::new(Settings { spelled, numbering: self })
    }

    /// A special token may be missing only if nothing names or needs it.
    fn specials(&self, file: &File<String>, tokens: &Vocabulary, loader: &mut Loader) -> Result<Specials, LoadError> {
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
            match id(tokens, token) {
                Some(id) => roles.push((role, id)),
                None if named.is_none() && !needed => {}
                None => {
                    let formats = "one token a line, `.json` or `.yml`";
                    return Err(file.fault(format!("no token is `{token}`; set `{key}`, or give a file of {formats}")));
                }
            }
        }
        let added = |role, added| roles.iter().filter(|found| added && found.0 == role).map(|found| found.1).collect();
        let frame = Frame { before: added(Role::Bos, add_bos), after: added(Role::Eos, add_eos) };
        Specials::new(tokens, roles, [], [frame.clone(), frame]).map_err(|cause| file.fault(cause))
    }
}

struct Settings {
    spelled: Box<dyn Recipe>,
    numbering: Numbering,
}

impl Recipe for Settings {
    fn kind(&self) -> &'static str {
        self.spelled.kind()
    }

    fn revision(&self) -> u32 {
        self.spelled.revision()
    }

    fn files(&self) -> Vec<&Location> {
        self.spelled.files().into_iter().chain([&self.numbering.vocab]).collect()
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        let file = loader.text("vocab", &self.numbering.vocab)?;
        let vocabulary = file.vocabulary()?;
        let specials = self.numbering.specials(&file, &vocabulary, loader)?;
        let unknown = specials.id(Role::Unk).expect("it is always needed");
        Ok(Box::new(Numbered { spelled: self.spelled.load(loader)?, vocabulary, specials, unknown }))
    }
}

struct Numbered {
    spelled: Box<dyn Tokenizer>,
    vocabulary: Vocabulary,
    specials: Specials,
    unknown: u32,
}

/// Taken out of the scratch while the kind has the use of that.
#[derive(Default)]
struct Workspace {
    spellings: Spellings,
    kept: Strings,
}

impl Tokenizer for Numbered {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    fn specials(&self) -> &Specials {
        &self.specials
    }

    fn languages(&self) -> Vec<&str> {
        self.spelled.languages()
    }

    fn language(&self, code: &str) -> Result<Language, Refusal> {
        self.spelled.language(code)
    }

    fn scheme(&self) -> Option<Scheme> {
        self.spelled.scheme()
    }

    fn encode(&self, text: &str, lang: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        let mut spellings = mem::take(&mut scratch.open::<Workspace>().1.spellings);
        tokens.spell_into(&mut spellings, |tokens| self.spelled.encode(text, lang, scratch, tokens));
        tokens.number(&spellings, self.unknown, |token| id(&self.vocabulary, token));
        scratch.open::<Workspace>().1.spellings = spellings;
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, scratch: &mut Scratch, text: &mut String) {
        let mut kept = mem::take(&mut scratch.open::<Workspace>().1.kept);
        kept.clear();
        let keep = |token: &str| {
            if !(options.skip_special_tokens && self.specials.is_skipped(token, &self.vocabulary)) {
                kept.push(token);
            }
        };
        match encoded {
            Encoded::Ids(ids) => ids.iter().map(|&id| self.vocabulary.token(id)).for_each(keep),
            Encoded::Tokens(tokens) => tokens.iter().for_each(keep),
        }
        self.spelled.decode(Encoded::Tokens(&kept), options, scratch, text);
        scratch.open::<Workspace>().1.kept = kept;
    }
}

/// The empty token only fills the gaps between ids.
#[inline]
fn id(vocabulary: &Vocabulary, token: &str) -> Option<u32> {
    vocabulary.id(token).filter(|_| !token.is_empty())
}
