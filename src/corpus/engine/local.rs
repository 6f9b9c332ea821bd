//! The engine that needs no server. It runs the driver that the server runs, on the job's own threads.

use std::path::PathBuf;

use tokend_core::engine::{DecodePlan, Driver, EncodePlan, Threads};
use tokend_core::model::{Languages, Model};
use tokend_core::output::json::JsonWriter;
use tokend_core::output::lines::LineSink;

use super::chunk_output::ChunkOutput;
use super::encoded_line::EncodedLine;
use super::error::LineError;
use super::{Engine, Error, Format, Operation, Task};

pub struct Local {
    model: Model,
    format: Format,
    plan: Plan,
    sink: LineSink<LineError>,
}

enum Plan {
    Encode(EncodePlan),
    Decode(DecodePlan),
}

impl Local {
    pub fn new(model: Model, task: &Task) -> Result<Self, Error> {
        let plan = match &task.operation {
            Operation::Encode(flags) => Plan::Encode(flags.plan(task.format, &model)?),
            Operation::Decode(flags) => Plan::Decode(flags.plan(task.format, &model)?),
        };
        let sink = match (task.format, &plan) {
            (Format::Jsonl, _) => LineSink::json(JsonWriter::new(&model)),
            (Format::Tokens, Plan::Encode(plan)) => LineSink::spaced(model.side(plan.side).vocabulary()),
            _ => LineSink::spaced(None),
        };
        Ok(Self { model, format: task.format, plan, sink })
    }
}

impl Engine for Local {
    fn fingerprint(&self) -> String {
        self.model.fingerprint.to_string()
    }

    fn has_ids(&self) -> bool {
        self.model.source.vocabulary().is_some()
    }

    fn may_be_corrected(&self) -> bool {
        self.model.kind == "huggingface" || matches!(self.model.source.languages, Languages::Rules { .. })
    }

    fn model_paths(&self) -> &[PathBuf] {
        &self.model.paths
    }

    fn convert(&self, lines: &[&str], first_index: u64, converted: &mut ChunkOutput) -> Result<(), Error> {
        // Each of the job's threads has a chunk of its own.
        let driver = Driver { model: &self.model, threads: Threads::Caller };
        let output = match self.plan {
            Plan::Encode(mut plan) => {
                plan.sample.iter_mut().for_each(|sample| sample.first_index = first_index);
                driver.encode(&plan, lines, |&line| Ok(line.into()), &self.sink)
            }
            Plan::Decode(plan) => driver.decode(
                &plan,
                lines,
                |line, room| Ok(EncodedLine::parse(line, self.format)?.into_buffers(room)),
                &self.sink,
            ),
        };
        for lines in output.expect("a bad line fails alone").chunks {
            lines.for_each(|line| {
                converted.push(|out| line.inspect(|(bytes, _)| out.extend_from_slice(bytes)).map(|(_, tokens)| tokens));
            });
        }
        Ok(())
    }
}
