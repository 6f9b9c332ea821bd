//! Finds the placeholders of format strings and template languages.

use std::sync::LazyLock;

use regex::{Match, Regex};

/// Braces; i18next's nesting; Windows's variables; printf, with the additions of Python, Java, gettext
/// and strftime; Qt's numbers.
pub static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) [$%]? (?: \{\{\{ [^{}\n]* \}\}\} | \{\{ [^{}\n]* \}\} | \{ [^{}\n]* \} )
        | \$t\( [^()\n]* \)
        | %% | % [A-Z] [A-Z_]{2,} %
        | % (?: \( [A-Za-z0-9_]+ \) | [0-9]+ \$ )? [-+\#']* (?: [0-9]+ | \* (?: [0-9]+ \$ )? )?
          (?: \. (?: [0-9]+ | \* (?: [0-9]+ \$ )? ) )?
          (?: <PRI [A-Za-z0-9]+ > | (?: hh? | ll? | [Lqjzt] | I64 )? [@aAbBcCdeEfFgGHimMnoprsSuxXyY] )
        | % L? [1-9] [0-9]* (?: [.,] [0-9]+ )?";
    Regex::new(pattern).expect("a test compiles it")
});

/// Whether a match is the sign of a percentage: `5%off`, `5%-os`, or `%50` as Turkish writes it.
pub fn is_percentage(text: &str, found: &Match) -> bool {
    let (before, after) = (&text[..found.start()], &text[found.end()..]);
    let Some(rest) = found.as_str().strip_prefix('%') else { return false };
    let follows_number = before.trim_end_matches([' ', '\u{A0}', '\u{202F}']).ends_with(|c: char| c.is_ascii_digit());
    let is_word = rest.trim_start_matches(['-', '\'']).bytes().all(|byte| byte.is_ascii_alphabetic())
        && (after.starts_with(char::is_alphabetic) || rest.starts_with(['-', '\'']));
    let is_number = rest.len() > 1 && rest.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    follows_number && is_word || is_number
}
