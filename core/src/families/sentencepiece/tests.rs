//! Each fast path against the plain one, and damaged model files.

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use prost::Message;

use super::*;
use crate::algorithms::sampler::{Sampler, SamplingMethod};
use crate::engine::EncodeOptions;
use crate::files::File;
use crate::model::Field;
use crate::testing;

fn file(name: &str) -> Vec<u8> {
    fs::read(testing::data().join("files").join(name)).unwrap()
}

/// Every test model under both tie rules.
static MODELS: LazyLock<Vec<(String, SentencePiece)>> = LazyLock::new(|| {
    let names = fs::read_dir(testing::data().join("files")).unwrap();
    let names = names.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let variants = names.filter(|name| name.starts_with("spm-")).flat_map(|name| {
        [Ties::Single, Ties::Double].map(|ties| {
            let model = SentencePiece::new(&file(&name), ties, None).unwrap();
            (format!("{name} {ties:?}"), model)
        })
    });
    variants.collect()
});

fn normalized(normalize: impl Fn(&mut AlignedString)) -> AlignedString {
    let mut out = AlignedString::default();
    out.reset(true);
    normalize(&mut out);
    out
}

fn chars_and_origins(text: &AlignedString) -> Vec<(char, [u32; 2])> {
    text.as_str().char_indices().map(|(at, c)| (c, [at, at + c.len_utf8()].map(|at| text.origin(at)))).collect()
}

/// The ids of `text` by cached words, and by one search over all of it.
fn both_ways(model: &SentencePiece, text: &str, context: &mut Context) -> [Vec<u32>; 2] {
    let text = normalized(|out| model.normalizer.normalize(text, out));
    let (mut fast, mut words, mut work) = (Vec::new(), Words::default(), algorithm::Workspace::default());
    words.set_text(text.as_str());
    model.algorithm.segment(&mut words, &mut context.cache, &mut work, |_, ids| fast.extend(ids));
    [fast, model.algorithm.segment_whole(text.as_str(), &mut work).to_vec()]
}

