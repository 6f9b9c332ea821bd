//! Translation models as their toolkits publish them.
//!
//! Pieces and their own ids are those of sentencepiece 0.2.3, subwords those of subword-nmt 0.3.8, and
//! what OPUS-MT's scripts make of a text is what Moses 4.0 and GNU sed print. The ids of a vocabulary
//! follow CTranslate2's `Vocabulary` and fairseq's `Dictionary`.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::packages::{ask, assert_fault, config, copied, file, tokens};
use crate::server::{Folder, Server};

const SOURCE_SPM: &str = "packages/marian/source.spm";
const TARGET_SPM: &str = "packages/marian/target.spm";
/// The pieces of `the state`, with either of those files.
const THE_STATE: [&str; 5] = ["▁the", "▁s", "t", "at", "e"];
const SOURCE_CODES: &str = "#version: 0.2\nt h\nth e</w>\n";
const TARGET_CODES: &str = "#version: 0.2\nh e</w>\n";
const MOSES_FILTERS: &str = "$TOOLS/replace-unicode-punctuation.perl |\n$TOOLS/remove-non-printing-char.perl |\n\
    $TOOLS/normalize-punctuation.perl -l $1 |\n";
const SQUEEZE: &str = "sed 's/  */ /g;s/^ *//g;s/ *$//g' |\n";

/// A config whose one model is a folder of these files, to which [`add`] can add.
fn folder_of(files: &[(&str, &str)], keys: &str) -> Folder {
    let folder = config(&format!("path = 'copy'\n{keys}"));
    for (name, contents) in files {
        add(&folder, name, contents);
    }
    folder
}

fn add<'a>(folder: &'a Folder, name: &str, contents: impl AsRef<[u8]>) -> &'a Folder {
    folder.write(&format!("models/copy/{name}"), contents)
}

fn with_both_sides(folder: Folder) -> Folder {
    add(&folder, "source.spm", file(SOURCE_SPM));
    add(&folder, "target.spm", file(TARGET_SPM));
    folder
}

/// A vocabulary of `first`, and then [`THE_STATE`].
fn lines(first: &[&str]) -> String {
    first.iter().chain(&THE_STATE).map(|token| format!("{token}\n")).collect()
}

fn ids(server: &Server, text: &str) -> Value {
    ask(server, "encode", json!({"text": text})).ok()["ids"].take()
}

fn gzip(contents: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(contents).and_then(|()| encoder.finish()).unwrap()
}

/// The `model.bin` of CTranslate2 2.24, with one weight and this flag.
fn old_weights(with_source_eos: bool) -> Vec<u8> {
    let number = |number: u32| number.to_le_bytes().to_vec();
    let name = |name: &str| [&(name.len() as u16 + 1).to_le_bytes(), name.as_bytes(), b"\0"].concat();
    let header = [number(5), name("TransformerSpec"), number(4), number(2)];
    // A tensor has its name, rank, shape, type, size and bytes.
    let weight = [name("encoder/weight"), vec![1], number(2), vec![0], number(8), vec![7; 8]];
    let flag = [name("with_source_eos"), vec![0], vec![1], number(1), vec![with_source_eos.into()]];
    let aliases = number(0);
    [header.concat(), weight.concat(), flag.concat(), aliases].concat()
}

fn sentencepiece_release(script: &str, keys: &str) -> Folder {
    let folder = copied("marian-yml", &["source.spm", "target.spm", "opus.spm32k-spm32k.vocab.yml"], keys);
    add(&folder, "preprocess.sh", script);
    folder
}

fn moses_script() -> String {
    format!("#!/bin/bash\n# USAGE: langid model\nTOOLS=moses\n{MOSES_FILTERS}{SQUEEZE}spm_encode --model $2\n")
}

/// The text that SentencePiece is given.
fn preprocessed(server: &Server, mut request: Value) -> String {
    request["add_special_tokens"] = false.into();
    tokens(server, request).concat().replace('▁', " ").trim_start().into()
}

fn bpe_release(vocab: &str) -> Folder {
    let script = format!("{MOSES_FILTERS}$TOOLS/tokenizer.perl -a -l $1 |\n{SQUEEZE}python3 apply_bpe.py -c $2\n");
    let codes = [("source.bpe", SOURCE_CODES), ("target.bpe", TARGET_CODES)];
    folder_of(&[codes[0], codes[1], ("preprocess.sh", &script), ("opus.bpe32k-bpe32k.vocab.yml", vocab)], "")
}

