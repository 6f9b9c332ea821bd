//! Every pairing of words and subwords against the reference, their offsets, and damaged files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use icu_normalizer::DecomposingNormalizerBorrowed;
use proptest::prelude::*;
use sha2::{Digest, Sha256};
use sudachi::dic::build::DictBuilder;
use tempfile::TempDir;

use super::unicode::{ACCENT, CONTROL, Form};
use super::words::{Case, Method};
use super::*;
use crate::files::LoadError;
use crate::model::{Model, Role};
use crate::testing;
use crate::text::{AlignedStr, AlignedString};

const MECAB: &str = "vocab = 'vocab.txt'\nword_tokenizer_type = 'mecab'\nmecab.dictionary = 'mecab'";
const SUDACHI: &str = "vocab = 'vocab.txt'\nword_tokenizer_type = 'sudachi'\nsudachi.dictionary = 'system.dic'";

fn files() -> PathBuf {
    testing::data().join("files/japanese")
}

/// A copy of the files, to be added to or damaged.
fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    for part in ["", "mecab"] {
        fs::create_dir_all(folder.path().join(part)).unwrap();
        for file in fs::read_dir(files().join(part)).unwrap().map(Result::unwrap).filter(|file| file.path().is_file()) {
            fs::copy(file.path(), folder.path().join(part).join(file.file_name())).unwrap();
        }
    }
    folder
}

fn sudachi_dictionary() -> Vec<u8> {
    let (mut builder, mut dictionary) = (DictBuilder::new_system(), Vec::new());
    builder.read_conn(files().join("sudachi-matrix.def").as_path()).unwrap();
    builder.read_lexicon(files().join("sudachi.csv").as_path()).unwrap();
    builder.resolve().unwrap();
    builder.compile(&mut dictionary).unwrap();
    dictionary
}

fn load(keys: &str, folder: &Path) -> Result<Model, LoadError> {
    testing::load(KIND, keys, folder)
}

/// Each token, and the bytes that it covers.
fn encode(model: &Model, text: &str) -> Vec<(String, std::ops::Range<usize>)> {
    testing::tokens(model, text, None).into_iter().map(|(token, span, _)| (token, span)).collect()
}

fn tokens(model: &Model, text: &str) -> Vec<String> {
    encode(model, text).into_iter().map(|(token, _)| token).collect()
}

struct Pairing {
    keys: String,
    model: Model,
    /// Texts, and the reference's tokens.
    recorded: Vec<(String, Vec<String>)>,
}

static PAIRINGS: LazyLock<Vec<Pairing>> = LazyLock::new(|| {
    let folder = folder();
    fs::write(folder.path().join("system.dic"), sudachi_dictionary()).unwrap();
    let file = fs::read_to_string(files().join("pairings.jsonl")).unwrap();
    let texts: Vec<String> = serde_json::from_str(file.lines().next().unwrap()).unwrap();
    let pairing = |line| {
        let (keys, tokens): (toml::Table, Vec<Vec<String>>) = serde_json::from_str(line).unwrap();
        // A program runs in its model's folder, which must outlast it.
        let folder = if keys.contains_key("jumanpp") { files() } else { folder.path().into() };
        let keys = keys.to_string();
        assert_eq!(tokens.len(), texts.len());
        Pairing { model: load(&keys, &folder).unwrap(), keys, recorded: texts.iter().cloned().zip(tokens).collect() }
    };
    file.lines().skip(1).map(pairing).collect()
});

/// The models that give whole words as they are spelled.
fn word_models() -> impl Iterator<Item = &'static Pairing> {
    let is_plain = |keys: &str| keys.contains("do_subword_tokenize") && !keys.contains("projection");
    PAIRINGS.iter().filter(move |pairing| is_plain(&pairing.keys))
}

#[test]
fn every_pairing_gives_the_references_tokens() {
    for Pairing { keys, model, recorded } in PAIRINGS.iter() {
        for (text, expected) in recorded {
            assert_eq!(&tokens(model, text), expected, "{text:?} with\n{keys}");
        }
    }
}

