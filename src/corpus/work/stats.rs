//! `stats`: how one or more models cut a corpus.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tokend_core::model::{Model, Side};
use tokend_core::text::python;

use super::rows::Rows;
use super::table::{self, Row, Table};
use crate::corpus::engine::{Backend, EncodeFlags, Engine, Format, Operation, Task};
use crate::corpus::error::{BadLine, Error};
use crate::corpus::input::{Chunk, Expected, Holds, Input, Reading};
use crate::corpus::ordered;
use crate::corpus::position::Counts;

pub struct Survey {
    pub flags: EncodeFlags,
    pub rows: Rows,
    pub whole_lines: bool,
    pub threads: usize,
}

/// What one model made of a corpus.
#[derive(Clone, Default)]
pub struct Stats {
    pub lines: u64,
    /// Those between white space.
    pub words: u64,
    pub bytes: u64,
    pub characters: u64,
    pub tokens: u64,
    pub unknown_tokens: u64,
    /// How many lines have each number of tokens.
    pub lengths: BTreeMap<usize, u64>,
    /// How often each character became the unknown token.
    pub lost: HashMap<char, u64>,
    /// For each id, whether it occurs. Empty for a model without ids.
    pub used: Vec<bool>,
}

/// A model's engine, and the size of its vocabulary.
type Counter = (Box<dyn Engine>, usize);

impl Survey {
    /// The figures of each of the `models`, from one pass over the input. `advanced` is told how far that is.
    pub fn run(
        self,
        models: Vec<Model>,
        reading: &Reading,
        mut advanced: impl FnMut(Counts, Option<f64>),
    ) -> Result<Vec<Stats>, Error> {
        let counters = models.into_iter().map(|model| self.counter(model)).collect::<Result<Vec<_>, _>>()?;
        let holds = vec![self.rows.holds(if self.whole_lines { Holds::Anything } else { Holds::Text })];
        let input = Input::open(reading, &Expected { holds, lines_per_row: None, has_ids: &|| false })?;
        let (mut all, mut counts, threads) = (vec![Stats::default(); counters.len()], Counts::default(), self.threads);
        let count =
            move |chunk: Result<Chunk, Error>| chunk.and_then(|chunk| Ok((self.count(&chunk, &counters)?, chunk)));
        for result in ordered::map(input, threads, count).map_err(Error::Threads)? {
            let (stats, chunk) = result?;
            all.iter_mut().zip(stats).for_each(|(all, more)| all.add(more));
            counts = counts + Counts { lines: chunk.rows() as u64, bytes: chunk.bytes() as u64, ..Counts::default() };
            advanced(counts, chunk.share);
        }
        Ok(all)
    }

    fn counter(&self, model: Model) -> Result<Counter, Error> {
        let side = self.flags.side.unwrap_or(Side::Source);
        let size = model.side(side).vocabulary().map_or(0, |vocabulary| vocabulary.len());
        let format = if size > 0 { Format::Npy } else { Format::Count };
        let task = Task { operation: Operation::Encode(self.flags.clone()), format, strips_lines: false };
        Ok((Backend::Local(Arc::new(model)).engine(&task)?, size))
    }

    fn count(&self, chunk: &Chunk, counters: &[Counter]) -> Result<Vec<Stats>, Error> {
        let table = Table::read(&chunk.files, &self.rows, table::string_field);
        let texts: Vec<_> = table.texts(0).collect();
        let of_text = Stats {
            lines: table.rows.iter().filter(|row| !matches!(row, Row::Skipped)).count() as u64,
            words: texts.iter().flat_map(|text| text.split(python::is_space)).filter(|it| !it.is_empty()).count()
                as u64,
            bytes: texts.iter().map(|text| text.len() as u64).sum(),
            characters: texts.iter().map(|text| text.chars().count() as u64).sum(),
            ..Stats::default()
        };
        let count = |(engine, size): &Counter| {
            let results = engine.convert(&texts, chunk.first_index)?;
            let mut stats = Stats { used: vec![false; *size], ..of_text.clone() };
            for ((index, row), result) in (chunk.first_index..).zip(&table.rows).zip(results.iter()) {
                let (ids, length) = match (row, result) {
                    (Row::Skipped, _) => continue,
                    (Row::Bad(_, cause), _) | (_, Err(cause)) => {
                        return Err(Error::Uncounted(BadLine { index, place: String::new(), cause: cause.clone() }));
                    }
                    (_, Ok(line)) => line,
                };
                stats.tokens += length.tokens as u64;
                stats.unknown_tokens += length.unknown as u64;
                *stats.lengths.entry(length.tokens).or_default() += 1;
                for id in ids.chunks(engine.id_bytes()).take_while(|_| *size > 0) {
                    stats.used[id.iter().rev().fold(0, |id, &byte| id << 8 | usize::from(byte))] = true;
                }
            }
            results.lost.iter().flat_map(|lost| lost.chars()).for_each(|c| *stats.lost.entry(c).or_default() += 1);
            Ok(stats)
        };
        counters.iter().map(count).collect()
    }
}

impl Stats {
    /// The least length that `percent` of the lines do not exceed.
    pub fn percentile(&self, percent: u64) -> usize {
        let (rank, mut lines) = ((self.lines * percent).div_ceil(100), 0);
        let reaches_rank = |(_, count): &(&usize, &u64)| {
            lines += **count;
            lines >= rank
        };
        self.lengths.iter().find(reaches_rank).map_or(0, |(&length, _)| length)
    }

    /// The most frequent first.
    pub fn most_lost(&self) -> Vec<(char, u64)> {
        let mut lost = Vec::from_iter(self.lost.clone());
        lost.sort_by_key(|&(c, count)| (std::cmp::Reverse(count), c));
        lost
    }

    fn add(&mut self, more: Self) {
        self.lines += more.lines;
        self.words += more.words;
        self.bytes += more.bytes;
        self.characters += more.characters;
        self.tokens += more.tokens;
        self.unknown_tokens += more.unknown_tokens;
        more.lengths.into_iter().for_each(|(length, count)| *self.lengths.entry(length).or_default() += count);
        more.lost.into_iter().for_each(|(c, count)| *self.lost.entry(c).or_default() += count);
        self.used.resize(more.used.len(), false);
        self.used.iter_mut().zip(more.used).for_each(|(used, more)| *used |= more);
    }
}
