//! The published split patterns, written out. Each method takes its pattern's alternatives in their order.

use super::Syntax;
use super::classes::{CLASSES, Class, Classes, LETTER, LOWER, NEWLINE, NUMBER, OTHER, SPACE, UPPER};
use crate::text::scan;

pub const GPT2: &str = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";
pub const R50K: &str = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s";
pub const CL100K: &str = r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s";
pub const LLAMA3: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
pub const QWEN: &str =
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
pub const O200K: &str = concat!(
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|",
    r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scanner {
    Gpt2,
    /// As Llama 3, but the white space at the end of a text is one word.
    Cl100k,
    Llama3,
    /// As Llama 3, but each digit is a word.
    Qwen,
    O200k,
}

impl Scanner {
    pub(super) fn for_pattern(pattern: &str, syntax: Syntax) -> Option<Self> {
        match (pattern, syntax) {
            // Oniguruma reads `$` and `{1,3}+` differently.
            (GPT2, _) | (R50K, Syntax::Tiktoken) => Some(Self::Gpt2),
            (CL100K, Syntax::Tiktoken) => Some(Self::Cl100k),
            (LLAMA3, _) => Some(Self::Llama3),
            (QWEN, _) => Some(Self::Qwen),
            (O200K, _) => Some(Self::O200k),
            _ => None,
        }
    }

    /// Visits the end of each word. The words are all of `text`.
    #[inline]
    pub fn for_each_end(self, text: &str, visit: impl FnMut(usize)) {
        let text = Text { text, classes: &CLASSES };
        match self {
            Self::Gpt2 => text.scan(|at| text.gpt2(at), visit),
            Self::O200k => text.scan(|at| text.o200k(at), visit),
            _ => text.scan(|at| text.llama3(at, self), visit),
        }
    }
}

/// Each method takes where a match may start, and gives where it ends.
#[derive(Clone, Copy)]
struct Text<'a> {
    text: &'a str,
    classes: &'a Classes,
}

impl Text<'_> {
    #[inline]
    fn scan(self, word: impl Fn(usize) -> usize, mut visit: impl FnMut(usize)) {
        let mut at = 0;
        while at < self.text.len() {
            at = word(at);
            visit(at);
        }
    }

    #[inline]
    fn gpt2(self, at: usize) -> usize {
        if let Some(end) = self.contraction(at, false) {
            return end;
        }
        let (class, next) = self.class(self.after_space(at));
        match class & (LETTER | NUMBER | OTHER) {
            0 => self.spaces(at, self.run(at, SPACE)),
            LETTER => self.letters(next, LETTER),
            class => self.run(next, class),
        }
    }

    #[inline]
    fn llama3(self, at: usize, variant: Scanner) -> usize {
        if let Some(end) = self.contraction(at, true) {
            return end;
        }
        let (class, next) = self.class(at);
        if class & NUMBER != 0 {
            return if variant == Scanner::Qwen { next } else { self.digits(next) };
        }
        let end = if class & NEWLINE == 0 { self.letters(next, LETTER) } else { next };
        if class & LETTER != 0 || end > next {
            return end;
        }
        self.punctuation(at, &['\r', '\n']).unwrap_or_else(|| match self.run(at, SPACE) {
            end if end == self.text.len() && variant == Scanner::Cl100k => end,
            end => self.lines_or_spaces(at, end),
        })
    }

    #[inline]
    fn o200k(self, at: usize) -> usize {
        let (class, next) = self.class(at);
        if class & NUMBER != 0 {
            return self.digits(next);
        }
        let start = if class & (LETTER | NEWLINE) == 0 { next } else { at };
        let capitals = self.run(start, UPPER);
        let end = match self.letters(capitals, LOWER) {
            end if end > capitals => end,
            // The pattern gives capitals back until the word ends in something else. A mark before them will do.
            _ => match self.last_of(at, capitals, LOWER) {
                Some(end) => end,
                None if capitals > start => capitals,
                None => {
                    let spaces = || self.lines_or_spaces(at, self.run(at, SPACE));
                    return self.punctuation(at, &['\r', '\n', '/']).unwrap_or_else(spaces);
                }
            },
        };
        self.contraction(end, true).unwrap_or(end)
    }

    /// `'s|'t|'re|'ve|'m|'ll|'d`
    #[inline]
    fn contraction(self, at: usize, ignores_case: bool) -> Option<usize> {
        let rest = self.text.as_bytes()[at..].strip_prefix(b"'")?;
        let letter =
            |index| rest.get(index).map(|&byte: &u8| if ignores_case { byte.to_ascii_lowercase() } else { byte });
        match (letter(0)?, letter(1)) {
            (b's' | b't' | b'm' | b'd', _) => Some(at + 2),
            (b'r' | b'v', Some(b'e')) | (b'l', Some(b'l')) => Some(at + 3),
            _ => (ignores_case && rest.starts_with("ſ".as_bytes())).then_some(at + 3),
        }
    }

    /// `\p{N}{0,2}`
    fn digits(self, at: usize) -> usize {
        let digit = |at| Some(self.class(at)).filter(|(class, _)| class & NUMBER != 0).map_or(at, |(_, next)| next);
        digit(digit(at))
    }

    /// ` ?[^\s\p{L}\p{N}]+`, and any of `trailing`.
    #[inline]
    fn punctuation(self, at: usize, trailing: &[char]) -> Option<usize> {
        let start = self.after_space(at);
        let end = self.run(start, OTHER);
        (end > start).then(|| self.text.len() - self.text[end..].trim_start_matches(trailing).len())
    }

    /// `\s*[\r\n]+`, or else [`spaces`](Self::spaces).
    fn lines_or_spaces(self, at: usize, end: usize) -> usize {
        self.last_of(at, end, NEWLINE).unwrap_or_else(|| self.spaces(at, end))
    }

    /// `\s+(?!\S)|\s+`, where white space runs up to `end`. It leaves its last character to the next word.
    fn spaces(self, at: usize, end: usize) -> usize {
        let last = self.text.floor_char_boundary(end - 1);
        if end == self.text.len() || last == at { end } else { last }
    }

    /// The end of the last character of `class` between `start` and `end`.
    fn last_of(self, start: usize, end: usize, class: Class) -> Option<usize> {
        let mut backwards = self.text[start..end].char_indices().rev().map(|(at, _)| self.class(start + at));
        backwards.find(|(found, _)| found & class != 0).map(|(_, end)| end)
    }

    /// [`run`](Self::run) for `LETTER` or `LOWER`. The length of an English word takes no branch.
    #[inline(always)]
    fn letters(self, at: usize, class: Class) -> usize {
        self.run(at + scan::ascii_letters_len(self.text.as_bytes(), at, class == LETTER), class)
    }

    #[inline(always)]
    fn run(self, mut at: usize, class: Class) -> usize {
        while let (found, next) = self.class(at)
            && found & class != 0
        {
            at = next;
        }
        at
    }

    #[inline]
    fn after_space(self, at: usize) -> usize {
        at + usize::from(self.text.as_bytes()[at] == b' ')
    }

    #[inline(always)]
    fn class(self, at: usize) -> (Class, usize) {
        self.classes.at(self.text, at)
    }
}
