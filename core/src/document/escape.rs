//! Writes a model's text so that a format reads it as text, and never as markup.

use serde::{Deserialize, Serialize};

use super::characters::is_punctuation;
use super::whitespace::is_space;

/// Parts two pieces of Markdown that would be read as one, and shows as nothing.
const SEPARATOR: &str = "<!---->";
const EMPHASIS: [char; 3] = ['*', '_', '~'];
/// The prefix of a line, such as `> 1. `, is not longer than this.
const MAX_LINE_PREFIX: usize = 64;

/// The kind of place that a segment stands in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Escape {
    #[default]
    Text,
    /// The content of an element of HTML or XML.
    Element,
    DoubleQuoted,
    SingleQuoted,
    Unquoted,
    Cdata,
    Markdown,
    Icu,
    /// A branch of a plural, where `#` is the number.
    IcuPlural,
    Srt,
    Vtt,
}

/// Which ends of a piece of markup begin or finish an element.
#[derive(Clone, Copy, PartialEq)]
pub struct Edges {
    pub opens: bool,
    pub closes: bool,
}

impl Escape {
    pub const ALL: [Self; 11] = {
        use Escape::*;
        [Text, Element, DoubleQuoted, SingleQuoted, Unquoted, Cdata, Markdown, Icu, IcuPlural, Srt, Vtt]
    };

    pub(super) fn is_text(&self) -> bool {
        *self == Self::Text
    }

    /// Whether the format would change its meaning if the place were left empty.
    pub(super) fn needs_text(self) -> bool {
        matches!(self, Self::Unquoted | Self::Markdown | Self::Srt | Self::Vtt)
    }

    /// If not, `text` is written as it is.
    pub(super) fn may_change(self, text: &str) -> bool {
        match self {
            Self::Text => false,
            Self::Element => text.contains(|c| matches!(c, '<' | '>' | '&') || is_flattened(c)),
            _ => true,
        }
    }

    /// Appends `text`, which the character `after` will follow.
    pub(super) fn push_text(self, text: &str, after: Option<char>, out: &mut String) {
        if !self.may_change(text) {
            return out.push_str(text);
        }
        for (at, c) in text.char_indices() {
            let rest = &text[at + c.len_utf8()..];
            let next = rest.chars().next().or(after);
            match (self, c) {
                // In a table, even an escaped backslash escapes the bar after it.
                (Self::Markdown, '\\') if next == Some('|') => out.push_str("&#92;"),
                (Self::Markdown, _) if is_markdown_syntax(out, c, rest, next) => out.extend(['\\', c]),
                (Self::Icu | Self::IcuPlural, _) => self.push_icu(c, rest.chars().next(), out),
                (Self::Cdata, '>') if out.ends_with("]]") => out.push_str("]]><![CDATA[>"),
                // SubRip has no entities, but players take these for text.
                (Self::Srt, '<') if next.is_some_and(|next| next.is_ascii_alphanumeric() || next == '/') => {
                    out.push('‹')
                }
                (Self::Srt, '>') if out.ends_with("--") => out.push('›'),
                (Self::Srt, '\\') if out.ends_with('{') => out.push_str(" \\"),
                (Self::Markdown | Self::Cdata | Self::Srt, _) => out.push(c),
                (_, '&') => out.push_str("&amp;"),
                (_, '<') => out.push_str("&lt;"),
                (_, '>') => out.push_str("&gt;"),
                (Self::DoubleQuoted | Self::Unquoted, '"') => out.push_str("&quot;"),
                (Self::SingleQuoted | Self::Unquoted, '\'') => out.push_str("&#39;"),
                (Self::Unquoted, ' ') => out.push_str("&#32;"),
                _ => out.push(c),
            }
        }
    }

