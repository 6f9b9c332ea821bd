//! `POST /v1/decode` and `POST /v1/batch/decode`.

use serde_json::value::RawValue;

use super::batch;
use super::call::{Call, Stop};
use super::error::ApiError;
use super::ids::Lists;
use super::wire::{self, DecodeRequest, Items};
use crate::model::whole::Whole;
use crate::model::{DecodeOptions, Encoded, Model, Refusal, Scratch};
use crate::service::cache::{Answer, Key};
use crate::service::metrics::Work;
use crate::service::registry::{Ready, Version};
use crate::service::{json, pool};
use crate::text::Strings;

/// About what a token decodes to.
const BYTES_A_TOKEN: usize = 4;

pub fn one(call: &mut Call, body: &[u8]) -> Result<Answer, Stop> {
    let (job, list) = Job::prepare::<&RawValue>(call, wire::parse_body(body)?)?;
    call.cached(
        || Key::decode(job.version, job.options, job.source.key(), list.get()),
        |_| {
            let mut json = Vec::new();
            let tokens = Scratch::with(|scratch| job.decode(list, &mut Buffers::default(), scratch, &mut json))?;
            Ok(Answer { json: json.into(), work: Work { tokens, ..Work::default() } })
        },
    )
}

pub fn many(call: &mut Call, body: &[u8]) -> Result<Answer, Stop> {
    if let Some((lists, rest)) = Lists::take(body, call.limits().batch_items)
        && let Ok(request @ DecodeRequest { ids: Some(Items { count: 0, .. }), .. }) = wire::parse_body(&rest)
    {
        let (job, _) = Job::prepare(call, request)?;
        let chunks = pool::chunks(&lists.ranges, |range| 1 + range.len() * BYTES_A_TOKEN);
        return decode_all(call, &chunks, |range, buffers, scratch, json| {
            let tokens = job.fill(&mut buffers.text, Encoded::Ids(lists.get(range)), scratch)?;
            json::push_text(&buffers.text, json);
            Ok(tokens)
        });
    }
    let (job, lists) = Job::prepare::<Items>(call, wire::parse_body(body)?)?;
    decode_all(call, &batch::chunks(call, &lists)?, |list, buffers, scratch, json| {
        job.decode(list, buffers, scratch, json)
    })
}

fn decode_all<L: Sync>(
    call: &Call,
    chunks: &[&[L]],
    decode: impl Fn(&L, &mut Buffers, &mut Scratch, &mut Vec<u8>) -> Result<usize, ApiError> + Sync,
) -> Result<Answer, Stop> {
    let answer = batch::answer(call, chunks, |lists, results| {
        let (mut buffers, mut tokens) = (Buffers::default(), 0);
        results.reserve(pool::CHUNK_BYTES);
        Scratch::with(|scratch| {
            lists.iter().try_for_each(|list| {
                results.push(|json| decode(list, &mut buffers, scratch, json).map(|count| tokens += count))
            })
        })?;
        results.work.tokens = tokens;
        Ok(())
    });
    Ok(answer?)
}

#[derive(Clone, Copy)]
enum Source {
    Ids,
    Tokens,
}

impl Source {
    fn key(self) -> &'static str {
        match self {
            Self::Ids => "ids",
            Self::Tokens => "tokens",
        }
    }
}

/// What the lists of one request have in common.
pub struct Job<'s> {
    model: &'s Model,
    version: Version,
    source: Source,
    options: DecodeOptions,
}

#[derive(Default)]
pub struct Buffers {
    ids: Vec<u32>,
    tokens: Strings,
    pub text: String,
}

