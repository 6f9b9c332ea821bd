//! CommonMark with GitHub's extensions, and front matter.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::builder::{Builder, Piece, check_depth};
use super::html;
use super::prose::Prose;
use super::tag_lists::TagLists;
use crate::document::error::Error;
use crate::document::escape::Escape;
use crate::document::offset_map::Rewritten;

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_HEADING_ATTRIBUTES)
    .union(Options::ENABLE_MATH)
    .union(Options::ENABLE_GFM);

static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    let fenced =
        |opening, closing| format!(r"{opening}[ \t]*\r?\n(?:[^\s](?s:.*?)\n)??(?:{closing})[ \t]*(?:\r?\n|\z)");
    let (yaml, toml) = (fenced("---", r"---|\.\.\."), fenced(r"\+\+\+", r"\+\+\+"));
    Regex::new(&format!(r"\A\u{{FEFF}}?(?:{yaml}|{toml})?")).expect("a test compiles it")
});

static WORDS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" \pL{2,} ").expect("a test compiles it"));

pub fn read<'a>(source: &'a str, lists: &TagLists) -> Result<Prose<'a>, Error> {
    let labeled = with_labels(source);
    if labeled.map.is_identity() {
        return Ok(Reader::new(source, lists).read()?.of(source));
    }
    Ok(Reader::new(&labeled.text, lists).read()?.of_rewritten(labeled, source))
}

fn events(source: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let start = FRONT_MATTER.find(source).map_or(0, |found| found.end());
    let events = Parser::new_ext(&source[start..], OPTIONS).into_offset_iter();
    events.map(move |(event, range)| (event, start + range.start..start + range.end))
}

/// The text of `[guide]` is also its label, which a translation would lose. So it becomes `[guide][guide]`.
fn with_labels(source: &str) -> Rewritten {
    let mut edits = Vec::new();
    for (event, range) in source.contains("]:").then(|| events(source)).into_iter().flatten() {
        if let Event::Start(Tag::Link { link_type, id, .. } | Tag::Image { link_type, id, .. }) = event
            && matches!(link_type, LinkType::Shortcut | LinkType::Collapsed)
        {
            let end = source[..range.end].strip_suffix("[]").map_or(range.end, str::len);
            edits.push((end..end + if link_type == LinkType::Collapsed { 2 } else { 0 }, format!("[{id}]")));
        }
    }
    edits.sort_by_key(|(range, _)| range.start);
    if edits.is_empty() {
        return Rewritten::default();
    }
    Rewritten::edit(source, edits.iter().map(|(range, label)| (range.clone(), label.as_str())))
}

struct Reader<'s, 'l> {
    prose: Builder<'s>,
    html: html::Reader<'l>,
    /// The depth of the HTML that was open before this block.
    html_depth: usize,
    depth: usize,
    /// The end of the last inline piece.
    done: usize,
    /// The end of the last line that opens or closes an admonition.
    fence_end: usize,
}

impl<'s, 'l> Reader<'s, 'l> {
    fn new(source: &'s str, lists: &'l TagLists) -> Self {
        let prose = Builder::new(source, Escape::Markdown);
        Self { prose, html: html::Reader::new(lists), html_depth: 0, depth: 0, done: 0, fence_end: 0 }
    }

