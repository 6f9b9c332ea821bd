//! Codes files that are broken.

use super::codes::Codes;
use crate::files::File;

#[test]
fn broken_codes_are_refused_with_their_line() {
    for (contents, message) in [
        ("", "codes: there are no merges in this file"),
        ("#version: 0.3\na b\n", "codes:1: unknown version `0.3`, expected 0.1 or 0.2"),
        ("#version: 0.2\na b\n\nab\n", "codes:4: expected two symbols with one space between them"),
        ("a b 7\nab c\n", "codes:2: expected two symbols and a count, as on the first line"),
    ] {
        let file = File { path: "codes".into(), contents: contents.to_owned() };
        assert_eq!(Codes::parse(&file).err().unwrap().to_string(), message);
    }
}
