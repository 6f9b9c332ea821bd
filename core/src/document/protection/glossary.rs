//! Terms that come back as their translation.

use foldhash::HashMap;

use super::terms::{self, Terms};
use crate::document::characters::{is_mark, is_spaced_letter};
use crate::document::error::Error;
use crate::document::whitespace::is_space;
use crate::text::Span;

#[derive(Default)]
pub struct Glossary {
    sources: Option<Terms>,
    targets: HashMap<String, String>,
}

impl Glossary {
    /// Takes each source with its target. Of two entries for one source, the later holds.
    pub fn new<'e>(entries: impl Iterator<Item = [&'e str; 2]>) -> Result<Self, Error> {
        let entries = entries.map(|entry| entry.map(|term| term.trim_matches(is_space).to_owned()).into());
        let targets: HashMap<String, String> = entries.collect();
        targets.values().try_for_each(|target| terms::check_len(target))?;
        Ok(Self { sources: Terms::new(&targets.keys().collect())?, targets })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sources.is_none()
    }

    /// The sources that stand in `text` as whole words, the longest at each place. Chinese, Japanese
    /// and Thai do not show where their words end, so there any place will do.
    pub fn find<'t>(&'t self, text: &'t str) -> impl Iterator<Item = Span> + 't {
        let is_in_word = |c: char| is_spaced_letter(c) || is_mark(c) || c == '_';
        let is_boundary = move |at: usize| !(text[..at].ends_with(is_in_word) && text[at..].starts_with(is_in_word));
        let found = self.sources.iter().flat_map(move |sources| sources.find_iter(text, is_boundary));
        found.map(|range| Span::new(range.start, range.end))
    }

    pub fn target(&self, source: &str) -> Option<&str> {
        self.targets.get(source).map(String::as_str)
    }
}