proptest! {
    #![proptest_config(testing::seeded(300))]

    #[test]
    fn copying_inert_runs_equals_trying_the_rules_everywhere(text in testing::text()) {
        for (name, model) in MODELS.iter() {
            let fast = normalized(|out| model.normalizer.normalize(&text, out));
            let plain = normalized(|out| model.normalizer.normalize_plainly(&text, out));
            prop_assert_eq!(chars_and_origins(&fast), chars_and_origins(&plain), "{}", name);
            let mut appended = String::new();
            model.normalizer.append(&text, &mut AlignedString::default(), &mut appended);
            prop_assert_eq!(appended, plain.as_str(), "{}", name);
        }
    }

    #[test]
    fn cached_words_equal_one_search_of_the_whole_text(text in testing::text()) {
        let (mut context, text) = (Context::default(), text.repeat(3));
        for (name, model) in MODELS.iter() {
            let [fast, plain] = both_ways(model, &text, &mut context);
            prop_assert_eq!(fast, plain, "{}", name);
        }
    }

    #[test]
    fn loners_get_the_tokens_that_merging_gives(text in "([日本語の川鬱한☃▁]{1,40}|[a-t é😀\u{7ff}\u{800}\u{ffff}]{1,4}){0,6}") {
        let model = &testing::MODELS["spm-bpe-bytes"];
        // Sampling merges every character.
        let sample = serde_json::from_str(r#"{"dropout": 0, "seed": 1}"#).unwrap();
        for fields in [&[Field::Ids][..], &[Field::Ids, Field::Offsets]] {
            let [fast, plain] = [None, Some(sample)].map(|sample| {
                let options = EncodeOptions { fields: Some(fields.iter().copied().collect()), sample, ..Default::default() };
                let batch = Scratch::with(|scratch| testing::encode(model, &text, options, scratch));
                (batch.tokens().ids.clone(), batch.tokens().positions.offsets.clone())
            });
            prop_assert_eq!(fast, plain);
        }
    }

    #[test]
    fn an_embedded_model_gives_the_pieces_of_the_served_one(texts in prop::collection::vec(testing::text(), 2)) {
        let name = "spm-unigram-gaps";
        let file = File { path: name.into(), contents: file(&format!("{name}.model")) };
        let model = embedded::Embedded::new(&file, Ties::Single).unwrap();
        let (mut context, mut work) = (Context::default(), embedded::Workspace::default());
        for text in &texts {
            let pieces = model.encode(text, true, &mut context, &mut work).map(|piece| (piece.text.to_owned(), piece.span.range()));
            let served = testing::tokens(&testing::MODELS[name], text, None).into_iter().map(|(token, span, _)| (token, span));
            prop_assert_eq!(pieces.collect::<Vec<_>>(), served.collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_works(
        name in prop::sample::select(&["spm-unigram-bytes.model", "spm-bpe-unused.model", "spm-unigram-ascii-rules.model"][..]),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6),
        text in testing::text(),
    ) {
        let mut bytes = file(name);
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        match SentencePiece::new(&bytes, Ties::default(), None) {
            Err(message) => prop_assert!(message.contains("model") || message.contains("piece"), "{}", message),
            Ok(model) => Scratch::with(|scratch| {
                let mut tokens = Tokens::new(Field::ALL.into_iter().collect());
                model.segment(&text, SegmentOptions::default(), scratch, &mut tokens).unwrap();
                assert!(tokens.ids.iter().all(|&id| (id as usize) < model.pieces.vocabulary.len()));
                model.join(Encoded::Ids(&tokens.ids), JoinOptions::default(), scratch, &mut String::new()).unwrap();
            }),
        }
    }
}

#[test]
fn cached_words_stay_exact_where_totals_are_large_and_recentred() {
    let text = testing::CORPUS.repeat(40);
    for (name, model) in MODELS.iter().filter(|(name, _)| name.contains("unigram")) {
        let [fast, plain] = both_ways(model, &text, &mut Context::default());
        assert!(fast == plain, "{name}");
    }
}

#[test]
fn the_only_part_of_a_model_file_that_loads_is_all_but_its_normalizer() {
    let bytes = file("spm-char.model");
    let loading = (0..bytes.len()).filter(|&len| SentencePiece::new(&bytes[..len], Ties::default(), None).is_ok());
    let specs = loading.map(|len| ModelProto::parse(&bytes[..len]).unwrap());
    let specs = specs.map(|model| (model.trainer_spec.is_some(), model.normalizer_spec.is_some()));
    assert_eq!(Vec::from_iter(specs), [(true, false)]);
}

#[test]
fn a_model_that_the_library_refuses_is_refused_with_the_cause() {
    type Edit = fn(&mut ModelProto);
    let cases: [(Edit, &str); 7] = [
        (|model| model.pieces[9].text.clear(), "piece 9 is empty"),
        (|model| model.pieces[9].text = "a\0".into(), "piece 9 contains a NUL"),
        (|model| model.pieces[9].text = model.pieces[8].text.clone(), "pieces 8 and 9 are both"),
        (|model| model.pieces[9].score = f32::NAN, "piece 9 has a score that is not a finite number"),
        (|model| model.pieces[9].set_piece_type(PieceType::Unknown), "piece 9 is a second unknown piece"),
        (|model| model.trainer_spec.as_mut().unwrap().byte_fallback = Some(true), "no piece <0x00>"),
        (
            |model| model.normalizer_spec.as_mut().unwrap().precompiled_charsmap.truncate(99),
            "(`precompiled_charsmap`) are damaged",
        ),
    ];
    for (edit, cause) in cases {
        let mut model = ModelProto::parse(&file("spm-unigram-no-prefix.model")).unwrap();
        edit(&mut model);
        let message = SentencePiece::new(&model.encode_to_vec(), Ties::default(), None).err().unwrap();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn dropout_loses_no_text_in_an_unused_piece_that_only_it_reaches() {
    let mut proto = ModelProto::parse(&file("spm-bpe.model")).unwrap();
    proto.pieces.truncate(3);
    let pieces = ["ЬЦ", "АЬ", "ЦД", "АЬЦД", "А", "Ь", "Ц", "Д", "▁"].into_iter().zip(1u8..);
    proto.pieces.extend(pieces.map(|(text, rank)| proto::Piece {
        text: text.into(),
        score: -f32::from(rank),
        piece_type: None,
    }));
    proto.pieces[6].set_piece_type(PieceType::Unused);
    let model = SentencePiece::new(&proto.encode_to_vec(), Ties::default(), None).unwrap();
    let mut context = Context { sampler: Some(Sampler::new(SamplingMethod::Dropout(0.3), 0, 0)), ..Context::default() };
    let (text, mut tokens) = (" АЬЦД".repeat(100), Tokens::new([Field::Ids].into_iter().collect()));
    model.encode_in(&text, &mut context, &mut Workspace::default(), &mut tokens);
    assert_eq!(
        tokens.ids.iter().map(|&id| model.pieces.vocabulary.token(id)).collect::<String>(),
        text.replace(' ', "▁")
    );
}
