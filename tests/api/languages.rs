//! A language comes from the request, else the TOML, else the package, and is never guessed.

use serde_json::{Value, json};

use crate::packages::{ask, assert_fault, config, copied, package, tokens};
use crate::server::{Folder, Server};

fn segments(server: &Server, request: Value) -> usize {
    ask(server, "documents/encode", request).ok()["segments"].as_array().unwrap().len()
}

#[test]
fn a_document_is_split_in_the_language_of_its_request_its_toml_or_its_package() {
    const TEXT: &str = "Er kauft Obst bzw. Gemüse am 3. Oktober.";
    let argos = copied("argos", &["sentencepiece.model"], "");
    argos.write("models/copy/metadata.json", r#"{"from_code": "de", "to_code": "en"}"#);
    assert_eq!(segments(&argos.serve(), json!({"text": TEXT})), 1);
    for folder in
        [config("kind = 'moses'\nlang = 'de'"), package("t5", "lang = 'de'"), package("nllb", "lang = 'deu_Latn'")]
    {
        let server = folder.serve();
        assert_eq!(segments(&server, json!({"text": TEXT})), 1);
        assert_eq!(segments(&server, json!({"text": TEXT, "lang": "en"})), 3);
    }
}

#[test]
fn a_model_that_needs_a_language_refuses_to_guess_one() {
    // `nllb-saved` has the English `src_lang` that Transformers saves by default.
    for (name, key) in [
        ("nllb", "`lang`"),
        ("nllb-saved", "`lang`"),
        ("m2m100", "`lang`"),
        ("mbart", "`lang`"),
        ("marian", "`target_lang`"),
    ] {
        let server = package(name, "").serve();
        for route in ["encode", "documents/encode"] {
            ask(&server, route, json!({"text": "Hallo Welt"})).fails(422, "missing_language", key);
        }
        let bare = ask(&server, "encode", json!({"text": "the", "add_special_tokens": false})).ok();
        assert_eq!(ask(&server, "decode", json!({"ids": bare["ids"], "side": "source"})).ok()["text"], "the");
    }
}

#[test]
fn counting_needs_no_language() {
    for name in ["nllb", "marian"] {
        let server = package(name, "").serve();
        let named = ask(&server, "encode", json!({"text": "the river", "lang": "de", "target_lang": "fr"})).ok();
        assert_eq!(ask(&server, "encode", json!({"text": "the river", "fields": []})).ok()["count"], named["count"]);
    }
}

#[test]
fn a_document_is_decoded_by_the_rules_of_the_target_language_that_it_was_encoded_for() {
    let server = config("kind = 'moses'").serve();
    let layout =
        ask(&server, "documents/encode", json!({"text": "The man?", "target_lang": "fr"})).ok()["layout"].take();
    let request = json!({"layout": layout, "tokens": [["l&apos;", "homme", "?"]]});
    assert_eq!(ask(&server, "documents/decode", request).ok()["text"], "l'homme ?");
}

#[test]
fn an_example_loads_with_a_language_or_without() {
    let example = |keys: &str, first: &str| {
        package("nllb", &format!("[[examples]]\ntext = 'the'\n{keys}\ntokens = ['{first}', '▁the', '</s>']"))
    };
    for folder in [example("", "eng_Latn"), example("lang = 'de'", "deu_Latn")] {
        assert_eq!(folder.serve().get("/v1/models/m").ok()["state"], "ready");
    }
    assert_fault(&example("lang = 'de'", "eng_Latn"), "deu_Latn");
}

#[test]
fn every_form_of_a_code_gets_the_rules_of_moses() {
    let server = config("kind = 'moses'").serve();
    for lang in ["fr", "FR", "fr-FR", "fr_CA", "fra_Latn"] {
        assert_eq!(tokens(&server, json!({"text": "l'eau", "lang": lang})), ["l&apos;", "eau"], "{lang}");
        let configured = config(&format!("kind = 'moses'\nlang = '{lang}'")).serve();
        assert_eq!(ask(&configured, "decode", json!({"tokens": ["l&apos;", "eau"]})).ok()["text"], "l'eau", "{lang}");
    }
}

#[test]
fn each_side_of_moses_has_its_own_language() {
    let server = config("kind = 'moses'\nlang = 'en'\ntarget_lang = 'fr'").serve();
    assert_eq!(tokens(&server, json!({"text": "l'eau", "side": "target"})), ["l&apos;", "eau"]);
    assert_eq!(ask(&server, "decode", json!({"tokens": ["so", "?"], "side": "source"})).ok()["text"], "so?");
}

#[test]
fn a_code_is_taken_wherever_exactly_one_of_the_models_fits() {
    for (name, cases) in [
        ("nllb", &[("de", "deu_Latn"), ("pt-BR", "por_Latn"), ("zh-Hant", "zho_Hant"), ("fil", "tgl_Latn")][..]),
        ("m2m100", &[("deu_Latn", "__de__"), ("pt-BR", "__pt__")]),
        ("mbart50", &[("de", "de_DE"), ("pt-BR", "pt_XX")]),
        ("marian", &[("de", ">>deu<<"), ("fr-CA", ">>fra<<")]),
    ] {
        let (server, key) = (package(name, "").serve(), if name == "marian" { "target_lang" } else { "lang" });
        for (code, token) in cases {
            assert_eq!(tokens(&server, json!({"text": "", key: code})), [token, "</s>"], "{name} {code}");
        }
    }
    let reply = ask(&package("nllb", "").serve(), "encode", json!({"text": "", "lang": "ace"}));
    reply.fails(422, "unknown_language", "ace_Arab, ace_Latn");
}

#[test]
fn an_unknown_language_or_tag_is_refused_with_the_known_ones() {
    let nllb = package("nllb-saved", "").serve();
    assert_eq!(nllb.get("/v1/models/m").ok()["languages"], json!(["eng_Latn", "fra_Latn", "new_Latn"]));
    for key in ["lang", "target_lang"] {
        let words = "no language `fro_Latn` (did you mean `fra_Latn`?); it supports eng_Latn, fra_Latn, new_Latn";
        ask(&nllb, "encode", json!({"text": "a", key: "fro_Latn"})).fails(422, "unknown_language", words);
    }
    assert_fault(&package("nllb-saved", "lang = 'ja'"), "`lang`: this model has no language `ja`");

    let marian = package("marian", "").serve();
    ask(&marian, "encode", json!({"text": "a", "target_lang": "es"})).fails(422, "unknown_language", "deu, fra");
    let batch = ask(&marian, "batch/encode", json!({"texts": [">>fr<< a", ">>fra<<"], "lang": "any"})).ok();
    assert_eq!(batch["results"][0]["error"]["code"], "unknown_language");
    assert!(batch["results"][0]["error"]["message"].as_str().unwrap().contains("did you mean `>>fra<<`?"));
    assert_eq!(batch["results"][1]["tokens"], json!([">>fra<<", "</s>"]));
    // A model of one language pair has no use for either.
    let bilingual = package("marian-separate", "").serve();
    assert_eq!(tokens(&bilingual, json!({"text": "", "lang": "zh", "target_lang": "en"})), ["</s>"]);
}

#[test]
fn a_language_added_to_nllb_works_whatever_its_shape() {
    let folder = copied("nllb-saved", &["sentencepiece.bpe.model"], "");
    for name in ["added_tokens.json", "special_tokens_map.json", "tokenizer_config.json"] {
        let saved = String::from_utf8(crate::packages::file(&format!("packages/nllb-saved/{name}"))).unwrap();
        folder.write(&format!("models/copy/{name}"), saved.replace("new_Latn", "por_Latn_BR"));
    }
    let server = folder.serve();
    for lang in ["por_Latn_BR", "pt-BR"] {
        assert_eq!(ask(&server, "encode", json!({"text": "", "lang": lang})).ok()["ids"], json!([2, 304]));
    }
}

#[test]
fn marian_sees_one_tag_however_it_is_given() {
    let server = package("marian", "target_lang = 'fra'").serve();
    for text in ["the", ">>fra<< the"] {
        assert_eq!(tokens(&server, json!({"text": text})), [">>fra<<", "▁the", "</s>"]);
    }
    assert_eq!(tokens(&server, json!({"text": "the", "target_lang": ">>deu<<"})), [">>deu<<", "▁the", "</s>"]);
    assert_eq!(tokens(&server, json!({"text": "", "side": "target"})), ["</s>"]);
    ask(&server, "encode", json!({"text": ">>deu<< the"})).fails(422, "conflicting_languages", "remove one of them");

    let bare = json!({"text": ">>deu<< the", "add_special_tokens": false, "fields": ["offsets", "word_ids"]});
    assert_eq!(
        ask(&server, "encode", bare).ok(),
        json!({"offsets": [[0, 7], [8, 11]], "word_ids": [0, 1], "count": 2})
    );
}

#[test]
fn words_between_angle_brackets_are_text() {
    const TEXT: &str = ">> Oui, on écrit x << 2";
    for folder in [package("marian-separate", ""), package("marian", "target_lang = 'fra'")] {
        let seen = tokens(&folder.serve(), json!({"text": TEXT})).concat();
        assert_eq!(seen.trim_start_matches(">>fra<<").replace('▁', " "), format!(" {TEXT}</s>"));
        assert!(corpus_job_succeeds(&folder, TEXT));
    }
}

fn corpus_job_succeeds(folder: &Folder, text: &str) -> bool {
    let input = folder.write("input", text).path().join("input");
    folder.command("encode").args(["--model", "m", "--input"]).arg(input).output().unwrap().status.success()
}

#[test]
fn a_corpus_job_guesses_no_language_either() {
    assert!(!corpus_job_succeeds(&package("nllb", ""), "Hallo Welt"));
    assert!(corpus_job_succeeds(&package("nllb", "lang = 'de'"), "Hallo Welt"));
}
