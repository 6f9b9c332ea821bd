//! Which rows are fit to train on. A row that is exactly at a bound is kept.

use clap::Args;
use serde::Serialize;
use tokend_core::output::lines::Length;

#[derive(Args, Clone, Copy, Default, Serialize)]
pub struct Filter {
    /// Drop a row if one of its texts has fewer than N tokens, including special tokens
    #[arg(long, value_name = "N")]
    min_tokens: Option<usize>,

    /// Drop a row if one of its texts has more than N tokens, including special tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,

    /// Drop a pair if one text has more than R times as many tokens as the other
    #[arg(long, value_name = "R", value_parser = ratio)]
    pub(super) max_ratio: Option<f64>,

    /// Drop a row if more than this fraction of a text's tokens, from 0 to 1, are the unknown token
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_unknown: Option<f64>,
}

impl Filter {
    /// In the order in which they are tried.
    pub const REASONS: [&str; 4] = ["min_tokens", "max_tokens", "max_ratio", "max_unknown"];

    pub fn is_on(&self) -> bool {
        self.min_tokens.or(self.max_tokens).is_some() || self.max_ratio.or(self.max_unknown).is_some()
    }

    /// The index of the reason to drop a row whose texts have these `lengths`.
    pub(super) fn reason(&self, lengths: impl Iterator<Item = Length> + Clone) -> Option<usize> {
        let tokens = lengths.clone().map(|length| length.tokens);
        let (least, most) = (tokens.clone().min()?, tokens.max()?);
        // Dividing gives the very number that its bound was parsed as, and 0 / 0 exceeds nothing.
        let exceeds = |part: usize, whole: usize, bound: f64| part as f64 / whole as f64 > bound;
        let failed = [
            self.min_tokens.is_some_and(|bound| least < bound),
            self.max_tokens.is_some_and(|bound| most > bound),
            self.max_ratio.is_some_and(|bound| exceeds(most, least, bound)),
            self.max_unknown.is_some_and(|bound| lengths.clone().any(|it| exceeds(it.unknown, it.tokens, bound))),
        ];
        failed.iter().position(|&has_failed| has_failed)
    }
}

fn ratio(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|ratio| (1.0..f64::INFINITY).contains(ratio))
        .ok_or("the ratio must be a number of at least 1, such as 2.5")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("the fraction must be a number between 0 and 1, such as 0.05")
}