#[test]
fn an_argos_vocabulary_without_an_unknown_token_gets_it_last() {
    let vocabulary = lines(&["<blank>", "<s>", "</s>"]);
    let folder = folder_of(&[("metadata.json", "{}"), ("model/shared_vocabulary.txt", &vocabulary)], "");
    let server = add(&folder, "sentencepiece.model", file(SOURCE_SPM)).serve();
    assert_eq!(ids(&server, "the state"), json!([3, 4, 5, 6, 7]));
    assert_eq!(ids(&server, "the ☃"), json!([3, 8, 8]));
}

#[test]
fn each_side_of_a_converted_model_gets_its_own_unknown_token() {
    let (source, target) = (lines(&["<blank>"]), lines(&["<blank>", "<s>", "</s>"]));
    let files = [("source_vocabulary.txt", &*source), ("target_vocabulary.txt", &*target)];
    let server = with_both_sides(folder_of(&files, "")).serve();
    assert_eq!(ids(&server, "the ☃"), json!([1, 6, 6]));
    assert_eq!(ask(&server, "encode", json!({"text": "the ☃", "side": "target"})).ok()["ids"], json!([3, 8, 8]));
}

#[test]
fn a_converted_model_with_two_sides_gets_an_end_token_only_if_it_is_marian() {
    for (first, start, expected) in [
        (&["<blank>", "<s>", "</s>"][..], "<s>", json!([3, 4, 5, 6, 7])),
        (&["<unk>", "<blank>", "<s>", "</s>"], "<s>", json!([4, 5, 6, 7, 8])),
        (&["</s>", "<unk>"], "</s>", json!([2, 3, 4, 5, 6, 0])),
    ] {
        let settings = json!({"add_source_eos": false, "decoder_start_token": start}).to_string();
        let folder = folder_of(&[("config.json", &settings), ("shared_vocabulary.txt", &lines(first))], "");
        assert_eq!(ids(&with_both_sides(folder).serve(), "the state"), expected, "{first:?}");
    }
}

#[test]
fn a_model_from_before_ctranslate2_3_says_in_its_weights_whether_it_adds_the_end_token() {
    let folder = with_both_sides(folder_of(&[("shared_vocabulary.txt", &lines(&["</s>", "<unk>"]))], ""));
    for (adds, expected) in [(true, json!([2, 3, 4, 5, 6])), (false, json!([2, 3, 4, 5, 6, 0]))] {
        assert_eq!(ids(&add(&folder, "model.bin", old_weights(adds)).serve(), "the state"), expected);
    }
    assert_fault(add(&folder, "model.bin", &old_weights(true)[..50]), "model.bin: cannot read which special tokens");
}

#[test]
fn a_converted_language_model_has_the_ids_of_its_vocabulary() {
    let files = [("vocabulary.txt", &*lines(&["<s>", "<pad>", "</s>", "<unk>"])), ("model.bin", "\x06\0\0\0")];
    let folder = folder_of(&files, "");
    assert_eq!(ids(&add(&folder, "tokenizer.model", file(SOURCE_SPM)).serve(), "the state"), json!([4, 5, 6, 7, 8]));
}

#[test]
fn a_carriage_return_is_part_of_a_converted_token_unless_every_line_has_one() {
    let unix = "<unk>\n;\r\n▁a\n;\n▁b\n";
    let windows = unix.replace('\n', "\r\n");
    for vocabulary in [unix, unix.trim_end(), &windows, windows.trim_end(), &format!("\u{feff}{windows}")] {
        let folder = folder_of(&[("shared_vocabulary.txt", vocabulary)], "");
        let server = add(&folder, "tokenizer.model", file("spm-bpe-bytes.model")).serve();
        assert_eq!(ids(&server, "a; b"), json!([2, 3, 4]), "{vocabulary:?}");
        assert_eq!(server.get("/v1/models/m/vocab").ok()["tokens"][1], ";\r");
    }
}

#[test]
fn indictrans2_is_refused_by_name() {
    let tags = lines(&["<s>", "<pad>", "</s>", "<unk>", "eng_Latn", "hin_Deva"]);
    let converted = [("source_vocabulary.txt", &*tags), ("target_vocabulary.txt", &*lines(&["<unk>"]))];
    let published = folder_of(&converted, "");
    add(&published, "vocab/model.SRC", file(SOURCE_SPM));
    assert_fault(add(&published, "vocab/model.TGT", file(TARGET_SPM)), "this is IndicTrans2");
    assert_fault(&with_both_sides(folder_of(&converted, "")), "this is IndicTrans2");
}

