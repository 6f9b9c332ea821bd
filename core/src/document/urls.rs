//! Finds URLs, in time linear in the text.
//!
//! Chinese, Japanese, Thai or a Korean particle may follow a URL without a space, and may also be
//! its path. Such letters belong to the URL where they start one of its parts, as in `/wiki/東京`.

use std::iter;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::spacing::Spacing;

const ASIAN: &str = r"\p{Han}\p{Hira}\p{Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}";
/// After a URL, these start the rest of a Japanese sentence.
const PARTICLES: [char; 7] = ['を', 'に', 'で', 'は', 'が', 'へ', 'の'];

static URL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u: https?:// | ftp:// | \b www\. )", ASIAN));
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern("^", r"\s"));
/// In running Japanese, hiragana are the grammar around a URL.
static PATH_IN_PROSE: LazyLock<Regex> = LazyLock::new(|| pattern("^", r"\p{Hira}"));

/// Matches `start`, and then all that a URL may hold but the `excluded` letters and final punctuation.
fn pattern(start: &str, excluded: &str) -> Regex {
    let pattern = format!(
        r#"(?x) {start} (?: [.,:;!?'*]*
            (?: [-\#$%&+/0-9=@_~] | \( [^\s()<>"]* \) | \[ [^\s\[\]<>"]* \] | [\pL\pM--{excluded}] )
        )+"#
    );
    Regex::new(&pattern).expect("a test compiles each")
}

pub fn find_iter(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    iter::from_fn(move || {
        let url = URL.find_at(text, done)?;
        done = url.end() + path_len(&text[..url.start()], url.as_str(), &text[url.end()..]);
        Some(url.start()..done)
    })
}

/// How much of the text `after` a `url` is the rest of its path.
fn path_len(before: &str, url: &str, after: &str) -> usize {
    let is_in_prose = before.ends_with(|c| !Spacing::of_char(c).is_spaced()) || after.starts_with(PARTICLES);
    if !url.ends_with(['/', '=', '#', '_', '-']) || is_in_prose && is_host(url) {
        return 0;
    }
    let path = if is_in_prose { &PATH_IN_PROSE } else { &PATH };
    path.find(after).map_or(0, |path| path.len())
}

/// Whether `url` has no path or query so far.
fn is_host(url: &str) -> bool {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    !rest.trim_end_matches('/').contains(['/', '?'])
}
