//! The random numbers of subword regularization. They depend only on a seed and a text's index.

/// How a segmentation is sampled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SamplingMethod {
    /// Among all cuts, or the `best` few, each as likely as its probability to the power `alpha`.
    Unigram { alpha: f64, best: Option<usize> },
    /// Each merge is left out with this probability.
    Dropout(f64),
}

/// A SplitMix64 generator. Users store seeds, so no release may change its numbers.
pub struct Sampler {
    pub method: SamplingMethod,
    state: u64,
}

impl Sampler {
    /// The sampler for the text at `index` of a corpus.
    pub fn new(method: SamplingMethod, seed: u64, index: u64) -> Self {
        Self { method, state: mix(mix(seed) ^ index) }
    }

    /// A number from 0 up to 1.
    pub fn uniform(&mut self) -> f64 {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        (mix(self.state) >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn drops(&mut self) -> bool {
        let SamplingMethod::Dropout(chance) = self.method else { return false };
        self.uniform() < chance
    }
}

fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}
