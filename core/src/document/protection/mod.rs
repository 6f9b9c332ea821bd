//! Finds the spans that a model must not translate, in time linear in the text.
//!
//! No pattern comes from a request, and each stops at the next character that could open it, so no
//! search reads a stretch of text twice.

mod glossary;
mod templates;
mod terms;
mod urls;

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Match, Regex};
use serde::{Deserialize, Serialize};

pub use glossary::Glossary;

use crate::document::characters::is_spaced_letter;
use crate::document::error::Error;
use crate::document::spans::Spans;
use crate::text::{Span, Strings};
use terms::Terms;

/// A kind of span that can be kept from translation.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Url,
    Email,
    Mention,
    Template,
    Tag,
    Emoji,
    /// What the model would damage.
    Unknown,
}

static EMAIL: LazyLock<Regex> =
    LazyLock::new(|| compile(r"[\p{Latin}0-9_][\p{Latin}\pM0-9_.%+'-]*@[\p{Latin}\pM0-9-]+(?:\.[\p{Latin}\pM0-9-]+)+"));

/// With the server of a federated account.
static MENTION: LazyLock<Regex> =
    LazyLock::new(|| compile(r"@[A-Za-z_](?:[-.]?[A-Za-z0-9_])*(?:@[A-Za-z0-9](?:[-.]?[A-Za-z0-9])*)?"));

/// Only attributes may follow a tag's name, or a stray `<` would hide all the text up to the next `>`.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?x) </? (?: [0-9]+ | [A-Za-z] [A-Za-z0-9:._-]* (?: \s+ (?: \{ [^<>]* \}
            | [-A-Za-z0-9:._@\#*\[\]()]+ (?: \s*=\s* (?: "[^"<]*" | '[^'<]*' | \{ [^<>]* \} | [^\s<>]+ ) )? ) )* \s* ) /?>
        | < (?: !-- | ![A-Za-z\[] | \?[a-z=] ) [^<>]* >
        | & \#? [A-Za-z0-9]+ ;"#,
    )
});

/// The parts of a flag or a family are neighbours, and so become one span.
static EMOJI: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x) [\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}--©®™]
          [\x{200D}\x{FE0E}\x{FE0F}\x{E0020}-\x{E007F}]*
        | [\#*0-9] \x{FE0F}? \x{20E3}",
    )
});

/// Angle brackets or single braces with three words in a row and no `=`, as in `x <y and z> 3`.
static PROSE: LazyLock<Regex> = LazyLock::new(|| compile(r"^(?:<|\{ ?)(?:\pL[^=]*)?\pL\s+[\pL'’]+\s+\pL[^=]*$"));

/// Those of HTML, which make `<video controls autoplay>` a tag all the same.
const BOOLEAN_ATTRIBUTES: &str = "allowfullscreen async autofocus autoplay checked controls default defer disabled \
    formnovalidate hidden inert ismap itemscope loop multiple muted nomodule novalidate open playsinline readonly \
    required reversed selected";

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a test compiles each")
}

impl Class {
    pub const ALL: [Self; 7] =
        [Self::Url, Self::Email, Self::Mention, Self::Template, Self::Tag, Self::Emoji, Self::Unknown];

    fn find(self, text: &str, spares_prose: bool) -> Vec<Range<usize>> {
        let regex = match self {
            Self::Url => return urls::find_iter(text).collect(),
            // This one depends on the model, and is found once the sentences are.
            Self::Unknown => return Vec::new(),
            Self::Email => &EMAIL,
            Self::Mention => &MENTION,
            Self::Template => &templates::TEMPLATE,
            Self::Tag => &TAG,
            Self::Emoji => &EMOJI,
        };
        let is_word = |found: &Match| match self {
            Self::Mention => text[..found.start()].ends_with(|c| is_spaced_letter(c) || c == '%'),
            Self::Template if templates::is_percentage(text, found) => true,
            _ => spares_prose && is_prose(text, found),
        };
        regex.find_iter(text).filter(|found| !is_word(found)).map(|found| found.range()).collect()
    }
}

/// Whether a match is ordinary words that only look like markup.
fn is_prose(text: &str, found: &Match) -> bool {
    let (before, after, found) = (&text[..found.start()], &text[found.end()..], found.as_str());
    let is_quotation = found.starts_with('<') && before.ends_with('<') && after.starts_with('>');
    let is_french_percentage = found == "%d" && after.starts_with(['\'', '’']) && before.ends_with(char::is_numeric);
    let mut words = found.trim_end_matches(['/', '>']).split_whitespace().skip(1);
    let is_html = found.starts_with('<') && words.all(|word| BOOLEAN_ATTRIBUTES.split(' ').any(|known| known == word));
    is_quotation || is_french_percentage || PROSE.is_match(found) && !is_html
}

/// What to protect.
pub struct Protection {
    classes: Vec<Class>,
    terms: Option<Terms>,
    pub(super) glossary: Glossary,
    /// Whether the request named no classes. Protection must then never be why it fails.
    pub(super) is_default: bool,
}

