//! The second stage: cuts a word into tokens of the vocabulary, and joins tokens into text again.

pub mod sentencepiece;

use super::unicode::{self, Form};
use crate::algorithms::wordpiece::{self, CONTINUATION, WordPiece};
use crate::algorithms::{Trie, Vocabulary};
use crate::families::sentencepiece::embedded::Embedded;
use crate::model::{Context, JoinOptions, Tokens};
use crate::text::{AlignedStr, AlignedString, Span, Strings};

pub struct Subwords {
    pub vocabulary: Vocabulary,
    pub unknown: u32,
    /// The special tokens other than the unknown one. No text is cut into these.
    pub markers: Vec<u32>,
    /// Of all other tokens. A short one is found sooner here than in `vocabulary`.
    pub ids: Trie<u32>,
    pub method: Method,
    /// Whether words are cut at all. If not, `method` only decodes.
    pub cuts: bool,
}

pub enum Method {
    WordPiece(WordPiece),
    Character,
    SentencePiece(Box<Embedded>),
}

#[derive(Default)]
pub struct Workspace {
    letters: Vec<Letter>,
    pieces: Vec<(u32, Span)>,
    normalized: AlignedString,
    joined: String,
    sentencepiece: sentencepiece::Workspace,
}

struct Letter(char, Span);

impl wordpiece::Letter for Letter {
    fn char(&self) -> char {
        self.0
    }

    fn span(&self) -> Span {
        self.1
    }
}

/// Takes the tokens of one text, and numbers their words.
pub struct Output<'t> {
    tokens: &'t mut Tokens,
    words: u32,
}

impl<'t> Output<'t> {
    pub fn new(tokens: &'t mut Tokens) -> Self {
        Self { tokens, words: 0 }
    }

    #[inline]
    fn push(&mut self, id: u32, span: Span, starts_word: bool) {
        self.words += u32::from(starts_word);
        self.tokens.push(id, span, self.words - 1);
    }
}

impl Subwords {
    #[inline]
    pub fn cut(&self, word: AlignedStr, context: &mut Context, work: &mut Workspace, output: &mut Output) {
        match &self.method {
            _ if !self.cuts => self.push_keeping_text(word.text, word.span(), true, output),
            Method::WordPiece(wordpiece) => {
                for part in unicode::split(word) {
                    work.letters.clear();
                    work.letters.extend(part.chars().map(|(c, source)| Letter(c, source.span())));
                    wordpiece.cut(&work.letters, &mut work.pieces);
                    work.pieces.iter().zip(0..).for_each(|(&(id, span), index)| output.push(id, span, index == 0));
                }
            }
            Method::Character => {
                for ((c, source), index) in unicode::normalize(Form::Nfkc, word, &mut work.normalized).chars().zip(0..)
                {
                    let id = self.id(source.text).unwrap_or(self.unknown);
                    output.push(id, source.span(), index == 0 || unicode::is_space(c));
                }
            }
            Method::SentencePiece(model) => {
                let mut is_first = true;
                sentencepiece::cut(model, word, context, &mut work.sentencepiece, |piece, span| {
                    let starts_word = std::mem::take(&mut is_first) || piece.starts_with('▁');
                    self.push_keeping_text(piece, span, starts_word, output);
                });
            }
        }
    }

    /// Adds a token that keeps its text even if the vocabulary lacks it.
    #[inline]
    fn push_keeping_text(&self, token: &str, span: Span, starts_word: bool, output: &mut Output) {
        let id = self.id(token);
        output.push(id.unwrap_or(self.unknown), span, starts_word);
        if id.is_none() {
            output.tokens.set_last_text(|text| text.push_str(token));
        }
    }

    #[inline]
    fn id(&self, token: &str) -> Option<u32> {
        // No trie has an empty key.
        if token.is_empty() {
            self.vocabulary.id(token).filter(|id| !self.markers.contains(id))
        } else {
            self.ids.get(token)
        }
    }

    pub fn join(&self, tokens: &Strings, options: JoinOptions, work: &mut Workspace, text: &mut String) {
        if let Method::SentencePiece(model) = &self.method {
            return sentencepiece::join(model, tokens, options, &mut work.sentencepiece, text);
        }
        work.joined.clear();
        for (token, index) in tokens.iter().zip(0..) {
            match token.strip_prefix(CONTINUATION) {
                Some(rest) if index > 0 => work.joined.extend(rest.split(" ##")),
                _ => work.joined.extend([" "].into_iter().chain(token.split(" ##"))),
            }
        }
        text.push_str(work.joined.trim_matches(unicode::is_space));
    }
}
