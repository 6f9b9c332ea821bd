//! Where a library's own default loses text, tokend's does not, and an option gives the library's.

use serde_json::{Value, json};

use crate::packages::{ask, assert_fault, config, copied, fingerprint, package, tokens};

#[test]
fn opennmt_parts_words_at_a_nul_a_tab_and_each_line_end() {
    for mode in ["conservative", "aggressive", "space"] {
        let server = config(&format!("kind = 'opennmt'\nmode = '{mode}'")).serve();
        for gap in "\0\t\n\u{b}\u{c}\r\u{85}".chars() {
            let answer =
                ask(&server, "encode", json!({"text": format!("Hello{gap}world"), "fields": ["tokens", "offsets"]}));
            let expected = json!({"tokens": ["Hello", "world"], "offsets": [[0, 5], [6, 11]], "count": 2});
            assert_eq!(answer.ok(), expected, "{mode} {gap:?}");
        }
    }
}

#[test]
fn moses_joins_curly_apostrophes_unless_told_not_to() {
    for (keys, expected) in [("", "it’s the baker’s oven"), ("typographic_quotes = false", "it ’ s the baker ’s oven")]
    {
        let server = config(&format!("kind = 'moses'\n{keys}")).serve();
        let request = json!({"tokens": ["it", "’", "s", "the", "baker", "’s", "oven"]});
        assert_eq!(ask(&server, "decode", request).ok()["text"], expected);
    }
}

#[test]
fn nllb_sees_the_punctuation_that_it_was_trained_on_and_numbers_as_they_are() {
    let (default, verbatim) =
        (package("nllb", "lang = 'fr'").serve(), package("nllb", "lang = 'fr'\nnormalize_punctuation = false").serve());
    for (sent, seen) in [("“the” – it’s", "\"the\" - it's"), ("2\u{a0}500", "2\u{a0}500")] {
        assert_eq!(tokens(&default, json!({"text": sent})), tokens(&verbatim, json!({"text": seen})));
    }
    assert!(tokens(&verbatim, json!({"text": "“the”"})).contains(&"“".into()));
}

#[test]
fn a_fingerprint_tells_nllbs_three_ways_with_punctuation_apart() {
    let [default, off, on] = ["", "normalize_punctuation = false", "normalize_punctuation = true"]
        .map(|keys| fingerprint(package("nllb", keys)));
    assert!(default != off && default != on && off != on);
}

#[test]
fn a_document_wraps_at_the_limit_in_the_models_files() {
    let folder = copied("t5", &["spiece.model"], "");
    let server = folder
        .write("models/copy/tokenizer_config.json", r#"{"tokenizer_class": "T5Tokenizer", "model_max_length": 20}"#)
        .serve();
    let longest = |request: Value| {
        let answer = ask(&server, "documents/encode", request).ok();
        answer["segments"].as_array().unwrap().iter().map(|segment| segment["count"].as_u64().unwrap()).max().unwrap()
    };
    let text = "the river ".repeat(100);
    assert!((10..=20).contains(&longest(json!({"text": text}))));
    assert!(longest(json!({"text": text, "max_length": 100})) > 20);
}

#[test]
fn a_tokenizer_json_decodes_its_unknown_token_as_every_other_kind_does() {
    let server = config("kind = 'huggingface'\nfile = '../files/huggingface-unigram.json'").serve();
    assert_eq!(ask(&server, "decode", json!({"tokens": ["▁the", "<unk>", "</s>"]})).ok()["text"], "the<unk>");
}

#[test]
fn an_example_with_transformers_tokens_loads_unless_the_normalizer_was_asked_for() {
    let example = "[[examples]]\ntext = '“the”'\ntokens = ['eng_Latn', '▁', '“', 't', 'he', '”', '</s>']";
    let server = package("nllb", example).serve();
    assert!(tokens(&server, json!({"text": "“the”", "lang": "en"})).contains(&"\"".into()));
    assert_fault(&package("nllb", &format!("normalize_punctuation = true\n{example}")), "this example expects");
}
