//! Recognizes what a failed download leaves in place of a model's file. Some of it would pass for a
//! vocabulary, and the rest would get a message about the wrong thing.

const SIGNATURES: [(&str, &str); 3] = [
    ("version https://git-lfs", "this is a Git LFS pointer, not the file itself; run `git lfs pull`"),
    ("<!doctype html", "this is a web page, not a model's file; download the raw file"),
    ("<html", "this is a web page, not a model's file; download the raw file"),
];

pub fn check(contents: &[u8]) -> Result<(), &'static str> {
    let start = contents.trim_ascii_start();
    let starts_with =
        |magic: &str| start.get(..magic.len()).is_some_and(|it| it.eq_ignore_ascii_case(magic.as_bytes()));
    match SIGNATURES.iter().find(|(magic, _)| starts_with(magic)) {
        Some((_, cause)) => Err(cause),
        None if start.is_empty() => Err("this file is empty"),
        None => Ok(()),
    }
}
