//! Turns tokens back into text: resolves joiners or spacers, restores the case, and unescapes.

use super::casing::{self, Casing};
use super::markers::{self, FEATURE, SPACER};
use super::markup::Markup;
use super::rules::{Case, Notation, Spacing};
use crate::text::Language;

/// A token without its joiners or its spacer.
struct Bare<'t> {
    text: &'t str,
    join_left: bool,
    join_right: bool,
}

impl Notation {
    /// Appends the text of `tokens`. `cased` is a buffer.
    pub fn read<'t>(
        &self,
        tokens: impl Iterator<Item = &'t str>,
        lang: Option<Language>,
        cased: &mut String,
        text: &mut String,
    ) {
        let (mut region, mut casing, mut joined) = (Casing::None, Casing::None, true);
        for mut token in tokens {
            if self.case == Case::Feature {
                let (word, feature) = token.rsplit_once(FEATURE).unwrap_or((token, ""));
                (token, casing) = (word, Casing::named(feature));
            } else if let Some((markup, named)) = Markup::parse(token) {
                // The library obeys markup even where it writes none.
                (region, casing) = match markup {
                    Markup::Modifier => (region, named),
                    Markup::BeginRegion => (named, Casing::None),
                    Markup::EndRegion => (Casing::None, Casing::None),
                };
                continue;
            }
            if token.is_empty() {
                continue;
            }
            let bare = self.bare(token);
            if !joined && !bare.join_left && !self.with_separators {
                text.push(' ');
            }
            joined = bare.join_right;
            // A modifier waits past a joiner or a spacer that stands alone.
            if !bare.text.is_empty() {
                push_word(bare.text, if casing == Casing::None { region } else { casing }, lang, cased, text);
                casing = Casing::None;
            }
        }
    }

    fn bare<'t>(&self, token: &'t str) -> Bare<'t> {
        if self.spacing == Spacing::Spacers {
            let spaced = token.strip_prefix(SPACER);
            return Bare { text: spaced.unwrap_or(token), join_left: spaced.is_none(), join_right: false };
        }
        let joiner = self.joiner.as_str();
        let joined = token.strip_prefix(joiner);
        let rest = joined.unwrap_or(token);
        // One joiner by itself joins both ways.
        Bare {
            text: rest.strip_suffix(joiner).unwrap_or(rest),
            join_left: joined.is_some(),
            join_right: token.ends_with(joiner),
        }
    }
}

fn push_word(word: &str, casing: Casing, lang: Option<Language>, cased: &mut String, text: &mut String) {
    if markers::holds_placeholder(word) {
        return text.push_str(word);
    }
    cased.clear();
    casing::push_restored(word, casing, lang, cased);
    markers::push_unescaped(cased, text);
}
