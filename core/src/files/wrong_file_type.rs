//! Recognizes what a failed download leaves in place of a model's file. Some of it would pass for a
//! vocabulary, and the rest would get a message about the wrong thing.

pub fn check(contents: &[u8]) -> Result<(), &'static str> {
    if starts_with(contents, "version https://git-lfs") {
        Err("this is a Git LFS pointer, not the file itself; run `git lfs pull`")
    } else if is_web_page(contents) {
        Err("this is a web page, not a model file; download the raw file")
    } else if contents.trim_ascii_start().is_empty() {
        Err("this file is empty; download or copy it again")
    } else {
        Ok(())
    }
}

pub fn is_web_page(contents: &[u8]) -> bool {
    let contents = contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(contents);
    starts_with(contents, "<!doctype html") || starts_with(contents, "<html")
}

fn starts_with(contents: &[u8], magic: &str) -> bool {
    contents.trim_ascii_start().get(..magic.len()).is_some_and(|start| start.eq_ignore_ascii_case(magic.as_bytes()))
}
