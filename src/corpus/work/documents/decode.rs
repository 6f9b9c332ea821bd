//! `documents decode`. Its inputs are the layouts and the translated segments.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokend_core::document::{self, Hypotheses, Layout};
use tokend_core::engine::{DecodeOptions, DecodePlan, Driver, Threads};
use tokend_core::model::{Model, TokenizeError};

use super::Format;
use super::layouts::{self, LayoutRow};
use super::translations::Claims;
use crate::client::ServerError;
use crate::corpus::engine::{self, Backend, EncodedLine, Route, item_error, without_nulls};
use crate::corpus::error::{BadLine, Error, LineError};
use crate::corpus::input::{self, Chunk, Expected, Holds, Input, Reading};
use crate::corpus::work::Work;
use crate::corpus::work::chunk_output::ChunkOutput;
use crate::corpus::work::rows::{self, Rows};

#[derive(Args, Serialize)]
#[group(id = "document_options")]
pub struct DecodeFlags {
    /// The language that the documents were translated from
    #[arg(long, value_name = "CODE")]
    lang: Option<String>,

    /// The language that the documents were translated into [default: the one that the layouts file records]
    #[arg(long, value_name = "CODE")]
    target_lang: Option<String>,
}

pub struct Decode {
    backend: Backend,
    decoder: Decoder,
    /// Those that the layouts must have, unless it is empty.
    fields: Vec<String>,
    claims: Claims,
    settings: Map<String, Value>,
    /// What a message calls the layouts and the segments.
    places: Vec<String>,
}

enum Decoder {
    Local(Arc<Model>, document::DecodeOptions),
    Remote(Route),
}

/// A document as the API takes it.
#[derive(Serialize)]
struct Translated<'a> {
    layout: &'a RawValue,
    #[serde(flatten)]
    segments: Segments<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Segments<'a> {
    Texts(Vec<&'a str>),
    Tokens(Vec<EncodedLine>),
    Ids(Vec<EncodedLine>),
}

/// A document as the API answers it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Translation {
    text: String,
    lost: Vec<IgnoredAny>,
    empty: Vec<usize>,
    unknown: Vec<usize>,
    error: Option<ServerError>,
}

/// The input at fault, the index of its line, and what is wrong.
type Failure = (usize, u64, LineError);

impl Decode {
    pub fn new(
        backend: Backend,
        flags: DecodeFlags,
        fields: Vec<String>,
        claims: Claims,
        reading: &Reading,
    ) -> Result<Self, Error> {
        let mut settings = without_nulls(&flags);
        let decoder = match &backend {
            Backend::Local(model) if claims.format == Some(Format::Ids) && model.source.vocabulary().is_none() => {
                return Err(TokenizeError::NoVocabulary.into());
            }
            Backend::Local(model) => {
                let (lang, target_lang) = (flags.lang.as_deref(), flags.target_lang.as_deref());
                let plan = DecodePlan::new(model, &DecodeOptions { lang, target_lang, ..Default::default() })?;
                let target_lang = target_lang.and(plan.target_lang);
                Decoder::Local(
                    model.clone(),
                    document::DecodeOptions { plan, target_lang, offset_unit: <_>::default() },
                )
            }
            Backend::Remote(server) => {
                let route = Route { server: server.clone(), path: "documents/decode", options: settings.clone() };
                route.check("documents").map(|()| Decoder::Remote(route))?
            }
        };
        settings.insert("command".into(), json!("documents decode"));
        let places = Rows::Lines.places(&input::names_of(reading));
        Ok(Self { backend, decoder, fields, claims, settings, places })
    }

