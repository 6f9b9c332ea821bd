//! Keeps the special tokens that a conversation spells from being taken for the template's.
//!
//! Before rendering, such a token is broken by a mark after its first character. So is the start of
//! one at the end of a string, which the next string could complete. What is whole afterwards is the
//! template's, and the marks are taken out again.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::{Prompt, entries};
use crate::model::added_tokens::{AddedToken, Dialect, TokenFinder};
use crate::model::error::{Result, TokenizeError};
use crate::model::pipeline::Pipeline;
use crate::text::Span;

/// Unicode keeps these for a program's own use.
pub const MARKS: std::ops::RangeInclusive<char> = '\u{fdd0}'..='\u{fdef}';

pub struct Escaper<'p> {
    /// `None` if nothing is escaped.
    mark: Option<char>,
    special_texts: &'p SpecialTexts,
}

/// A model's special tokens as they are written.
pub struct SpecialTexts {
    finder: TokenFinder,
    sorted: Vec<String>,
    longest: usize,
}

impl SpecialTexts {
    pub fn of(pipeline: &Pipeline) -> Self {
        let token = |&id: &u32| Some((id, AddedToken::new(pipeline.vocabulary()?.token(id), true)));
        let tokens: Vec<_> = pipeline.special_tokens.ids().iter().filter_map(token).collect();
        let mut sorted: Vec<_> = tokens.iter().map(|(_, token)| token.content.clone()).collect();
        sorted.sort_unstable();
        let finder = TokenFinder::new(tokens, Dialect::default()).expect("the pipeline has such a finder");
        Self { finder, longest: sorted.iter().map(String::len).max().unwrap_or(0), sorted }
    }

    /// Whether a special token starts with `text`.
    fn begin_with(&self, text: &str) -> bool {
        self.sorted
            .get(self.sorted.partition_point(|token| token.as_str() < text))
            .is_some_and(|it| it.starts_with(text))
    }
}

impl<'p> Escaper<'p> {
    pub fn new(special_texts: &'p SpecialTexts, variables: &[(Value, Value)], escapes: bool) -> Result<Self> {
        let is_unused = |mark: &char| !variables.iter().any(|(_, value)| holds(value, *mark));
        let full = || {
            TokenizeError::ChatTemplate(
                "the messages contain every Unicode noncharacter from U+FDD0 on, but tokend needs one that is unused; \
                 remove them"
                    .into(),
            )
        };
        Ok(Self { mark: escapes.then(|| MARKS.clone().find(is_unused).ok_or_else(full)).transpose()?, special_texts })
    }

    pub fn escape(&self, value: &Value) -> Value {
        match (self.mark, value.as_str(), value.kind()) {
            (Some(mark), Some(text), _) => self.escape_text(text, mark).into(),
            (Some(_), _, ValueKind::Seq) => {
                value.try_iter().into_iter().flatten().map(|item| self.escape(&item)).collect()
            }
            (Some(_), _, ValueKind::Map) => {
                Value::from_pairs(entries(value).iter().map(|(key, value)| (self.escape(key), self.escape(value))))
            }
            _ => value.clone(),
        }
    }

    fn escape_text(&self, text: &str, mark: char) -> String {
        let SpecialTexts { finder, longest, .. } = self.special_texts;
        // A template may trim a string.
        let trimmed = text.trim_end();
        let near_end = trimmed.char_indices().rev().map(|(at, _)| at).take_while(|at| trimmed.len() - at < *longest);
        let unfinished = near_end.filter(|&at| self.special_texts.begin_with(&trimmed[at..]));
        let mut starts: Vec<_> = finder.find_in(text).map(|(.., found)| found.start).chain(unfinished).collect();
        starts.sort_unstable();
        starts.dedup();
        let (mut escaped, mut copied) = (String::new(), 0);
        for end in starts.into_iter().map(|start| text.ceil_char_boundary(start + 1)) {
            escaped.push_str(&text[copied..end]);
            escaped.push(mark);
            copied = end;
        }
        escaped + &text[copied..]
    }

    pub fn finish(&self, rendered: String) -> Prompt {
        let (mut text, mut special) = (String::with_capacity(rendered.len()), Vec::new());
        for part in rendered.split(|c| Some(c) == self.mark) {
            let start = text.len();
            let found = self.special_texts.finder.find_in(part);
            special.extend(found.map(|(.., found)| Span::new(start + found.start, start + found.end)));
            text.push_str(part);
        }
        let all = self.special_texts.finder.find_in(&text).map(|(.., found)| Span::new(found.start, found.end));
        Prompt { spells_others: !all.eq(special.iter().copied()), text, special }
    }
}

fn holds(value: &Value, c: char) -> bool {
    match (value.as_str(), value.kind()) {
        (Some(text), _) => text.contains(c),
        (_, ValueKind::Seq) => value.try_iter().into_iter().flatten().any(|item| holds(&item, c)),
        _ => entries(value).iter().any(|(key, value)| holds(key, c) || holds(value, c)),
    }
}
