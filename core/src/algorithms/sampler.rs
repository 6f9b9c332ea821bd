//! The chance in subword regularization.

/// How a text's cut is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SamplingMethod {
    /// Among all cuts, or the `best` few, each as likely as its probability to the power `alpha`.
    Unigram { alpha: f64, best: Option<usize> },
    /// Each merge is left out with this probability.
    Dropout(f64),
}

/// The numbers are SplitMix64's. Users store seeds, so no release may change them.
pub struct Sampler {
    pub method: SamplingMethod,
    state: u64,
}

impl Sampler {
    /// For the text at `index` of a corpus.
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
