//! Cuts a text into sentences, in any language.
//!
//! A line break or a tab always ends one. Terminal punctuation does, together with the quotes and
//! brackets that close after it, unless the words on either side say otherwise. Each decision
//! looks at a few characters only, and nothing inside a protected span ends anything.

use std::sync::LazyLock;

use regex::Regex;

use crate::document::format::TAG;
use crate::document::spacing::Spacing;
use crate::document::spans::Spans;
use crate::document::whitespace::{is_hard_break, is_space, trim};
use crate::families::moses::abbreviations::{Abbreviations, Usage};
use crate::text::{Language, Span};

/// Where a sentence may end. Only Greek asks questions with `;`. Armenian's stop is often typed as a
/// colon, and the danda as a bar.
static STOPS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let stops = |more| format!(r"[\t-\r\x85\u2028\u2029]|[\p{{Sentence_Terminal}}…។៕།{more}]+|:|\|+");
    ["", ";\u{37E}"].map(|more| Regex::new(&stops(more)).expect("a test compiles each"))
});

/// The mark of a footnote: `[3]`, `[citation needed]`, `³`, or a number in an element of its own.
static FOOTNOTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\[[^\[\]\n]{1,20}\]|[⁰¹²³⁴-⁹]+|[0-9]{1,3}\u{FFFC})").expect("a test compiles it")
});

const CLOSERS: &str = ")]}”’»›」』）】》〉〕］｣";
/// These close a quotation in one language or place, and open one in another.
const AMBIGUOUS_QUOTES: &str = "\"'“‘«‹*_";
/// No sentence starts with one of these.
const CONTINUATIONS: &str = ",;:，、；：。";
/// No abbreviation has more characters, and no more marks come before a sentence's first word.
const LOOKAROUND: usize = 16;
/// These words start a new sentence even after an abbreviation, since none of them is a name.
const ENGLISH_OPENERS: &str = "A After An And As At But He Her His However I If In It Its She So That The Their \
    There These They This We What When While You";
/// In any language and case, these are abbreviations before a number.
const NUMBERED: &str = "abb abs alg app approx art bd ca cf ch chap eq eqs ex fig figs kap nr op para pp pt ref refs \
    sec sect tab tbl ver vol vols рис табл";
/// A number after one of these German words is an ordinal, if a dot follows.
const BEFORE_ORDINAL: &str = "beim das dem den der des die ihr ihrem ihren ihres im ins sein seinem seinen seines vom \
    zum zur";

/// Yields the sentences of a text, without the white space between them.
pub struct Splitter<'a> {
    text: &'a str,
    protected: &'a Spans,
    abbreviations: &'static Abbreviations,
    stops: &'static Regex,
    is_german: bool,
    /// The end of the last sentence.
    done: usize,
}

impl Iterator for Splitter<'_> {
    type Item = Span;

    fn next(&mut self) -> Option<Span> {
        let start = self.text.len() - self.text[self.done..].trim_start_matches(is_space).len();
        self.done = self.end_of_sentence(start);
        trim(self.text, start..self.done)
    }
}

impl<'a> Splitter<'a> {
    /// Without `lang`, the abbreviations are the English ones.
    pub fn new(text: &'a str, lang: Option<Language>, protected: &'a Spans) -> Self {
        let lang = lang.as_ref().map_or("en", Language::base);
        Self {
            text,
            protected,
            abbreviations: Abbreviations::of(lang),
            stops: &STOPS[usize::from(lang == "el")],
            is_german: lang == "de",
            done: 0,
        }
    }

    fn end_of_sentence(&self, start: usize) -> usize {
        let mut at = start;
        while let Some(stop) = self.stops.find_at(self.text, at) {
            if let Some(span) = self.protected.around(stop.start()) {
                at = span.end as usize;
            } else if stop.as_str().starts_with(is_hard_break) {
                return stop.start();
            } else {
                let before = self.text[start..stop.start()].trim_end_matches(TAG);
                if !is_stop(before, stop.as_str()) {
                    at = stop.end();
                    continue;
                }
                at = self.past_closers(stop.end());
                if self.ends(before, stop.as_str(), self.text[stop.end()..at].contains(|c| c != TAG), at) {
                    return at;
                }
            }
        }
        self.text.len()
    }

