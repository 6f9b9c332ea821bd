//! Guesses which name a mistyped one was meant to be.

/// The Jaro-Winkler similarity below which two names have little in common.
const MIN_SIMILARITY: f64 = 0.8;
/// Comparing is quadratic, and a request may hold a name of any length.
const MAX_NAME_BYTES: usize = 100;

/// `` (did you mean `name`?)``, or nothing if no known name is close.
pub fn hint<'k>(given: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    hint_above(MIN_SIMILARITY, given, known)
}

/// As [`hint`], for when any of the `known` names is worth suggesting.
pub fn hint_at_any_distance<'k>(given: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    hint_above(0.0, given, known)
}

fn hint_above<'k>(min_score: f64, given: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    if given.len() > MAX_NAME_BYTES {
        return String::new();
    }
    let given = given.to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name));
    let nearest =
        scored.filter(|&(score, _)| score >= min_score).reduce(|best, next| if next.0 > best.0 { next } else { best });
    nearest.map_or(String::new(), |(_, name)| format!(" (did you mean `{name}`?)"))
}

/// Adds the hint to a message of serde's form: ``unknown field `a`, expected one of `b`, `c` ``.
pub fn with_hint(message: &str) -> String {
    let hinted = || {
        let (head, choices) = message.rsplit_once("`, expected ")?;
        let (_, given) = head.split_once("unknown ")?.1.split_once('`')?;
        Some(format!("{head}`{}, expected {choices}", hint(given, choices.split('`').skip(1).step_by(2))))
    };
    hinted().unwrap_or_else(|| message.to_owned())
}
