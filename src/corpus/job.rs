//! Runs a job's work over its inputs, on several threads, and writes the results in order.

use clap::ValueEnum;
use serde_json::json;

use super::compression::Compression;
use super::error::{ATTEMPTS, BadLine, Error};
use super::input::{Chunk, Input, InputFile, Reading};
use super::ordered;
use super::output::{JobIdentity, Outputs, Protected, Start, Target};
use super::position::Counts;
use super::work::{ChunkOutput, Work};

pub struct Job {
    pub reading: Reading,
    /// In the order in which the work fills them.
    pub outputs: Vec<Target>,
    pub start: Start,
    pub on_error: OnError,
    pub threads: usize,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum OnError {
    /// Stop the job, and report the line's number
    Stop,
    /// Report the line, write an empty line in its place and continue
    Blank,
}

/// What a job reports while it runs.
pub enum Event<'a> {
    /// An earlier run did this much.
    Resumed(Counts),
    Blanked(&'a BadLine),
    /// `share` goes from 0 to 1, and is unknown for a pipe.
    Advanced {
        counts: Counts,
        share: Option<f64>,
    },
}

impl Job {
    pub fn run(self, work: impl Work + 'static, mut report: impl FnMut(Event)) -> Result<Counts, Error> {
        self.outputs.iter().try_for_each(Target::check_name)?;
        // Before the outputs are opened, so that a restart on the wrong input discards nothing.
        let mut input = work.open(&self.reading)?;
        let identity = self.identity(&work, &input);
        let compressions: Vec<_> = self.outputs.iter().map(Target::compression).collect();
        let inputs = input.files.iter().map(|file| &file.metadata).collect();
        let protected = Protected { inputs, model_paths: work.model_paths() };
        let mut outputs = Outputs::open(self.outputs, &protected, identity, self.start)?;
        input.select_shard(&self.reading)?;
        let done = outputs.resumed_at();
        if done.counts.lines > 0 {
            input.skip_done(&done)?;
            report(Event::Resumed(done.counts));
        }

        let convert = move |chunk: Result<Chunk, Error>| {
            chunk.and_then(|chunk| Ok((convert(&work, &chunk, &compressions)?, chunk.crc32, chunk.share)))
        };
        let mut counts = done.counts;
        for result in ordered::map(input, self.threads, convert).map_err(Error::Threads)? {
            let (converted, input_crc32, share) = result?;
            for bad in converted.bad_lines {
                match self.on_error {
                    OnError::Stop => return Err(Error::Line(bad)),
                    OnError::Blank => report(Event::Blanked(&bad)),
                }
            }
            counts = counts + converted.counts;
            outputs.write(converted.files, counts, input_crc32)?;
            report(Event::Advanced { counts, share });
        }
        outputs.finish().map(|()| counts)
    }

    fn identity(&self, work: &impl Work, input: &Input) -> JobIdentity {
        let mut settings = work.settings();
        settings.extend(self.reading.shard.map(|shard| ("shard".into(), json!(shard.to_string()))));
        if self.outputs.len() > 1 {
            let names = self.outputs.iter().map(|it| Some(it.path.as_ref()?.file_name()?.to_string_lossy()));
            settings.insert("outputs".into(), names.collect());
        }
        JobIdentity {
            fingerprint: work.fingerprint(),
            input: input.files[0].stamp(),
            other_inputs: input.files[1..].iter().map(InputFile::stamp).collect(),
            settings,
            is_corrected: work.is_corrected(),
        }
    }
}

/// Makes a chunk ready to be written.
fn convert(work: &impl Work, chunk: &Chunk, compressions: &[Compression]) -> Result<ChunkOutput, Error> {
    let mut attempts = 1;
    let mut converted = loop {
        let mut converted = ChunkOutput::new(chunk, compressions.len());
        work.convert(chunk, &mut converted)?;
        match converted.take_tokenizer_failure() {
            None => break converted,
            Some(failed) if attempts == ATTEMPTS => return Err(Error::Tokenizer(failed)),
            Some(_) => attempts += 1,
        }
    };
    for (bytes, compression) in converted.files.iter_mut().zip(compressions).filter(|(bytes, _)| !bytes.is_empty()) {
        *bytes = compression.compress(std::mem::take(bytes));
    }
    Ok(converted)
}
