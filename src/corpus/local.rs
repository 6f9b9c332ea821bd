//! The engine that needs no server. It calls the model, and writes its answers, as the server does.

use super::chunk_output::ChunkOutput;
use super::encoded_line::EncodedLine;
use super::error::LineError;
use super::spaced::SpacedWriter;
use super::{Engine, Error, Format, Operation, Task};
use crate::model::{DecodeOptions, EncodeOptions, Encoding, Input, Model, Scratch};
use crate::service::json::{self, Writer};
use crate::service::pool;

pub struct Local {
    model: Model,
    format: Format,
    plan: Plan,
}

enum Plan {
    Encode(EncodeOptions, LineWriter),
    Decode(DecodeOptions),
}

enum LineWriter {
    Spaced(SpacedWriter),
    Json(Writer),
}

impl Local {
    pub fn new(model: Model, task: &Task) -> Result<Self, Error> {
        let format = task.format;
        let writer = |side| match format {
            Format::Tokens | Format::Ids => LineWriter::Spaced(SpacedWriter::new(model.vocabulary_of(side))),
            Format::Jsonl => LineWriter::Json(Writer::new(&model)),
        };
        let plan = match &task.operation {
            Operation::Encode(flags) => {
                let options = flags.resolve(format, &model)?;
                Plan::Encode(options, writer(options.side))
            }
            Operation::Decode(flags) => Plan::Decode(flags.resolve(format, &model)?),
        };
        Ok(Self { model, format, plan })
    }

    fn encode(
        &self,
        texts: &[&str],
        mut first_index: u64,
        options: &EncodeOptions,
        writer: &LineWriter,
        scratch: &mut Scratch,
        converted: &mut ChunkOutput,
    ) {
        // Each run's tokens are written and dropped while they are still in the processor's cache.
        for texts in pool::chunks(texts, |text| text.len()) {
            let mut batch = self.model.batch(options);
            batch.reserve(texts.len(), texts.iter().map(|text| text.len()).sum());
            batch.place = first_index;
            first_index += texts.len() as u64;
            batch.foresee(texts.iter().copied(), scratch);
            let outcomes: Vec<_> = texts.iter().map(|text| batch.push(Input { text, pair: None }, scratch)).collect();
            let mut encodings = batch.encodings(0);
            for outcome in outcomes {
                let encoding = outcome.map(|()| encodings.next().expect("each text was encoded or refused"));
                converted.push(|out| writer.write(&encoding?, out));
            }
        }
    }

    fn decode(&self, lines: &[&str], options: &DecodeOptions, scratch: &mut Scratch, converted: &mut ChunkOutput) {
        let mut text = String::new();
        for line in lines {
            converted.push(|out| {
                let list = EncodedLine::parse(line, self.format)?;
                text.clear();
                self.model.decode(list.encoded(), options, scratch, &mut text)?;
                match self.format {
                    Format::Tokens | Format::Ids => out.extend_from_slice(text.as_bytes()),
                    Format::Jsonl => json::push_text(&text, out),
                }
                Ok(list.encoded().len())
            });
        }
    }
}

impl Engine for Local {
    fn fingerprint(&self) -> String {
        self.model.fingerprint().to_string()
    }

    fn has_ids(&self) -> bool {
        self.model.vocabulary().is_some()
    }

    fn convert(&self, lines: &[&str], first_index: u64, converted: &mut ChunkOutput) -> Result<(), Error> {
        Scratch::with(|scratch| match &self.plan {
            Plan::Encode(options, writer) => self.encode(lines, first_index, options, writer, scratch, converted),
            Plan::Decode(options) => self.decode(lines, options, scratch, converted),
        });
        Ok(())
    }
}

impl LineWriter {
    /// Returns the number of tokens.
    fn write(&self, encoding: &Encoding, out: &mut Vec<u8>) -> Result<usize, LineError> {
        match self {
            Self::Spaced(spaced) => spaced.encoding(encoding, out)?,
            Self::Json(writer) => writer.encoding(encoding, out),
        }
        Ok(encoding.len())
    }
}
