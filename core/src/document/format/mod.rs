//! Reads the prose out of a document, a file for each format.
//!
//! A reader walks its format's parser and tells a [`Builder`](builder::Builder) what is text, what is
//! a tag, and where a block ends. All that it does not mention is markup, which comes back as it was.

mod builder;
mod entities;
mod html;
mod icu;
mod markdown;
mod prose;
mod subtitles;
mod tag_lists;
mod text;
mod xml;

use serde::{Deserialize, Serialize};

pub use prose::{Prose, TAG, Tag};
pub use tag_lists::TagLists;

use super::error::Error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Text,
    Html,
    Xml,
    Markdown,
    /// ICU's MessageFormat.
    Icu,
    Srt,
    Vtt,
}

#[derive(Default)]
pub struct FormatOptions {
    /// Whether a single line break in a paragraph of plain text is a space. Unset, the text tells.
    pub join_lines: Option<bool>,
    pub tags: TagLists,
}

impl Format {
    pub const ALL: [Self; 7] = [Self::Text, Self::Html, Self::Xml, Self::Markdown, Self::Icu, Self::Srt, Self::Vtt];

    pub(super) fn read<'a>(self, source: &'a str, options: &FormatOptions) -> Result<Prose<'a>, Error> {
        match self {
            Self::Text => Ok(text::read(source, options.join_lines)),
            Self::Html => html::read(source, &options.tags),
            Self::Xml => xml::read(source, &options.tags),
            Self::Markdown => markdown::read(source, &options.tags),
            Self::Icu => icu::read(source),
            Self::Srt => subtitles::read_srt(source),
            Self::Vtt => subtitles::read_vtt(source),
        }
    }
}
