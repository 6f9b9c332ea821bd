//! `documents encode`. Its outputs are the segments and the layouts.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use tokend_core::document::{self, Class, Document, Markup, Plan, Rules, Segments, Source};
use tokend_core::engine::{EncodeOptions, EncodePlan, Threads};
use tokend_core::model::{Field, Model};
use tokend_core::output::arrays::ArraySink;
use tokend_core::output::lines;
use tokend_core::text::Buffer;

use super::Format;
use super::layouts::{DocumentLayout, LayoutRow};
use super::size_limits::{self, MAX_DOCUMENT_BYTES};
use crate::client::ServerError;
use crate::corpus::engine::{Backend, Route, item_error, named, without_nulls};
use crate::corpus::error::{Error, LineError};
use crate::corpus::input::{Chunk, Expected, Holds, Input, Reading};
use crate::corpus::work::Work;
use crate::corpus::work::chunk_output::ChunkOutput;
use crate::corpus::work::rows::{self, Rows};
use crate::corpus::work::table::{self, Row, Table};

#[derive(Args, Serialize)]
#[group(id = "document_options")]
pub struct EncodeFlags {
    /// The format of the documents: text, html, xml, markdown, icu, srt or vtt [default: text]
    #[arg(long, value_name = "FORMAT", value_parser = named::<document::Format>)]
    #[serde(rename = "format")]
    document_format: Option<document::Format>,

    /// The language of the documents [default: the model's]
    #[arg(long, value_name = "CODE")]
    lang: Option<String>,

    /// The language that the documents are translated into
    #[arg(long, value_name = "CODE")]
    target_lang: Option<String>,

    /// Text to put in front of each segment, such as T5's task prefix
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,

    /// Split a sentence with more tokens than this into several segments [default: the model's limit, or else 512]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,

    /// Add the special tokens that the model needs, such as </s> [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    add_special_tokens: Option<bool>,

    /// The classes of spans to keep from being translated: url, email, mention, template, tag, emoji or unknown;
    /// without a value, nothing is protected [default: all]
    #[arg(long, value_name = "CLASS,…", num_args = 0..=1, value_delimiter = ',', value_parser = named::<Class>)]
    protect: Option<Vec<Class>>,

    /// A string that must not be translated; repeat the flag for several strings
    #[arg(long = "term", value_name = "TEXT")]
    terms: Option<Vec<String>>,

    /// Treat a single line break inside a paragraph as a space [default: only where the text is hard-wrapped]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    join_lines: Option<bool>,
}

pub struct Encode {
    backend: Backend,
    encoder: Encoder,
    fields: Vec<String>,
    format: Format,
    /// Whether `--max-line-bytes` was raised, which also admits what a server with default settings cannot decode.
    allows_large: bool,
    settings: Map<String, Value>,
}

enum Encoder {
    Local(Arc<Model>, EncodePlan, Box<Rules>),
    Remote(Route),
}

/// A document, as the API answers it.
#[derive(Deserialize)]
struct Encoded {
    #[serde(default)]
    segments: Vec<Segment>,
    #[serde(default)]
    texts: Vec<String>,
    layout: Option<Box<RawValue>>,
    error: Option<ServerError>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Segment {
    tokens: Vec<String>,
    ids: Vec<u32>,
}

/// A document's lines, its layout and the number of its tokens.
struct Prepared {
    lines: Vec<Vec<u8>>,
    layout: Box<RawValue>,
    tokens: usize,
}

impl Encode {
    pub fn new(
        backend: Backend,
        flags: EncodeFlags,
        fields: Vec<String>,
        format: Format,
        reading: &Reading,
    ) -> Result<Self, Error> {
        Rows::Fields(fields.clone()).check(1)?;
        let field = if format == Format::Ids { Field::Ids } else { Field::Tokens };
        let mut settings = without_nulls(&flags);
        // No translator's command line gives its attention back.
        settings.extend([("fields".into(), json!([field])), ("markup".into(), json!(Markup::StandIns))]);
        settings.extend((format == Format::Text).then(|| ("with_texts".into(), json!(true))));
        let encoder = match &backend {
            Backend::Local(model) => flags.local(model, field)?,
            Backend::Remote(server) => {
                let route = Route { server: server.clone(), path: "documents/encode", options: settings.clone() };
                route.check("documents").map(|()| Encoder::Remote(route))?
            }
        };
        settings.extend([("command".into(), json!("documents encode")), ("field".into(), json!(fields))]);
        let allows_large = reading.max_line_bytes > MAX_DOCUMENT_BYTES;
        Ok(Self { backend, encoder, fields, format, allows_large, settings })
    }

    fn prepare_all(&self, texts: &[&str], first_index: u64) -> Result<Vec<Result<Prepared, LineError>>, Error> {
        let encoded: Vec<_> = match &self.encoder {
            Encoder::Local(model, plan, rules) => {
                let plan =
                    Plan { keeps_texts: self.format == Format::Text, ..rules.plan(model, *plan, u32::MAX as usize) };
                texts.iter().map(|text| encode(text, rules.format, plan)).collect()
            }
            Encoder::Remote(route) => route.parse_all(route.batch("documents", texts, first_index)?)?,
        };
        Ok(encoded.into_iter().map(|encoded| self.prepare(encoded?)).collect())
    }

