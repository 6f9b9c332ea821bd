//! Runs a document's hypotheses through the engine. One bad segment fails the document.

use std::sync::OnceLock;

use super::assembly::{self, Translation};
use super::draft::Draft;
use super::links::Links;
use super::translated::{Hypothesis, Translated};
use crate::document::characters::is_unspaced;
use crate::document::error::Error;
use crate::document::layout::Layout;
use crate::document::probe::Probe;
use crate::document::spacing::Spacing;
use crate::engine::{
    Counts, DecodePlan, Demand, Driver, EncodeOptions, EncodePlan, Item, Lease, ListBuffers, Sink, Size,
};
use crate::model::{Encoded, Model, Pipeline, Side, TokenizeError};
use crate::output::arrays::{ArraySink, Arrays};
use crate::text::{Language, OffsetUnit, Span};

/// The model's output for a document: one list of ids or tokens for each segment.
pub struct Hypotheses<'a, T, E> {
    pub lists: &'a [T],
    /// Fills one of the buffers from a list.
    pub read: &'a (dyn Fn(&T, &mut ListBuffers) -> Result<(), E> + Sync),
    /// Makes an error say the index of its segment.
    pub about: fn(usize, E) -> E,
    /// Lets decoding go on, or stops it.
    pub admit: &'a (dyn Fn(Demand) -> Result<(), E> + Sync),
    /// For each list, which source tokens its tokens come from.
    pub links: Option<&'a [Links<'a>]>,
    /// Whether there may be fewer lists than segments, and the last may be unfinished.
    pub is_partial: bool,
}

#[derive(Clone, Copy)]
pub struct DecodeOptions {
    pub plan: DecodePlan,
    /// It overrides the layout's.
    pub target_lang: Option<Language>,
    /// That of the segments' spans.
    pub offset_unit: OffsetUnit,
}

struct List<'a, T> {
    raw: &'a T,
    /// The indexes of the unknown tokens that were taken out.
    unknown: OnceLock<Vec<usize>>,
}

impl<T: Size> Size for List<'_, T> {
    fn size(&self) -> usize {
        self.raw.size()
    }
}

/// All texts wait for the last, and are copied several times on their way into the document.
struct Admitted<'a, E> {
    arrays: ArraySink<E>,
    admit: &'a (dyn Fn(Demand) -> Result<(), E> + Sync),
}

impl<E: From<TokenizeError> + Send> Sink for Admitted<'_, E> {
    type Chunk = Arrays;
    type Error = E;

    fn write(&self, index: usize, item: Result<Item, E>, chunk: &mut Arrays) -> Result<(), E> {
        self.arrays.write(index, item, chunk)
    }

    fn end(&self, chunk: &mut Arrays) -> Result<(), E> {
        self.admit(Demand::Waiting { bytes: 4 * chunk.texts.joined().len() + size_of_val(&*chunk.offsets) })
    }

    fn admit(&self, demand: Demand) -> Result<(), E> {
        (self.admit)(demand)
    }

    fn lease(&self, bytes: usize) -> Result<Option<Lease>, E> {
        self.admit(Demand::Waiting { bytes }).map(|()| None)
    }
}

