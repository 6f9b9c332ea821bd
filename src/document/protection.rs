//! Finds the spans that a model must not translate, in time linear in the text.
//!
//! No pattern comes from a request, and each stops at the next character that could open it, so no
//! search reads a stretch of text twice.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use utoipa::ToSchema;

use super::error::Error;
use super::spans::Spans;
use super::terms::Terms;
use crate::text::{Span, Strings};

/// A kind of span that can be kept from translation.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = SpanClass)]
pub enum Class {
    Url,
    Email,
    Template,
    Tag,
    Emoji,
}

impl Class {
    pub const ALL: [Self; 5] = [Self::Url, Self::Email, Self::Template, Self::Tag, Self::Emoji];

    fn regex(self) -> &'static Regex {
        static ALL: LazyLock<[Regex; 5]> =
            LazyLock::new(|| Class::ALL.map(|class| Regex::new(class.pattern()).expect("a test compiles each")));
        &ALL[self as usize]
    }

    fn pattern(self) -> &'static str {
        match self {
            // Chinese, Thai or a Korean particle may follow without a space, so such scripts end it.
            Self::Url => {
                r#"(?x) (?i-u: https?:// | ftp:// | \b www\. )
                (?: [.,:;!?'*]*
                    (?: [-\#$%&+/0-9=@_~] | \( [^\s()<>"]* \) | \[ [^\s\[\]<>"]* \]
                      | [\pL\pM--\p{Han}\p{Hira}\p{Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}] )
                )+"#
            }
            Self::Email => r"[\p{Latin}0-9_][\p{Latin}\pM0-9_.%+'-]*@[\p{Latin}\pM0-9-]+(?:\.[\p{Latin}\pM0-9-]+)+",
            // The last pattern is printf's, with Python's `%(name)s` and Java's `%1$s`. `5%off` is no template.
            Self::Template => {
                r"(?x) [$%]? (?: \{\{\{ [^{}\n]* \}\}\} | \{\{ [^{}\n]* \}\} | \{ [^{}\n]* \} )
                | %% | % (?: \( [A-Za-z0-9_]+ \) | [0-9]+ \$ )? [-+\#]? [0-9]* (?: \.[0-9]+ )?
                  (?: @ | (?: l{0,2} | z ) [scdiufgxX] (?-u:\b) )"
            }
            Self::Tag => {
                r"(?x) </? (?: [A-Za-z] [A-Za-z0-9:._-]* (?: \s [^<>]* )? | [0-9]+ ) /?> | <[!?] [^<>]* >
                | & \#? [A-Za-z0-9]+ ;"
            }
            // The parts of a flag or a family are neighbours, and so become one span.
            Self::Emoji => {
                r"(?x) [\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}--©®™]
                  [\x{200D}\x{FE0E}\x{FE0F}\x{E0020}-\x{E007F}]*
                | [\#*0-9] \x{FE0F}? \x{20E3}"
            }
        }
    }
}

/// What to protect.
#[derive(Default)]
pub struct Protection {
    classes: Vec<Class>,
    terms: Option<Terms>,
}

impl Protection {
    pub fn new(classes: &[Class], terms: &Strings) -> Result<Self, Error> {
        let classes = Class::ALL.into_iter().filter(|class| classes.contains(class)).collect();
        Ok(Self { classes, terms: Terms::new(terms)? })
    }

    pub(super) fn is_off(&self) -> bool {
        self.classes.is_empty() && self.terms.is_none()
    }

    /// The matches in each of the `parts` of `text`. Those that overlap or touch become one span,
    /// since a model would take `XYZ101XYZ102` for one word.
    pub(super) fn find(&self, text: &str, parts: impl Iterator<Item = Span>) -> Spans {
        let mut spans = Vec::new();
        for part in parts {
            let (text, origin) = (&text[part.range()], part.start as usize);
            let classes = self.classes.iter().flat_map(|class| class.regex().find_iter(text)).map(|it| it.range());
            let terms = self.terms.iter().flat_map(|terms| terms.find_iter(text));
            let mut found: Vec<_> =
                classes.chain(terms).map(|it| Span::new(origin + it.start, origin + it.end)).collect();
            // Each pattern gave a sorted run, and a stable sort merges runs in linear time.
            found.sort_by_key(|span| span.start);
            found.dedup_by(|next, kept| {
                let joins = next.start <= kept.end;
                kept.end = if joins { kept.end.max(next.end) } else { kept.end };
                joins
            });
            spans.append(&mut found);
        }
        Spans(spans)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that the spans found are the marked ones.
    #[track_caller]
    fn finds(classes: &[Class], terms: &[&str], marked: &str) {
        let text = marked.replace(['⟦', '⟧'], "");
        let protection = Protection::new(classes, &terms.iter().collect()).unwrap();
        let mut found = text.clone();
        for span in protection.find(&text, [Span::new(0, text.len())].into_iter()).0.iter().rev() {
            found.replace_range(span.range(), &format!("⟦{}⟧", &text[span.range()]));
        }
        assert_eq!(found, marked);
    }

    #[test]
    fn a_url_leaves_the_punctuation_and_the_chinese_after_it() {
        let url = [Class::Url];
        finds(&url, &[], "See ⟦https://example.com/a.b?c=1&d=%20#e⟧, ⟦WWW.example.org⟧. Or (⟦ftp://example.net/⟧)!");
        finds(&url, &[], "“⟦http://example.com/wiki/Köln_(Stadt)⟧” 见⟦https://example.com⟧了解。 http:// awww.ok");
        finds(&url, &[], "⟦https://example.com/wiki/دمشق⟧، ⟦www.example.com/दिल्ली⟧। ⟦www.example.com/Ko\u{308}ln⟧에서");
    }

    #[test]
    fn an_email_address_needs_a_domain() {
        finds(&[Class::Email], &[], "To '⟦jürgen.o'k+1@mail.example.com⟧'. 写信给⟦a@example.org⟧。 @home a@b");
        finds(&[Class::Email], &[], "⟦ju\u{308}rgen@ko\u{308}ln.example⟧");
    }

    #[test]
    fn templates_are_told_from_percentages() {
        let template = [Class::Template];
        finds(&template, &[], "⟦{x}⟧ ⟦{{ a.b }}⟧ ⟦{{{raw}}}⟧ ⟦${x}⟧ ⟦%{x}⟧ ⟦{}⟧ ⟦{0:>3}⟧ {open");
        finds(&template, &[], "⟦%s⟧, ⟦%1$s⟧ ⟦%(name)s⟧ ⟦%.2f⟧ ⟦%03ld⟧ ⟦%@⟧ 共⟦%d⟧个 5% so 5%discount 100%");
        finds(&template, &[], "⟦%d%%⟧ of ⟦%zu⟧, ⟦%c⟧ ⟦%g⟧ 5⟦%%⟧s");
    }

    #[test]
    fn tags_are_told_from_comparisons() {
        finds(&[Class::Tag], &[], "⟦<a\nhref='x'>⟧b⟦</a><br/>⟧ ⟦<0>⟧ ⟦<!-- c -->⟧ ⟦&amp;⟧ ⟦&#39;⟧ a < b > c, 1<2 R&D");
    }

    #[test]
    fn an_emoji_sequence_is_one_span() {
        finds(&[Class::Emoji], &[], "⟦👩🏽‍🔬⟧ a⟦🇩🇪⟧b ⟦❤️😀⟧ ⟦1️⃣⟧ 1 # © ™");
    }

    #[test]
    fn terms_are_literal_and_the_longest_wins() {
        finds(
            &[],
            &["New York", " New York Times ", "a.*", "", "a.*"],
            "⟦New York Times⟧, ⟦New York⟧er, new york ab ⟦a.*⟧",
        );
    }

    #[test]
    fn matches_that_overlap_become_one_span() {
        finds(&Class::ALL, &["com today"], "⟦<a href=\"https://example.com/{id}\">⟧ ⟦www.example.com today⟧ too");
    }
}
