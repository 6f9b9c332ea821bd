//! Transformers' `BasicTokenizer`, which splits at spaces and around punctuation.
//!
//! This is not the `bert` kind's splitter: it composes the text, knows a final sigma, drops unassigned
//! characters, and has Python's classes.

use super::Case;
use crate::families::japanese::unicode::{self, ACCENT, CONTROL, Form, PUNCTUATION};
use crate::text::{AlignedStr, AlignedString};

#[derive(Default)]
pub struct Workspace {
    cleaned: AlignedString,
    composed: AlignedString,
    lowered: AlignedString,
    decomposed: AlignedString,
    stripped: AlignedString,
}

pub fn split(text: AlignedStr, case: &Case, work: &mut Workspace, mut emit: impl FnMut(AlignedStr)) {
    let text = work.cleaned.without(text, |c| unicode::is(c, CONTROL));
    for mut chunk in unicode::split(unicode::normalize(Form::Nfc, text, &mut work.composed)) {
        if case.lowers(chunk.text) {
            let lowered = unicode::lower(chunk, &mut work.lowered);
            let decomposed = unicode::normalize(Form::Nfd, lowered, &mut work.decomposed);
            chunk = work.stripped.without(decomposed, |c| unicode::is(c, ACCENT));
        }
        let is_whole = case.never_split.contains(chunk.text);
        let is_mark = |c| !is_whole && unicode::is(c, PUNCTUATION);
        for part in chunk.text.split_inclusive(is_mark) {
            let (word, mark) = chunk.part(part).split_at(part.trim_end_matches(is_mark).len());
            [word, mark].into_iter().filter(|word| !word.text.is_empty()).for_each(&mut emit);
        }
    }
}
