//! SentencePiece within a word, with the rules that Transformers puts around it for ALBERT.

use crate::families::japanese::unicode::{self, DIGIT};
use crate::families::sentencepiece::embedded::{self, Embedded};
use crate::model::{Context, Encoded, JoinOptions};
use crate::text::{AlignedStr, AlignedString, Span, Strings, match_range};

const MARKER: char = '▁';

#[derive(Default)]
pub struct Workspace {
    buffers: [AlignedString; 3],
    word: embedded::Workspace,
    number: Number,
}

#[derive(Default)]
struct Number {
    unmarked: String,
    buffer: AlignedString,
    pieces: embedded::Workspace,
}

/// Hands each piece of `word` to `emit`.
pub fn cut(
    model: &Embedded,
    word: AlignedStr,
    context: &mut Context,
    work: &mut Workspace,
    mut emit: impl FnMut(&str, Span),
) {
    let word = preprocess(word, &mut work.buffers);
    for piece in model.encode(word.text, word.has_spans(), context, &mut work.word) {
        let source = word.slice(piece.span.range());
        match piece.text.strip_suffix(',').filter(|rest| rest.ends_with(|c| unicode::is(c, DIGIT))) {
            Some(number) => work.number.cut(model, number, source, context, &mut emit),
            None => emit(piece.text, source.span()),
        }
    }
}

pub fn join(model: &Embedded, tokens: &Strings, options: JoinOptions, work: &mut Workspace, text: &mut String) {
    model.decode(Encoded::Tokens(tokens), options, &mut work.word, text);
}

/// Leaves single spaces only, and makes quotation marks of doubled ticks.
fn preprocess<'a>(word: AlignedStr<'a>, [spaced, opened, closed]: &'a mut [AlignedString; 3]) -> AlignedStr<'a> {
    let word = unicode::strip(word);
    let mut end = 0;
    let gaps = std::iter::from_fn(|| {
        let start = end + word.text[end..].find(unicode::is_space)?;
        end = word.text.len() - word.text[start..].trim_start_matches(unicode::is_space).len();
        Some(start..end)
    });
    let word = spaced.rewrite(word, gaps, |_, text| text.push(' '));
    let word = opened.rewrite(word, word.text.match_indices("``").map(match_range), |_, text| text.push('"'));
    closed.rewrite(word, word.text.match_indices("''").map(match_range), |_, text| text.push('"'))
}

impl Number {
    /// A piece that is a `number` and a comma is cut anew, with the comma by itself.
    fn cut(
        &mut self,
        model: &Embedded,
        number: &str,
        source: AlignedStr,
        context: &mut Context,
        mut emit: impl FnMut(&str, Span),
    ) {
        let (source, comma) = source.split_at(source.text.floor_char_boundary(source.text.len().saturating_sub(1)));
        self.unmarked.clear();
        self.unmarked.extend(number.split(MARKER));
        let digits = self.buffer.rewrite_all(unicode::strip(source), &self.unmarked);
        for (piece, index) in model.encode(digits.text, digits.has_spans(), context, &mut self.pieces).zip(0..) {
            let continues_word = index == 0 && !number.starts_with(MARKER);
            let text = piece.text.strip_prefix(MARKER).filter(|_| continues_word).unwrap_or(piece.text);
            if !text.is_empty() {
                emit(text, digits.slice(piece.span.range()).span());
            }
        }
        emit(",", comma.span());
    }
}