    fn prepare(&self, Encoded { segments, texts, layout, error }: Encoded) -> Result<Prepared, LineError> {
        item_error(error)?;
        let line = |Segment { tokens, ids }: &Segment| {
            let mut line = Buffer::default();
            let push = |out: &mut Buffer| {
                tokens.iter().for_each(|token| lines::push_token(token, out));
                lines::push_ids(ids, out);
            };
            lines::spaced_line(tokens.len() + ids.len(), &mut line, push).map(|()| line.into())
        };
        let lines: Vec<_> = match self.format {
            Format::Text => texts.into_iter().map(String::into_bytes).collect(),
            Format::Tokens | Format::Ids => segments.iter().map(line).collect::<Result<_, _>>()?,
        };
        let tokens = segments.iter().map(|segment| segment.tokens.len() + segment.ids.len()).sum();
        let layout = layout.ok_or_else(|| LineError::Refused("the server's response has no layout".into()))?;
        if !self.allows_large {
            size_limits::check_request(layout.get(), &lines)?;
        }
        Ok(Prepared { lines, layout, tokens })
    }

    fn write(&self, row: &[u8], prepared: &[Prepared], output: &mut ChunkOutput) -> Result<(), LineError> {
        let documents = self.fields.iter().zip(prepared).map(|(field, Prepared { lines, layout, .. })| {
            DocumentLayout { field: field.clone(), segments: lines.len() as u32, layout }
        });
        let row = LayoutRow {
            fingerprint: &self.fingerprint(),
            format: self.format,
            documents: documents.collect(),
            row: serde_json::from_slice(row).expect("it was JSON"),
        };
        let layouts = serde_json::to_vec(&row).expect("a layout is plain data");
        size_limits::check_line(&layouts)?;
        for Prepared { lines, tokens, .. } in prepared {
            lines.iter().for_each(|line| output.push_line(0, |out| out.extend_from_slice(line)));
            output.counts.segments += lines.len() as u64;
            output.counts.tokens += *tokens as u64;
        }
        output.push_line(1, |out| out.extend_from_slice(&layouts));
        Ok(())
    }
}

impl EncodeFlags {
    fn local(self, model: &Arc<Model>, field: Field) -> Result<Encoder, Error> {
        let Self {
            document_format: format, prefix, protect, terms, join_lines, max_length, add_special_tokens, ..
        } = self;
        let (fields, lang, target_lang) =
            (Some([field].into_iter().collect()), self.lang.as_deref(), self.target_lang.as_deref());
        let options = EncodeOptions { fields, lang, target_lang, max_length, add_special_tokens, ..Default::default() };
        let markup = Some(Markup::StandIns);
        let own = document::Options { format, markup, prefix, protect, terms, join_lines, ..Default::default() };
        let defaults = document::Options::of_defaults(&model.defaults.others).map_err(Error::Defaults)?;
        Ok(Encoder::Local(model.clone(), EncodePlan::new(model, &options)?, own.resolve(&defaults)?.into()))
    }
}

fn encode(text: &str, format: document::Format, plan: Plan) -> Result<Encoded, LineError> {
    let mut document = Document::new(Source::Text { text, format, spans: &[] }, plan)?;
    let sink = ArraySink::<LineError> { about: |_, error| error };
    let Segments { output, texts, layout } = document.encode(Threads::Caller, &sink)?;
    let mut segments = Vec::new();
    for arrays in &output.chunks {
        let mut tokens = arrays.tokens.iter().map(String::from);
        segments.extend(arrays.rows().map(|rows| Segment {
            tokens: tokens.by_ref().take(rows.len()).collect(),
            ids: arrays.ids.get(rows).unwrap_or_default().into(),
        }));
    }
    Ok(Encoded { segments, texts, layout: to_raw_value(&layout).ok(), error: None })
}

impl Work for Encode {
    fn open(&self, reading: &Reading) -> Result<Input, Error> {
        Input::open(reading, &Expected { holds: vec![Holds::Json], lines_per_row: None, has_ids: &|| false })
    }

    fn convert(&self, chunk: &Chunk, output: &mut ChunkOutput) -> Result<(), Error> {
        let rows = Rows::Fields(self.fields.clone());
        let (table, places) = (Table::read(&chunk.files, &rows, table::string_field), rows.places(&[]));
        let of_field = |place| self.prepare_all(&Vec::from_iter(table.texts(place)), chunk.first_index);
        let mut fields: Vec<_> =
            (0..places.len()).map(|it| of_field(it).map(Vec::into_iter)).collect::<Result<_, _>>()?;
        for (index, row) in (chunk.first_index..).zip(&table.rows) {
            let outcomes = Vec::from_iter(fields.iter_mut().filter_map(Iterator::next)).into_iter().enumerate();
            let prepared: Result<Vec<_>, _> =
                outcomes.map(|(place, it)| it.map_err(|cause| (Some(place), cause))).collect();
            let (place, cause) = match (row, prepared) {
                (Row::Skipped | Row::Lines, _) => {
                    output.counts.skipped += 1;
                    continue;
                }
                (&Row::Record(line, first), Ok(prepared)) => {
                    let mut rest = Vec::new();
                    rows::replace(line, table.places(first), &mut rest, |_, out| out.extend(b"null"));
                    let Err(cause) = self.write(&rest, &prepared, output) else { continue };
                    (None, cause)
                }
                (Row::Bad(place, cause), _) => (*place, cause.clone()),
                (_, Err(failure)) => failure,
            };
            output.report(index, place.map_or("", |place| &places[place]), cause);
            output.push_line(1, |_| {});
        }
        Ok(())
    }

    fn fingerprint(&self) -> String {
        self.backend.fingerprint()
    }

    fn settings(&self) -> Map<String, Value> {
        self.settings.clone()
    }

    fn model_paths(&self) -> &[PathBuf] {
        self.backend.model_paths()
    }
}
