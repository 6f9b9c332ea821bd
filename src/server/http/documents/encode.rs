//! `POST /v1/documents/encode` and `POST /v1/batch/documents/encode`.

use serde::Deserialize;
use tokend_core::document::{Document, Format, FormatOptions, Glossary, Plan, Protection, Source, TagLists};
use tokend_core::engine::EncodePlan;
use tokend_core::text::Strings;
use tokend_core::text::integer::Integer;

use super::batch::{self, Written};
use crate::server::cache::Answer;
use crate::server::http::call::{Call, Task};
use crate::server::http::encode;
use crate::server::http::error::ApiError;
use crate::server::http::wire::{
    self, DocumentBatch, DocumentItem, DocumentOptions, EncodeRequest, GlossaryEntry, Items, Options, Text,
};
use crate::server::registry::LoadedModel;

pub fn one<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let EncodeRequest::<(DocumentItem, DocumentOptions)> { input: (item, own), options } = wire::parse_body(body)?;
    check(&item)?;
    let plan = plan(call, &options)?;
    Ok(Task::new(true, move |call, loaded| {
        let (json, counts) = Encoder::new(call, loaded, plan, &own)?.write(&item, None)?;
        Ok(Answer { json: json.into(), counts })
    }))
}

pub fn many<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let EncodeRequest { input: (DocumentBatch { documents, format }, own), options } = wire::parse_body(body)?;
    let (plan, documents) = (plan(call, &options)?, documents.within(call.limits().batch_items)?);
    Ok(Task::new(true, move |call, loaded| {
        let encoder = Encoder::new(call, loaded, plan, &own)?;
        batch::answer(call, loaded, &documents, |raw| {
            let item = DocumentItem::parse(raw)?;
            check(&item).and_then(|()| encoder.write(&item, format))
        })
    }))
}

fn check(item: &DocumentItem) -> Result<(), ApiError> {
    match (&item.text, &item.sentences) {
        (None, Some(_)) if item.spans.is_some() || item.format.is_some_and(|format| format != Format::Text) => {
            Err(ApiError::invalid_request("`format` and `spans` need `text`, not `sentences`"))
        }
        (Some(_), None) | (None, Some(_)) => Ok(()),
        _ => Err(ApiError::invalid_request("give either `text` or `sentences`")),
    }
}

fn plan(call: &Call, options: &Options) -> Result<EncodePlan, ApiError> {
    if options.truncation.is_some() || options.truncation_side.is_some() || options.stride.is_some() {
        return Err(ApiError::invalid_request("a document is wrapped and never truncated; give only `max_length`"));
    }
    if options.has_chat_options() {
        return Err(ApiError::invalid_request("a document has no `messages`; leave out their options"));
    }
    encode::plan(call, options).map(|(_, plan)| plan)
}

/// What the documents of one request share.
struct Encoder<'a> {
    call: &'a Call<'a>,
    loaded: &'a LoadedModel,
    plan: EncodePlan,
    options: &'a DocumentOptions<'a>,
    protection: Protection,
    format_options: FormatOptions,
}

impl<'a> Encoder<'a> {
    fn new(
        call: &'a Call,
        loaded: &'a LoadedModel,
        plan: EncodePlan,
        options: &'a DocumentOptions,
    ) -> Result<Self, ApiError> {
        let limit = call.limits().batch_items;
        let names =
            |key, items| Ok::<Strings, ApiError>(list::<Text>(key, items, limit)?.iter().map(|it| &**it).collect());
        let entries: Vec<GlossaryEntry> = list("glossary", &options.glossary, limit)?;
        let glossary = Glossary::new(entries.iter().map(|entry| [&*entry.source, &*entry.target]))?;
        let protection = Protection::new(options.protect.as_deref(), &names("terms", &options.terms)?, glossary)?;
        let lists = [
            names("ignore_tags", &options.ignore_tags)?,
            names("splitting_tags", &options.splitting_tags)?,
            names("non_splitting_tags", &options.non_splitting_tags)?,
        ];
        let tags = TagLists::new(lists.each_ref().map(Strings::iter));
        Ok(Self {
            call,
            loaded,
            plan,
            options,
            protection,
            format_options: FormatOptions { join_lines: options.join_lines, tags },
        })
    }

    /// `format` is for an item that names none.
    fn write(&self, item: &DocumentItem, format: Option<Format>) -> Result<Written, ApiError> {
        let Self { call, loaded, options, .. } = *self;
        let limits = call.limits();
        let spans: Vec<[Integer<usize>; 2]> = list("spans", &item.spans, limits.batch_items)?;
        let spans: Vec<_> = spans.into_iter().map(|span| span.map(|Integer(at)| at)).collect();
        let source = match (&item.text, &item.sentences) {
            (Some(text), _) => Source::Text { text, format: item.format.or(format).unwrap_or_default(), spans: &spans },
            (_, Some(sentences)) if sentences.count > limits.segments => {
                return Err(ApiError::document_too_large(limits.segments));
            }
            (_, sentences) => Source::Sentences(
                list::<Text>("sentences", sentences, limits.segments)?.iter().map(|it| &**it).collect(),
            ),
        };
        if source.bytes() > limits.text_bytes {
            return Err(ApiError::text_too_large(source.bytes(), limits.text_bytes));
        }
        let plan = Plan {
            model: &loaded.model,
            encode: self.plan,
            prefix: options.prefix.as_deref().unwrap_or_default(),
            protection: &self.protection,
            format_options: &self.format_options,
            markup: options.markup.unwrap_or_default(),
            max_segments: limits.segments,
        };
        let (mut document, sink) = (Document::new(source, plan)?, call.sink(loaded, false));
        let (output, layout) = document.encode(call.threads, &sink)?;

        let mut closing = br#","layout":"#.to_vec();
        serde_json::to_writer(&mut closing, &layout).expect("a layout is plain data");
        closing.push(b'}');
        Ok((sink.list(br#"{"segments":"#, output.chunks, &closing)?, output.counts))
    }
}

fn list<'a, T: Deserialize<'a>>(key: &str, items: &Option<Items<'a>>, limit: usize) -> Result<Vec<T>, ApiError> {
    let Some(Items { kept, count }) = items else { return Ok(Vec::new()) };
    if *count > limit {
        return Err(ApiError::list_too_long(key, *count, limit));
    }
    let parsed = kept.iter().enumerate().map(|(index, item)| (index, wire::parse(item.get())));
    parsed.map(|(index, item)| item.map_err(|error| error.about(format_args!("{key}[{index}]")))).collect()
}
