use std::sync::LazyLock;

use proptest::prelude::*;

use super::scanner::LLAMA3;
use super::*;
use crate::testing;
use crate::text::{Cut, Words};

/// Each published pattern as its scanner, and as a regular expression.
static PUBLISHED: LazyLock<Vec<[Split; 2]>> = LazyLock::new(|| {
    let both = |pattern| [Split::new, Split::regex].map(|compile| compile(pattern, Syntax::Tiktoken, false).unwrap());
    [GPT2, R50K, CL100K, LLAMA3, QWEN, O200K].map(both).into()
});

fn words<'t>(split: &Split, text: &'t str) -> Result<Vec<&'t str>, TooSlow> {
    let mut words = Vec::new();
    split.words(text, 0, &mut words).map(|()| words.iter().map(|word| &text[word.range()]).collect())
}

proptest! {
    #![proptest_config(testing::seeded(4096))]

    #[test]
    fn each_scanner_finds_the_words_of_its_regular_expression_whole_and_in_chunks(
        text in prop_oneof![
            4 => "('[sStTmdſ]|'[rRvlL][eElL]|[aBя×\u{2003}\u{3000}\u{1680}ǅʰ中\u{301}1²٣ \t\r\n\u{a0}\u{85}\u{1c}'/!😀]){0,12}",
            1 => testing::text(),
            1 => ".{0,10}",
        ],
    ) {
        let mut chunks = Words::default();
        chunks.set_text(&text);
        chunks.cut(Cut::AfterWords);
        for [scanner, regex] in PUBLISHED.iter() {
            let Split::Scanner(name) = scanner else { panic!("a published pattern has no scanner") };
            prop_assert_eq!(words(scanner, &text).unwrap(), words(regex, &text).unwrap(), "{:?}", name);
            let by_chunks = chunks.to_vecs().concat().into_iter().flat_map(|chunk| words(scanner, chunk).unwrap());
            prop_assert_eq!(Vec::from_iter(by_chunks), words(regex, &text).unwrap(), "{:?}", name);
        }
    }
}

#[test]
fn a_pattern_that_backtracks_without_end_fails() {
    let split = Split::new(r"(a|aa)+\1b", Syntax::Tiktoken, false).unwrap();
    assert!(words(&split, &"a".repeat(100)).is_err());
}
