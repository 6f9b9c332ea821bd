//! Each deliberate difference from the release, with its reason. `CHANGELOG.md` has the upgrade steps.

/// A name, or the start of names and a `*`, and why it differs.
pub type Correction = (&'static str, &'static str);

const NLLB_PUNCTUATION: &str = "NLLB gets the normalized punctuation that it was trained on";

/// By the name of the model.
pub const FINGERPRINTS: &[Correction] = &[
    ("huggingface-unigram", "a special token that a text spells stays text"),
    ("moses-region", "a code with a region gets its language's rules"),
    ("onmt-*", "a NUL, a tab and a line end part words"),
    ("nllb-example", NLLB_PUNCTUATION),
    ("pkg-ct2-nllb", NLLB_PUNCTUATION),
    ("pkg-nllb", NLLB_PUNCTUATION),
    ("pkg-nllb-saved", NLLB_PUNCTUATION),
];

/// The keys whose value may differ in any answer.
pub const FREE_KEYS: &[Correction] = &[
    ("fingerprint", "`FINGERPRINTS` says which of them change"),
    ("version", "a layout is written as version 2, which is version 1 with more keys"),
];

/// By the name of the request in `scripts/release/requests.py`.
pub const ANSWERS: &[Correction] = &[
    ("nllb without a language", "no language is guessed"),
    ("marian without a tag", "no language is guessed"),
    ("marian counts", "the count has the tag that every text needs"),
    ("a code of another form", "a code is taken where exactly one of the model's fits"),
    ("moses in fr-FR", "a code with a region gets its language's rules"),
    ("moses on the target side", "the target side is in `target_lang`"),
    ("moses decodes the source side", "the source side is in `lang`"),
    ("text between angle brackets", "what is no language code is no tag"),
    ("opennmt at a line end", "a NUL, a tab and a line end part words"),
    ("moses decodes a curly apostrophe", "`typographic_quotes` is on by default"),
    ("nllb with curly quotes", NLLB_PUNCTUATION),
    ("huggingface-unigram: decode", "the unknown token is never dropped without a trace"),
    ("huggingface-words: decode", "the unknown token is never dropped without a trace"),
    ("document without protect", "every class is protected by default"),
    ("document classes: encode", "a stand-in is never glued to a word"),
    ("document terms: encode", "a stand-in is never glued to a word"),
    ("no_stand_in", "text without words makes no segment, and so needs no stand-in"),
    ("document with a dropped span", "a dropped span is put back"),
    ("document with a repeated span", "a repeated span appears once"),
];

/// Fails on a difference that no correction names, and on a correction that names no difference.
#[track_caller]
pub fn account_for(corrections: &[Correction], differences: Vec<(String, String)>) {
    let names =
        |pattern: &str, name: &str| pattern.strip_suffix('*').map_or(name == pattern, |it| name.starts_with(it));
    let unlisted = differences.iter().filter(|(name, _)| !corrections.iter().any(|(pattern, _)| names(pattern, name)));
    let unused = corrections.iter().filter(|(pattern, _)| !differences.iter().any(|(name, _)| names(pattern, name)));
    let problems: String = (unlisted.map(|(name, how)| format!("\n{name}:\n    {how}")))
        .chain(unused.map(|(pattern, _)| format!("\n{pattern}: listed as a correction, but as it was")))
        .collect();
    assert!(problems.is_empty(), "{problems}");
}
