//! SentencePiece on one word at a time. The `▁` of its pieces becomes a flag.

use crate::families::opennmt::markers::SPACER;
use crate::families::opennmt::token::{Texts, Token};
use crate::families::sentencepiece::embedded::{Embedded, Workspace};
use crate::model::Context;

/// Appends the pieces of `word`, or the word itself if it has none. A word of only spacers is lost.
pub fn cut(
    model: &Embedded,
    word: &Token,
    texts: &mut Texts,
    context: &mut Context,
    work: &mut Workspace,
    tokens: &mut Vec<Token>,
) {
    let first = tokens.len();
    let mut after_lone_spacer = false;
    let mut pieces = model.encode(texts.of(word), texts.has_offsets(), context, work).peekable();
    if pieces.peek().is_none() {
        return tokens.push(*word);
    }
    for piece in pieces {
        let (text, flags) = match piece.text.strip_prefix(SPACER) {
            Some("") => {
                after_lone_spacer = true;
                continue;
            }
            Some(text) => (text, Token { spacer: true, ..Token::default() }),
            None if after_lone_spacer => {
                after_lone_spacer = false;
                (piece.text, Token { spacer: true, preserve: true, ..Token::default() })
            }
            None => (piece.text, Token { join_left: true, ..Token::default() }),
        };
        let range = piece.span.range();
        let visible = range.end - texts.of(word)[range.clone()].trim_start().len()..range.end;
        tokens.push(Token { text: texts.add(text), source: texts.source(word, visible), ..flags });
    }
    let Some(last) = tokens[first..].last_mut() else { return };
    last.join_right = word.join_right;
    last.preserve |= word.join_right && word.preserve;
    tokens[first].join_left = word.join_left;
    tokens[first].preserve |= word.join_left && word.preserve;
}