#[test]
fn a_bergamot_folder_ends_each_text_gzipped_or_not() {
    for (name, contents) in [("vocab.deen.spm", file(SOURCE_SPM)), ("vocab.deen.spm.gz", gzip(&file(SOURCE_SPM)))] {
        let folder = folder_of(&[("model.deen.intgemm.alphas.bin", "")], "");
        assert_eq!(ids(&add(&folder, name, contents).serve(), "the state"), json!([4, 36, 8, 54, 9, 2]), "{name}");
        let bare = folder.write("models/m.toml", format!("path = 'copy/{name}'")).serve();
        assert_eq!(ids(&bare, "the state"), json!([4, 36, 8, 54, 9]), "{name}");
    }
}

#[test]
fn a_bergamot_folder_may_have_a_vocabulary_for_each_side() {
    let folder = folder_of(&[], "");
    assert_fault(add(&folder, "srcvocab.enja.spm.gz", gzip(&file(SOURCE_SPM))), "has no trgvocab.*.spm");
    let server = add(&folder, "trgvocab.enja.spm", file(TARGET_SPM)).serve();
    assert_eq!(ids(&server, "the river"), json!([4, 3, 11, 44, 112, 11, 2]));
    assert_eq!(
        ask(&server, "encode", json!({"text": "the river", "side": "target"})).ok()["ids"],
        json!([6, 19, 49, 8, 2])
    );
    assert_eq!(ask(&server, "decode", json!({"ids": [6, 19, 49, 8, 2]})).ok()["text"], "the river");
}

#[test]
fn an_opus_mt_release_normalizes_as_moses_4_does_however_its_script_is_saved() {
    let unix = moses_script();
    for script in [&unix, unix.trim_end(), &format!("\u{feff}{}", unix.replace('\n', "\r\n"))] {
        let server = sentencepiece_release(script, "lang = 'en'").serve();
        for (text, expected) in
            [("“the river”, a\u{200b}b", "\"the river,\" a b"), ("‘a‘b‘c ‚d’ １２。", "\"a'b\"c \"d' \"2.")]
        {
            assert_eq!(preprocessed(&server, json!({"text": text})), expected);
        }
    }
}

#[test]
fn an_opus_mt_release_takes_its_punctuation_rules_from_the_request_or_else_its_readme() {
    let folder = sentencepiece_release(&moses_script(), "");
    let readme = "* download: [opus.zip](https://example.org/OPUS-MT-models/de-ROMANCE/opus.zip)";
    let server = add(&folder, "README.md", readme).serve();
    assert_eq!(preprocessed(&server, json!({"text": "„the river.“"})), "\"the river\".");
    let server = add(&folder, "README.md", readme.replace("de-ROMANCE", "mul-fr")).serve();
    for (request, expected) in [
        (json!({"text": "„the river.“", "lang": "cs"}), "\"the river.\""),
        (json!({"text": "“the river”, a", "lang": "deu"}), "\"the river\", a"),
        (json!({"text": "“the river”, a", "lang": "en"}), "\"the river,\" a"),
    ] {
        assert_eq!(preprocessed(&server, request), expected);
    }
}

#[test]
fn a_later_opus_mt_release_has_the_substitutions_of_its_script() {
    let filters = r#"sed -e 's/。 */. /g' \
        -e 's/？/\?/g' -e "s/’/\'/g" |
        perl -C -pe 's/(?!\n)\p{C}/ /g;' |"#;
    let server = sentencepiece_release(&format!("{filters}{SQUEEZE}${{SPMENCODE}} --model $2"), "").serve();
    assert_eq!(preprocessed(&server, json!({"text": "a。  b’s\u{200b}c？ "})), "a. b's c?");
}

#[test]
fn a_command_that_tokend_cannot_reproduce_is_refused_with_its_line() {
    let script = format!("{MOSES_FILTERS}$TOOLS/lowercase.perl |\nspm_encode --model $2");
    assert_fault(&sentencepiece_release(&script, ""), "preprocess.sh:4: this script runs `$TOOLS/lowercase.perl`");
    let server = sentencepiece_release(&script, "normalize_punctuation = false").serve();
    assert_eq!(preprocessed(&server, json!({"text": "“the”"})), "“the”");
}

