//! `tokend remap`.

use super::folder_with;

const REMAP: &str = "remap --src_path src --trg_path trg";
const TOKENS: &str = "--tok_src_path src.tok --tok_trg_path trg.tok";

#[test]
fn links_between_tokens_become_links_between_words_each_once() {
    let folder = folder_with(&[]);
    folder.write("src", "Hello, world!\n\n").write("trg", "Salut\u{a0}toi !\n\n");
    folder.write("src.tok", "Hello , world !\n\n").write("trg.tok", "Salut toi !\n\n");
    for tokens in [TOKENS, "--tokenizer sacre_moses --lang en --target-lang fr"] {
        assert_eq!(folder.run(&format!("{REMAP} {tokens}"), "3-2 0-0 1-0 2-1\n\n").ok(), "1-2 0-0 1-1\n\n");
        folder.run(&format!("{REMAP} {tokens}"), "0-0 4-0\n\n").fails("line 1 of standard input: item 2 is not a link");
    }
}

#[test]
fn a_space_has_no_word_and_a_token_with_a_no_break_space_has_two() {
    let folder = folder_with(&[]);
    folder.write("src", "10\u{202f}000 km\u{a0}!").write("trg", "a b");
    folder.write("src.tok", "10\u{202f}000 ▁ km \u{a0} !").write("trg.tok", "a ▁ b");
    for tokens in [TOKENS, "--tokenizer icu", &format!("--tokenizer icu {TOKENS}")] {
        assert_eq!(folder.run(&format!("{REMAP} {tokens}"), "0-0 1-0 2-1 3-2 4-2").ok(), "0-0 1-0 2-1 3-1\n");
    }
}

#[test]
fn tokens_that_do_not_spell_their_text_need_their_tokenizer() {
    let folder = folder_with(&[]);
    folder.write("src", "a & b").write("trg", "a").write("src.tok", "a &amp; b").write("trg.tok", "a");
    folder.run(&format!("{REMAP} {TOKENS}"), "2-0").fails("line 1 of src.tok: its tokens do not match the text");
    assert_eq!(folder.run(&format!("{REMAP} {TOKENS} --tokenizer sacre_moses"), "2-0").ok(), "2-0\n");
}

#[test]
fn tokens_that_spell_only_the_start_of_their_text_are_refused() {
    let folder = folder_with(&[]);
    folder.write("src", "a big cat").write("trg", "a").write("trg.tok", "a");
    for tokens in ["a big ca", "a big", "a ▁ big ▁", "\n"] {
        folder.write("src.tok", tokens).run(&format!("{REMAP} {TOKENS}"), "0-0").fails("line 1 of src.tok");
    }
    assert_eq!(folder.write("src.tok", "a big ca t").run(&format!("{REMAP} {TOKENS}"), "3-0").ok(), "2-0\n");
}
