//! Every character against ICU, and what callers count on for any text.

use std::fs;

use proptest::prelude::*;
use sha2::{Digest, Sha256};

use super::*;
use crate::testing;

fn tile(text: &str, bounds: &[u32]) -> bool {
    [bounds.first(), bounds.last()] == [Some(&0), Some(&(text.len() as u32))]
        && bounds.is_sorted_by(|a, b| a < b)
        && bounds.iter().all(|&at| text.is_char_boundary(at as usize))
}

/// `scripts/references/icu_words.py` hashes ICU's words for the same texts.
#[test]
fn every_character_is_cut_from_its_neighbours_as_icu_does() {
    let (breaker, mut work, mut hash) = (Breaker::new(Locale::Root), Workspace::default(), Sha256::new());
    for c in '\0'..=char::MAX {
        let text = format!("{c}{c}ーー日本{c}語 a{c}a 1{c}1 กิน{c}ข้าว");
        for &[start, end] in breaker.boundaries(&text, &mut work).array_windows() {
            hash.update(&text[start as usize..end as usize]);
            hash.update("|");
        }
    }
    let digest: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(digest, fs::read_to_string(testing::data().join("files/icu-every-character.sha256")).unwrap().trim());
}

/// A search that went back over such a text for each word would not end.
#[test]
fn a_mebibyte_of_one_thing_is_cut_in_one_go() {
    let (breaker, mut work) = (Breaker::new(Locale::Root), Workspace::default());
    for unit in
        ["a", ".", "1", " ", "\u{301}", "a.", "🇩", "日", "カ", "ｶﾞ", "ﾞ", "㍿", "한", "ก", "ั", "ๆ", "ກ", "ក", "က", "日゛"]
    {
        let text = format!("a.{}", unit.repeat((1 << 20) / unit.len()));
        assert!(tile(&text, breaker.boundaries(&text, &mut work)), "{unit}");
    }
}

proptest! {
    #![proptest_config(testing::seeded(2048))]

    #[test]
    fn words_tile_the_text(text in "([ก-๎]{1,9}|[ກ-ໍ]{1,9}|[ក-៓]{1,9}|[က-ှ]{1,9}|[ぁ-ヿ㌀-㍿ｦ-ﾟ日本𠮷\u{16ff0}]{1,9}|.){0,6}") {
        prop_assert!(tile(&text, Breaker::new(Locale::Root).boundaries(&text, &mut Workspace::default())));
    }
}
