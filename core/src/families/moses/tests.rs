//! Every short text against the references, and what they cannot say: offsets, and where we differ.

use std::fs;

use sha2::{Digest, Sha256};

use super::*;
use crate::engine::DecodeOptions;
use crate::model::Model;
use crate::testing::{self, MODELS};

fn model(keys: &str) -> Model {
    testing::load(KIND, keys, &testing::data().join("files")).unwrap()
}

/// Each token, and the part of `text` that it points at.
fn encode<'t>(model: &Model, lang: Option<&str>, text: &'t str) -> (Vec<String>, Vec<&'t str>) {
    testing::tokens(model, text, lang).into_iter().map(|(token, span, _)| (token, &text[span])).unzip()
}

fn tokens(keys: &str, text: &str) -> String {
    encode(&model(keys), None, text).0.join(" ")
}

fn decode(model: &Model, [lang, target_lang]: [Option<&str>; 2], tokens: &str) -> String {
    testing::decode(model, tokens, DecodeOptions { lang, target_lang, ..Default::default() })
}

/// `scripts/references/moses.py` hashes the references' answers for the same texts.
#[test]
fn every_short_text_is_tokenized_and_detokenized_as_the_reference_does() {
    #[derive(Debug, Deserialize)]
    struct Line {
        model: String,
        lang: String,
        parts: Vec<String>,
        most: usize,
        sha256: String,
    }
    let file = fs::read_to_string(testing::data().join("files/moses-short-texts.jsonl")).unwrap();
    assert!(!file.is_empty());
    for line in file.lines().map(|line| serde_json::from_str::<Line>(line).unwrap()) {
        let (model, lang, mut hash) = (&MODELS[&line.model], Some(line.lang.as_str()), Sha256::new());
        let longer = |texts: &Vec<String>| {
            texts.iter().flat_map(|text| line.parts.iter().map(move |part| format!("{text}{part}"))).collect()
        };
        let mut texts = vec![String::new()];
        for count in 0..=line.most {
            if count > 0 {
                texts = longer(&texts);
            }
            for tokens in texts.iter().map(|text| encode(model, lang, text).0.join(" ")) {
                hash.update(format!("{tokens}\n{}\n", decode(model, [lang, None], &tokens)));
            }
        }
        let digest: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(digest, line.sha256, "{line:?}");
    }
}

#[test]
fn offsets_point_at_the_text_as_it_was_sent() {
    for (keys, text, expected, parts) in [
        ("", " é's\t\t<b\x07c>\x07...", "é &apos;s &lt; bc &gt; ...", &["é", "'s", "<", "b\x07c", ">", "..."][..]),
        ("aggressive_dash_splits = true", "a-b", "a @-@ b", &["a", "-", "b"]),
        ("aggressive_dash_splits = true\ndialect = 'fast'", "a–b", "a @-@ b", &["a", "–", "b"]),
        ("protected_patterns = ['<.*?>']", "é <a\n b>!", "é &lt;a b&gt; !", &["é", "<a", "b>", "!"]),
        ("normalize_punctuation = true", " 5 %( “a”… )", "5 % ( &quot; a ... &quot; )", {
            &["5", "%", "(", "“", "a", "”…", "”…", ")"]
        }),
    ] {
        let (tokens, found) = encode(&model(keys), None, text);
        assert_eq!((tokens.join(" ").as_str(), &found[..]), (expected, parts));
    }
}

#[test]
fn a_subword_of_an_entity_points_at_its_character() {
    let (tokens, parts) = encode(&model("bpe = { codes = 'bpe-tangled.codes' }"), None, "abab <");
    assert_eq!(tokens, ["aba@@", "b", "&@@", "l@@", "t@@", ";"]);
    assert_eq!(parts, ["aba", "b", "<", "<", "<", "<"]);
}

#[test]
fn a_text_that_spells_a_stand_in_stays_as_it_is() {
    assert_eq!(tokens("", "DOTMULTI DOTDOTMULTI..."), "DOTMULTI DOTDOTMULTI ...");
    assert_eq!(tokens(r"protected_patterns = ['\d+', 'x*']", "10, 0!"), "10 , 0 !");
}

