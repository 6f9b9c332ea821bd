//! The tags and comments of a stretch of HTML, as a browser finds them. What lies between is text.

use std::ops::Range;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, ForwardingEmitter, Span, Tokenizer, naive_next_state};

use crate::document::escape::Escape;

const TRANSLATED_ATTRIBUTES: [&str; 3] = ["alt", "title", "placeholder"];

#[derive(Default)]
pub struct Token {
    pub range: Range<usize>,
    pub kind: Kind,
    /// In lower case.
    pub name: String,
    /// What its attribute `translate` or its class `notranslate` says.
    pub translates: Option<bool>,
    /// The values of the attributes that are text.
    pub texts: Vec<(Escape, Range<usize>)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    Start,
    SelfClosing,
    End,
    /// A comment or a doctype.
    #[default]
    Other,
}

pub fn read(source: &str, range: Range<usize>) -> impl Iterator<Item = Token> {
    let (mut tag, mut attribute, (origin, end)) = (Token::default(), Vec::new(), (range.start, range.end));
    let emitter = CallbackEmitter::new(move |event: CallbackEvent, span: Span| {
        let range = (origin + span.start).min(end)..(origin + span.end).min(end);
        let lossy = |name| String::from_utf8_lossy(name).into_owned();
        match event {
            CallbackEvent::OpenStartTag { name } => tag = Token { range, name: lossy(name), ..Token::default() },
            CallbackEvent::AttributeName { name } => {
                name.clone_into(&mut attribute);
                if TRANSLATED_ATTRIBUTES.iter().any(|known| known.as_bytes() == name) {
                    tag.texts.extend(value(&source[..end], range.start + name.len()));
                }
            }
            CallbackEvent::AttributeValue { value } => match &*attribute {
                b"translate" => tag.translates = tag.translates.or(Some(!value.eq_ignore_ascii_case(b"no"))),
                b"class" if value.split(u8::is_ascii_whitespace).any(|class| class == b"notranslate") => {
                    tag.translates = Some(false);
                }
                _ => {}
            },
            CallbackEvent::CloseStartTag { self_closing } => {
                // Browsers ignore the slash, and XHTML means it. An end tag that comes next tells which was meant.
                let next = || source[range.end..end].split_once('<')?.1.strip_prefix('/')?.get(..tag.name.len());
                let is_empty = self_closing && !next().is_some_and(|name| name.eq_ignore_ascii_case(&tag.name));
                let kind = if is_empty { Kind::SelfClosing } else { Kind::Start };
                return Some(Token { range: tag.range.start..range.end, kind, ..std::mem::take(&mut tag) });
            }
            CallbackEvent::EndTag { name } => {
                return Some(Token { range, kind: Kind::End, name: lossy(name), ..Token::default() });
            }
            CallbackEvent::String { .. } | CallbackEvent::Error(_) => {}
            _ => return Some(Token { range, ..Token::default() }),
        }
        None
    });
    let mut tokenizer = Tokenizer::new_with_emitter(&source[range], Lenient(emitter));
    std::iter::from_fn(move || {
        let Ok(token) = tokenizer.next()?;
        // With scripts off, `noscript` holds ordinary markup.
        if token.kind == Kind::Start && token.name != "noscript" {
            naive_next_state(token.name.as_bytes()).into_iter().for_each(|state| tokenizer.set_state(state));
        }
        Some(token)
    })
}

/// Looking for errors takes longer than tokenizing.
struct Lenient<E>(E);

impl<E: Emitter> ForwardingEmitter for Lenient<E> {
    type Token = E::Token;

    fn inner(&mut self) -> &mut impl Emitter<Token = Self::Token> {
        &mut self.0
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }
}

/// The value of the attribute whose name ends at the byte `at`, without its quotes.
fn value(source: &str, at: usize) -> Option<(Escape, Range<usize>)> {
    let rest = source.get(at..)?.trim_ascii_start().strip_prefix('=')?.trim_ascii_start();
    let (escape, rest, len) = match rest.split_at_checked(1) {
        Some(("\"", rest)) => (Escape::DoubleQuoted, rest, rest.find('"')?),
        Some(("'", rest)) => (Escape::SingleQuoted, rest, rest.find('\'')?),
        _ => (Escape::Unquoted, rest, rest.find(|c: char| c == '>' || c.is_ascii_whitespace())?),
    };
    let start = source.len() - rest.len();
    Some((escape, start..start + len))
}
