//! What the recorded cases cannot hold, since the reference has no such thing or differs on purpose.

use std::fs;
use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::engine::{DecodeOptions, EncodeOptions};
use crate::files::File;
use crate::model::Model;
use crate::testing::{self, MODELS};

fn load_in(folder: &Path, keys: &str) -> Result<Model, String> {
    testing::load(KIND, keys, folder).map_err(|error| error.to_string())
}

fn load(keys: &str) -> Result<Model, String> {
    load_in(&testing::data().join("files"), keys)
}

/// Each token, the text that it covers, and its word.
fn place(model: &Model, text: &str, lang: Option<&str>) -> Vec<(String, String, u32)> {
    testing::tokens(model, text, lang).into_iter().map(|(token, span, word)| (token, text[span].into(), word)).collect()
}

fn encode(model: &Model, text: &str, lang: Option<&str>) -> String {
    place(model, text, lang).into_iter().map(|(token, ..)| token).collect::<Vec<_>>().join(" ")
}

fn decode(model: &Model, tokens: &str, lang: Option<&str>) -> String {
    testing::decode(model, tokens, DecodeOptions { lang, ..Default::default() })
}

fn hard_text() -> impl Strategy<Value = String> {
    "([A-Za-z][a-z]{0,20}[,.;:!?]? ?|[ \t.,_1A￭％｟｠éİ日ー\u{301}\u{307}\u{93f}\u{a0}-]){0,20}"
}

proptest! {
    #![proptest_config(testing::seeded(2048))]

    #[test]
    fn ascii_words_are_cut_as_their_characters_are(
        text in hard_text(),
        mode in prop::sample::select(&[Mode::Conservative, Mode::Aggressive][..]),
        [prior, allow_isolated_marks, segment_case, segment_alphabet_change] in any::<[bool; 4]>(),
    ) {
        let prior_joiner = prior.then_some('￭');
        let rules = Rules { mode, prior_joiner, allow_isolated_marks, segment_case, segment_alphabet_change, ..Rules::default() };
        let [by_words, by_characters] = [true, false].map(|by_words| {
            let (mut texts, mut tokens) = (Texts::default(), Vec::new());
            texts.reset(&text, false);
            let scanner = Scanner::new(&rules, Builder::new(&text, true, &mut texts, &mut tokens));
            if by_words { scanner.run::<true>() } else { scanner.run::<false>() }
            tokens
        });
        prop_assert_eq!(by_words, by_characters);
    }

    #[test]
    fn blocks_are_cut_as_their_characters_are(
        text in prop_oneof![4 => "([a-z]{1,9} ?|[A1 .,_é日٣’€😀'-]|[.,-]{2,70}){0,50}", 1 => hard_text(), 1 => testing::text()],
        mode in "conservative|aggressive",
        keys in "(joiner_annotate = true\n(joiner = '@@'\n)?(preserve_segmented_tokens = true\n)?)?(no_substitution = true\n)?",
    ) {
        let model = load(&format!("mode = '{mode}'\n{keys}")).unwrap();
        // Only the scanner gives positions.
        let by_characters = Vec::from_iter(place(&model, &text, None).into_iter().map(|(token, ..)| token));
        let batch = Scratch::with(|scratch| testing::encode(&model, &text, EncodeOptions::default(), scratch));
        let by_blocks = batch.last().unwrap().to_vec().into_iter().map(|(_, token)| token);
        prop_assert_eq!(Vec::from_iter(by_blocks), by_characters);
    }
}

