//! OpenNMT's tokenizer, with the tokens of pyonmttok 1.38.1.
//!
//! The [`scanner`] or the [`splitter`] cuts a text into words, which may then be lowercased and cut into
//! [`subwords`]. All that time a [`token`] is a span and some flags; the [`writer`] makes its text.
//! The usual request takes a shorter way, through [`blocks`].

mod blocks;
mod builder;
mod casing;
mod classes;
mod decoder;
mod greek;
mod line;
mod markers;
mod markup;
mod rules;
mod scanner;
mod settings;
mod splitter;
mod subwords;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod token;
mod writer;

pub use settings::Settings;

use crate::model::{Context, Encoded, JoinOptions, Pace, Result, Sampling, Scratch, SegmentOptions, Segmenter, Tokens};
use crate::text::{AlignedString, Edit, Language, match_range};
use blocks::BlockScanner;
use builder::Builder;
use casing::Casing;
use line::Hook;
use rules::{Case, Mode, Notation, Rules};
use scanner::Scanner;
use splitter::Splitter;
use subwords::Subwords;
use token::{Texts, Token};
use writer::Output;

pub const KIND: &str = "opennmt";

struct OpenNmt {
    rules: Rules,
    notation: Notation,
    subwords: Option<Subwords>,
    hook: Option<Hook>,
    block_scanner: Option<BlockScanner>,
}

#[derive(Default)]
struct Workspace {
    texts: Texts,
    tokens: Vec<Token>,
    recased: String,
    subwords: subwords::Workspace,
    hook: line::Workspace,
    blocks: blocks::Workspace,
}

impl Workspace {
    fn cut_words(&mut self, text: &str, rules: &Rules, with_offsets: bool) {
        self.texts.reset(text, with_offsets);
        let builder = Builder::new(text, rules.substitutes, &mut self.texts, &mut self.tokens);
        match rules.mode {
            Mode::Space | Mode::None => Splitter::new(rules, builder).split(),
            _ => Scanner::new(rules, builder).scan(),
        }
    }

    /// Moves the case of each word from its text to its flags.
    fn lowercase(&mut self, lang: Option<Language>) {
        for token in self.tokens.iter_mut().filter(|token| !token.placeholder) {
            let word = self.texts.of(token);
            if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
                token.casing = Casing::Lower;
                continue;
            }
            token.casing = Casing::of(word);
            self.recased.clear();
            casing::push_lowercase(word, lang, &mut self.recased);
            if self.recased != word {
                self.texts.recase(token, &self.recased);
            }
        }
    }
}

impl Segmenter for OpenNmt {
    fn pace(&self) -> Pace {
        if self.subwords.is_some() || self.hook.is_some() { Pace::Slow } else { Pace::Quick }
    }

    fn sampling(&self) -> Option<Sampling> {
        match &self.subwords {
            Some(Subwords::Bpe(_)) => Some(Sampling::Dropout),
            Some(Subwords::SentencePiece(model)) => model.sampling(),
            None => self.hook.as_ref()?.model.sampling(),
        }
    }

    fn segment(&self, text: &str, options: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let (context, (spaced, work)) = scratch.open::<(AlignedString, Workspace)>();
        if let Some(scanner) = self.block_scanner.as_ref().filter(|_| !tokens.positions.are_wanted())
            && scanner.encode(text, &mut work.blocks, tokens)
        {
            return Ok(());
        }
        // Without subwords, mode `none` has no words to part, and keeps these characters.
        let has_words = self.rules.mode != Mode::None || self.subwords.is_some() || self.hook.is_some();
        if has_words && has_word_break(text) {
            let first = tokens.len();
            spaced.set(text, tokens.positions.wants_offsets());
            spaced
                .edit(|rest| rest.match_indices(is_word_break).next().map(|found| Edit::new(match_range(found), " ")));
            self.encode(spaced.as_str(), options.lang, context, work, tokens);
            tokens.positions.align(first, spaced);
        } else {
            self.encode(text, options.lang, context, work, tokens);
        }
        Ok(())
    }

    fn join(&self, encoded: Encoded, options: JoinOptions, scratch: &mut Scratch, text: &mut String) -> Result<()> {
        let Encoded::Tokens(tokens) = encoded else { return Ok(()) };
        let (_, (_, work)) = scratch.open::<(AlignedString, Workspace)>();
        match &self.hook {
            Some(hook) => hook.decode(encoded, options, &mut work.hook, text),
            None => self.notation.read(tokens.iter(), options.lang, &mut work.recased, text),
        }
        Ok(())
    }
}

impl OpenNmt {
    fn encode(
        &self,
        text: &str,
        lang: Option<Language>,
        context: &mut Context,
        work: &mut Workspace,
        tokens: &mut Tokens,
    ) {
        work.cut_words(text, &self.rules, tokens.positions.wants_offsets());
        if self.notation.case != Case::Kept {
            work.lowercase(lang);
        }
        if let Some(subwords) = &self.subwords {
            subwords.cut(&mut work.tokens, &mut work.texts, context, &mut work.subwords);
        }
        let (words, texts) = (&work.tokens, &work.texts);
        match &self.hook {
            Some(hook) => {
                hook.encode(texts, |line| self.notation.write(words, texts, line), context, &mut work.hook, tokens)
            }
            None => self.notation.write(words, texts, &mut Output::new(texts, self.notation.case, tokens)),
        }
    }
}

/// Whether `c` counts as a space. The library stops at a NUL, and joins the words around the others.
fn is_word_break(c: char) -> bool {
    matches!(c, '\0' | '\t'..='\r' | '\u{85}')
}

fn has_word_break(text: &str) -> bool {
    // Not `any`, whose early exit would keep the compiler from checking a block at a time.
    let may_have = text.bytes().fold(false, |found, byte| found | (byte <= b'\r') | (byte == 0xC2));
    may_have && text.contains(is_word_break)
}
