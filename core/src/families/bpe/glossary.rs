//! Patterns whose matches are cut out of a word and kept whole.

use std::ops::Range;

use fancy_regex::{Error, Regex};
use serde::Deserialize;

use super::BLANKS;
use crate::text::pattern::compile;

/// Python's `$`, where only the fact of a match counts.
const END: &str = r"\n?\z";

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Glossary {
    pattern: String,
    anywhere: Regex,
    whole: Regex,
    /// What is not cut any further. subword-nmt anchors the pattern without a group, so `a|b`
    /// spares all that starts with `a`.
    spared: Regex,
}

impl TryFrom<String> for Glossary {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        Ok(Self {
            anywhere: compile(&pattern)?,
            whole: compile(&format!("^(?:{pattern}){END}"))?,
            spared: compile(&format!("^(?:{pattern}{END})"))?,
            pattern,
        })
    }
}

impl Glossary {
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    pub fn matches(&self, segment: &str) -> Result<bool, Error> {
        self.whole.is_match(segment)
    }

    /// Cuts a `segment` of `word` around each match, and appends the parts that are not empty.
    pub fn isolate(&self, word: &str, segment: Range<usize>, parts: &mut Vec<Range<usize>>) -> Result<(), Error> {
        let text = &word[segment.clone()];
        let mut matches = self.anywhere.find_iter(text).peekable();
        if matches.peek().is_none() || self.spared.is_match(text)? {
            parts.push(segment);
            return Ok(());
        }
        let mut keep = |start: usize, end: usize| {
            parts.extend((start < end).then_some(segment.start + start..segment.start + end));
        };
        let mut done = 0;
        for found in matches {
            let found = found?;
            keep(done, found.start());
            keep(found.start(), found.end());
            // subword-nmt cuts with `re.split`, which repeats what each group captured.
            if self.anywhere.captures_len() > 1
                && let Some(groups) = self.anywhere.captures_from_pos(text, found.start())?
            {
                groups.iter().skip(1).flatten().for_each(|group| keep(group.start(), group.end()));
            }
            done = found.end();
        }
        // Only what follows the last match loses its line breaks.
        keep(text.len() - text[done..].trim_start_matches(BLANKS).len(), text.trim_end_matches(BLANKS).len());
        Ok(())
    }
}