    /// Makes `out` ready for a piece of `markup`, which the character `after` will follow.
    pub(super) fn before_markup(self, markup: &str, edges: Edges, after: Option<char>, out: &mut String) {
        if self != Self::Markdown {
            return;
        }
        let (before, first) = (out.chars().next_back(), markup.chars().next());
        let is_run = first == before && first.is_some_and(|c| EMPHASIS.contains(&c) || matches!(c, '`' | '$'));
        let is_image = (before, first) == (Some('!'), Some('['));
        let inside = markup.trim_start_matches(|c| Some(c) == first).chars().next().or(after);
        let closes_nothing = !edges.opens && markup.starts_with(EMPHASIS) && before.is_some_and(is_space);
        if is_run || is_image || closes_nothing || edges.opens && is_no_delimiter(first, before, inside) {
            out.push_str(SEPARATOR);
        }
    }

    /// Finishes the piece of markup that `out` ends with.
    pub(super) fn after_markup(self, edges: Edges, after: Option<char>, out: &mut String) {
        if self != Self::Markdown {
            return;
        }
        let last = out.chars().next_back();
        let inside = out.trim_end_matches(|c| Some(c) == last).chars().next_back();
        let opens_nothing = !edges.closes && out.ends_with(EMPHASIS) && after.is_none_or(is_space);
        if opens_nothing || edges.closes && is_no_delimiter(last, after, inside) {
            out.push_str(SEPARATOR);
        }
    }

    /// Quotes each run of syntax characters, and doubles an apostrophe that could start a quotation.
    fn push_icu(self, c: char, next: Option<char>, out: &mut String) {
        let is_syntax = |c: char| matches!(c, '{' | '}') || c == '#' && self == Self::IcuPlural;
        if is_syntax(c) {
            // An odd number of apostrophes has just closed a quotation, which goes on instead.
            let apostrophes = out.len() - out.trim_end_matches('\'').len();
            if apostrophes % 2 == 1 {
                out.truncate(out.len() - 1)
            } else {
                out.push('\'')
            }
            out.extend([c, '\'']);
        } else if c == '\'' && (out.ends_with('\'') || !next.is_some_and(|next| next.is_alphanumeric() || next == ' '))
        {
            out.push_str("''");
        } else {
            out.push(c);
        }
    }
}

/// Whether a format cannot hold `c` inside a line of text.
pub fn is_flattened(c: char) -> bool {
    c.is_ascii_control() || matches!(c, '\u{85}' | '\u{2028}' | '\u{2029}' | '\u{FFFE}' | '\u{FFFF}')
}

/// A `delimiter` of emphasis counts only on the flank of its text, and `_` only outside a word.
fn is_no_delimiter(delimiter: Option<char>, outside: Option<char>, inside: Option<char>) -> bool {
    let is_in_word = |c: Option<char>| c.is_some_and(|c| !is_space(c) && !is_punctuation(c));
    delimiter.is_some_and(|it| {
        EMPHASIS.contains(&it) && is_in_word(outside) && (it == '_' || !inside.is_some_and(char::is_alphanumeric))
    })
}

/// Whether `c` needs a backslash between the Markdown `before` it and the text `rest`, or else `next`.
fn is_markdown_syntax(before: &str, c: char, rest: &str, next: Option<char>) -> bool {
    let (follows_word, is_last) = (before.ends_with(char::is_alphanumeric), next.is_none_or(is_space));
    match c {
        '\\' | '`' | '*' | '[' | ']' | '~' | '|' => true,
        '_' => !(follows_word && rest.starts_with(char::is_alphanumeric)),
        '<' => !rest.starts_with(' '),
        '&' => rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').starts_with(';'),
        '$' => !before.ends_with(is_space),
        '(' => before.ends_with(']'),
        ':' => before.ends_with(']') || starts_line(before),
        '#' => !follows_word && (is_last || next == Some('#')),
        '>' | '-' | '+' | '=' => starts_line(before) && !before.ends_with(|c: char| c.is_ascii_digit()),
        '.' | ')' => is_last && before.ends_with(|c: char| c.is_ascii_digit()) && starts_line(before),
        _ => false,
    }
}

/// Whether a block could start after `before`.
fn starts_line(before: &str) -> bool {
    let mut line = before.bytes().rev().take(MAX_LINE_PREFIX).take_while(|byte| !matches!(byte, b'\n' | b'\r'));
    // A byte order mark may come first.
    before == "\u{FEFF}" || line.all(|byte| b" \t>-+*.)[]:^".contains(&byte) || byte.is_ascii_digit())
}