impl Protection {
    /// Without `classes`, all are protected.
    pub fn new(classes: Option<&[Class]>, terms: &Strings, glossary: Glossary) -> Result<Self, Error> {
        let is_wanted = |class: &Class| classes.is_none_or(|classes| classes.contains(class));
        let wanted = Class::ALL.into_iter().filter(is_wanted).collect();
        Ok(Self { classes: wanted, terms: Terms::new(terms)?, glossary, is_default: classes.is_none() })
    }

    pub(super) fn is_off(&self) -> bool {
        self.classes.is_empty() && self.terms.is_none() && self.glossary.is_empty()
    }

    pub(super) fn has(&self, class: Class) -> bool {
        self.classes.contains(&class)
    }

    /// The matches in each of the `parts` of `text`. No class matches what `is_special_token` accepts.
    pub(super) fn find(
        &self,
        text: &str,
        parts: impl Iterator<Item = Span>,
        is_special_token: impl Fn(&str) -> bool,
    ) -> Spans {
        let mut spans = Spans::default();
        for part in parts {
            let (text, origin) = (&text[part.range()], part.start as usize);
            let classes = self.classes.iter().flat_map(|class| class.find(text, self.is_default));
            let classes = classes.filter(|found| !is_special_token(&text[found.clone()]));
            let terms = self.terms.iter().flat_map(|terms| terms.find_iter(text, |_| true));
            spans.append(classes.chain(terms).map(|found| Span::new(origin + found.start, origin + found.end)));
        }
        spans
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that the spans found are the marked ones. All classes stand for the default.
    #[track_caller]
    fn finds(classes: &[Class], terms: &[&str], marked: &str) {
        let text = marked.replace(['⟦', '⟧'], "");
        let protection = Protection::new(
            Some(classes).filter(|&classes| classes != Class::ALL),
            &terms.iter().collect(),
            Glossary::default(),
        )
        .unwrap();
        let mut found = text.clone();
        let all = Span::new(0, text.len());
        for span in protection.find(&text, [all].into_iter(), |_| false).within(all).iter().rev() {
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
    fn a_url_keeps_a_path_in_chinese_japanese_or_korean() {
        let url = [Class::Url];
        finds(&url, &[], "See ⟦https://example.com/wiki/東京タワー⟧, ⟦https://example.com/wiki/もののけ姫⟧.");
        finds(&url, &[], "⟦www.example.com/서울/a?q=北京&b=1#历史⟧ and ⟦https://example.com/ประเทศไทย⟧ too");
        finds(&url, &[], "请看⟦https://example.com/wiki/北京⟧。详见⟦https://example.com/⟧了解。");
        finds(&url, &[], "詳細は⟦https://example.com/wiki/東京⟧を見て。 ⟦https://example.com/a/⟧をご覧ください。");
    }

    #[test]
    fn words_in_brackets_are_no_markup() {
        finds(&Class::ALL, &[], "If x <y and z> 3, {as he put it} <<Bonjour>> <Click here, or not.> 5%d'entre eux");
        finds(&Class::ALL, &[], "<He came, and said: x = 1.\nThen he left. > <!!! No way > {Note: it was late, again}");
        finds(&Class::ALL, &[], "⟦<img alt=\"a > b, or not\" {...rest} />⟧ ⟦<?xml version='1.0'?>⟧ ⟦{% if a is b %}⟧");
        finds(&Class::ALL, &[], "⟦<input disabled>⟧ ⟦<a b c=d>⟧ ⟦<!DOCTYPE a b>⟧ ⟦{n, number, integer}⟧ ⟦{{a or b}}⟧");
    }

    #[test]
    fn a_tag_may_have_attributes_without_values() {
        finds(&Class::ALL, &[], "⟦<video controls autoplay>⟧ ⟦<input required disabled />⟧ <it is required>");
        finds(&[Class::Tag], &[], "⟦<my-player compact dark>⟧");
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
    fn printf_is_known_in_full() {
        let template = [Class::Template];
        finds(&template, &[], "Wait ⟦%d⟧s or ⟦%.1f⟧s. ⟦%.*s⟧ ⟦%-*s⟧ ⟦%o⟧ ⟦%04lo⟧ ⟦%s⟧Author ⟦%<PRIuMAX>⟧ ⟦%m⟧ ⟦%'lld⟧");
        finds(&template, &[], "⟦%1⟧ of ⟦%L2⟧, ⟦%n⟧ ⟦$t(support team)⟧ ⟦%USERNAME%⟧ ⟦%2$*1$d⟧ ⟦%Y⟧-⟦%m⟧");
        finds(&template, &[], "5%off, 20%-os, eine 5 %ige Lösung, yüzde %50 ya da %2,5");
    }

    #[test]
    fn a_mention_starts_a_word() {
        finds(
            &[Class::Mention],
            &[],
            "Thanks ⟦@river_cat⟧, (⟦@a.b-c⟧). ⟦@me@example.social⟧! 谢谢⟦@li⟧ a@example.com @ 5 @9",
        );
    }

    #[test]
    fn a_link_needs_no_scheme() {
        let url = [Class::Url];
        finds(&url, &[], "See ⟦shop.example.com/help⟧ for more, ⟦example.org⟧. Or ⟦example.it/a?b=1⟧, ⟦a.io:8080⟧!");
        finds(
            &url,
            &[],
            "请看⟦example.com/wiki/北京⟧。 It ended.it was e.g. a.txt, ended.Come a@example.com example.community",
        );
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
