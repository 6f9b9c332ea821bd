//! `POST /v1/documents/encode` and `POST /v1/batch/documents/encode`.

use tokend_core::document::{self, Document, Format, Plan, Rules, Segments, Source};
use tokend_core::engine::{DOCUMENT_EFFORT, EncodePlan, UNBOUNDED_EFFORT};
use tokend_core::text::integer::Integer;

use super::batch::{self, Written};
use super::lists::list;
use crate::server::cache::Answer;
use crate::server::http::call::{Call, Task};
use crate::server::http::encode;
use crate::server::http::error::ApiError;
use crate::server::http::wire::{self, DocumentBatch, DocumentItem, DocumentOptions, EncodeRequest, Options, Text};
use crate::server::registry::LoadedModel;

pub fn one<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let EncodeRequest::<(DocumentItem, DocumentOptions)> { input: (item, own), options } = wire::parse_body(body)?;
    check(&item)?;
    let (plan, effort) = plan(call, &options, &own)?;
    Ok(Task::new(body.len() * effort, move |call, loaded| {
        let (json, counts) = Encoder::new(call, loaded, plan, &own)?.write(&item, None)?;
        Ok(Answer { json: json.into(), counts })
    }))
}

pub fn many<'a>(call: &Call, body: &'a [u8]) -> Result<Task<'a>, ApiError> {
    let EncodeRequest { input: (DocumentBatch { documents, format }, own), options } = wire::parse_body(body)?;
    let ((plan, effort), documents) = (plan(call, &options, &own)?, documents.within(call.limits().batch_items)?);
    Ok(Task::new(body.len() * effort, move |call, loaded| {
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
            Err(ApiError::invalid_request(
                "`format` and `spans` work only with `text`; leave them out when you send `sentences`",
            ))
        }
        (Some(_), None) | (None, Some(_)) => Ok(()),
        _ => Err(ApiError::invalid_request("a document must have exactly one of `text` and `sentences`")),
    }
}

/// With the effort for each byte.
fn plan(call: &Call, options: &Options, own: &DocumentOptions) -> Result<(EncodePlan, usize), ApiError> {
    if options.truncation.is_some() || options.truncation_side.is_some() || options.stride.is_some() {
        return Err(ApiError::invalid_request(
            "a document is never truncated, because sentences longer than `max_length` are split; leave out \
             `truncation`, `truncation_side` and `stride`",
        ));
    }
    if options.has_chat_options() {
        return Err(ApiError::invalid_request(
            "chat options do not apply to a document; leave out `add_generation_prompt`, `tools`, `chat_template` and \
             `chat_template_kwargs`",
        ));
    }
    let (loaded, plan) = encode::plan(call, options)?;
    // Every few bytes can be a segment, with the prefix and the padding.
    let prefix = own.prefix.as_deref().or(loaded.document_defaults.prefix.as_deref()).unwrap_or_default();
    let effort = plan.effort(&loaded.model) * (DOCUMENT_EFFORT + prefix.len().min(256) / 2);
    Ok((plan, if plan.can_amplify() { UNBOUNDED_EFFORT } else { effort.min(UNBOUNDED_EFFORT) }))
}

/// What the documents of one request share.
struct Encoder<'a> {
    call: &'a Call<'a>,
    loaded: &'a LoadedModel,
    plan: EncodePlan,
    rules: Rules,
    keeps_texts: bool,
}

impl<'a> Encoder<'a> {
    fn new(
        call: &'a Call,
        loaded: &'a LoadedModel,
        plan: EncodePlan,
        options: &'a DocumentOptions,
    ) -> Result<Self, ApiError> {
        let (limit, keeps_texts) = (call.limits().batch_items, options.with_texts == Some(true));
        let options = document::Options {
            format: None,
            markup: options.markup,
            ignore_tags: list("ignore_tags", &options.ignore_tags, limit)?,
            splitting_tags: list("splitting_tags", &options.splitting_tags, limit)?,
            non_splitting_tags: list("non_splitting_tags", &options.non_splitting_tags, limit)?,
            join_lines: options.join_lines,
            protect: options.protect.clone(),
            terms: list("terms", &options.terms, limit)?,
            glossary: list("glossary", &options.glossary, limit)?,
            prefix: options.prefix.as_deref().map(String::from),
        };
        Ok(Self { call, loaded, plan, rules: options.resolve(&loaded.document_defaults)?, keeps_texts })
    }

    /// `format` is for an item that names none.
    fn write(&self, item: &DocumentItem, format: Option<Format>) -> Result<Written, ApiError> {
        let Self { call, loaded, .. } = *self;
        let limits = call.limits();
        let spans: Vec<[Integer<usize>; 2]> = list("spans", &item.spans, limits.batch_items)?.unwrap_or_default();
        let spans: Vec<_> = spans.into_iter().map(|span| span.map(|Integer(at)| at)).collect();
        let source = match (&item.text, &item.sentences) {
            (Some(text), _) => {
                Source::Text { text, format: item.format.or(format).unwrap_or(self.rules.format), spans: &spans }
            }
            (_, Some(sentences)) if sentences.count > limits.segments => {
                return Err(ApiError::document_too_large(limits.segments));
            }
            (_, sentences) => Source::Sentences(
                list::<Text>("sentences", sentences, limits.segments)?.iter().flatten().map(|it| &**it).collect(),
            ),
        };
        if source.bytes() > limits.text_bytes {
            return Err(ApiError::text_too_large(source.bytes(), limits.text_bytes));
        }
        call.admit_working(source.memory())?;
        let plan = Plan { keeps_texts: self.keeps_texts, ..self.rules.plan(&loaded.model, self.plan, limits.segments) };
        let (mut document, sink) = (Document::new(source, plan)?, call.sink(loaded, false));
        let Segments { output, texts, layout } = document.encode(call.threads, &sink)?;

        let mut closing = Vec::with_capacity(layout.size_hint());
        if self.keeps_texts {
            closing.extend(br#","texts":"#);
            serde_json::to_writer(&mut closing, &texts).expect("texts are plain data");
        }
        closing.extend(br#","layout":"#);
        let start = closing.len();
        serde_json::to_writer(&mut closing, &layout).expect("a layout is plain data");
        if closing.len() - start > limits.body_bytes {
            return Err(ApiError::layout_too_large(closing.len() - start, limits.body_bytes));
        }
        closing.push(b'}');
        Ok((sink.list(br#"{"segments":"#, output.chunks, &closing)?, output.counts))
    }
}
