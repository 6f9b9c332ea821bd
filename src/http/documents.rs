//! `POST /v1/documents/encode` and `POST /v1/documents/decode`.
//!
//! Both run on the pool whatever their size, since a prefix or a small `max_length` makes
//! much work of a small body.

use serde_json::value::RawValue;

use super::batch::{self, Results};
use super::call::{Call, Stop};
use super::decode::{Buffers, Job};
use super::encode;
use super::error::ApiError;
use super::padding::{Padded, admit_padding, encode_all};
use super::wire::{self, DecodeRequest, DocumentInput, EncodeRequest, Items, Text};
use crate::document::{Document, EncodedChunk, Hypothesis, Layout, Plan, Protection, Sentence, Source};
use crate::model::Scratch;
use crate::service::cache::Answer;
use crate::service::metrics::Work;
use crate::service::registry::Ready;
use crate::service::{json, pool};
use crate::text::Strings;

pub fn encode(call: &mut Call, body: &[u8]) -> Result<Answer, Stop> {
    call.require_pool()?;
    let EncodeRequest::<DocumentInput> { input, options: request } = wire::parse_body(body)?;
    let source = match (&input.text, &input.sentences) {
        (Some(text), None) => Source::Text(text),
        (None, Some(sentences)) => {
            check_segments(call, sentences)?;
            Source::Sentences(strings("sentences", sentences)?)
        }
        _ => return Err(ApiError::invalid_request("give either `text` or `sentences`").into()),
    };
    if source.bytes() > call.limits().text_bytes {
        return Err(ApiError::text_too_large(source.bytes(), call.limits().text_bytes).into());
    }
    let (ready, options) = encode::prepare(call, &request)?;
    let plan = Plan {
        model: &ready.model,
        options,
        lang: request.lang.as_deref(),
        target_lang: request.target_lang.as_deref(),
        prefix: input.prefix.as_deref().unwrap_or_default(),
        protection: protection(call, &input)?,
        max_segments: call.limits().segments,
    };
    let mut document = Document::new(source, plan)?;
    let parts = match encode_sentences(call, &document) {
        Err(_) if document.give_up_stand_ins() => encode_sentences(call, &document)?,
        parts => parts?,
    };
    let padded = admit_padding(call, ready, &options, parts.iter().map(|part| &part.batch))?;

    let mut closing = br#","layout":"#.to_vec();
    let layout = document.layout(parts.iter().flat_map(|part| &part.segments));
    serde_json::to_writer(&mut closing, &layout).expect("a layout is plain data");
    closing.push(b'}');
    let around = [br#"{"segments":"#, &closing[..]];
    Ok(batch::list(call, around, &parts, |part, results| write(ready, part, padded, results))?)
}

pub fn decode(call: &mut Call, body: &[u8]) -> Result<Answer, Stop> {
    call.require_pool()?;
    let mut request: DecodeRequest<Items> = wire::parse_body(body)?;
    let layout = request.layout.take().ok_or_else(|| {
        ApiError::invalid_request("give the `layout` that /v1/documents/encode returned with the segments")
    })?;
    let target_lang = request.target_lang.clone();
    let (job, lists) = Job::prepare(call, request)?;
    check_segments(call, &lists)?;
    let layout = Layout::parse(layout.get())?;
    layout.check_count(lists.count)?;

    let lists: Vec<_> = lists.kept.into_iter().enumerate().collect();
    let drops_unknown = layout.drops_unknown_tokens();
    let chunks = pool::chunks(&lists, |(_, list)| list.get().len());
    let parts = pool::map(&chunks, |lists| Decoded::new(call, &job, lists, drops_unknown));
    let parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;
    let translation = layout.assemble(parts.iter().flat_map(Decoded::hypotheses), target_lang.as_deref());
    call.admit_answer(translation.text.len())?;

    let json = serde_json::to_vec(&translation).expect("a translation is plain data");
    Ok(Answer { json: json.into(), work: parts.iter().map(|part| part.work).sum() })
}

fn encode_sentences<'a>(call: &Call, document: &Document<'a>) -> Result<Vec<EncodedChunk<'a>>, ApiError> {
    let chunks = pool::chunks(document.sentences(), Sentence::bytes);
    let encode = |sentences: &&[Sentence]| Ok(Scratch::with(|scratch| document.encode(sentences, scratch))?);
    encode_all(call, &chunks, encode, |part| part.batch.held_bytes())
}

fn protection(call: &Call, input: &DocumentInput) -> Result<Protection, ApiError> {
    let terms = match (&input.terms, call.limits().batch_items) {
        (Some(terms), limit) if terms.count > limit => return Err(ApiError::too_many_terms(terms.count, limit)),
        (Some(terms), _) => strings("terms", terms)?,
        (None, _) => Strings::default(),
    };
    Ok(Protection::new(input.protect.as_deref(), &terms)?)
}

fn check_segments(call: &Call, items: &Items) -> Result<(), ApiError> {
    let limit = call.limits().segments;
    if items.count > limit { Err(ApiError::document_too_large(limit)) } else { Ok(()) }
}

fn strings(key: &str, items: &Items) -> Result<Strings, ApiError> {
    let mut strings = Strings::default();
    for (index, item) in items.kept.iter().enumerate() {
        strings.push(&wire::parse::<Text>(item.get()).map_err(|error| error.about(format_args!("{key}[{index}]")))?);
    }
    Ok(strings)
}

fn write(ready: &Ready, part: &EncodedChunk, padded: Padded, results: &mut Results) -> Result<(), ApiError> {
    results.work = Work::of(&part.batch);
    results.reserve(ready.writer.size_hint(&part.batch));
    padded.encodings(&part.batch).zip(&part.segments).try_for_each(|(encoding, segment)| {
        results.push(|json| {
            ready.writer.encoding(&encoding, json);
            json::add_place(segment, json);
            Ok(())
        })
    })
}

/// The hypotheses of neighbouring segments.
#[derive(Default)]
struct Decoded {
    texts: Strings,
    had_unknown: Vec<bool>,
    work: Work,
}

impl Decoded {
    /// Decodes numbered `lists`. A document has no use for the others if one is bad.
    fn new(call: &Call, job: &Job, lists: &[(usize, &RawValue)], drops_unknown: bool) -> Result<Self, ApiError> {
        call.check_client()?;
        let (mut decoded, mut buffers) = (Self::default(), Buffers::default());
        Scratch::with(|scratch| {
            for (index, list) in lists {
                let tokens = job.text(list, &mut buffers, scratch);
                decoded.work.tokens += tokens.map_err(|error| error.about(format_args!("segment {index}")))?;
                decoded.had_unknown.push(drops_unknown && job.drop_unknown(&mut buffers, scratch)?);
                decoded.texts.push(&buffers.text);
            }
            Ok(decoded)
        })
    }

    fn hypotheses(&self) -> impl Iterator<Item = Hypothesis<'_>> {
        self.texts.iter().zip(&self.had_unknown).map(|(text, &had_unknown)| Hypothesis { text, had_unknown })
    }
}
