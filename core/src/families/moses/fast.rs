//! Cuts a text where opus-fast-mosestokenizer does: a character at a time, by its category and those
//! of its neighbours, and by whether the word so far is a number or a link.

use std::mem;

use super::abbreviations::Usage;
use super::classes::CATEGORIES;
use super::classes::Category::{self, *};
use super::escape;
use super::language::Rules;
use super::words::{Cuts, Cutter, Word};

/// Stands for each byte of a protected match, which makes it part of a word.
pub const MASK: u8 = b'Z';
/// The apostrophe of Windows-1252, in text that was read as Latin-1.
const STRAY_APOSTROPHE: char = '\u{92}';
const PARAGRAPH_SEPARATOR: char = '\u{2029}';

#[derive(Clone, Copy)]
struct Char {
    c: char,
    category: Category,
}

/// What lies beyond either end of a text.
const EDGE: Char = Char { c: ' ', category: Break };

/// A character at `at`, with its neighbours.
#[derive(Clone, Copy)]
struct Window {
    at: usize,
    left: Char,
    here: Char,
    right: Char,
}

pub fn split(text: &str, rules: &Rules, splits_dashes: bool, escapes: bool, words: &mut Vec<Word>) {
    let words = Cutter::new(words);
    let mut splitter = Splitter { text, rules, splits_dashes, escapes, words, word: State::default(), latin_words: 0 };
    let mut chars = text.chars().map(Char::new);
    let mut window = Window { at: 0, left: EDGE, here: EDGE, right: chars.next().unwrap_or(EDGE) };
    while window.at < text.len() {
        (window.left, window.here, window.right) = (window.here, window.right, chars.next().unwrap_or(EDGE));
        splitter.step(window);
        window.at += window.here.c.len_utf8();
    }
    splitter.words.cut(text.len());
}

struct Splitter<'a> {
    text: &'a str,
    rules: &'a Rules,
    splits_dashes: bool,
    escapes: bool,
    words: Cutter<'a>,
    word: State,
    /// How many words so far began with an ASCII letter after a space.
    latin_words: usize,
}

/// What is known of the open word.
#[derive(Default)]
struct State {
    chars: usize,
    has_dot: bool,
    is_number: bool,
    is_link: bool,
    /// Whether the word was cut after its last character.
    is_complete: bool,
}