proptest! {
    #![proptest_config(testing::seeded(256))]

    #[test]
    fn tokens_cover_the_letters_that_they_spell(text in hard_text()) {
        let letters = |text: &str| text.chars().filter(char::is_ascii_lowercase).collect::<String>();
        let text = text.to_lowercase().replace(['｟', '\u{301}', '\u{307}', '\u{93f}'], "");
        for name in ["onmt-segment", "onmt-space", "onmt-case-markup", "onmt-bpe-restricted-lua", "onmt-sp-line"] {
            for (token, covered, _) in place(&MODELS[name], &text, None) {
                prop_assert_eq!(letters(&token), letters(&covered), "{}", name);
            }
        }
    }

    #[test]
    fn every_model_places_its_tokens_in_order(text in hard_text()) {
        for (name, model) in MODELS.iter().filter(|(name, _)| name.starts_with("onmt")) {
            let mut rest = text.as_str();
            for (_, covered, _) in place(model, &text, None) {
                let after = rest.split_once(&covered).map(|(_, after)| after);
                rest = after.ok_or_else(|| TestCaseError::fail(format!("{name} covers {covered:?} out of order")))?;
            }
        }
    }

    #[test]
    fn any_codes_keep_every_letter(
        header in "(#version: 0[.][12]|v3;(true|false);(true|false);(true|false);(<w>|a|);(</w>|b|))\n",
        merges in "((<w>|</w>|[ab<>/w]){1,3} (<w>|</w>|[ab<>/w]){1,3}\n){1,30}",
        word in "([abAȺ]|<w>|</w>){1,12}",
    ) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("codes"), header + &merges).unwrap();
        let model = load_in(folder.path(), "mode = 'space'\nbpe_model_path = 'codes'\nvocabulary = ['ab']").unwrap();
        prop_assert_eq!(encode(&model, &word, None).replace(' ', ""), word);
    }
}

#[test]
fn a_rewritten_token_covers_its_original_and_a_marker_covers_nothing() {
    let placed = place(&MODELS["onmt-case-soft"], "İş\u{1}te％ ｟a b｠!", None);
    let expected = [
        ("｟mrk_case_modifier_C｠", "", 0),
        ("işte", "İş\u{1}te", 0),
        ("￭%", "％", 1),
        ("｟a％0020b｠", "｟a b｠", 2),
        ("￭!", "!", 3),
    ];
    assert_eq!(placed, expected.map(|(token, covered, word)| (token.into(), covered.into(), word)));
}

#[test]
fn subwords_share_a_word_and_divide_its_text() {
    let placed = place(&MODELS["onmt-case-markup"], "ȺİЖ ж", None);
    let covered: Vec<_> = placed.iter().map(|(_, covered, word)| (covered.as_str(), *word)).collect();
    assert_eq!(covered, [("", 0), ("Ⱥ", 0), ("İ", 0), ("Ж", 0), ("", 0), ("ж", 1)]);
}

#[test]
fn a_request_names_its_own_language() {
    let model = load("mode = 'aggressive'\ncase_feature = true").unwrap();
    assert_eq!([None, Some("tr-TR")].map(|lang| encode(&model, "IRMAK", lang)), ["irmak￨U", "ırmak￨U"]);
    assert_eq!([None, Some("nld")].map(|lang| decode(&model, "ijs￨C", lang)), ["Ijs", "IJs"]);
    assert!(model.source.languages.source("turkish").unwrap_err().to_string().contains("`turkish`"));
}

#[test]
fn mixed_case_and_a_missing_feature_decode_as_written() {
    assert_eq!(decode(&MODELS["onmt-case-feature"], "wifi￨M plain cafe￨C", None), "wifi plain Cafe");
}

#[test]
fn each_word_keeps_its_own_features() {
    assert_eq!(encode(&MODELS["onmt-space"], "a b￨X￨Y c￨Z", None), "a b￨X￨Y c￨Z");
}

#[test]
fn the_hook_resolves_the_joiner_that_sentencepiece_normalized() {
    let keys = "mode = 'aggressive'\njoiner_annotate = true\nsp_model_path = 'spm-unigram.model'\nsp_input = 'line'";
    let model = load(keys).unwrap();
    let pieces = encode(&model, "the (old) mill.", None);
    assert!(pieces.contains('■'), "{pieces}");
    assert_eq!(decode(&model, &pieces, None), "the (old) mill.");
}

