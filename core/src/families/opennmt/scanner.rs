//! The modes `conservative`, `aggressive` and `char`, which cut where the kind of character changes.

use std::ops::Range;

use super::builder::Builder;
use super::casing::Casing;
use super::classes::{Char, Cursor, Kind, Script};
use super::markers::OPEN;
use super::rules::{Mode, Rules};
use super::tables::{COMMON, LATIN};
use crate::text::scan;

/// What came last.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Space,
    Letter(Alphabet),
    Placeholder,
    Number,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Alphabet {
    Of(Script),
    /// The digits and the punctuation that mode `conservative` takes for letters.
    Numeric,
}

pub struct Scanner<'a> {
    rules: &'a Rules,
    chars: Cursor<'a>,
    out: Builder<'a>,
    last: Last,
    /// The case of the current word, and its length as far as the case depends on it.
    shape: (Casing, usize),
}

impl<'a> Scanner<'a> {
    pub fn new(rules: &'a Rules, out: Builder<'a>) -> Self {
        Self { rules, chars: Cursor::new(out.input), out, last: Last::Space, shape: Default::default() }
    }

    pub fn scan(self) {
        if self.rules.keep_ascii_words_whole() { self.run::<true>() } else { self.run::<false>() }
    }

    /// With `BY_WORDS`, most ASCII words are taken in one step. The tokens are the same.
    pub fn run<const BY_WORDS: bool>(mut self) {
        loop {
            if BY_WORDS && self.last == Last::Space {
                self.ascii_words();
            }
            let Some(c) = self.chars.next() else { return self.out.cut() };
            match c.value {
                _ if is_dropped(c) => {}
                OPEN => self.placeholder(c),
                _ if c.kind == Kind::Separator => self.separator(c),
                value if Some(value) == self.rules.prior_joiner => self.prior_joiner(),
                _ => self.visible(c),
            }
        }
    }

    /// Takes words of the form `[A-Za-z][a-z]*` for as long as one space follows each, or a stop and
    /// a space, and the start of the next. It stops short of anything outside ASCII, which might be a mark.
    #[inline]
    fn ascii_words(&mut self) {
        let bytes = self.out.input.as_bytes();
        let mut at = self.chars.position();
        while let Some((first, rest)) = bytes[at..].split_first().filter(|(first, _)| first.is_ascii_alphabetic()) {
            let end = at + 1 + scan::lowercase_ascii_len(rest);
            match bytes[end..] {
                [b' ', 0..0x80, ..] => {
                    self.out.push_token(at..end);
                    at = end + 1;
                    self.chars.jump(at, COMMON);
                }
                [b',' | b'.' | b';' | b':' | b'!' | b'?', ref after @ ..]
                    if matches!(after, [] | [b' ', 0..0x80, ..]) =>
                {
                    self.out.push_token(at..end);
                    self.out.push_joined(end..end + 1);
                    at = bytes.len().min(end + 2);
                    self.chars.jump(at, COMMON);
                }
                [0x80..=0xFF, ..] => return,
                _ => {
                    self.out.keep(at..end);
                    self.shape = (if first.is_ascii_lowercase() { Casing::Lower } else { Casing::Capital }, end - at);
                    self.last = Last::Letter(Alphabet::Of(LATIN));
                    return self.chars.jump(end, LATIN);
                }
            }
        }
    }

    /// Takes the marks that belong to `base`.
    #[inline]
    fn marks(&mut self, base: Char) -> Range<usize> {
        let rules = self.rules;
        let is_apart = |mark: &Char| {
            rules.allow_isolated_marks
                && (base.kind == Kind::Separator || (rules.segment_alphabet_change && mark.script != base.script))
        };
        let may_be_mark = |at| self.out.input.as_bytes().get(at).is_some_and(|byte: &u8| !byte.is_ascii());
        while may_be_mark(self.chars.position())
            && self.chars.next_if(|c| c.kind == Kind::Mark && !is_apart(c)).is_some()
        {}
        base.range().end..self.chars.position()
    }

    fn placeholder(&mut self, open: Char) {
        match self.last {
            Last::Space => {}
            Last::Letter(_) | Last::Number => self.out.join_left(),
            Last::Placeholder | Last::Other => self.out.join_right(),
        }
        let closed = self.out.placeholder(open, self.chars.by_ref().filter(|&c| !is_dropped(c)));
        self.out.current.preserve = closed && self.rules.preserve_placeholders;
        self.last = Last::Placeholder;
    }

