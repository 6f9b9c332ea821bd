//! Joins WordPiece tokens into text, cleaning up each one as the reference does.

use crate::algorithms::wordpiece::CONTINUATION;

/// Applied in this order to each token with its leading space, never across tokens.
const CLEANUP: [(&str, &str); 11] = [
    (" .", "."),
    (" ?", "?"),
    (" !", "!"),
    (" ,", ","),
    (" ' ", "'"),
    (" n't", "n't"),
    (" 'm", "'m"),
    (" do not", " don't"),
    (" 's", "'s"),
    (" 've", "'ve"),
    (" 're", "'re"),
];

pub fn join<'t>(tokens: impl Iterator<Item = &'t str>, text: &mut String) {
    for (index, token) in tokens.enumerate() {
        let (space, token) = match token.strip_prefix(CONTINUATION) {
            _ if index == 0 => ("", token),
            Some(rest) => ("", rest),
            None => (" ", token),
        };
        if token.contains(' ') {
            text.push_str(&CLEANUP.iter().fold(format!("{space}{token}"), |token, (from, to)| token.replace(from, to)));
        } else {
            // Without a space inside, a rule can only drop the leading one.
            let drops_space = CLEANUP.iter().any(|(from, _)| token.starts_with(&from[1..]));
            text.extend([if drops_space { "" } else { space }, token]);
        }
    }
}
