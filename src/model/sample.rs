//! Subword regularization: a random cut in place of the best one, for training data.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use clap::Args;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Refusal, whole};
use crate::parts::sampler::{Draw, Sampler};

const DEFAULT_ALPHA: f64 = 0.1;
const MOST_BEST: i64 = 512;

/// The way in which a model's cuts can vary.
#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Unigram,
    Dropout,
}

/// The keys of `sample`, and its flags.
#[derive(Args, Clone, Copy, Default, PartialEq, Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Sample, description = "How to draw a cut at random.")]
pub struct SampleKeys {
    /// Sample a unigram model's cuts; the lower this is, the more they vary [default: 0.1]
    #[arg(long, value_name = "X")]
    alpha: Option<f64>,

    /// Sample among this many best cuts of a unigram model; -1 is all [default: -1]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[serde(default, deserialize_with = "whole::optional")]
    nbest_size: Option<i64>,

    /// Leave out each merge of a BPE model with this probability
    #[arg(long, value_name = "P")]
    dropout: Option<f64>,

    /// What a draw depends on, beside the text's place. Without it, each request has a new one.
    #[arg(long, value_name = "N", help = "What the draws depend on, beside each line's number [default: random]")]
    #[serde(default, deserialize_with = "whole::optional")]
    pub seed: Option<u64>,

    /// The place of the first text in its corpus.
    #[arg(skip)]
    #[serde(default, deserialize_with = "whole::optional")]
    pub first_index: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    draw: Draw,
    seed: u64,
    first_index: u64,
}

// Its numbers are checked, so none is NaN.
impl Eq for Sample {}

impl Hash for Sample {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.seed, self.first_index).hash(state);
    }
}

impl SampleKeys {
    pub(super) fn resolve(self, scheme: Option<Scheme>) -> Result<Sample, Refusal> {
        let draw = self.draw(scheme).map_err(Refusal::CannotSample)?;
        let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(0));
        Ok(Sample { draw, seed, first_index: self.first_index.unwrap_or(0) })
    }

    fn draw(self, scheme: Option<Scheme>) -> Result<Draw, &'static str> {
        let alpha = self.alpha.unwrap_or(DEFAULT_ALPHA);
        match (scheme, self.dropout) {
            (None, _) => Err("this model has only one way to cut a text; sampling needs a unigram or a BPE model"),
            (Some(Scheme::Unigram), Some(_)) => Err("this is a unigram model; give `alpha` in place of `dropout`"),
            (Some(Scheme::Unigram), None) if !(0.0..=1000.0).contains(&alpha) => Err("`alpha` must be from 0 to 1000"),
            (Some(Scheme::Unigram), None) => match self.nbest_size.unwrap_or(-1) {
                ..0 => Ok(Draw::Unigram { alpha, best: None }),
                best @ 0..=MOST_BEST => Ok(Draw::Unigram { alpha, best: Some(best.max(1) as usize) }),
                _ => Err("`nbest_size` must be at most 512, or -1 for all cuts"),
            },
            (Some(Scheme::Dropout), Some(chance)) if self.alpha.is_none() && self.nbest_size.is_none() => {
                (0.0..=1.0).contains(&chance).then_some(Draw::Dropout(chance)).ok_or("`dropout` must be from 0 to 1")
            }
            (Some(Scheme::Dropout), _) => Err("this is a BPE model; give `dropout`, and no `alpha` or `nbest_size`"),
        }
    }
}

impl Sample {
    /// For the text at this place of a request.
    pub(super) fn sampler(&self, place: u64) -> Sampler {
        Sampler::new(self.draw, self.seed, self.first_index.wrapping_add(place))
    }
}
