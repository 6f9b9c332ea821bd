//! Language codes, which every model family spells in its own way.

#[rustfmt::skip]
mod codes;

use super::nearest;
use codes::SHORT_FORMS;

/// `de` for each of `de`, `DE-at`, `de_DE`, `deu_Latn` and `>>deu<<`.
pub fn base(code: &str) -> String {
    let first = code.split(|c: char| !c.is_ascii_alphabetic()).find(|part| !part.is_empty());
    let first = first.unwrap_or_default().to_ascii_lowercase();
    SHORT_FORMS.binary_search_by_key(&first.as_str(), |&(long, _)| long).map_or(first, |at| SHORT_FORMS[at].1.into())
}

/// As [`nearest::hint`], but meaning goes before spelling: `es` is `spa_Latn`, and not `est_Latn`.
pub fn hint<'k>(given: &str, known: impl Iterator<Item = &'k str>) -> String {
    let language = base(given);
    let (same, mut others): (Vec<_>, Vec<_>) = known.partition(|code| base(code) == language);
    // Two letters are another language, and no slip of the hand.
    others.retain(|code| language.len() > 2 && code.len().abs_diff(given.len()) < 2);
    if same.is_empty() { nearest::hint(given, others) } else { nearest::hint_however_far(given, same) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_names_the_same_language_or_a_slip_and_never_a_lookalike() {
        let nllb = "arb_Arab deu_Latn est_Latn jav_Latn jpn_Jpan spa_Latn zho_Hans zho_Hant";
        for (known, given, meant) in [
            (nllb, "es", "spa_Latn"),
            (nllb, "ja", "jpn_Jpan"),
            (nllb, "ar", "arb_Arab"),
            (nllb, "zh-Hant", "zho_Hant"),
            (nllb, "deu_latin", "deu_Latn"),
            (nllb, "duu_Latn", "deu_Latn"),
            ("de es et", "spa_Latn", "es"),
            ("de_DE es_XX et_EE", "ES", "es_XX"),
            ("deu fra", ">>fr<<", "fra"),
        ] {
            assert_eq!(hint(given, known.split(' ')), format!(" (did you mean `{meant}`?)"));
        }
        assert_eq!(["es", "spa_Latn", "estonian"].map(|given| hint(given, ["et", "est_Latn"].into_iter())), [""; 3]);
    }
}
