//! Byte-level BPE writes each byte as one printable character, so that its tokens are text.

use crate::text::Buffer;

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

fn byte_of(c: char) -> Option<u8> {
    match u32::from(c) {
        code @ (0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff) => Some(code as u8),
        code @ 0x100..=0x120 => Some((code - 0x100) as u8),
        code @ 0x121..=0x142 => Some((code - 0xa2) as u8),
        0x143 => Some(0xad),
        _ => None,
    }
}

/// Appends the bytes that `token` stands for. A token with any other character stands for itself.
/// Returns whether it had none.
pub fn append_bytes(token: &str, bytes: &mut Buffer) -> bool {
    let start = bytes.len();
    let is_byte_level = token.chars().all(|c| byte_of(c).map(|byte| bytes.push(byte)).is_some());
    if !is_byte_level {
        bytes.truncate(start);
        bytes.extend_from_slice(token.as_bytes());
    }
    is_byte_level
}

#[cfg(test)]
mod tests {
    use tokenizers::pre_tokenizers::byte_level::ByteLevel;

    use super::*;

    #[test]
    fn each_byte_has_a_character_of_the_librarys_alphabet() {
        let alphabet = ByteLevel::alphabet();
        assert!((0..=255).all(|byte| alphabet.contains(&char_of(byte)) && byte_of(char_of(byte)) == Some(byte)));
    }
}
