//! Runs a whole document through the engine, in either direction. One bad segment fails the document.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use super::assembly::{Hypothesis, Translation};
use super::error::Error;
use super::layout::Layout;
use super::prepared::Document;
use crate::engine::{Counts, DecodePlan, Driver, ListBuffers, Output, Sink, Size, Threads, Tokenized};
use crate::model::{Encoded, Pipeline, Side, TokenizeError};
use crate::output::arrays::ArraySink;
use crate::text::Language;

impl Document<'_> {
    /// Feeds `sink` the encoding of each segment, and returns the layout that goes with them.
    pub fn encode<S>(&mut self, threads: Threads, sink: &S) -> Result<(Output<S::Chunk>, Layout<'_>), S::Error>
    where
        S: Sink<Error: From<Error>>,
    {
        let driver = Driver { model: self.plan.model, threads };
        let tokenize = |document: &Self| {
            driver.tokenize_all(&document.sentences, sink, |sentences, _, scratch| {
                let (batch, segments) = document.encode_sentences(sentences, scratch)?;
                Ok((Tokenized { batch, first: 0, errors: Vec::new() }, segments))
            })
        };
        let chunks = match tokenize(self) {
            Err(_) if self.give_up_stand_ins() => tokenize(self)?,
            chunks => chunks?,
        };
        let (mut chunks, segments): (Vec<_>, Vec<_>) = chunks.into_iter().unzip();
        // Wrapping makes segments of sentences, so only now are their indexes known.
        let mut first = 0;
        for (chunk, segments) in chunks.iter_mut().zip(&segments) {
            (chunk.first, first) = (first, first + segments.len());
        }
        Ok((driver.write_all(&self.plan.encode, chunks, sink)?, self.layout(segments.iter().flatten())))
    }
}

/// The model's output for a document: one list of ids or tokens for each segment.
pub struct Hypotheses<'a, T, E> {
    pub lists: &'a [T],
    /// Fills one of the buffers from a list.
    pub read: &'a (dyn Fn(&T, &mut ListBuffers) -> Result<(), E> + Sync),
    /// Makes an error say the index of its segment.
    pub about: fn(usize, E) -> E,
}

struct List<'a, T> {
    raw: &'a T,
    had_unknown: AtomicBool,
}

impl<T: Size> Size for List<'_, T> {
    fn size(&self) -> usize {
        self.raw.size()
    }
}

impl Layout<'_> {
    /// Decodes the hypotheses and puts them together. `target_lang` overrides the layout's.
    pub fn decode<T: Size, E: From<Error> + From<TokenizeError> + Send>(
        &self,
        driver: Driver,
        plan: &DecodePlan,
        target_lang: Option<Language>,
        Hypotheses { lists, read, about }: Hypotheses<T, E>,
    ) -> Result<(Translation<'_>, Counts), E> {
        self.check_count(lists.len())?;
        let unknown = unknown_token(driver.model.side(plan.side)).filter(|_| self.drops_unknown_tokens());
        let in_layout = self.target_lang.as_deref().filter(|_| target_lang.is_none() && plan.side == Side::Target);
        let lang = in_layout.and_then(|code| driver.model.source.languages.target(code).ok()).or(plan.lang);
        let lists: Vec<_> = lists.iter().map(|raw| List { raw, had_unknown: false.into() }).collect();
        let output = driver.decode(
            &DecodePlan { lang, ..*plan },
            &lists,
            |list, buffers| {
                read(list.raw, buffers)?;
                list.had_unknown.store(unknown.is_some_and(|token| remove(token, buffers)), Ordering::Relaxed);
                Ok(if buffers.ids.is_empty() { Encoded::Tokens(&buffers.tokens) } else { Encoded::Ids(&buffers.ids) })
            },
            &ArraySink { about },
        )?;
        let texts = output.chunks.iter().flat_map(|chunk| chunk.texts.iter());
        let hypotheses = texts.zip(lists).map(|(text, list)| {
            let had_unknown = list.had_unknown.into_inner();
            Hypothesis { text: if had_unknown { single_spaced(text) } else { text.into() }, had_unknown }
        });
        Ok((self.assemble(hypotheses, target_lang), output.counts))
    }
}

fn unknown_token(pipeline: &Pipeline) -> Option<(u32, &str)> {
    let id = pipeline.special_tokens.unknown?;
    Some((id, pipeline.vocabulary()?.token(id)))
}

/// Takes a token out of the list in `buffers`, and returns whether it was there.
fn remove((id, token): (u32, &str), ListBuffers { ids, tokens }: &mut ListBuffers) -> bool {
    let is_there = ids.contains(&id) || tokens.iter().any(|other| other == token);
    if is_there {
        ids.retain(|&other| other != id);
        *tokens = tokens.iter().filter(|&other| other != token).collect();
    }
    is_there
}

/// A word that was only the unknown token leaves both its spaces behind.
fn single_spaced(text: &str) -> Cow<'_, str> {
    text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
}
