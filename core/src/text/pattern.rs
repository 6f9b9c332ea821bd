//! Regular expressions as Python reads them, since that is what a config's patterns were written for.
//! The two syntaxes mostly agree, and the rest is translated.

use fancy_regex::{Error, Regex, RegexBuilder};

/// Python leaves out combining marks, and takes in fractions and superscripts.
const WORD: &str = r"\p{L}\p{N}_";
const SPACE: &str = r"\s\x1c-\x1f";
/// A search takes a few steps at each position, and a text may have a million positions.
const BACKTRACK_LIMIT: usize = 16 << 20;

/// Compiles a pattern of Python's `re`. A search with it fails if it backtracks too far.
pub fn compile(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(&translate(pattern)).backtrack_limit(BACKTRACK_LIMIT).build().map_err(|error| match error {
        // The position is in the translated pattern, which the user has never seen.
        Error::ParseError(_, cause) => format!("`{pattern}` is not a valid regular expression: {cause}"),
        error => format!("`{pattern}` is not a valid regular expression: {error}"),
    })
}

fn translate(pattern: &str) -> String {
    let (mut chars, mut translated, mut in_class) = (pattern.chars().peekable(), String::new(), false);
    while let Some(next) = chars.next() {
        match (next, in_class) {
            ('\\', _) => translated += &chars.next().map_or(r"\".into(), |letter| escape(letter, in_class)),
            ('[', false) => {
                in_class = true;
                translated.push('[');
                translated.extend(['^', ']'].map(|first| chars.next_if_eq(&first)).into_iter().flatten());
            }
            (']', true) => {
                in_class = false;
                translated.push(']');
            }
            // Python has no nested classes, nor operations on them.
            ('[' | '&' | '~', true) => translated.extend(['\\', next]),
            ('$', false) => translated += r"(?:$|(?=\n\z))",
            _ => translated.push(next),
        }
    }
    translated
}

/// What a backslash and `letter` mean.
fn escape(letter: char, in_class: bool) -> String {
    match letter {
        'w' => format!("[{WORD}]"),
        'W' => format!("[^{WORD}]"),
        's' => format!("[{SPACE}]"),
        'S' => format!("[^{SPACE}]"),
        'b' if !in_class => format!("(?:(?<=[{WORD}])(?![{WORD}])|(?<![{WORD}])(?=[{WORD}]))"),
        'B' if !in_class => format!("(?:(?<=[{WORD}])(?=[{WORD}])|(?<![{WORD}])(?![{WORD}]))"),
        'Z' => r"\z".into(),
        '<' | '>' => letter.into(),
        _ => format!(r"\{letter}"),
    }
}

#[cfg(test)]
mod tests {
    use super::compile;

    #[test]
    fn patterns_find_what_python_finds() {
        // Each list is what `re.findall` gives.
        for (pattern, text, expected) in [
            (r"\w+", "कित e\u{301}½_‿", &["क", "त", "e", "½_"][..]),
            (r"[^\W\d]+|[\s-]", "a1\u{1c}é-", &["a", "\u{1c}", "é", "-"]),
            (r"\S+", "a\u{1f}b", &["a", "b"]),
            (r"\be\b|\Bx", "e\u{301} ee ax x", &["e", "x"]),
            (r"\<\w\>", "<a> b", &["<a>"]),
            (r"[][a&&$]+|[^]x]", "[a]&$x", &["[a]&$"]),
            (r"\d$", "1\n2\n", &["2"]),
            (r"(?m)\d$", "1\n2\n", &["1", "2"]),
            (r"\d\Z|\$", "$1\n", &["$"]),
        ] {
            let regex = compile(pattern).unwrap();
            let found: Vec<_> = regex.find_iter(text).map(|found| found.unwrap().as_str()).collect();
            assert_eq!(found, expected, "{pattern}");
        }
    }
}
