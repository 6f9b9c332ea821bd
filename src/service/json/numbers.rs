//! Writes a number's digits without a branch on how many there are, which no predictor can guess
//! for token ids.

use std::io::Write;

/// Seven digits and a comma fill a `u64`.
const SHORT: u32 = 10_000_000;

/// Appends `number` and a comma.
#[inline]
pub fn push_number(number: u32, out: &mut Vec<u8>) {
    if number >= SHORT {
        return push_long_number(number, out);
    }
    let digits = eight_digits(number) >> 8;
    let leading_zeros = (digits | 1 << 48).trailing_zeros() / 8;
    let text = (digits | u64::from_le_bytes(*b"0000000,")) >> (8 * leading_zeros);
    let len = out.len() + 8 - leading_zeros as usize;
    out.extend_from_slice(&text.to_le_bytes());
    out.truncate(len);
}

#[cold]
fn push_long_number(number: u32, out: &mut Vec<u8>) {
    write!(out, "{number},").expect("a vector takes any bytes");
}

/// One decimal digit a byte, the most significant first in memory. Each round halves all the lanes
/// at once, dividing by a multiplication and a shift.
#[inline]
fn eight_digits(number: u32) -> u64 {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | (twos - 10 * tens) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_number_is_written_as_the_standard_library_writes_it() {
        let (mut fast, mut plain) = (Vec::new(), Vec::new());
        for number in (0..=SHORT).chain([u32::MAX]) {
            fast.clear();
            plain.clear();
            push_number(number, &mut fast);
            push_long_number(number, &mut plain);
            assert_eq!(fast, plain);
        }
    }
}
