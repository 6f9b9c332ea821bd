//! The flags of Mozilla's alignment tokenizer script. The expected lines are those of the libraries it calls.

use super::Ran;
use crate::server::Folder;

const TEXT: &str = "Mr. Roy's \"EU:n\" l'eau & 東京の大学. \t\u{A0}\u{1F}\n\n  well-known  \n";

fn tokenize(tokenizer: &str, lang: &str) -> String {
    let folder = Folder::new();
    let flags = format!("--input_path=in --output_path=out --lang={lang} --chunk_size=500000 --tokenizer={tokenizer}");
    let job = folder.write("in", TEXT).job(&format!("encode {flags}")).env_remove("TOKEND_CONFIG").spawn().unwrap();
    Ran::feeding(job, b"").ok();
    String::from_utf8(folder.read("out")).unwrap()
}

#[test]
fn icu_keeps_spaces_except_on_the_right() {
    assert_eq!(tokenize("icu", "en"), "Mr . ▁ Roy's ▁ \" EU:n \" ▁ l'eau ▁ & ▁ 東京 の 大学 .\n\n▁▁ well - known\n");
    assert_eq!(Folder::new().run("decode --tokenizer icu", "a ▁ b \t\n").ok(), "a b\t\n");
}

#[test]
fn sacre_moses_escapes_and_follows_the_language() {
    let rest = "&amp; 東 京 の 大 学 .\n\nwell-known\n";
    assert_eq!(tokenize("sacre_moses", "en"), format!("Mr. Roy &apos;s &quot; EU : n &quot; l &apos;eau {rest}"));
    assert_eq!(tokenize("sacre_moses", "fr"), format!("Mr . Roy&apos; s &quot; EU : n &quot; l&apos; eau {rest}"));
}

#[test]
fn fast_moses_takes_an_unknown_language_for_english() {
    let rest = "& 東京の大学 .\n\nwell-known\n";
    assert_eq!(tokenize("fast_moses", "fr"), format!("Mr . Roy' s \" EU : n \" l' eau {rest}"));
    assert_eq!(tokenize("fast_moses", "xx"), format!("Mr. Roy 's \" EU : n \" l 'eau {rest}"));
}
