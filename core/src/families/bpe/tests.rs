//! Codes files that are broken.

use super::codes::Codes;
use crate::files::File;

#[test]
fn broken_codes_are_refused_with_their_line() {
    for (contents, message) in [
        ("", "codes: this file has no BPE merges; use the codes file that BPE training wrote"),
        (
            "#version: 0.3\na b\n",
            "codes:1: this BPE codes file has version `0.3`, but tokend reads only versions 0.1 and 0.2",
        ),
        (
            "#version: 0.2\na b\n\nab\n",
            "codes:4: this line must be a BPE merge: two symbols with one space between them",
        ),
        ("a b 7\nab c\n", "codes:2: this line must have two symbols and a count, as the first line does"),
    ] {
        let file = File { path: "codes".into(), contents: contents.to_owned() };
        assert_eq!(Codes::parse(&file).err().unwrap().to_string(), message);
    }
}