#[test]
fn any_number_of_matches_is_protected() {
    let text: Vec<_> = (0..3000).map(|number| format!("#{number}!")).collect();
    assert_eq!(tokens(r"protected_patterns = ['#\d+!']", &text.join(" ")), text.join(" "));
}

#[test]
fn the_fast_dialect_loses_no_visible_character() {
    assert_eq!(tokens("dialect = 'fast'\nlang = 'hi'", "किताब है। a\0b `c"), "किताब है । a b ` c");
}

#[test]
fn the_fast_dialect_protects_patterns_too() {
    assert_eq!(tokens("dialect = 'fast'\nprotected_patterns = ['<.*?>']", "(<a\tb/>)"), "( <a b/> )");
}

#[test]
fn the_fast_dialect_decodes_as_sacremoses_does() {
    assert_eq!(decode(&model("dialect = 'fast'"), [None; 2], "It costs $ 3 &amp; up ."), "It costs $3 &amp; up.");
}

#[test]
fn a_czech_elision_before_a_dash_decodes() {
    assert_eq!(decode(&model("lang = 'cs'"), [None; 2], "e' - mail"), "e' - mail");
}

#[test]
fn decoding_is_in_the_target_language_if_there_is_one() {
    let [french, english] = ["l'eau ?", "l' eau?"];
    for (keys, languages, expected) in [
        ("", [None, None], english),
        ("", [Some("fr"), None], french),
        ("lang = 'fr'", [None, Some("en")], english),
        ("target_lang = 'fr'", [Some("en"), None], french),
        ("target_lang = 'fr'", [None, Some("en")], english),
    ] {
        assert_eq!(decode(&model(keys), languages, "l&apos; eau ?"), expected, "{keys} {languages:?}");
    }
}

#[test]
fn typographic_quotes_restore_a_text_unless_turned_off() {
    let (sacremoses, typographic) = (model("typographic_quotes = false"), model(""));
    assert_eq!(decode(&sacremoses, [None; 2], "“ Stop ! ” he said , it ’ s"), "“Stop! ” he said, it ’ s");
    for (lang, text) in [
        ("en", "“Stop!” he said. “It’s \"late\", I’LL go.”"),
        ("en", "go.” The dogs’ bowl is O’Brien’s, ‘plan B’ isn’t ‘that’s it’ at all"),
        ("de", "„Halt!“, rief er, „so ‚geht‘ das“, geht’s?"),
        ("fr", "l’eau qu’il ‘n’aime’ pas"),
        ("en", "’tis rock’n’roll, as in the ’90s"),
        ("de", "»Halt«, rief er"),
        ("sv", "han sa ”hej” och ”då”"),
    ] {
        let tokens = encode(&typographic, Some(lang), text).0.join(" ");
        assert_eq!(decode(&typographic, [Some(lang), None], &tokens), text);
    }
}

#[test]
fn a_broken_pattern_is_refused_as_it_was_written() {
    let keys = "escape = true\nprotected_patterns = ['(a']";
    let error = toml::from_str::<Settings>(keys).err().unwrap();
    assert!(error.message().starts_with("`(a` is not a valid regular expression"), "{error}");
    assert!(error.span().unwrap().start > keys.find('\n').unwrap());
}

/// subword-nmt undoes the merge `; </w>` into `;` and nothing.
#[test]
fn an_empty_last_piece_has_an_empty_place_at_the_end_of_its_word() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("codes"), "; </w>\nb </w>").unwrap();
    fs::write(folder.path().join("counts"), "a 1").unwrap();
    let model = testing::load(KIND, "bpe = { codes = 'codes', vocabulary = 'counts' }", folder.path()).unwrap();
    let (tokens, places) = encode(&model, None, "ab <");
    assert_eq!(tokens, ["a@@", "b@@", "", "&@@", "l@@", "t@@", ";@@", ""]);
    assert_eq!(places, ["a", "b", "", "<", "<", "<", "<", ""]);
    assert_eq!(encode(&model, None, "ab").1, ["a", "b", ""]);
}