#[test]
fn an_opus_mt_release_with_bpe_runs_moses_and_the_codes_of_each_side() {
    let server = bpe_release("</s>: 0\n<unk>: 1\nthe: 2\n.: 3\nhe: 4\n").serve();
    ask(&server, "encode", json!({"text": "the"})).fails(422, "missing_language", "set `lang`");
    let mut request = json!({"text": "the-he。", "lang": "de"});
    let source = ask(&server, "encode", request.clone()).ok();
    assert_eq!(source["tokens"], json!(["the", "@@@", "-@@", "@", "h@@", "e", ".", "</s>"]));
    assert_eq!(source["ids"], json!([2, 1, 1, 1, 1, 1, 3, 0]));
    request["side"] = "target".into();
    assert_eq!(tokens(&server, request), ["t@@", "he", "@@@", "-@@", "@", "he", ".", "</s>"]);
}

#[test]
fn an_opus_mt_release_with_bpe_cuts_at_a_virama_as_tokenizer_perl_does() {
    let server = bpe_release("</s>: 0\n<unk>: 1\n").serve();
    let answer = ask(&server, "encode", json!({"text": "स्त", "lang": "hi", "fields": ["tokens", "offsets"]})).ok();
    assert_eq!(answer["tokens"], json!(["स", "\u{94d}", "त", "</s>"]));
    assert_eq!(answer["offsets"][1], json!([1, 2]));
    assert_eq!(tokens(&server, json!({"text": "ア・イ", "lang": "ja"})), ["ア", "・", "イ", "</s>"]);
}

#[test]
fn an_opus_mt_release_with_bpe_and_language_tags_is_refused() {
    assert_fault(&bpe_release("</s>: 0\n<unk>: 1\n\">>fr<<\": 2\n"), "has BPE codes and `>>tag<<`s");
}

#[test]
fn a_fairseq_dictionary_counts_from_its_four_special_tokens() {
    let unix = "▁the 90\nt 80\n▁s 70\ne 60\nmadeupword0000 0\n";
    for dictionary in [unix, unix.trim_end(), &format!("\u{feff}{}", unix.replace('\n', "\r\n"))] {
        let folder = folder_of(&[("dict.txt", dictionary)], "add_eos = true");
        let server = add(&folder, "sentencepiece.bpe.model", file(SOURCE_SPM)).serve();
        assert_eq!(ids(&server, "the state"), json!([4, 6, 5, 3, 7, 2]));
    }
}

#[test]
fn a_token_is_in_a_fairseq_dictionary_twice_only_if_it_overwrites() {
    let folder = config(&format!("kind = 'sentencepiece'\nmodel = '../files/{SOURCE_SPM}'\nvocab = 'dict.en.txt'"));
    assert_fault(folder.write("models/dict.en.txt", "▁the 9\n▁the 8\n"), "dict.en.txt:2: `▁the` is listed twice");
    let server = folder.write("models/dict.en.txt", "▁the 9\n▁the 8 #fairseq:overwrite\n").serve();
    assert_eq!(ids(&server, "the"), json!([5]));
}

#[test]
fn a_sentencepiece_model_needs_no_normalizer_but_must_not_end_among_its_pieces() {
    // Where the last two fields of this file start.
    let (model, trainer_spec, normalizer_spec) = (file("spm-bpe.model"), 4773, 4802);
    let folder = config("path = 'cut.model'");
    let server = folder.write("models/cut.model", &model[..normalizer_spec]).serve();
    assert_eq!(ids(&server, " the  ｒiver\t"), json!([5, 209, 0, 113, 0]));
    assert_fault(
        folder.write("models/cut.model", &model[..trainer_spec]),
        "it ends in the middle of its list of pieces",
    );
}

/// rhoknp 1.8.2 reads this answer as one word.
#[test]
fn a_word_from_jumanpp_may_hold_spaces_and_numbers() {
    let word = "ー=≡Σ[▓▓]ε¦) ー=≡Σ( ε¦) 0";
    let folder = config(
        "kind = 'bert-japanese'\nvocab = '../files/japanese/vocab.txt'\ndo_subword_tokenize = false\n\
         word_tokenizer_type = 'jumanpp'\n[jumanpp]\ncommand = ['/bin/sh', 'one-word.sh']",
    );
    let script = r#"while read -r w; do [ "$w" ] && echo "$w $w $w 特殊 1 記号 5 * 0 * 0 NIL"; echo EOS; done"#;
    let server = folder.write("models/one-word.sh", script).serve();
    assert_eq!(tokens(&server, json!({"text": word})), ["[CLS]", word, "[SEP]"]);
}
