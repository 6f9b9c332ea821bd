//! Subword regularization: a random cut in place of the best one, for training data.

use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use serde::{Deserialize, Serialize};

use crate::algorithms::sampler::{Sampler, SamplingMethod};
use crate::model::{Result, Sampling, TokenizeError};
use crate::text::integer;

const DEFAULT_ALPHA: f64 = 0.1;
const MAX_NBEST_SIZE: i64 = 512;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SampleOptions {
    pub alpha: Option<f64>,
    #[serde(default, deserialize_with = "integer::optional")]
    pub nbest_size: Option<i64>,
    pub dropout: Option<f64>,
    /// With a text's index, this determines its sample. Without a seed, each plan gets a random one.
    #[serde(default, deserialize_with = "integer::optional")]
    pub seed: Option<u64>,
    /// The index of the first text in its corpus.
    #[serde(default, deserialize_with = "integer::optional")]
    pub first_index: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub(super) method: SamplingMethod,
    seed: u64,
    pub first_index: u64,
}

// The floats in a `Sample` are range-checked, so none is NaN.
impl Eq for Sample {}

impl Hash for Sample {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.seed, self.first_index).hash(state);
    }
}

impl SampleOptions {
    pub(super) fn resolve(self, sampling: Option<Sampling>) -> Result<Sample> {
        let method = self.method(sampling).map_err(TokenizeError::CannotSample)?;
        let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(0));
        Ok(Sample { method, seed, first_index: self.first_index.unwrap_or(0) })
    }

    fn method(self, sampling: Option<Sampling>) -> Result<SamplingMethod, &'static str> {
        let alpha = self.alpha.unwrap_or(DEFAULT_ALPHA);
        match (sampling, self.dropout) {
            (None, _) => {
                Err("this model has only one segmentation for each text, so it cannot sample; use a unigram or a BPE \
                     model, or leave out sampling")
            }
            (Some(Sampling::Unigram), Some(_)) => {
                Err("this is a unigram model, which has no BPE dropout; set `alpha` instead of `dropout`")
            }
            (Some(Sampling::Unigram), None) if !(0.0..=1000.0).contains(&alpha) => {
                Err("`alpha` must be between 0 and 1000")
            }
            (Some(Sampling::Unigram), None) => match self.nbest_size.unwrap_or(-1) {
                ..0 => Ok(SamplingMethod::Unigram { alpha, best: None }),
                best @ 0..=MAX_NBEST_SIZE => Ok(SamplingMethod::Unigram { alpha, best: Some(best.max(1) as usize) }),
                _ => Err("`nbest_size` must be at most 512, or -1 to sample from all segmentations"),
            },
            (Some(Sampling::Dropout), Some(chance)) if self.alpha.is_none() && self.nbest_size.is_none() => (0.0..=1.0)
                .contains(&chance)
                .then_some(SamplingMethod::Dropout(chance))
                .ok_or("`dropout` must be between 0 and 1"),
            (Some(Sampling::Dropout), _) => Err(
                "this is a BPE model, which samples by dropout; set `dropout`, and leave out `alpha` and `nbest_size`",
            ),
        }
    }
}

impl Sample {
    /// The sampler for the text at this `index` of a batch.
    pub(super) fn sampler(&self, index: usize) -> Sampler {
        Sampler::new(self.method, self.seed, self.first_index.wrapping_add(index as u64))
    }
}