    #[inline]
    fn separator(&mut self, c: Char) {
        let marks = self.marks(c);
        if !marks.is_empty() {
            // A separator that carries marks is a symbol.
            if self.last != Last::Space {
                self.out.join_left();
            }
            self.out.escape(c);
            return self.end_symbol(marks);
        }
        if self.last != Last::Space {
            self.out.cut();
        }
        if self.rules.with_separators {
            self.out.keep(c.range());
            if self.chars.peek().is_none_or(|next| next.kind != Kind::Separator) {
                self.out.cut();
            }
        }
        self.last = Last::Space;
    }

    fn prior_joiner(&mut self) {
        match self.last {
            Last::Space => self.out.current.join_left = true,
            Last::Other => self.out.join_right(),
            _ => {
                self.out.join_right();
                self.last = Last::Space;
            }
        }
    }

    #[inline]
    fn visible(&mut self, c: Char) {
        let marks = self.marks(c);
        match self.rules.mode {
            Mode::Char => self.symbol(c, marks),
            Mode::Conservative if self.passes_for_letter(c) => self.letter(c, marks, Alphabet::Numeric),
            _ if c.kind.is_letter() => self.letter(c, marks, Alphabet::Of(c.script)),
            _ if c.kind == Kind::Number => self.number(c.start..marks.end),
            _ => self.symbol(c, marks),
        }
    }

    /// What keeps `2,000`, `e-mail` and `my_file` whole.
    #[inline]
    fn passes_for_letter(&self, c: Char) -> bool {
        let in_word = matches!(self.last, Last::Letter(_) | Last::Placeholder);
        let is_alphanumeric = |next: Char| next.kind.is_letter() || next.kind == Kind::Number;
        match c.value {
            '_' => true,
            '-' => in_word,
            '.' | ',' => in_word && self.chars.peek().is_some_and(is_alphanumeric),
            _ => c.kind == Kind::Number,
        }
    }

    #[inline]
    fn letter(&mut self, c: Char, marks: Range<usize>, alphabet: Alphabet) {
        let segmented = match self.last {
            Last::Letter(before) => self.segments(before, alphabet, c.kind),
            Last::Placeholder => self.rules.segment_alphabet_change,
            _ => false,
        };
        if segmented || !matches!(self.last, Last::Letter(_)) {
            self.out.current.preserve |= segmented && self.rules.preserve_segmented_tokens;
            if self.last != Last::Space {
                self.out.join_right();
            }
            self.shape = Default::default();
        }
        let (casing, length) = self.shape;
        self.shape = (casing.then(c.kind, length), length + 1 + marks.len());
        self.out.keep(c.start..marks.end);
        self.last = Last::Letter(alphabet);
    }

    /// Whether a `segment_*` option cuts a word before a letter of this alphabet and kind.
    #[inline]
    fn segments(&self, before: Alphabet, alphabet: Alphabet, kind: Kind) -> bool {
        let by_alphabet = match alphabet {
            _ if alphabet != before => self.rules.segment_alphabet_change,
            Alphabet::Of(script) => self.rules.segment_alphabet.contains(&script),
            Alphabet::Numeric => false,
        };
        let (casing, length) = self.shape;
        by_alphabet || (self.rules.segment_case && casing.then(kind, length) == Casing::Mixed)
    }

    fn number(&mut self, range: Range<usize>) {
        match self.last {
            Last::Letter(_) => self.out.join_left(),
            Last::Placeholder | Last::Other => self.out.join_right(),
            Last::Number if self.rules.segment_numbers => {
                self.out.current.preserve = self.rules.preserve_segmented_tokens;
                self.out.join_right();
            }
            Last::Number | Last::Space => {}
        }
        self.out.keep(range);
        self.last = Last::Number;
    }

    #[inline]
    fn symbol(&mut self, c: Char, marks: Range<usize>) {
        if self.last != Last::Space {
            self.out.join_left();
            self.out.current.preserve = c.kind == Kind::Mark && self.rules.preserve_segmented_tokens;
        }
        self.out.substitute(c);
        self.end_symbol(marks);
    }

    #[inline]
    fn end_symbol(&mut self, marks: Range<usize>) {
        self.out.keep(marks);
        self.out.cut();
        self.last = Last::Other;
    }
}

/// Such a character does not end a word.
fn is_dropped(c: Char) -> bool {
    c.value < ' ' || c.value == '\u{FEFF}'
}
