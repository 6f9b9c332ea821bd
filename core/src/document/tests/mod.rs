//! What must hold for any document.

mod formats;
mod partial;
mod samples;
mod text;

use std::sync::LazyLock;

use super::*;
use crate::engine::{DecodePlan, Driver, EncodeOptions, EncodePlan, ListBuffers, Threads};
use crate::model::{Field, Model};
use crate::output::arrays::{ArraySink, Arrays};
use crate::testing::MODELS;
use crate::text::OffsetUnit;

/// It decodes any text as it was, but for the `▁` that it writes for a space.
const LOSSLESS: &str = "spm-bpe-bytes";
const SINK: ArraySink<Error> = ArraySink { about: |_, error| error };

fn plan(model: &Model, max_length: Option<usize>, offset_unit: OffsetUnit) -> Plan<'_> {
    static RULES: LazyLock<Rules> = LazyLock::new(|| {
        let terms = Some(vec!["Acme Inc.".into(), "5".into()]);
        Options { terms, ..Options::default() }.resolve(&Options::default()).unwrap()
    });
    let (fields, offset_unit) = (Some(model.default_fields().with(Field::Offsets)), Some(offset_unit));
    let options = EncodeOptions { fields, max_length, offset_unit, ..Default::default() };
    RULES.plan(model, EncodePlan::assuming_language(model, &options).unwrap(), 1 << 20)
}

fn text(text: &str, format: Format) -> Source<'_> {
    Source::Text { text, format, spans: &[] }
}

/// A document as the lossless model gets it.
struct Encoded {
    layout: String,
    /// The text of each segment, and the number of its tokens.
    segments: Vec<(String, usize)>,
}

impl Encoded {
    fn new(source: Source, markup: Markup, max_length: Option<usize>) -> Result<Self, Error> {
        let model = &MODELS[LOSSLESS];
        let mut document = Document::new(source, Plan { markup, ..plan(model, max_length, OffsetUnit::Char) })?;
        let super::Segments { output, layout, .. } = document.encode(Threads::Caller, &SINK)?;
        let lists = lists(&output.chunks);
        assert!(lists.iter().all(|ids| ids.len() <= max_length.unwrap_or(usize::MAX)));
        let (driver, plan) = (Driver { model, threads: Threads::Caller }, DecodePlan::new(model, &Default::default())?);
        let decoded = driver.decode(&plan, &lists, |ids, _| Ok(crate::model::Encoded::Ids(ids)), &SINK)?;
        let texts = decoded.chunks.iter().flat_map(|chunk| chunk.texts.iter().map(String::from));
        let segments = texts.zip(lists.iter().map(|ids| ids.len())).collect();
        Ok(Self { layout: serde_json::to_string(&layout).unwrap(), segments })
    }

    /// The translation if the model writes these tokens for each segment.
    fn decode(&self, tokens: &[Vec<String>], links: Option<&[Links]>, is_partial: bool) -> String {
        let model = &MODELS[LOSSLESS];
        let lists: Vec<&[String]> = tokens.iter().map(Vec::as_slice).collect();
        let read = |list: &&[String], buffers: &mut ListBuffers| {
            buffers.tokens = list.iter().collect();
            Ok(())
        };
        let plan = DecodePlan::new(model, &Default::default()).unwrap();
        let options = DecodeOptions { plan, target_lang: None, offset_unit: OffsetUnit::Byte };
        let hypotheses =
            Hypotheses { lists: &lists, read: &read, about: SINK.about, admit: &|_| Ok(()), links, is_partial };
        let layout = Layout::parse(&self.layout).unwrap();
        let (translation, _) = layout.decode(Driver { model, threads: Threads::Caller }, options, hypotheses).unwrap();
        assert!(translation.segments.iter().all(|place| translation.text.get(place.span.range()).is_some()));
        translation.text
    }

    /// The translation if the model makes `change` of each segment.
    fn translate(&self, change: impl Fn(&str) -> String) -> String {
        self.decode(
            &Vec::from_iter(self.segments.iter().map(|(text, _)| vec![format!("▁{}", change(text))])),
            None,
            false,
        )
    }
}

fn lists(chunks: &[Arrays]) -> Vec<&[u32]> {
    chunks.iter().flat_map(|chunk| chunk.rows().map(|rows| &chunk.ids[rows])).collect()
}
