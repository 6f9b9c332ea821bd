//! Finds URLs, in time linear in the text.
//!
//! Chinese, Japanese, Thai or a Korean particle may follow a URL without a space, and may also be
//! its path. Such letters belong to the URL where they start one of its parts, as in `/wiki/東京`.

use std::iter;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::document::characters::is_spaced_letter;
use crate::document::spacing::Spacing;

const ASIAN: &str = r"\p{Han}\p{Hira}\p{Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}";
/// After a URL, these start the rest of a Japanese sentence.
const PARTICLES: [char; 7] = ['を', 'に', 'で', 'は', 'が', 'へ', 'の'];

/// Without a scheme or a path, only these make a link. Others, such as `it` and `to`, are often words.
const TOP_LEVEL_DOMAINS: &str = "ai app au biz br ca ch cn co com cz de dev dk edu es eu fi fr gov info int io jp kr \
    net nl nz org pl pt ru se tv uk xyz";

static URL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u: https?:// | ftp:// | \b www\. )", ASIAN));
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[A-Za-z0-9][-A-Za-z0-9]*\.)+([a-z]{2,})(?::[0-9]+)?").expect("a test compiles it")
});
static PLAIN_PATH: LazyLock<Regex> = LazyLock::new(|| pattern("^", ASIAN));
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
    with_scheme(text).chain(without_scheme(text))
}

/// Such as `shop.example.com/help`. Few dots stand before a small letter, so the search starts at those.
fn without_scheme(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (is_in_host, mut done) = (|c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '.'), 0);
    let dots = memchr::memchr_iter(b'.', text.as_bytes());
    dots.filter(|dot| text.as_bytes().get(dot + 1).is_some_and(u8::is_ascii_lowercase)).filter_map(move |dot| {
        let before = text.get(done..dot)?.trim_end_matches(is_in_host);
        let start = text.len() - text[done + before.len()..].trim_start_matches(['-', '.']).len();
        done = text.len() - text[dot..].trim_start_matches(is_in_host).len();
        let host = HOST.captures(&text[start..])?;
        let (mut end, is_in_word) = (start + host[0].len(), |c| is_spaced_letter(c) || matches!(c, '@' | '_'));
        let has_path = text[end..].starts_with('/');
        let is_known = has_path || TOP_LEVEL_DOMAINS.split(' ').any(|known| *known == host[1]);
        if !is_known || before.ends_with(|c| is_in_word(c) || c == '/') || text[end..].starts_with(is_in_word) {
            return None;
        }
        if has_path {
            end += PLAIN_PATH.find(&text[end..]).map_or(0, |path| path.len());
            end += path_len(&text[..start], &text[start..end], &text[end..]);
        }
        done = done.max(end);
        Some(start..end)
    })
}

fn with_scheme(text: &str) -> impl Iterator<Item = Range<usize>> {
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
