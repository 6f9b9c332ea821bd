//! Regular expressions as Python reads them, since that is what a config's patterns were written
//! for. The two syntaxes mostly agree, and what does not is spelled anew.

use fancy_regex::{Error, Regex, RegexBuilder};

/// Python leaves out combining marks, and takes in fractions and superscripts.
const WORD: &str = r"\p{L}\p{N}_";
const SPACE: &str = r"\s\x1c-\x1f";
/// Each place that a search passes takes a few steps, and a text may have a million places.
const MOST_STEPS_BACK: usize = 16 << 20;

/// Compiles a pattern of Python's `re`. A search with it fails if it backtracks too far.
pub fn compile(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(&respell(pattern)).backtrack_limit(MOST_STEPS_BACK).build().map_err(|error| match error {
        // The position is one in the new spelling, which the user has never seen.
        Error::ParseError(_, cause) => format!("`{pattern}` is not a pattern: {cause}"),
        error => format!("`{pattern}` is not a pattern: {error}"),
    })
}

fn respell(pattern: &str) -> String {
    let (mut chars, mut spelled, mut in_class) = (pattern.chars().peekable(), String::new(), false);
    while let Some(next) = chars.next() {
        match (next, in_class) {
            ('\\', _) => spelled += &chars.next().map_or(r"\".into(), |letter| escape(letter, in_class)),
            ('[', false) => {
                in_class = true;
                spelled.push('[');
                spelled.extend(['^', ']'].map(|first| chars.next_if_eq(&first)).into_iter().flatten());
            }
            (']', true) => {
                in_class = false;
                spelled.push(']');
            }
            // Python has no nested classes, nor operations on them.
            ('[' | '&' | '~', true) => spelled.extend(['\\', next]),
            ('$', false) => spelled += r"(?:$|(?=\n\z))",
            _ => spelled.push(next),
        }
    }
    spelled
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