    /// The documents of a row. It takes all of the row's `lines`, whatever is wrong with one.
    fn read_row<'a>(
        &self,
        row: &LayoutRow<'a>,
        lines: &mut impl Iterator<Item = (u64, Result<&'a str, LineError>)>,
    ) -> Result<Vec<Translated<'a>>, Failure> {
        let own = Vec::from_iter(row.documents.iter().map(|it| Vec::from_iter(lines.take(it.segments as usize))));
        let documents = row.documents.iter().zip(own).map(|(document, lines)| {
            let texts = lines.into_iter().map(|(index, line)| line.map(|it| (index, it)).map_err(|it| (1, index, it)));
            let parse = |format| {
                let parse = |(index, line)| EncodedLine::parse(line, format).map_err(|cause| (1, index, cause));
                texts.clone().map(|line| line.and_then(parse)).collect::<Result<_, _>>()
            };
            let segments = match row.format {
                Format::Tokens => Segments::Tokens(parse(engine::Format::Tokens)?),
                Format::Ids => Segments::Ids(parse(engine::Format::Ids)?),
                Format::Text => Segments::Texts(texts.map(|line| Ok(line?.1)).collect::<Result<_, _>>()?),
            };
            Ok(Translated { layout: document.layout, segments })
        });
        documents.collect()
    }

    fn translate(&self, all: &[&Translated], first_index: u64) -> Result<Vec<Result<Translation, LineError>>, Error> {
        match &self.decoder {
            Decoder::Local(model, options) => Ok(all.iter().map(|it| decode(model, *options, it)).collect()),
            Decoder::Remote(route) => route.parse_all(route.batch("documents", all, first_index)?),
        }
    }

    /// Whether the model joins tokens unless `▁` starts a word, which would run the words of plain text together.
    fn marks_words(&self) -> Result<bool, Error> {
        let layout = serde_json::from_str(r#"{"version":2,"segments":[{"before":""}],"after":""}"#);
        let segments = Segments::Tokens(vec![EncodedLine::Tokens(["▁a", "b", "▁c"].into_iter().collect())]);
        let probe = Translated { layout: layout.expect("it is JSON"), segments };
        Ok(self.translate(&[&probe], 0)?.iter().flatten().any(|it| it.text == "ab c"))
    }

    /// Appends a row with its `translations` in their fields.
    fn write(&self, row: &LayoutRow, translations: &[Translation], output: &mut ChunkOutput) -> Result<(), LineError> {
        let fields: Vec<_> = row.documents.iter().map(|document| document.field.clone()).collect();
        if let Some(missing) = self.fields.iter().find(|field| !fields.contains(field)) {
            return Err(LineError::NoField(missing.clone()));
        }
        let (rows, mut places) = (Rows::Fields(fields), Vec::new());
        rows.check(1).map_err(|error| LineError::Refused(error.to_string()))?;
        rows.find(row.row.get(), &mut places)?;
        let write = |place: usize, out: &mut Vec<u8>| {
            serde_json::to_writer(out, &translations[place].text).expect("a vector takes any bytes");
        };
        output.push_line(0, |out| rows::replace(row.row.get(), &places, out, write));
        let is_doubtful = |it: &&Translation| it.lost.len() + it.empty.len() + it.unknown.len() > 0;
        output.counts.doubtful += translations.iter().filter(is_doubtful).count() as u64;
        output.counts.segments += row.documents.iter().map(|it| u64::from(it.segments)).sum::<u64>();
        Ok(())
    }
}

fn decode(model: &Model, options: document::DecodeOptions, document: &Translated) -> Result<Translation, LineError> {
    let layout = Layout::parse(document.layout.get())?;
    let document::Translation { text, lost, empty, unknown, .. } = match &document.segments {
        Segments::Texts(texts) => layout.decode_texts(model, options, texts)?,
        Segments::Tokens(lists) | Segments::Ids(lists) => {
            let hypotheses = Hypotheses::<_, LineError> {
                lists,
                read: &|list, buffers| {
                    list.clone().into_buffers(buffers);
                    Ok(())
                },
                about: |_, error| error,
                admit: &|_| Ok(()),
                links: None,
                is_partial: false,
            };
            layout.decode(Driver { model, threads: Threads::Caller }, options, hypotheses)?.0
        }
    };
    Ok(Translation { text, lost: vec![IgnoredAny; lost.len()], empty, unknown, error: None })
}

impl Work for Decode {
    fn open(&self, reading: &Reading) -> Result<Input, Error> {
        let expected = Expected { holds: vec![Holds::Json], lines_per_row: Some(layouts::segments), has_ids: &|| true };
        let mut input = Input::open(reading, &expected)?;
        self.claims.check_input(&mut input, &self.fingerprint(), || self.marks_words())?;
        Ok(input)
    }

    fn convert(&self, chunk: &Chunk, output: &mut ChunkOutput) -> Result<(), Error> {
        let mut lines = (chunk.files[1].first_index..).zip(chunk.files[1].iter());
        let (mut rows, fingerprint) = (Vec::new(), self.fingerprint());
        for (index, line) in (chunk.first_index..).zip(chunk.files[0].iter()) {
            let bad = |cause| Error::Layouts(BadLine { index, place: self.places[0].clone(), cause });
            let Some(row) = line.and_then(LayoutRow::parse).map_err(bad)? else {
                output.counts.skipped += 1;
                continue;
            };
            self.claims.check_row(&row, &fingerprint)?;
            rows.push((index, self.read_row(&row, &mut lines), row));
        }
        let documents: Vec<_> = rows.iter().flat_map(|(_, documents, _)| documents).flatten().collect();
        let mut translations = self.translate(&documents, chunk.first_index)?.into_iter();
        for (index, documents, row) in rows {
            let written = documents.and_then(|documents| {
                let own = Vec::from_iter(translations.by_ref().take(documents.len())).into_iter();
                let own = own.map(|it| it.and_then(|mut it| item_error(it.error.take()).map(|()| it)));
                let own: Result<Vec<_>, _> = own.collect();
                own.and_then(|own| self.write(&row, &own, output)).map_err(|cause| (0, index, cause))
            });
            if let Err((input, index, cause)) = written {
                output.report(index, &self.places[input], cause);
                output.push_line(0, |_| {});
            }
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
