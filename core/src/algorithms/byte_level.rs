//! Byte-level BPE writes each byte as one printable character, so that its tokens are text.

pub const QWEN: &str =
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

/// A printable byte of Latin-1 stands for itself. The others take the characters from U+0100 on, in order.
pub fn char_of(byte: u8) -> char {
    let code = match u32::from(byte) {
        code @ 0..=0x20 => code + 0x100,
        code @ 0x7f..=0xa0 => code + 0xa2,
        0xad => 0x143,
        code => code,
    };
    char::from_u32(code).expect("it is below the surrogates")
}
