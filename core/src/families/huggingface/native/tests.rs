//! Each pipeline on our engines must answer as the same file does on the library.

use std::fs;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::algorithms::byte_level::char_of;
use crate::algorithms::split::{O200K, QWEN};
use crate::families::huggingface::{TokenizerJson, library};
use crate::families::sentencepiece;
use crate::files::File;
use crate::model::{Encoded, Field, Fields, JoinOptions, Pipeline, Scratch, SegmentOptions, Tokens};
use crate::testing;

fn file(name: &str) -> Vec<u8> {
    fs::read(testing::data().join("files").join(name)).unwrap()
}

fn read(name: &str) -> Value {
    serde_json::from_slice(&file(name)).unwrap()
}

fn parsed(json: &Value) -> TokenizerJson {
    TokenizerJson::parse(File { path: "test".into(), contents: json.to_string() }).unwrap()
}

/// `json` with each value put at its pointer.
fn with(json: &Value, changes: Value) -> Value {
    let mut json = json.clone();
    for (pointer, value) in changes.as_object().unwrap() {
        *json.pointer_mut(pointer).unwrap() = value.clone();
    }
    json
}

fn step(name: &str) -> Value {
    json!({"type": name})
}

fn sequence(key: &str, steps: impl IntoIterator<Item = Value>) -> Value {
    json!({"type": "Sequence", key: Value::from_iter(steps)})
}

fn replace(pattern: Value, content: &str) -> Value {
    json!({"type": "Replace", "pattern": pattern, "content": content})
}

fn metaspace(scheme: &str, split: bool) -> Value {
    json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split})
}

fn byte_level(add_prefix_space: bool, use_regex: bool) -> Value {
    json!({"type": "ByteLevel", "add_prefix_space": add_prefix_space, "trim_offsets": true, "use_regex": use_regex})
}

fn add_token(json: &mut Value, token: &str) {
    let vocab = json["model"]["vocab"].as_object_mut().unwrap();
    let next = vocab.len();
    vocab.entry(token).or_insert(next.into());
}

fn byte_level_files() -> Vec<Value> {
    let mut base = read("huggingface-bytes.json");
    // Tokens that reach across a Chinese character's start, and one that no merge makes.
    let spelled = |bytes: &[u8]| String::from_iter(bytes.iter().copied().map(char_of));
    let bytes = "中文中".as_bytes();
    for [start, middle, end] in [[0, 1, 2], [2, 3, 4], [4, 5, 6], [4, 6, 7], [0, 2, 4]] {
        add_token(&mut base, &spelled(&bytes[start..end]));
        base["model"]["merges"]
            .as_array_mut()
            .unwrap()
            .push(json!([spelled(&bytes[start..middle]), spelled(&bytes[middle..end])]));
    }
    add_token(&mut base, &spelled("日".as_bytes()));
    let split = |pattern: &str, behavior, invert| {
        let split = json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert});
        sequence("pretokenizers", [split, byte_level(false, false)])
    };
    let digits = |each| {
        sequence("pretokenizers", [json!({"type": "Digits", "individual_digits": each}), byte_level(false, true)])
    };
    let strip = json!({"type": "Strip", "strip_left": true, "strip_right": true});
    let changes = [
        json!({}),
        json!({"/pre_tokenizer": byte_level(true, true), "/post_processor": byte_level(true, true)}),
        json!({"/pre_tokenizer": byte_level(false, false), "/post_processor": null}),
        json!({"/pre_tokenizer": split(QWEN, "Isolated", false), "/normalizer": step("NFC"), "/model/ignore_merges": true}),
        json!({"/pre_tokenizer": split(O200K, "Removed", true), "/normalizer": step("NFKD")}),
        json!({"/pre_tokenizer": split(r" ?\p{L}+(?!\d)", "Isolated", false)}),
        json!({"/pre_tokenizer": split(r" ?\p{L}+", "Removed", true)}),
        json!({"/pre_tokenizer": digits(true), "/normalizer": step("Lowercase")}),
        json!({"/pre_tokenizer": digits(false), "/normalizer": sequence("normalizers", [step("NFD"), step("StripAccents"), strip])}),
    ];
    changes.map(|changes| with(&base, changes)).into()
}

fn llama_decoder(strips: bool) -> Value {
    let strip = strips.then(|| json!({"type": "Strip", "content": " ", "start": 1, "stop": 0}));
    sequence(
        "decoders",
        [replace(json!({"String": "▁"}), " "), step("ByteFallback"), step("Fuse")].into_iter().chain(strip),
    )
}

