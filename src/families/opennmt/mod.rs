//! OpenNMT's tokenizer, with the tokens of pyonmttok 1.38.1.
//!
//! The [`scanner`] or the [`splitter`] cuts a text into words, which may then be lowercased and cut
//! into [`subwords`]. All that time a [`token`] is a span and some flags; the [`writer`] spells it.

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

use crate::model::{DecodeOptions, Encoded, Language, Refusal, Scheme, Scratch, Tokenizer, Tokens};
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
    lang: Option<Language>,
    subwords: Option<Subwords>,
    hook: Option<Hook>,
}

#[derive(Default)]
struct Workspace {
    texts: Texts,
    tokens: Vec<Token>,
    recased: String,
    subwords: subwords::Workspace,
    hook: line::Workspace,
}

impl Workspace {
    fn cut_words(&mut self, text: &str, rules: &Rules, placed: bool) {
        self.texts.reset(text, placed);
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

impl Tokenizer for OpenNmt {
    fn languages(&self) -> Vec<&str> {
        casing::special_languages()
    }

    fn language(&self, code: &str) -> Result<Language, Refusal> {
        casing::language(code).ok_or_else(|| Refusal::NotALanguage(code.into()))
    }

    fn scheme(&self) -> Option<Scheme> {
        match &self.subwords {
            Some(Subwords::Bpe(_)) => Some(Scheme::Dropout),
            Some(Subwords::SentencePiece(model)) => model.scheme(),
            None => self.hook.as_ref()?.model.scheme(),
        }
    }

    fn encode(&self, text: &str, lang: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        let (memo, work) = scratch.open::<Workspace>();
        // The library reads a C string.
        let text = &text[..memchr::memchr(0, text.as_bytes()).unwrap_or(text.len())];
        work.cut_words(text, &self.rules, tokens.places.wants_offsets());
        if self.notation.case != Case::Kept {
            work.lowercase(lang.or(self.lang));
        }
        if let Some(subwords) = &self.subwords {
            subwords.cut(&mut work.tokens, &mut work.texts, memo, &mut work.subwords);
        }
        let (words, texts) = (&work.tokens, &work.texts);
        match &self.hook {
            Some(hook) => {
                hook.encode(texts, |line| self.notation.write(words, texts, line), memo, &mut work.hook, tokens)
            }
            None => {
                self.notation.write(words, texts, &mut Output::new(texts, self.notation.case, tokens));
            }
        }
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, scratch: &mut Scratch, text: &mut String) {
        let Encoded::Tokens(tokens) = encoded else { return };
        let (_, work) = scratch.open::<Workspace>();
        let lang = options.target_lang.or(options.lang).or(self.lang);
        match &self.hook {
            Some(hook) => hook.decode(encoded, options, &mut work.hook, text),
            None => self.notation.read(tokens.iter(), lang, &mut work.recased, text),
        }
    }
}