    /// Skips what still belongs to a sentence after its stop, such as `”)`, `[3]` or a protected `</b>`.
    fn past_closers(&self, mut at: usize) -> usize {
        loop {
            let may_be_footnote = self.text[..at].ends_with(TAG)
                || !self.text[at..].starts_with(|c: char| c == ' ' || c.is_ascii_alphanumeric());
            if let Some(mark) = may_be_footnote.then(|| FOOTNOTE.find(&self.text[at..])).flatten() {
                at = self.protected.around(at + mark.len() - 1).map_or(at + mark.len(), |span| span.end as usize);
                continue;
            }
            let mut ahead = self.text[at..].chars();
            let (first, second, third) = (ahead.next(), ahead.next(), ahead.next());
            let opens = |next: Option<char>| next.is_some_and(char::is_alphanumeric);
            at = match (self.protected.around(at), first, second) {
                (Some(span), ..)
                    if span.start as usize == at && opens(self.text[span.end as usize..].chars().next()) =>
                {
                    return at;
                }
                (Some(span), ..) => span.end as usize,
                (_, Some(c), _)
                    if c == TAG || CLOSERS.contains(c) || AMBIGUOUS_QUOTES.contains(c) && !opens(second) =>
                {
                    at + c.len_utf8()
                }
                // French sets a space before its closing quote.
                (_, Some(space @ (' ' | '\u{A0}' | '\u{202F}')), Some('»' | '”')) if !opens(third) => {
                    at + space.len_utf8()
                }
                _ => return at,
            }
        }
    }

    /// Whether a sentence ends at the byte `at`. It reads `before`, then `stop`, then closing quotes
    /// or brackets if it is `closed`.
    fn ends(&self, before: &str, stop: &str, closed: bool, at: usize) -> bool {
        let after = self.text[at..].trim_start_matches(|c| is_space(c) || c == TAG);
        let (spaced, Some(next)) = (at + after.len() < self.text.len(), after.chars().next()) else { return true };
        let is_unspaced = |c| Spacing::of_char(c) == Spacing::Unspaced;
        if CONTINUATIONS.contains(next) || before.is_empty() {
            return false;
        }
        if stop.contains(is_unspaced) || stop.ends_with(['!', '?']) && before.ends_with(is_unspaced) {
            // Unless it closes a Japanese verb, this dot is in a number or between the parts of a name.
            let is_inner_dot = stop == "．" && !spaced && !before.ends_with(|c| ('ぁ'..='ん').contains(&c));
            return !(is_inner_dot || closed && quotes_in_japanese(after));
        }
        let word = self.first_word(after);
        // Unicode calls Georgian's letters small, but no sentence starts with another kind.
        if !spaced || word.starts_with(|c: char| c.is_lowercase() && !('ა'..='ჿ').contains(&c)) {
            return false;
        }
        stop != "." || closed || self.dot_ends(before, word)
    }

    /// The word that `after` starts with, behind any quotes and dashes. A protected one has no case.
    fn first_word(&self, after: &'a str) -> &'a str {
        let start = after.char_indices().take(LOOKAROUND).find(|(_, c)| c.is_alphanumeric()).map(|(start, _)| start);
        let start = start.filter(|start| self.protected.around(self.text.len() - after.len() + start).is_none());
        let rest = start.map_or("", |start| &after[start..]);
        let rest = &rest[..rest.floor_char_boundary(LOOKAROUND)];
        rest.split(|c: char| !c.is_alphanumeric() && c != '.').next().unwrap_or_default()
    }

    /// Whether a lone dot between `before` and the word `next` is a full stop.
    fn dot_ends(&self, before: &str, next: &str) -> bool {
        let near = &before[before.ceil_char_boundary(before.len().saturating_sub(2 * LOOKAROUND))..];
        let mut words = near.rsplit(|c| is_space(c) || c == TAG || "([{\"“„«‘-–—/".contains(c));
        let (word, earlier) =
            (words.next().unwrap_or_default(), words.find(|word| !word.is_empty()).unwrap_or_default());
        let is_in = |list: &str, word: &str| {
            list.split(' ').any(|known| word.chars().flat_map(char::to_lowercase).eq(known.chars()))
        };
        let is_ordinal = (1..=3).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_digit())
            && (is_in(BEFORE_ORDINAL, earlier) || self.is_german && is_in("am", earlier));
        // Thai has dots in its abbreviations only.
        let is_thai = word.ends_with(|c| ('ก'..='๛').contains(&c));
        let is_list_number = near.len() == before.len() && !before.contains(char::is_alphabetic);
        let is_letter = |part: &str| part.chars().count() == 1 && part.starts_with(char::is_alphabetic);
        let is_initials =
            word.split('.').all(is_letter) && (word.contains('.') || word.starts_with(char::is_uppercase));
        match self.abbreviations.get(word) {
            _ if is_list_number || is_ordinal || is_thai => false,
            _ if next.starts_with(char::is_numeric) && is_in(NUMBERED, word) => false,
            Some(Usage::BeforeNumber) => !next.starts_with(char::is_numeric),
            None if !is_initials => true,
            _ => ENGLISH_OPENERS.split(' ').any(|opener| opener == next),
        }
    }
}

