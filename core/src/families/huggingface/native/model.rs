//! Reads a file's `model`: its vocabulary, and what else its algorithm needs.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::algorithms::Vocabulary;
use crate::algorithms::merges::{Merge, Merges};
use crate::algorithms::wordpiece::CONTINUATION;
use crate::files::MAX_IDS;

pub struct Model<'a> {
    pub algorithm: Algorithm<'a>,
    pub vocabulary: Vocabulary,
    pub unknown: Option<u32>,
}

pub enum Algorithm<'a> {
    Bpe(Bpe<'a>),
    Unigram { scores: Vec<f64>, byte_fallback: bool },
    WordPiece { max_chars: usize },
}

pub struct Bpe<'a> {
    merges: &'a RawValue,
    pub byte_fallback: bool,
    pub fuse_unk: bool,
    pub ignore_merges: bool,
}

/// The keys of all algorithms. The oldest files have no `type`.
#[derive(Deserialize)]
struct Keys<'a> {
    r#type: Option<String>,
    #[serde(borrow)]
    vocab: &'a RawValue,
    #[serde(borrow)]
    merges: Option<&'a RawValue>,
    unk_id: Option<u32>,
    unk_token: Option<String>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
    max_input_chars_per_word: Option<usize>,
    byte_fallback: Option<bool>,
    fuse_unk: Option<bool>,
    ignore_merges: Option<bool>,
}

/// A token that is copied only if it has an escape.
#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Token<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Model<'a> {
    pub fn parse(json: &'a str) -> Result<Self, String> {
        let keys: Keys = parse(json)?;
        let [byte_fallback, fuse_unk, ignore_merges] =
            [keys.byte_fallback, keys.fuse_unk, keys.ignore_merges].map(Option::unwrap_or_default);
        let [prefix, suffix] =
            [&keys.continuing_subword_prefix, &keys.end_of_word_suffix].map(|affix| affix.as_deref().unwrap_or(""));
        let algorithm = match (keys.r#type.as_deref(), keys.merges, keys.max_input_chars_per_word) {
            (Some("Unigram") | None, ..) if keys.vocab.get().starts_with('[') => return Self::unigram(&keys),
            (Some("BPE") | None, Some(merges), _) if prefix.is_empty() && suffix.is_empty() => {
                Algorithm::Bpe(Bpe { merges, byte_fallback, fuse_unk, ignore_merges })
            }
            (Some("BPE") | None, Some(_), _) => return Err("BPE with a prefix or a suffix on its tokens".into()),
            (Some("WordPiece") | None, _, Some(max_chars)) if prefix == CONTINUATION => {
                Algorithm::WordPiece { max_chars }
            }
            (Some("WordPiece"), ..) => return Err(format!("WordPiece with another prefix than `{CONTINUATION}`")),
            (name, ..) => return Err(format!("the model `{}`", name.unwrap_or("?"))),
        };
        let vocabulary = numbered(parse(keys.vocab.get())?)?;
        let unknown = keys.unk_token.and_then(|token| vocabulary.find(&token));
        Ok(Self { algorithm, vocabulary, unknown })
    }

    fn unigram(keys: &Keys) -> Result<Self, String> {
        let pieces: Vec<(Token, f64)> = parse(keys.vocab.get())?;
        if pieces.len() > MAX_IDS as usize {
            return Err("the size of its vocabulary".into());
        }
        let (scores, byte_fallback) =
            (pieces.iter().map(|&(_, score)| score).collect(), keys.byte_fallback == Some(true));
        Ok(Self {
            algorithm: Algorithm::Unigram { scores, byte_fallback },
            unknown: keys.unk_id.filter(|&id| (id as usize) < pieces.len()),
            vocabulary: Vocabulary::new(pieces.iter().map(|(Token(piece), _)| piece).collect()),
        })
    }
}

impl Bpe<'_> {
    /// Every token of a merge must be one that `is_ordinary`.
    pub fn merges(&self, vocabulary: &Vocabulary, is_ordinary: impl Fn(u32) -> bool) -> Result<Merges, String> {
        let (mut merges, mut joined, mut rank) = (Merges::default(), String::new(), 0);
        let mut add = |left: &str, right: &str| {
            joined.clear();
            joined.extend([left, right]);
            let id = |token| vocabulary.find(token).filter(|&id| is_ordinary(id));
            merges.insert(id(left)?, id(right)?, Merge { rank, symbol: id(&joined)? });
            rank += 1;
            Some(())
        };
        // Older files write a merge as one string.
        let outcome = match parse::<Vec<[Token; 2]>>(self.merges.get()) {
            Ok(pairs) => pairs.iter().try_for_each(|[left, right]| add(&left.0, &right.0)),
            Err(_) => {
                let lines: Vec<Token> = parse(self.merges.get())?;
                let mut pairs =
                    lines.iter().filter(|line| !line.0.starts_with("#version")).map(|line| line.0.split_once(' '));
                pairs.try_for_each(|pair| pair.and_then(|(left, right)| add(left, right)))
            }
        };
        outcome.map(|()| merges).ok_or_else(|| format!("merge {rank}, whose tokens are not all ordinary ones"))
    }
}

fn numbered(ids: HashMap<Token, u32>) -> Result<Vocabulary, String> {
    let mut tokens = vec![None; ids.len().min(MAX_IDS as usize)];
    for (Token(token), &id) in &ids {
        tokens.get_mut(id as usize).into_iter().for_each(|place| *place = Some(token));
    }
    let tokens = tokens.into_iter().collect::<Option<_>>().filter(|_| (1..=MAX_IDS as usize).contains(&ids.len()));
    tokens.map(Vocabulary::new).ok_or_else(|| "a vocabulary with gaps between its ids".into())
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| format!("its model ({error})"))
}