impl Layout<'_> {
    /// Decodes the hypotheses and puts them together.
    pub fn decode<T: Size, E: From<Error> + From<TokenizeError> + Send>(
        &self,
        driver: Driver,
        DecodeOptions { plan, target_lang, offset_unit }: DecodeOptions,
        Hypotheses { lists, read, about, admit, links, is_partial }: Hypotheses<T, E>,
    ) -> Result<(Translation<'_>, Counts), E> {
        self.check_counts(lists.len(), links.map(<[_]>::len), is_partial)?;
        let unknown = unknown_token(driver.model.side(plan.side)).filter(|_| self.stem.is_some());
        let in_layout = self.target_lang.as_deref().filter(|_| target_lang.is_none() && plan.side == Side::Target);
        let lang = in_layout.and_then(|code| driver.model.source.languages.target(code).ok()).or(plan.lang);
        let aligns = links.is_some() && self.segments.iter().any(|segment| !segment.offsets.is_empty());
        let plan = DecodePlan { lang, cleans_up_spaces: false, offsets: aligns.then_some(OffsetUnit::Byte), ..plan };

        let lists: Vec<_> = lists.iter().map(|raw| List { raw, unknown: OnceLock::new() }).collect();
        let (finished, unfinished) = lists.split_at(lists.len().saturating_sub(is_partial.into()));
        let decode = |plan: DecodePlan, lists: &[List<T>], about| {
            driver.decode(
                &plan,
                lists,
                |list, buffers| {
                    read(list.raw, buffers)?;
                    list.unknown.get_or_init(|| unknown.map_or_else(Vec::new, |token| remove(token, buffers)));
                    Ok(if buffers.ids.is_empty() {
                        Encoded::Tokens(&buffers.tokens)
                    } else {
                        Encoded::Ids(&buffers.ids)
                    })
                },
                &Admitted { arrays: ArraySink { about }, admit },
            )
        };
        let mut output = decode(plan, finished, about)?;
        let last = decode(DecodePlan { is_partial, ..plan }, unfinished, |_, error| error)
            .map_err(|it| about(finished.len(), it))?;
        output.counts += last.counts;
        output.chunks.extend(last.chunks);

        let target = target_lang.map(Spacing::of_language).or(self.target);
        let has_unspaced =
            || is_partial || output.chunks.iter().any(|chunk| chunk.texts.joined().contains(is_unspaced));
        let widens = may_be_unspaced(target) && has_unspaced() && narrows(driver.model, plan.side)?;
        let mut translated = Vec::with_capacity(lists.len());
        for (index, ((mut draft, count), list)) in output.chunks.iter().flat_map(drafts).zip(&lists).enumerate() {
            let (segment, unknown) = (&self.segments[index], list.unknown.get_or_init(Vec::new));
            let parsed =
                links.map(|links| links[index].parse(segment.count.map(|it| it as usize), count + unknown.len()));
            let weights = parsed.transpose().map_err(|cause| Error::InvalidAlignment { segment: index, cause })?;
            draft.tokens = if segment.offsets.is_empty() { Vec::new() } else { with_gaps(draft.tokens, unknown) };
            let is_unfinished = index >= finished.len();
            let hypothesis = Hypothesis { draft, had_unknown: !unknown.is_empty(), weights, is_unfinished };
            translated.push(Translated::new(segment, self.stem.as_deref(), widens, hypothesis));
        }
        Ok((assembly::assemble(self, &translated, target, offset_unit), output.counts))
    }

    /// Puts together hypotheses that the translator has decoded itself.
    pub fn decode_texts(
        &self,
        model: &Model,
        DecodeOptions { plan, target_lang, offset_unit }: DecodeOptions,
        texts: &[&str],
    ) -> Result<Translation<'_>, Error> {
        self.check_counts(texts.len(), None, false)?;
        let target = target_lang.map(Spacing::of_language).or(self.target);
        let has_unspaced = texts.iter().any(|text| text.contains(is_unspaced));
        let widens = may_be_unspaced(target) && has_unspaced && narrows(model, plan.side)?;
        let translated = self.segments.iter().zip(texts).map(|(segment, &text)| {
            let draft = Draft { text: text.into(), tokens: Vec::new(), stand_ins: Vec::new() };
            let hypothesis = Hypothesis { draft, had_unknown: false, weights: None, is_unfinished: false };
            Translated::new(segment, self.stem.as_deref(), widens, hypothesis)
        });
        Ok(assembly::assemble(self, &Vec::from_iter(translated), target, offset_unit))
    }

    fn check_counts(&self, hypotheses: usize, links: Option<usize>, is_partial: bool) -> Result<(), Error> {
        let segments = self.segments.len();
        if hypotheses > segments || hypotheses < segments && !is_partial {
            return Err(Error::WrongCount { segments, hypotheses });
        }
        match links.filter(|&links| links != hypotheses) {
            Some(links) => {
                let cause = format!(
                    "there are {hypotheses} translations, but `attention` or `alignment` has {links} items; send one \
                     item for each"
                );
                Err(Error::InvalidAlignment { segment: links.min(hypotheses), cause })
            }
            None => Ok(()),
        }
    }
}

/// Each text of a chunk, with the number of its tokens.
fn drafts(chunk: &Arrays) -> impl Iterator<Item = (Draft, usize)> {
    chunk.texts.iter().zip(chunk.rows()).map(|(text, rows)| {
        let tokens = chunk.offsets.get(rows.clone()).unwrap_or_default().to_vec();
        (Draft { text: text.into(), tokens, stand_ins: Vec::new() }, rows.len())
    })
}

/// The places of the `tokens`, with an empty one at each index that was `removed`.
fn with_gaps(tokens: Vec<Span>, removed: &[usize]) -> Vec<Span> {
    let (count, mut tokens) = (tokens.len() + removed.len(), tokens.into_iter());
    (0..count)
        .map(|index| removed.binary_search(&index).err().and_then(|_| tokens.next()).unwrap_or_default())
        .collect()
}

fn may_be_unspaced(target: Option<Spacing>) -> bool {
    target.is_none_or(|it| it == Spacing::Unspaced)
}

fn narrows(model: &Model, side: Side) -> Result<bool, TokenizeError> {
    let plan = EncodePlan::assuming_language(model, &EncodeOptions { side: Some(side), ..EncodeOptions::default() })?;
    Probe::new(model, &plan).narrows_punctuation()
}

fn unknown_token(pipeline: &Pipeline) -> Option<(u32, &str)> {
    let id = pipeline.special_tokens.unknown?;
    Some((id, pipeline.vocabulary()?.token(id)))
}

/// Takes a token out of the list in `buffers`, and returns the indexes that it had.
fn remove((id, token): (u32, &str), ListBuffers { ids, tokens }: &mut ListBuffers) -> Vec<usize> {
    let matches = ids.iter().map(|&other| other == id).chain(tokens.iter().map(|other| other == token));
    let found: Vec<_> = matches.enumerate().filter_map(|(index, is_match)| is_match.then_some(index)).collect();
    if !found.is_empty() {
        ids.retain(|&other| other != id);
        *tokens = tokens.iter().filter(|&other| other != token).collect();
    }
    found
}