fn character_bpe_files() -> Vec<Value> {
    let mut base: Value = serde_json::from_str(&read("huggingface-bytes.json").to_string().replace('Ġ', "▁")).unwrap();
    (0..=255).for_each(|byte| add_token(&mut base, &format!("<0x{byte:02X}>")));
    let base =
        with(&base, json!({"/post_processor": null, "/decoder": llama_decoder(true), "/model/unk_token": "<unk>"}));
    let legacy =
        sequence("normalizers", [json!({"type": "Prepend", "prepend": "▁"}), replace(json!({"String": " "}), "▁")]);
    let changes = [
        json!({"/pre_tokenizer": metaspace("first", false), "/model/byte_fallback": true, "/model/fuse_unk": true}),
        json!({"/pre_tokenizer": null, "/normalizer": legacy, "/model/byte_fallback": true, "/decoder": llama_decoder(false)}),
        json!({"/pre_tokenizer": metaspace("always", true), "/model/fuse_unk": true, "/decoder": metaspace("always", true)}),
        json!({"/pre_tokenizer": metaspace("never", true), "/decoder": null}),
    ];
    changes.map(|changes| with(&base, changes)).into()
}

fn unigram_files() -> Vec<Value> {
    let mut base = read("huggingface-unigram.json");
    base["model"]["vocab"]
        .as_array_mut()
        .unwrap()
        .extend((0..=255).map(|byte| json!([format!("<0x{byte:02X}>"), 0.0])));
    let rules = BASE64_STANDARD.encode(sentencepiece::charsmap_of(&file("spm-unigram.model")));
    let precompiled = json!({"type": "Precompiled", "precompiled_charsmap": rules});
    let strip = json!({"type": "Strip", "strip_left": false, "strip_right": true});
    let converted = sequence("normalizers", [precompiled.clone(), strip, replace(json!({"Regex": " {2,}"}), "▁")]);
    let by_words = sequence("pretokenizers", [step("WhitespaceSplit"), metaspace("always", true)]);
    let changes = [
        json!({}),
        json!({"/normalizer": precompiled, "/pre_tokenizer": by_words}),
        json!({"/normalizer": converted}),
        json!({"/pre_tokenizer": metaspace("always", false), "/model/byte_fallback": true, "/decoder": llama_decoder(true)}),
        json!({"/pre_tokenizer": metaspace("never", true), "/decoder": metaspace("never", true)}),
    ];
    changes.map(|changes| with(&base, changes)).into()
}

fn wordpiece_files() -> Vec<Value> {
    let lines = String::from_utf8(file("bert-vocab.txt")).unwrap();
    let model = json!({
        "type": "WordPiece", "vocab": {}, "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 20,
    });
    let decoder = json!({"type": "WordPiece", "prefix": "##", "cleanup": true});
    let mut base =
        json!({"model": model, "pre_tokenizer": step("BertPreTokenizer"), "decoder": decoder, "normalizer": null});
    lines.lines().filter(|line| !line.is_empty()).for_each(|line| add_token(&mut base, line));
    let normalizer = |(lowercase, strip_accents, chinese): (bool, Option<bool>, bool)| {
        json!({
            "type": "BertNormalizer", "clean_text": true, "lowercase": lowercase, "strip_accents": strip_accents,
            "handle_chinese_chars": chinese,
        })
    };
    let settings = [(true, None, true), (false, None, false), (true, Some(false), true)];
    settings.map(|settings| with(&base, json!({"/normalizer": normalizer(settings)}))).into()
}

/// Each file with only special tokens, and with added tokens of every flag.
fn with_added_tokens(mut json: Value) -> [Value; 2] {
    let token = |content: &str, flags: &str| {
        let flag = |name| (name, flags.contains(name).into());
        let flags = ["special", "normalized", "lstrip", "rstrip", "single_word"].map(flag);
        Value::from_iter(flags.into_iter().chain([("content", content.into()), ("id", Value::from(0))]))
    };
    let special = [token("<s>", "special"), token("</s>", "special rstrip"), token("<mask>", "special lstrip")];
    json["added_tokens"] = special.clone().into();
    let ordinary =
        [token("<b>", "normalized"), token("Ver", "normalized lstrip"), token("he", "single_word"), token("so", "")];
    [with(&json, json!({"/added_tokens": special.into_iter().chain(ordinary).collect::<Value>()})), json]
}

