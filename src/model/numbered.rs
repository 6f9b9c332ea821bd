//! Ids from another vocabulary than a kind's own: a `vocab` file, or a translation model's.
//!
//! The kind goes on as before. Around it, each token is looked up, and one that the vocabulary
//! lacks keeps its text and gets the id of the unknown token.

use std::mem;

use serde::Deserialize;

use super::load::{File, LoadError, Loader, Location, Recipe};
use super::renumbering::Renumbering;
use super::spellings::Spellings;
use super::{
    DecodeOptions, Encoded, Frame, Language, Refusal, Role, Scheme, Scratch, Specials, Tokenizer, Tokens, Truncation,
};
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
            match tokens.find(token) {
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
        Ok(Box::new(Numbered::new(self.spelled.load(loader)?, vocabulary, specials)))
    }
}

pub struct Numbered {
    inner: Box<dyn Tokenizer>,
    vocabulary: Vocabulary,
    specials: Specials,
    unknown: u32,
    /// By id: whether `skip_special_tokens` drops it.
    skipped: Vec<bool>,
    /// Where the kind has ids, which spares looking up their tokens.
    renumbering: Option<Renumbering>,
}

/// Taken out of the scratch while the kind has the use of that.
#[derive(Default)]
struct Workspace {
    spellings: Spellings,
    kept: Strings,
    own_ids: Vec<u32>,
}

impl Numbered {
    /// `specials` must have an unknown token.
    pub fn new(inner: Box<dyn Tokenizer>, vocabulary: Vocabulary, specials: Specials) -> Self {
        let unknown = specials.id(Role::Unk).expect("it is always needed");
        let mut skipped = vec![false; vocabulary.len()];
        specials.ids().iter().for_each(|&id| skipped[id as usize] = id != unknown);
        let renumbering = inner.vocabulary().map(|own| Renumbering::new(own, &vocabulary));
        Self { inner, vocabulary, specials, unknown, skipped, renumbering }
    }

    /// Looks up the rows from `first` on that are `spelled`, or whose own id led nowhere.
    fn look_up(&self, first: usize, spelled: &Spellings, tokens: &mut Tokens) {
        let (own, mut spelled) = (self.inner.vocabulary(), spelled.among(first..tokens.len()).peekable());
        for row in first..tokens.len() {
            let lacking = || Some(own?.token(Renumbering::lacking(tokens.ids[row])?));
            if let Some(text) = spelled.next_if(|&(at, _)| at == row).map(|(_, text)| text).or_else(lacking) {
                tokens.number(row, text, self.vocabulary.find(text), self.unknown);
            }
        }
    }

    /// What the kind is to decode: its own ids if every token has one, and else their texts.
    fn for_inner<'w>(&self, encoded: Encoded, skips: bool, work: &'w mut Workspace) -> Encoded<'w> {
        let is_kept = |id: &Option<u32>| !(skips && id.is_some_and(|id| self.skipped[id as usize]));
        let has_own_ids = self.renumbering.as_ref().is_some_and(|renumbering| match encoded {
            Encoded::Ids(ids) => renumbering.undo(ids.iter().copied().map(Some).filter(is_kept), &mut work.own_ids),
            Encoded::Tokens(tokens) => {
                renumbering.undo(tokens.iter().map(|it| self.vocabulary.find(it)).filter(is_kept), &mut work.own_ids)
            }
        });
        if has_own_ids {
            return Encoded::Ids(&work.own_ids);
        }
        work.kept.clear();
        let keep = |token| work.kept.push(token);
        match encoded {
            Encoded::Ids(ids) => {
                ids.iter().filter(|&&id| is_kept(&Some(id))).map(|&id| self.vocabulary.token(id)).for_each(keep);
            }
            Encoded::Tokens(tokens) => tokens.iter().filter(|it| is_kept(&self.vocabulary.find(it))).for_each(keep),
        }
        Encoded::Tokens(&work.kept)
    }
}

impl Tokenizer for Numbered {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    fn specials(&self) -> &Specials {
        &self.specials
    }

    fn languages(&self) -> Vec<&str> {
        self.inner.languages()
    }

    fn language(&self, code: &str) -> Result<Language, Refusal> {
        self.inner.language(code)
    }

    fn target_language(&self, code: &str) -> Result<Language, Refusal> {
        self.inner.target_language(code)
    }

    fn truncation(&self) -> Truncation {
        self.inner.truncation()
    }

    fn blocks(&self) -> bool {
        self.inner.blocks()
    }

    fn scheme(&self) -> Option<Scheme> {
        self.inner.scheme()
    }

    fn encode(&self, text: &str, lang: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        let (first, mut spellings) = (tokens.len(), mem::take(&mut scratch.open::<Workspace>().1.spellings));
        tokens.spell_into(&mut spellings, |tokens| self.inner.encode(text, lang, scratch, tokens));
        let lacks_any =
            self.renumbering.as_ref().is_some_and(|renumbering| renumbering.apply(&mut tokens.ids[first..]));
        if lacks_any || !spellings.is_empty() {
            self.look_up(first, &spellings, tokens);
        }
        scratch.open::<Workspace>().1.spellings = spellings;
    }

    fn foresee(&self, texts: &mut dyn Iterator<Item = &str>, scratch: &mut Scratch) {
        self.inner.foresee(texts, scratch);
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, scratch: &mut Scratch, text: &mut String) {
        let mut work = mem::take(scratch.open::<Workspace>().1);
        self.inner.decode(self.for_inner(encoded, options.skip_special_tokens, &mut work), options, scratch, text);
        *scratch.open().1 = work;
    }
}
