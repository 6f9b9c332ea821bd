//! Cuts words into subwords, by BPE or SentencePiece. Placeholders stay whole.

mod bpe;
mod pieces;
mod restriction;

use std::mem;

pub use bpe::Bpe;
pub use restriction::frequent_tokens;

use super::casing::Casing;
use super::token::{Texts, Token};
use crate::families::sentencepiece::embedded::{self, Embedded};
use crate::model::Context;

pub enum Subwords {
    Bpe(Box<Bpe>),
    SentencePiece(Box<Embedded>),
}

#[derive(Default)]
pub struct Workspace {
    words: Vec<Token>,
    bpe: bpe::Workspace,
    sentencepiece: embedded::Workspace,
}

impl Subwords {
    /// Replaces each of `tokens` by its subwords.
    pub fn cut(&self, tokens: &mut Vec<Token>, texts: &mut Texts, context: &mut Context, work: &mut Workspace) {
        mem::swap(tokens, &mut work.words);
        tokens.clear();
        if let Self::Bpe(bpe) = self {
            bpe.measure(&work.words, texts, context, &mut work.bpe);
        }
        for word in &work.words {
            let first = tokens.len();
            match self {
                _ if word.placeholder => tokens.push(*word),
                Self::Bpe(bpe) => bpe.cut_next(word, texts, &mut work.bpe, tokens),
                Self::SentencePiece(model) => pieces::cut(model, word, texts, context, &mut work.sentencepiece, tokens),
            }
            inherit(word, &mut tokens[first..], texts);
        }
    }
}

/// Hands a word's case and features down to its subwords.
#[inline]
fn inherit(word: &Token, subwords: &mut [Token], texts: &Texts) {
    if subwords == [*word] {
        return; // The word was not cut, and keeps even a mixed case.
    }
    for (index, subword) in subwords.iter_mut().enumerate() {
        subword.trailing = index > 0;
        subword.features = word.features;
        subword.casing = match word.casing {
            Casing::Capital if index > 0 => Casing::Lower,
            // The library looks at the subword after lowercasing it, and so loses its case.
            Casing::Mixed => Casing::of(texts.of(subword)),
            casing => casing,
        };
    }
}
