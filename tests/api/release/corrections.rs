//! Each deliberate difference from the release, with its reason. `CHANGELOG.md` has the upgrade steps.

/// A name, or the start of names and a `*`, and why it differs.
pub type Correction = (&'static str, &'static str);

/// By the name of the model.
pub const FINGERPRINTS: &[Correction] = &[];

/// By the name of the request in `scripts/release_requests.py`.
pub const ANSWERS: &[Correction] = &[];

/// Fails on a difference that no correction names, and on a correction that names no difference.
#[track_caller]
pub fn account_for(corrections: &[Correction], differences: Vec<(String, String)>) {
    let names =
        |pattern: &str, name: &str| pattern.strip_suffix('*').map_or(name == pattern, |it| name.starts_with(it));
    let unlisted = differences.iter().filter(|(name, _)| !corrections.iter().any(|(pattern, _)| names(pattern, name)));
    let unused = corrections.iter().filter(|(pattern, _)| !differences.iter().any(|(name, _)| names(pattern, name)));
    let faults: String = (unlisted.map(|(name, how)| format!("\n{name}:\n    {how}")))
        .chain(unused.map(|(pattern, _)| format!("\n{pattern}: listed as a correction, but as it was")))
        .collect();
    assert!(faults.is_empty(), "{faults}");
}
