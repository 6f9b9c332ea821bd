//! SubRip and WebVTT. The lines of a cue are one text, unless a dash gives each to a speaker.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::builder::Builder;
use super::entities;
use super::prose::Prose;
use super::text::{gap, lines};
use crate::document::error::Error;
use crate::document::escape::Escape;
use crate::document::whitespace::is_space;

static TIMING: LazyLock<Regex> = LazyLock::new(|| compile(r"^[0-9]+:[0-9:,.]+[ \t]*-->[ \t]*[0-9]+:[0-9]"));
/// A tag, a time within the cue, or one of SubStation's overrides.
static TAG: LazyLock<Regex> = LazyLock::new(|| compile(r"</?[A-Za-z][^<>]*>|<[0-9][0-9:.]*>|\{\\[^{}]*\}"));
/// With the tags before it.
static DASH: LazyLock<Regex> = LazyLock::new(|| compile(r"^(?:<[^<>]*>|\{\\[^{}]*\})*(?:[-–—]|>>|&gt;&gt;) ?"));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a test compiles each")
}

pub fn read_srt(source: &str) -> Result<Prose<'_>, Error> {
    let (prose, has_cue) = read(source, Escape::Srt);
    if !has_cue && !source.trim_matches(is_space).is_empty() {
        return Err(Error::malformed(
            "SubRip",
            source,
            0,
            "no subtitle cue was found; a cue needs a timing line such as `00:00:01,000 --> 00:00:02,000`",
        ));
    }
    Ok(prose)
}

pub fn read_vtt(source: &str) -> Result<Prose<'_>, Error> {
    let ((prose, has_cue), text) = (read(source, Escape::Vtt), source.trim_matches(is_space));
    if !has_cue && !text.is_empty() && !text.starts_with("WEBVTT") {
        return Err(Error::malformed(
            "WebVTT",
            source,
            0,
            "neither the `WEBVTT` header nor a subtitle cue was found; check `format`",
        ));
    }
    Ok(prose)
}

/// Also returns whether there was a cue.
fn read(source: &str, escape: Escape) -> (Prose<'_>, bool) {
    let is_timing = |line: &Range<usize>| TIMING.is_match(&source[line.clone()]);
    let (mut prose, mut lines, mut has_cue) = (Builder::new(source, escape), lines(source).peekable(), false);
    // Within a cue, the line before this one.
    let mut previous: Option<Range<usize>> = None;
    while let Some(line) = lines.next() {
        let is_number = || source[line.clone()].bytes().all(|byte| byte.is_ascii_digit());
        let (starts_cue, ends_cue) =
            (is_timing(&line), line.is_empty() || is_number() && lines.peek().is_some_and(is_timing));
        has_cue |= starts_cue;
        if starts_cue || ends_cue {
            prose.end_block();
            previous = starts_cue.then_some(line.end..line.end);
        } else if let Some(previous) = &mut previous {
            cue_line(std::mem::replace(previous, line.clone()), line, &mut prose);
        }
    }
    (prose.finish().of(source), has_cue)
}

/// `previous` is empty before the first line of a cue.
fn cue_line(previous: Range<usize>, line: Range<usize>, prose: &mut Builder) {
    let source = prose.source;
    if let Some(found) = DASH.find(&source[line.clone()]) {
        prose.end_block();
        return text(line.start + found.len()..line.end, prose);
    }
    if !previous.is_empty() {
        prose.line_break(previous.end..line.start, gap(&source[previous], &source[line.clone()]));
    }
    text(line, prose);
}

fn text(range: Range<usize>, prose: &mut Builder) {
    let (source, mut done) = (prose.source, range.start);
    let plain = |range: Range<usize>, prose: &mut Builder| match prose.escape {
        Escape::Vtt => prose.pieces(entities::pieces(source, range)),
        _ => prose.text(range),
    };
    for found in TAG.find_iter(&source[range.clone()]) {
        let tag = range.start + found.start()..range.start + found.end();
        plain(done..tag.start, prose);
        done = tag.end;
        let is_element = found.as_str()[1..].starts_with(|c: char| c == '/' || c.is_ascii_alphabetic());
        if is_element { prose.simple_tag(tag) } else { prose.empty(tag) }
    }
    plain(done..range.end, prose);
}