/// What every rewriting leaves of a text, in any order.
fn essence(text: &str) -> Vec<char> {
    let decomposed = DecomposingNormalizerBorrowed::new_nfkd().normalize(text).to_lowercase();
    let is_kept = |&c: &char| !(unicode::is(c, ACCENT | CONTROL) || unicode::is_space(c) || c == '▁');
    let same = |c| match c {
        '`' | '\'' => '"',
        'ς' => 'σ',
        c => c,
    };
    decomposed.chars().filter(is_kept).map(same).collect()
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn offsets_are_in_order_and_cover_what_each_token_came_from(
        text in "(東京都?|病院|すもも|いっ|Tシャツ|ｶﾞ|か\u{3099}|``|''|(1|20),|tea|[川山海㍿①ＡİΣé゛😀ー\u{301}\u{323}\u{200b}　 \t\n\r@(),.▁]){0,16}",
    ) {
        for Pairing { keys, model, .. } in PAIRINGS.iter() {
            let encoded = encode(model, &text);
            let spans = || encoded.iter().map(|(_, span)| span.clone());
            prop_assert!(spans().is_sorted_by_key(|span| span.start) && spans().is_sorted_by_key(|span| span.end), "{}", keys);
            prop_assert!(spans().all(|span| text.get(span).is_some()), "{}", keys);
            for (at, _) in text.char_indices().filter(|&(_, c)| !essence(c.encode_utf8(&mut [0; 4])).is_empty()) {
                prop_assert!(spans().any(|span| span.contains(&at)), "byte {} is lost in {:?} with\n{}", at, encoded, keys);
            }
            for (token, span) in encoded.iter().filter(|(token, _)| token != "[UNK]" && !keys.contains("projection")) {
                let source = essence(&text[span.clone()]);
                let is_covered = essence(token.trim_start_matches("##")).iter().all(|c| source.contains(c));
                prop_assert!(is_covered, "{} in {:?} with\n{}", token, encoded, keys);
            }
        }
    }

    #[test]
    fn in_a_text_that_nothing_rewrites_a_token_covers_just_its_own_characters(
        text in "(東京都?|病院|すもも|(1|20),|tea|[川山海 😀,。]){0,16}",
    ) {
        for Pairing { keys, model, .. } in PAIRINGS.iter().filter(|pairing| !pairing.keys.contains("projection")) {
            for (token, span) in encode(model, &text).into_iter().filter(|(token, _)| !["[UNK]", "▁"].contains(&token.as_str())) {
                prop_assert_eq!(token.trim_start_matches(['#', '▁']).replace('▁', " ").trim().to_owned(), text[span].trim(), "{}", keys);
            }
        }
    }

    #[test]
    fn a_damaged_mecab_file_is_refused_or_works(
        name in prop::sample::select(&["sys.dic", "unk.dic", "char.bin", "matrix.bin"][..]),
        damage in prop::collection::vec((prop_oneof![0..80usize, 0..20_000usize], any::<u8>()), 1..6),
    ) {
        let folder = folder();
        let path = folder.path().join("mecab").join(name);
        let mut bytes = fs::read(&path).unwrap();
        let len = bytes.len();
        damage.iter().for_each(|&(at, byte)| bytes[at % len] = byte);
        fs::write(&path, bytes).unwrap();
        match load(MECAB, folder.path()) {
            Err(fault) => prop_assert!(fault.to_string().contains("/mecab/"), "{}", fault),
            Ok(model) => prop_assert!(!tokens(&model, "東京都のすもも tea 10、アー").is_empty()),
        }
    }
}

/// `scripts/references/japanese.py` hashes what the reference makes of the same texts.
#[test]
fn every_character_is_normalized_lowered_and_split_as_the_reference_does() {
    let case = |lowers_words| Case { lowers_text: false, lowers_words, never_split: Default::default() };
    let splitters = [false, true].map(|lowers| Splitter { method: Method::Basic, case: case(lowers) });
    let (mut work, [mut original, mut normalized, mut lowered]) =
        (Workspace::default(), <[AlignedString; 3]>::default());
    let mut hash = Sha256::new();
    let mut add = |word: AlignedStr| [word.text, " "].iter().for_each(|part| hash.update(part));
    for c in '\0'..=char::MAX {
        let text = format!("aΣ{c}\u{323} {c}Σ \u{1112}{c}");
        original.set(&text, false);
        let text = original.as_aligned();
        splitters.iter().for_each(|splitter| splitter.split(text, &mut work.words, &mut add).unwrap());
        add(unicode::lower(unicode::normalize(Form::Nfkc, text, &mut normalized), &mut lowered));
    }
    let digest: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(digest, fs::read_to_string(files().join("every-character.sha256")).unwrap());
}