#[test]
fn a_vocabulary_has_counts_scores_or_neither() {
    let read = |contents: &str| subwords::frequent_tokens(&File { path: "v".into(), contents: contents.into() }, 1);
    let tokens = read("a 2\r\n\r\nb\t1\nrare 0\nscored\t-3.5\nc").unwrap();
    assert_eq!(tokens, ["a", "b", "c"].map(String::from).into_iter().collect());
    assert!(read("a 2\rb 1").unwrap_err().to_string().starts_with("v:1: this line has a carriage return"));
}

#[test]
fn senseless_settings_are_refused_by_name() {
    const LINE: &str = "sp_model_path = 'm'; sp_input = 'line'";
    for (mode, keys, message) in [
        ("none", "case_markup = true", "`case_markup` cannot be combined with mode `none`"),
        ("space", "case_markup = true", "`case_markup` cannot be combined with mode `space`"),
        ("char", "case_markup = true; case_feature = true", "`case_markup` cannot be combined with `case_feature`"),
        ("char", &format!("{LINE}; case_feature = true"), "\"line\"` cannot be combined with `case_feature`"),
        ("char", "joiner_annotate = true; spacer_annotate = true", "cannot be combined with `spacer_annotate`"),
        ("char", "with_separators = true; joiner_annotate = true", "`with_separators` cannot be combined"),
        ("char", "sp_model_path = 'm'; bpe_model_path = 'c'", "cannot be combined with `bpe_model_path`"),
        ("char", "sp_model_path = 'm'; vocabulary = []; joiner_annotate = true", "a vocabulary for `sp_model_path`"),
        ("char", "joiner_new = true", "`joiner_new` needs `joiner_annotate`"),
        ("char", "spacer_new = true", "`spacer_new` needs `spacer_annotate`"),
        ("char", "sp_input = 'line'", "needs `sp_model_path`"),
        ("char", "vocabulary_path = 'v'", "`vocabulary_path` needs `bpe_model_path` or `sp_model_path`"),
        ("char", "support_prior_joiners = true; joiner = '@@'", "needs a `joiner` of one character"),
        ("char", "segment_alphabet = ['Chinese']", "`Chinese`, which is not a Unicode script"),
        ("char", "lang = 'xx'", "`xx` is not a language"),
        ("char", "joiners = true", "unknown key `joiners`"),
        ("none", "sp_model_path = 'spm-word.model'; vocabulary = []", "only a unigram or BPE model"),
        ("char", "bpe_model_path = 'onmt-codes.txt'; vocabulary_path = 'onmt-lua-codes.txt'", "lua-codes.txt:2: "),
    ] {
        let error = load(&format!("mode = '{mode}'; {keys}").replace("; ", "\n")).err().unwrap();
        assert!(error.contains(message), "{keys}: {error}");
    }
    assert!(load("").err().unwrap().contains("missing key `mode`"));
}

#[test]
fn every_setting_that_changes_tokens_changes_the_fingerprint() {
    let flags = "no_substitution with_separators allow_isolated_marks joiner_annotate support_prior_joiners \
        spacer_annotate preserve_placeholders preserve_segmented_tokens case_feature case_markup segment_case \
        segment_numbers segment_alphabet_change joiner_annotate+joiner_new spacer_annotate+spacer_new \
        case_markup+soft_case_regions";
    let flags = flags.split(' ').map(|flags| format!("{} = true", flags.replace('+', " = true\n")));
    let others = ["", "lang = 'tr'", "joiner = '@'", "segment_alphabet = ['Han']", "vocabulary = ['a']"];
    let mut seen = foldhash::HashSet::default();
    for keys in flags.chain(others.map(String::from)) {
        let model = load(&format!("mode = 'char'\nbpe_model_path = 'onmt-codes.txt'\n{keys}")).unwrap();
        assert!(seen.insert(model.fingerprint), "{keys}");
    }
}