    fn read(mut self) -> Result<Prose<'static>, Error> {
        let source = self.prose.source;
        let mut events = events(source);
        while let Some((event, range)) = events.next() {
            let mut end = range.end;
            match event {
                Event::Start(Tag::Image { .. }) => self.image(range, content(&mut events)),
                Event::Start(Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. }) => {
                    content(&mut events).for_each(drop);
                    self.prose.verbatim(range);
                }
                Event::Start(Tag::CodeBlock(_)) => {
                    content(&mut events).for_each(drop);
                    self.end_block();
                }
                Event::Start(Tag::HtmlBlock) => {
                    content(&mut events).for_each(drop);
                    self.html_block(range)?;
                }
                Event::Start(tag) => end = self.start(tag.to_end(), range)?,
                Event::End(tag) => end = self.end(tag, range),
                Event::Text(_) | Event::SoftBreak if self.is_in_fence(&range) => {}
                // Two prices in a sentence look like a formula.
                Event::InlineMath(math) if math.starts_with(|c: char| c.is_ascii_digit()) && WORDS.is_match(&math) => {
                    self.prose.text(range)
                }
                Event::Text(text) if self.html.translates() => self.prose.pieces(self.pieces(range, text)),
                Event::Text(_) | Event::Code(_) | Event::InlineMath(_) | Event::DisplayMath(_) => {
                    self.prose.verbatim(range)
                }
                // Only the first line of a tag is free of the `>` of a quotation.
                Event::InlineHtml(tag) if !tag.contains('\n') => self.html.read(range, &mut self.prose)?,
                Event::InlineHtml(_) | Event::FootnoteReference(_) => self.prose.empty(range),
                Event::SoftBreak => self.prose.space(self.done.min(range.start)..range.end),
                Event::HardBreak => self.html.end_block(&mut self.prose),
                _ => self.end_block(),
            }
            self.done = end;
        }
        Ok(self.prose.finish())
    }

    /// Returns where its content starts.
    fn start(&mut self, tag: TagEnd, range: Range<usize>) -> Result<usize, Error> {
        self.depth += 1;
        check_depth(self.depth)?;
        let len = self.delimiter_len(tag, &range);
        match len {
            Some(len) => self.prose.open(range.start..range.start + len),
            None => self.end_block(),
        }
        Ok(range.start + len.unwrap_or(0))
    }

    /// Returns where it ends.
    fn end(&mut self, tag: TagEnd, range: Range<usize>) -> usize {
        self.depth -= 1;
        // The range of `[text][]` stops before its second pair of brackets.
        let is_collapsed = tag == TagEnd::Link && self.prose.source[range.end - 1..].starts_with("][]");
        let end = range.end + if is_collapsed { 2 } else { 0 };
        match self.delimiter_len(tag, &range) {
            Some(_) if tag == TagEnd::Link => self.prose.close_link(self.done.min(end)..end),
            Some(len) => self.prose.close(end - len..end),
            None => self.end_block(),
        }
        end
    }

    /// Whether a piece is in a line such as `::: tip` or `!!! note`, which site generators add to Markdown.
    fn is_in_fence(&mut self, range: &Range<usize>) -> bool {
        let (before, rest) = self.prose.source.split_at(range.start);
        let is_fence = [":::", "!!! ", "??? ", "???+ "].iter().any(|fence| rest.starts_with(fence));
        if is_fence && before.trim_end_matches([' ', '\t', '>']).chars().next_back().is_none_or(|c| c == '\n') {
            self.fence_end = range.start + rest.find('\n').map_or(rest.len(), |at| at + 1);
            self.end_block();
        }
        range.start < self.fence_end
    }

    /// `None` for a block.
    fn delimiter_len(&self, tag: TagEnd, range: &Range<usize>) -> Option<usize> {
        match tag {
            TagEnd::Emphasis | TagEnd::Link => Some(1),
            TagEnd::Strong => Some(2),
            TagEnd::Strikethrough => Some(1 + usize::from(self.prose.source[range.start..].starts_with("~~"))),
            _ => None,
        }
    }

    /// The parser leaves the backslash of an escape out of the range.
    fn pieces(&self, range: Range<usize>, text: CowStr) -> Vec<Piece> {
        let source = self.prose.source;
        if source[range.clone()] != *text {
            return vec![(range, Some(text.into_string()))];
        }
        let is_escaped = range.start > self.done && source[..range.start].ends_with('\\');
        match text.get(..1).filter(|_| is_escaped) {
            Some(c) => vec![(range.start - 1..range.start + 1, Some(c.into())), (range.start + 1..range.end, None)],
            None => vec![(range, None)],
        }
    }

    /// Its description is translated if that is plain text.
    fn image(&mut self, range: Range<usize>, content: impl Iterator<Item = (Event<'s>, Range<usize>)>) {
        let (mut pieces, mut is_plain) = (Vec::new(), self.html.translates());
        for (event, range) in content {
            let end = range.end;
            match event {
                Event::Text(text) => pieces.extend(self.pieces(range, text)),
                _ => is_plain = false,
            }
            self.done = end;
        }
        self.prose.empty(range);
        if is_plain {
            self.prose.attribute(Escape::Markdown, pieces);
        }
    }

    /// In a quotation, the lines of a block have `>` between them, so it is left alone.
    fn html_block(&mut self, range: Range<usize>) -> Result<(), Error> {
        self.end_block();
        if self.depth == 0 || !self.prose.source[range.clone()].lines().any(|line| line.trim_start().starts_with('>')) {
            self.prose.escape = Escape::Element;
            self.html.read(range, &mut self.prose)?;
            self.html_depth = self.html.depth();
            self.end_block();
            self.prose.escape = Escape::Markdown;
        }
        Ok(())
    }

    /// Inline HTML that is still open, such as the `<T>` of `List<T>`, ends with its block.
    fn end_block(&mut self) {
        self.html.leave(self.html_depth);
        self.html.end_block(&mut self.prose);
    }
}

/// The events up to the end of the element that has just started, which is taken too.
fn content<'e>(
    events: &mut impl Iterator<Item = (Event<'e>, Range<usize>)>,
) -> impl Iterator<Item = (Event<'e>, Range<usize>)> {
    let mut depth = 1;
    events.take_while(move |(event, _)| {
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        depth > 0
    })
}