impl<'s> Job<'s> {
    pub fn prepare<L>(call: &mut Call<'s>, request: DecodeRequest<L>) -> Result<(Self, L), ApiError> {
        if request.layout.is_some() {
            return Err(ApiError::invalid_request("`layout` goes to /v1/documents/decode"));
        }
        let (source, lists) = match (request.ids, request.tokens) {
            (Some(ids), None) => (Source::Ids, ids),
            (None, Some(tokens)) => (Source::Tokens, tokens),
            _ => return Err(ApiError::invalid_request("give exactly one of `ids` and `tokens`")),
        };
        let &Ready { ref model, version, .. } = call.model(&request.model, request.fingerprint.as_deref())?;
        if matches!(source, Source::Ids) && model.vocabulary().is_none() {
            return Err(Refusal::NoVocabulary.into());
        }
        let default = DecodeOptions::default();
        let options = DecodeOptions {
            skip_special_tokens: request.skip_special_tokens.unwrap_or(default.skip_special_tokens),
            side: request.side.unwrap_or(default.side),
            lang: model.language(request.lang.as_deref())?,
            target_lang: model.target_language(request.target_lang.as_deref())?,
        };
        Ok((Self { model, version, source, options }, lists))
    }

    /// Appends the JSON of one list's text, and returns its number of tokens.
    fn decode(
        &self,
        list: &RawValue,
        buffers: &mut Buffers,
        scratch: &mut Scratch,
        json: &mut Vec<u8>,
    ) -> Result<usize, ApiError> {
        let tokens = self.text(list, buffers, scratch)?;
        json::push_text(&buffers.text, json);
        Ok(tokens)
    }

    /// Leaves one list's text in `buffers`, and returns its number of tokens.
    pub fn text(&self, list: &RawValue, buffers: &mut Buffers, scratch: &mut Scratch) -> Result<usize, ApiError> {
        let Buffers { ids, tokens, text } = buffers;
        ids.clear();
        tokens.clear();
        let parsed = match self.source {
            Source::Ids => wire::parse_into(list, ids).map(|()| Encoded::Ids(ids)),
            Source::Tokens => wire::parse_into(list, tokens).map(|()| Encoded::Tokens(tokens)),
        };
        self.fill(text, parsed.map_err(|error| self.explain(list, &error))?, scratch)
    }

    /// Decodes the list that [`Self::text`] left in `buffers` again, without the unknown token.
    /// Returns whether it had any.
    pub fn drop_unknown(&self, buffers: &mut Buffers, scratch: &mut Scratch) -> Result<bool, ApiError> {
        let (Buffers { ids, tokens, text }, side) = (buffers, self.options.side);
        let Some((id, vocabulary)) = self.model.unknown_id(side).zip(self.model.vocabulary_of(side)) else {
            return Ok(false);
        };
        let is_known = |token: &&str| *token != vocabulary.token(id);
        if ids.contains(&id) {
            ids.retain(|&other| other != id);
            self.fill(text, Encoded::Ids(ids), scratch)?;
        } else if !tokens.iter().all(|token| is_known(&token)) {
            self.fill(text, Encoded::Tokens(&tokens.iter().filter(is_known).collect()), scratch)?;
        } else {
            return Ok(false);
        }
        // A word that was only the unknown token leaves both its spaces.
        *text = text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        Ok(true)
    }

    fn fill(&self, text: &mut String, encoded: Encoded, scratch: &mut Scratch) -> Result<usize, ApiError> {
        text.clear();
        self.model.decode(encoded, &self.options, scratch, text)?;
        Ok(encoded.len())
    }

    /// An integer that no id can be, such as the -100 of training labels, is out of range like any other.
    fn explain(&self, list: &RawValue, error: &serde_json::Error) -> ApiError {
        let integers = serde_json::from_str::<Vec<Whole<i128>>>(list.get()).unwrap_or_default();
        match (self.source, integers.into_iter().find_map(|Whole(id)| self.model.check_id(id, self.options.side).err()))
        {
            (Source::Ids, Some(refusal)) => refusal.into(),
            _ => ApiError::invalid_request(format!("{}: {error}", self.source.key())),
        }
    }
}
