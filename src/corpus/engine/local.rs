//! The engine that needs no server. It runs the driver that the server runs, on the job's own threads.

use std::sync::Arc;

use tokend_core::engine::{DecodePlan, Driver, EncodePlan, Item, Sink, Threads};
use tokend_core::model::{Field, Fields, Model, TokenizeError};
use tokend_core::output::json::JsonWriter;
use tokend_core::output::lines::LineSink;
use tokend_core::text::OffsetUnit;

use super::Engine;
use super::encoded_line::EncodedLine;
use super::results::{self, Results};
use super::task::{Format, Operation, Task};
use crate::corpus::error::{Error, LineError};

pub struct Local {
    model: Arc<Model>,
    format: Format,
    plan: Plan,
    sink: LineSink<LineError>,
    id_bytes: usize,
}

enum Plan {
    Encode(EncodePlan),
    Decode(DecodePlan),
}

/// Collects the characters of these texts that become the unknown token.
struct LostSink<'a>(&'a [&'a str]);

impl Local {
    pub fn new(model: Arc<Model>, task: &Task) -> Result<Self, Error> {
        let (plan, side) = match &task.operation {
            Operation::Encode(flags) => flags.plan(task.format, &model).map(|plan| (Plan::Encode(plan), plan.side))?,
            Operation::Decode(flags) => flags.plan(task.format, &model).map(|plan| (Plan::Decode(plan), plan.side))?,
        };
        let vocabulary = model.side(side).vocabulary();
        let id_bytes = results::id_bytes(|id| Ok::<_, Error>(vocabulary.is_some_and(|it| it.len() > id as usize)))?;
        let sink = match (task.format, &plan) {
            (Format::Jsonl, _) => LineSink::json(JsonWriter::new(&model)),
            (Format::Tokens, Plan::Encode(_)) => LineSink::spaced(vocabulary),
            (Format::Npy, _) => LineSink::packed(id_bytes),
            (Format::Count, _) => LineSink::count(),
            _ => LineSink::spaced(None),
        };
        Ok(Self { model, format: task.format, plan, sink, id_bytes })
    }

    /// Each of the job's threads has a chunk of its own.
    fn driver(&self) -> Driver<'_> {
        Driver { model: &self.model, threads: Threads::Caller }
    }

    fn encode(&self, mut plan: EncodePlan, texts: &[&str], first_index: u64) -> Result<Results, Error> {
        plan.sample.iter_mut().for_each(|sample| sample.first_index = first_index);
        let output = self.driver().encode(&plan, texts, |&text| Ok(text.into()), &self.sink);
        let mut results = Results { lines: output.expect("a bad line fails alone").chunks, lost: None };
        if self.model.side(plan.side).special_tokens.unknown.is_some() {
            // Offsets take time, so only the texts that have lost something are encoded with them.
            let lossy =
                texts.iter().zip(results.iter()).filter(|(_, it)| it.is_ok_and(|(_, length)| length.unknown > 0));
            let lossy: Vec<_> = lossy.map(|(&text, _)| text).collect();
            let (fields, offset_unit) = (Fields::from_iter([Field::Unknown]), OffsetUnit::Byte);
            let plan = EncodePlan { fields, offset_unit, sample: None, padding: None, ..plan };
            let lost = self.driver().encode(&plan, &lossy, |&text| Ok(text.into()), &LostSink(&lossy))?;
            results.lost = Some(lost.chunks.concat());
        }
        Ok(results)
    }
}

impl Engine for Local {
    fn has_ids(&self) -> bool {
        self.model.source.vocabulary().is_some()
    }

    fn id_bytes(&self) -> usize {
        self.id_bytes
    }

    fn convert(&self, texts: &[&str], first_index: u64) -> Result<Results, Error> {
        let plan = match self.plan {
            Plan::Encode(plan) => return self.encode(plan, texts, first_index),
            Plan::Decode(plan) => plan,
        };
        let output = self.driver().decode(
            &plan,
            texts,
            |line, room| Ok(EncodedLine::parse(line, self.format)?.into_buffers(room)),
            &self.sink,
        );
        Ok(Results { lines: output.expect("a bad line fails alone").chunks, lost: None })
    }
}

impl Sink for LostSink<'_> {
    type Chunk = String;
    type Error = TokenizeError;

    fn write(&self, index: usize, item: Result<Item, TokenizeError>, lost: &mut String) -> Result<(), TokenizeError> {
        if let Ok(Item::Encoded(encoding)) = item {
            results::push_lost(self.0[index], encoding.unknown_spans().flatten(), lost);
        }
        Ok(())
    }
}