#[test]
fn no_analyzer_loses_what_follows_a_nul_a_comment_mark_or_its_length_limit() {
    // Sudachi makes the last text eleven times as long.
    let texts = ["川\0山".into(), "# 川".into(), "川だ。".repeat(6000), "川".repeat(17_000), "\u{fdfa}".repeat(2100)];
    for Pairing { keys, model, .. } in word_models() {
        for text in &texts {
            assert!(essence(&tokens(model, text).concat()) == essence(text), "{text:.9} with\n{keys}");
        }
    }
    let unnormalized =
        PAIRINGS.iter().find(|p| p.keys.contains("[sudachi]") && p.keys.contains("normalize_text = false"));
    assert_eq!(
        encode(&unnormalized.unwrap().model, &texts[4]).iter().map(|(_, span)| span.end).max(),
        Some(texts[4].len())
    );
}

#[test]
fn a_text_that_spells_a_special_token_stays_text() {
    for Pairing { keys, model, .. } in PAIRINGS.iter() {
        let batch = Scratch::with(|scratch| testing::encode(model, "[SEP]", Default::default(), scratch));
        let (ids, sep) = (&batch.tokens().ids, model.source.special_tokens.id(Role::Sep).unwrap());
        assert!(!ids.is_empty() && !ids.contains(&sep), "{keys}");
    }
}

#[test]
fn a_dictionary_is_in_memory_once_and_outlives_its_files() {
    let folder = folder();
    // A changed cost keeps the other tests' models from holding this dictionary already.
    let matrix = folder.path().join("mecab/matrix.bin");
    fs::write(&matrix, [&fs::read(&matrix).unwrap()[..34], &[1, 0]].concat()).unwrap();
    let mut models = Vec::with_capacity(2);
    let [first, second] = [(); 2]
        .map(|()| allocation_counter::measure(|| models.push(load(MECAB, folder.path()).unwrap())).bytes_current);
    assert!(first - second > 4 * 0xFFFF, "the first model took {first} bytes, and the second {second}");

    let before = tokens(&models[0], "東京都に行った");
    fs::write(folder.path().join("mecab/sys.dic"), "").unwrap();
    assert_eq!(tokens(&models[1], "東京都に行った"), before);
}

#[test]
fn an_unfit_dictionary_is_refused_with_its_file_and_the_cause() {
    let read = |name: &str| fs::read(files().join(name)).unwrap();
    let halved = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    let patched = |name, at: usize, with: &[u8]| [&read(name)[..at], with, &read(name)[at + with.len()..]].concat();
    let with_user = format!("{MECAB}\nmecab.user_dictionaries = ['user.dic']");
    for (keys, name, contents, cause) in [
        (MECAB, "mecab/sys.dic", halved(read("mecab/sys.dic")), "is truncated"),
        (MECAB, "mecab/unk.dic", vec![0; 8], "is truncated"),
        (MECAB, "mecab/char.bin", halved(read("mecab/char.bin")), "is truncated"),
        (MECAB, "mecab/matrix.bin", halved(read("mecab/matrix.bin")), "is truncated"),
        (
            MECAB,
            "mecab/sys.dic",
            patched("mecab/sys.dic", 40, b"EUC-JP\0"),
            "is encoded in EUC-JP; use a UTF-8 dictionary",
        ),
        (&with_user, "user.dic", read("mecab/sys.dic"), "not a user dictionary"),
        (&with_user, "user.dic", patched("user.dic", 16, &[9]), "compiled against another dictionary"),
        (SUDACHI, "system.dic", halved(sudachi_dictionary()), "is truncated"),
        (SUDACHI, "system.dic", read("mecab/sys.dic"), "not Sudachi's"),
        (SUDACHI, "system.dic", 0x7366_D3F1_8BD1_11E7_u64.to_le_bytes().repeat(40), "older than 20260723.1"),
    ] {
        let folder = folder();
        fs::write(folder.path().join(name), contents).unwrap();
        let message = load(keys, folder.path()).err().expect(cause).to_string();
        assert!(message.contains(&format!("{name}: ")) && message.contains(cause), "{message}");
    }
}

#[test]
fn keys_that_contradict_each_other_are_refused() {
    for (keys, cause) in [
        ("vocab = 'v'\nword_tokenizer_type = 'mecab'", "needs a `[mecab]` table"),
        ("vocab = 'v'\nsudachi.dictionary = 'd'", "`[sudachi]` table is used only with `word_tokenizer_type"),
        ("vocab = 'v'\nsubword_tokenizer_type = 'sentencepiece'", "`spm_file`"),
        ("vocab = 'v'\ncls_token = ''", "cannot be empty"),
        ("vocab = 'v'\nword_tokenizer_type = 'jumanpp'\njumanpp.command = []", "must be a program"),
        ("vocab = 'v'\nword_tokenizer_type = 'jumanpp'\njumanpp.timeout_seconds = 0", "above zero"),
    ] {
        let message = load(keys, &files()).err().expect(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
}
