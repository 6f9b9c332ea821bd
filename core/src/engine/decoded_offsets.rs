//! Finds each token's span in a decoded text, for any kind of model.
//!
//! A token is decoded after the one before it, and what it adds is looked for where the last one
//! ended. Tokens that make text only together, such as the bytes of a character, share one span.
//! Spacing and case may depend on tokens that are far away, so those do not have to match.

use super::token_list::List;
use crate::model::Result;
use crate::text::{Span, common_prefix_len};

/// At most this many tokens share a span.
const MAX_GROUP: usize = 16;
/// After this many tokens that are not found, no more groups are tried.
const MAX_MISSES: usize = 64;
/// How a token shows that it holds the white space before it.
const SPACE_MARKS: [char; 5] = ['▁', 'Ġ', 'Ċ', 'ĉ', ' '];

/// Replaces `offsets` by the spans, in bytes. A token that leaves no text has an empty one.
pub fn find(list: &mut List, text: &str, offsets: &mut Vec<Span>) -> Result<()> {
    let (count, mut before, mut with) = (list.encoded.count(), String::new(), String::new());
    let (mut context, mut at, mut misses) = (0, 0, 0);
    offsets.clear();
    while offsets.len() < count {
        let (first, mut found) = (offsets.len(), None);
        list.join(context..first, &mut before)?;
        for end in first + 1..=count.min(first + if misses < MAX_MISSES { MAX_GROUP } else { 1 }) {
            list.join(context..end, &mut with)?;
            if list.pipeline.decoder.underscore_to_space {
                [before, with] = [&before, &with].map(|joined| joined.replace('_', " "));
            }
            let shared = common_prefix_len(&before, &with);
            if let Some(len) = matched_len(&with[shared..], &text[at..]).filter(|_| shared >= before.trim_end().len()) {
                found = Some((end, len));
                break;
            }
        }
        misses += usize::from(found.is_none());
        let (end, len) = found.unwrap_or((first + 1, 0));
        let own = &text[at..at + len];
        let keeps_space = own.trim().is_empty() || list.token(first).starts_with(SPACE_MARKS);
        let start = if keeps_space { at } else { at + len - own.trim_start().len() };
        offsets.resize(end, Span::new(start, at + len));
        // A token that adds nothing is no context, unless that would make the context too long.
        context = if with.len() > before.len() || end - context > MAX_GROUP { first } else { context };
        at += len;
    }
    Ok(())
}

/// How much of the start of `text` is `added`.
fn matched_len(added: &str, text: &str) -> Option<usize> {
    let rest = added.chars().try_fold(text, |rest, c| match c {
        _ if c.is_whitespace() => Some(rest.strip_prefix(char::is_whitespace).unwrap_or(rest)),
        _ => rest.trim_start().strip_prefix(|found: char| found == c || found.to_lowercase().eq(c.to_lowercase())),
    })?;
    Some(text.len() - rest.len())
}