impl Splitter<'_> {
    fn step(&mut self, window: Window) {
        let Window { at, left, here, .. } = window;
        let end = at + here.c.len_utf8();
        self.watch_for_link(window);
        if self.word.is_complete {
            self.word = State::default();
        }
        if here.is_blank() {
            self.words.cut(at);
            (self.words.start, self.word) = (end, State::default());
            return;
        }
        let is_split_dash = self.is_split_dash(window);
        let cuts = if is_split_dash { Cuts::AROUND } else { self.cuts(window) };
        if cuts.before || (left.category == Unassigned) != (here.category == Unassigned) {
            self.words.cut(at);
            (self.word.chars, self.word.has_dot) = (0, false);
        }
        if is_split_dash {
            self.words.cut_split_dash(end);
        } else if cuts.after {
            self.words.cut(end);
        }
        self.word.is_complete = cuts.after;
        self.word.has_dot |= here.c == '.';
        self.word.chars += 1;
        // The reference escapes as it goes, and forgets what the word was.
        if let Some(entity) = escape::entity(here.c).filter(|_| self.escapes) {
            self.word.chars += entity.len() - 1;
            self.leave_number_and_link();
        }
    }

    /// The reference means to find `http:`, but counts words where it should count letters. Only
    /// in Finnish and Swedish does a word outlive its colon, so only there does it show.
    fn watch_for_link(&mut self, Window { here, right, .. }: Window) {
        if self.word.chars == 0 {
            self.latin_words += usize::from(here.c.is_ascii_alphabetic());
        } else if here.c == ':' && self.word.chars == self.latin_words && right.category != Space {
            self.word.is_link = true;
        }
    }

    fn is_split_dash(&self, Window { left, here, right, .. }: Window) -> bool {
        let is_inside = !left.is_blank() && right.c != ' ' && left.c != here.c && right.c != here.c;
        self.splits_dashes && here.category == Dash && is_inside && !self.word.is_link
    }

    fn cuts(&mut self, window: Window) -> Cuts {
        let State { is_number, is_link, .. } = self.word;
        match window.here.category {
            Upper | Lower => Cuts::NONE,
            Letter => Cuts { before: mem::take(&mut self.word.is_number) || is_link, after: false },
            Digit | Numeral => {
                self.word.is_number = true;
                let joins = matches!(window.left.category, Upper | Lower | Digit | Dash | Punctuation | Format);
                Cuts { before: !(joins || is_number || is_link), after: false }
            }
            Dash => self.dash(window),
            Punctuation | Symbol => self.mark(window),
            EnclosingMark => {
                self.word.is_link = false;
                Cuts::NONE
            }
            Format | Mark | Unassigned | Space | Break => {
                self.leave_number_and_link();
                Cuts::NONE
            }
        }
    }

    fn mark(&mut self, window: Window) -> Cuts {
        let State { is_number, is_link, .. } = self.word;
        let right = window.right;
        match window.here.c {
            '.' => self.dot(window),
            ',' => Cuts { before: !is_number || right.category != Digit, after: !is_number && right.category != Digit },
            ':' if matches!(self.rules.code, "fi" | "sv") && right.category == Lower => Cuts::NONE,
            ':' | '/' | '!' | '#' | ';' | '?' | '@' | '&' => Cuts::around(!is_link || right.category != Space),
            '(' | ')' | '[' | ']' => Cuts::around(!is_link),
            '=' | '~' | '+' => {
                self.word.is_number = false;
                Cuts::around(!is_link)
            }
            '\'' | '`' if is_link => Cuts::NONE,
            '\'' | '`' => self.apostrophe(window),
            STRAY_APOSTROPHE if right.is_cased() => {
                self.leave_number_and_link();
                self.apostrophe(window)
            }
            _ => Cuts::AROUND,
        }
    }

    fn apostrophe(&self, Window { left, right, .. }: Window) -> Cuts {
        match self.rules.code {
            "fr" | "it" => Cuts { before: !left.is_cased(), after: true },
            "fi" | "sv" => Cuts::AROUND,
            _ => Cuts { before: true, after: self.word.chars == 0 || !(right.is_cased() || right.category == Digit) },
        }
    }

    fn dash(&mut self, Window { left, here, right, .. }: Window) -> Cuts {
        let State { chars, is_number, is_link, .. } = self.word;
        let is_hyphen = matches!(here.c, '-' | '\u{2010}' | '\u{2011}' | '\u{30a0}' | '\u{fe63}'..);
        let opens_word = is_number || chars == 0;
        match (left.category, right.category) {
            _ if !is_hyphen => Cuts::AROUND,
            (_, Space) | (Dash, Dash) => Cuts::NONE,
            (Dash, _) => Cuts { before: false, after: !is_link },
            (_, Dash) => Cuts { before: !is_link, after: false },
            (Upper | Lower, Digit) => self.leave_number(),
            (_, Upper | Lower | Letter) if opens_word => self.leave_number(),
            _ if opens_word => Cuts::around(!right.is_wordlike()),
            _ if is_link => Cuts { before: here.c != '-', after: false },
            (Punctuation, Punctuation) => Cuts::AROUND,
            _ => Cuts::around(!(left.is_wordlike() && right.is_wordlike())),
        }
    }

    fn dot(&self, window @ Window { left, right, .. }: Window) -> Cuts {
        if left.c == '.' {
            return Cuts { before: false, after: right.c != '.' };
        }
        let is_inside = right.is_cased() || right.category == Digit;
        let stays = is_inside || !self.word.is_number && left.is_cased() && self.keeps_dot(window);
        Cuts { before: !stays, after: false }
    }

    fn keeps_dot(&self, Window { at, right, .. }: Window) -> bool {
        let stem = &self.text[self.words.start..at];
        let mut rest = self.text[at + 1..].chars().map(Char::new);
        let next = rest.find(|next| next.category != Space && !matches!(next.c, '\u{2028}' | PARAGRAPH_SEPARATOR));
        match (self.rules.fast_abbreviations.get(stem), next.unwrap_or(EDGE).category) {
            (Some(Usage::Anywhere), _) | (Some(Usage::BeforeNumber), Digit) => true,
            _ if self.word.has_dot => !stem.chars().nth_back(1).is_some_and(|c| Char::new(c).is_cased()),
            (_, next) => next == Lower || right.category == Dash,
        }
    }

    fn leave_number(&mut self) -> Cuts {
        self.word.is_number = false;
        Cuts::NONE
    }

    fn leave_number_and_link(&mut self) {
        (self.word.is_number, self.word.is_link) = (false, false);
    }
}

impl Char {
    #[inline]
    fn new(c: char) -> Self {
        Self { c, category: CATEGORIES.get(c) }
    }

    fn is_blank(self) -> bool {
        matches!(self.category, Space | Break)
    }

    fn is_cased(self) -> bool {
        matches!(self.category, Upper | Lower)
    }

    /// Whether a hyphen stays joined to this character.
    fn is_wordlike(self) -> bool {
        matches!(self.category, Upper | Lower | Letter | Digit | Numeral | Punctuation)
    }
}
