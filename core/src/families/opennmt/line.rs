//! Lua OpenNMT's SentencePiece hook: the finished tokens are joined by spaces, and that line is encoded.

use super::markers::SPACER;
use super::rules::Notation;
use super::token::{Texts, Token};
use super::writer::Sink;
use crate::families::sentencepiece::embedded::{self, Embedded};
use crate::model::{Context, Encoded, JoinOptions, Tokens};
use crate::text::{AlignedString, Span, Strings, common_prefix_len};

pub struct Hook {
    pub model: Embedded,
    /// The notation with the joiner as it comes back from the model, whose normalizer turns `￭` into `■`.
    returned: Notation,
}

#[derive(Default)]
pub struct Workspace {
    line: AlignedString,
    decoded: String,
    model: embedded::Workspace,
}

impl Hook {
    pub fn new(model: Embedded, notation: &Notation) -> Self {
        let (mut work, mut joiner) = (embedded::Workspace::default(), String::new());
        let pieces = model.encode(&notation.joiner, false, &mut Context::default(), &mut work);
        let pieces: Strings = pieces.map(|piece| piece.text).collect();
        model.decode(
            Encoded::Tokens(&pieces),
            JoinOptions { skip_special_tokens: true, ..Default::default() },
            &mut work,
            &mut joiner,
        );
        let joiner = Some(joiner.trim()).filter(|joiner| !joiner.is_empty()).unwrap_or(&notation.joiner);
        Self { returned: Notation { joiner: joiner.into(), ..notation.clone() }, model }
    }

    /// Appends the pieces of the line that `write` fills.
    pub fn encode(
        &self,
        texts: &Texts,
        write: impl FnOnce(&mut Line),
        context: &mut Context,
        work: &mut Workspace,
        tokens: &mut Tokens,
    ) {
        let with_offsets = texts.has_offsets();
        work.line.reset(with_offsets);
        let mut line = Line { texts, text: &mut work.line, end: 0 };
        write(&mut line);
        line.text.finish(line.end);

        let origin = |at: u32| if with_offsets { work.line.origin(at as usize) } else { 0 };
        let mut word = 0;
        let pieces = self.model.encode(work.line.as_str(), with_offsets, context, &mut work.model);
        for (index, piece) in pieces.enumerate() {
            word += u32::from(index > 0 && piece.text.starts_with(SPACER));
            let span = Span { start: origin(piece.span.start), end: origin(piece.span.end) };
            tokens.push_text(span, word, |text| text.push_str(piece.text));
        }
    }

    pub fn decode(&self, pieces: Encoded, options: JoinOptions, work: &mut Workspace, text: &mut String) {
        let start = text.len();
        self.model.decode(pieces, options, &mut work.model, text);
        if options.is_partial {
            text.truncate(start + text[start..].rfind(' ').unwrap_or(0));
        }
        let has_joiner = text[start..].contains(&self.returned.joiner);
        if has_joiner || options.is_partial {
            work.decoded.clear();
            work.decoded.push_str(text.drain(start..).as_str());
            self.returned.read(work.decoded.split(' '), None, &mut String::new(), text);
            // Until a joiner comes, it is open whether the line will be read or left as it is.
            if !has_joiner {
                text.truncate(start + common_prefix_len(&text[start..], &work.decoded));
            }
        }
    }
}

/// The sink that joins tokens by spaces.
pub struct Line<'a> {
    texts: &'a Texts,
    text: &'a mut AlignedString,
    /// Where the last token ended in the input.
    end: usize,
}

impl Line<'_> {
    fn put(&mut self, text: &str, origin: impl Fn(usize) -> usize) {
        text.char_indices().for_each(|(at, c)| self.text.put(c, origin(at)));
    }
}

impl Sink for Line<'_> {
    fn push(&mut self, before: &str, token: &Token, after: &str, _: u32) {
        let (texts, source) = (self.texts, token.source.range());
        if !self.text.as_str().is_empty() {
            self.text.put(' ', self.end);
        }
        self.put(before, |_| source.start);
        self.put(texts.of(token), |at| texts.origin(token, at));
        self.put(after, |_| source.end);
        self.put(&texts.features[token.features.range()], |_| source.end);
        self.end = source.end;
    }
}
