//! The engine that needs no server. It calls the model, and writes its answers, as the server does.

use super::error::Fault;
use super::list::List;
use super::sheet::Sheet;
use super::spaced::Spaced;
use super::{Engine, Error, Format, Operation, Task};
use crate::model::{DecodeOptions, EncodeOptions, Encoding, Input, Model, Scratch};
use crate::service::json::{self, Writer};
use crate::service::pool;

pub struct Local {
    model: Model,
    format: Format,
    work: Work,
}

enum Work {
    Encode(EncodeOptions, Pen),
    Decode(DecodeOptions),
}

enum Pen {
    Spaced(Spaced),
    Json(Writer),
}

impl Local {
    pub fn new(model: Model, task: &Task) -> Result<Self, Error> {
        let format = task.format;
        let pen = |side| match format {
            Format::Tokens | Format::Ids => Pen::Spaced(Spaced::new(model.vocabulary_of(side))),
            Format::Jsonl => Pen::Json(Writer::new(&model)),
        };
        let work = match &task.operation {
            Operation::Encode(flags) => {
                let options = flags.resolve(format, &model)?;
                Work::Encode(options, pen(options.side))
            }
            Operation::Decode(flags) => Work::Decode(flags.resolve(format, &model)?),
        };
        Ok(Self { model, format, work })
    }

    fn encode(
        &self,
        texts: &[&str],
        mut place: u64,
        options: &EncodeOptions,
        pen: &Pen,
        scratch: &mut Scratch,
        sheet: &mut Sheet,
    ) {
        // Each run's tokens are written and dropped while they are still in the processor's cache.
        for texts in pool::chunks(texts, |text| text.len()) {
            let mut batch = self.model.batch(options);
            batch.reserve(texts.len(), texts.iter().map(|text| text.len()).sum());
            batch.place = place;
            place += texts.len() as u64;
            batch.foresee(texts.iter().copied(), scratch);
            let outcomes: Vec<_> = texts.iter().map(|text| batch.push(Input { text, pair: None }, scratch)).collect();
            let mut encodings = batch.encodings(0);
            for outcome in outcomes {
                let encoding = outcome.map(|()| encodings.next().expect("each text was encoded or refused"));
                sheet.push(|out| pen.write(&encoding?, out));
            }
        }
    }

    fn decode(&self, lines: &[&str], options: &DecodeOptions, scratch: &mut Scratch, sheet: &mut Sheet) {
        let mut text = String::new();
        for line in lines {
            sheet.push(|out| {
                let list = List::parse(line, self.format)?;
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

    fn convert(&self, lines: &[&str], first_index: u64, sheet: &mut Sheet) -> Result<(), Error> {
        Scratch::with(|scratch| match &self.work {
            Work::Encode(options, pen) => self.encode(lines, first_index, options, pen, scratch, sheet),
            Work::Decode(options) => self.decode(lines, options, scratch, sheet),
        });
        Ok(())
    }
}

impl Pen {
    /// Returns the number of tokens.
    fn write(&self, encoding: &Encoding, out: &mut Vec<u8>) -> Result<usize, Fault> {
        match self {
            Self::Spaced(spaced) => spaced.encoding(encoding, out)?,
            Self::Json(writer) => writer.encoding(encoding, out),
        }
        Ok(encoding.len())
    }
}
