//! Cuts a corpus into contiguous shards, which together hold every line exactly once.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// Parts are cut by lines and not by bytes, so the two sides of a parallel corpus are cut alike.
#[derive(Clone, Copy)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The indexes of its lines, in a corpus of `total`.
    pub fn lines(self, total: u64) -> Range<u64> {
        let start = |index: u32| (u128::from(total) * u128::from(index) / u128::from(self.count)) as u64;
        start(self.index)..start(self.index + 1)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(index, count): (&str, &str)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? });
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.index < shard.count);
        shard.ok_or("the value must be I/N, where I counts from 0; four shards are 0/4 to 3/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