/// A colon or a bar is a stop only after the scripts that type theirs so.
fn is_stop(before: &str, stop: &str) -> bool {
    let last = || before.trim_end_matches(|c| c == ' ' || CLOSERS.contains(c)).chars().next_back();
    match stop.as_bytes()[0] {
        b':' => matches!(last(), Some('Ա'..='ֈ')),
        b'|' => matches!(last(), Some('\u{900}'..='\u{A7F}' | '\u{B00}'..='\u{B7F}')),
        _ => true,
    }
}

/// Whether a particle ties the quotation before it into a longer sentence, as in `「…。」と言った`.
fn quotes_in_japanese(after: &str) -> bool {
    after.starts_with(['と', 'っ', 'の', 'を', 'が', 'は', 'に']) || after.starts_with("など")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::protection::Protection;

    /// Checks that the sentences end at the bars. `¦` is a bar of the text.
    #[track_caller]
    fn splits(lang: &str, marked: &str) {
        let text = marked.replace('|', "").replace('¦', "|");
        let protection = Protection::new(None, &["Yahoo! Mail"].into_iter().collect(), Default::default()).unwrap();
        let protected = protection.find(&text, [Span::new(0, text.len())].into_iter(), |_| false);
        let found: Vec<_> =
            Splitter::new(&text, Some(Language::new(lang, None)), &protected).map(|span| &text[span.range()]).collect();
        assert_eq!(found, marked.split('|').map(|it| it.trim().replace('¦', "|")).collect::<Vec<_>>());
    }

    #[test]
    fn every_script_has_its_stops() {
        splits("en", "One.| Two?!| Three…| 4 is next.");
        splits("zh", "一。|二？|好!|约翰．史密斯付了３．５元。|他说：“走。”。");
        splits("hi", "यह घर है।| वह पेड़ है।");
        splits("ar", "كيف حالك؟| أنا بخير.");
        splits("el", "Τι κάνεις;| Καλά.");
        splits("en", "Wait; Then go.");
    }

    #[test]
    fn stops_are_found_as_people_type_them() {
        splits("ka", "დღეს წვიმს.| ხვალ მზე იქნება.| ჩვენ სახლში ვართ.");
        splits("hy", "Այսօր անձրև է գալիս:| Վաղը արև կլինի:| Մենք տանն ենք:");
        splits("hi", "आज बारिश है¦| कल धूप होगी ¦| हम घर पर हैं¦");
        splits("en", "Note: This ¦ That at 10: 30.");
    }

    #[test]
    fn a_footnote_stays_with_its_sentence() {
        splits(
            "en",
            "The lake froze in March.[3]| Fishing resumed in May.[4][5]| Nobody complained.²| So.[citation needed]| No",
        );
    }

    #[test]
    fn references_ordinals_and_thai_titles_end_nothing() {
        splits("en", "See Fig. 7 for the map, or eq. 2.| It was a fig.| I am 25.| So");
        splits("de", "Zum 100. Geburtstag kam er nicht.| Es waren 100.| Am 365. Tag auch nicht.");
        splits("th", "ผมไปพบ ดร. วิชัย เมื่อวานนี้");
    }

    #[test]
    fn a_line_break_or_a_tab_always_ends_a_sentence() {
        splits("en", "  Title|\r\n\r\n  Ask Dr.|\nwho|\tknows|\u{2028}it ");
    }

    #[test]
    fn abbreviations_initials_and_numbers_end_nothing() {
        splits(
            "en",
            "Dr. J. R. Smith paid 3.50 for No. 5, e.g. Tuesday.| No.| The U.S. Army left the U.S.| It rained.",
        );
        splits("en", "1. Open example.com now.| It was 1999.| Then stop... or not.");
        splits("deu_Latn", "Am 3. Oktober kam z.B. Prof. Weber.| Er blieb.");
        splits("ru-RU", "Это А. С. Пушкин.| Он жил на ул. Мойки.");
    }

    #[test]
    fn closing_quotes_stay_with_their_sentence() {
        splits("en", "\"Go.\"| \"Why?\" he asked.| (It was late.)| 'So.'| Done");
        splits("de", "„Geh.“| „Warum?“, fragte er.| »Darum.«| »Gut.«");
        splits("fr", "« Pars ! »| « Pourquoi ? » dit-il.| Voilà.");
        splits("ru", "«Зачем?» — спросил он.| — Надо.");
        splits("zh", "他走了。|“为什么？”|没人知道。");
        splits("ja", "「行こう。」と彼は言った。|「はい。」|雨だった．|寒い．");
    }

    #[test]
    fn a_protected_span_is_never_cut() {
        splits("en", "Use Yahoo! Mail.| <b>It is {a. B}.</b>| www.example.com has <a\nid=1>more.");
    }
}