/// Each file's number, and its pipelines on our engines and on the library.
static PIPELINES: LazyLock<Vec<(usize, [Pipeline; 2])>> = LazyLock::new(|| {
    let files = [byte_level_files(), character_bpe_files(), unigram_files(), wordpiece_files()].concat();
    let both = |json: Value| [super::pipeline, library::pipeline].map(|load| load(&parsed(&json), &[]).unwrap());
    files.into_iter().flat_map(with_added_tokens).map(both).enumerate().collect()
});

fn encode(pipeline: &Pipeline, text: &str, fields: &[Field], parse_special_tokens: bool) -> Tokens {
    let mut tokens = Tokens::new(Fields::from_iter(fields.iter().copied()));
    let options = SegmentOptions { parse_special_tokens, ..Default::default() };
    Scratch::with(|scratch| pipeline.encode(text, options, scratch, &mut tokens)).unwrap();
    tokens
}

fn text() -> impl Strategy<Value = String> {
    let hard = "(<s>|</s>|<mask>|<b>|<B>|Ver|ver|he|so|the|[ ▁\t中文日本éÉ\u{301}ﬁ…\u{200b}\u{1}12İ]){0,8}";
    prop_oneof![testing::text(), hard, (testing::text(), hard).prop_map(|(text, hard)| text + &hard)]
}

proptest! {
    #![proptest_config(testing::seeded(400))]

    #[test]
    fn our_engines_encode_as_the_library_does(text in text(), parses in any::<bool>()) {
        for (number, pipelines) in PIPELINES.iter() {
            for fields in [&[][..], &[Field::Tokens, Field::Offsets, Field::WordIds]] {
                let [ours, theirs] = pipelines.each_ref().map(|pipeline| encode(pipeline, &text, fields, parses));
                prop_assert_eq!(ours, theirs, "file {}", number);
            }
        }
    }

    #[test]
    fn many_texts_at_once_encode_as_the_library_does(texts in prop::collection::vec(text(), 1..4)) {
        let (texts, fields) = (Vec::from_iter(texts.iter().map(String::as_str)), [Field::Tokens]);
        for (number, [ours, theirs]) in PIPELINES.iter() {
            let (mut tokens, mut ends) = (Tokens::new(Fields::from_iter(fields)), vec![0]);
            if Scratch::with(|scratch| ours.encode_all(&texts, Default::default(), scratch, &mut tokens, &mut ends)).is_some() {
                let ours = Vec::from_iter(ends.array_windows().map(|&[start, end]| tokens.ids[start..end].to_vec()));
                let theirs = Vec::from_iter(texts.iter().map(|text| encode(theirs, text, &fields, false).ids));
                prop_assert_eq!(ours, theirs, "file {}", number);
            }
        }
    }

    #[test]
    fn our_engines_decode_as_the_library_does(
        picks in prop::collection::vec(any::<prop::sample::Index>(), 0..8),
        skip_special_tokens in any::<bool>(),
    ) {
        for (number, pipelines) in PIPELINES.iter() {
            let vocabulary = pipelines[1].vocabulary().unwrap();
            let ids: Vec<_> = picks.iter().map(|pick| pick.index(vocabulary.len()) as u32).collect();
            let tokens = ids.iter().map(|&id| vocabulary.token(id)).chain(["☃▁Ġ"]).collect();
            for encoded in [Encoded::Ids(&ids), Encoded::Tokens(&tokens)] {
                let [ours, theirs] = pipelines.each_ref().map(|pipeline| {
                    let (mut text, options) = (String::new(), JoinOptions { skip_special_tokens, ..Default::default() });
                    Scratch::with(|scratch| pipeline.decode(encoded, options, scratch, &mut text)).map(|()| text).unwrap()
                });
                prop_assert_eq!(ours, theirs, "file {}", number);
            }
        }
    }
}

#[test]
fn a_file_is_left_to_the_library_for_a_reason_that_names_its_step() {
    let base = read("huggingface-bytes.json");
    for (changes, reason) in [
        (json!({"/normalizer": step("Nmt")}), "the normalizer `Nmt`"),
        (json!({"/pre_tokenizer": step("Whitespace")}), "the pre-tokenizer `Whitespace`"),
        (json!({"/decoder": step("Fuse")}), "the decoder (`Fuse`) after byte-level BPE"),
        (json!({"/model/end_of_word_suffix": "</w>"}), "BPE with a prefix or a suffix on its tokens"),
        (json!({"/model/vocab/a": 9000}), "a vocabulary with gaps between its ids"),
    ] {
        assert_eq!(super::pipeline(&parsed(&with(&base, changes)), &[]).err().as_deref(), Some(reason));
    }
}
