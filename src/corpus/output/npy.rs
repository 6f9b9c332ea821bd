//! NumPy's format for an array of one dimension: a header, and then the items in little-endian order.

/// Room for any length, so that the header can be written last. NumPy wants a multiple of 64.
pub const HEADER_BYTES: usize = 128;
/// Offsets are signed, since NumPy makes a float of a sum of `uint64` and a signed integer.
pub const OFFSET_BYTES: usize = size_of::<i64>();

/// For a file of this `length`, with items of a `kind`, `u` or `i`, and of `item_bytes`.
pub fn header(kind: char, item_bytes: usize, length: u64) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    const TEXT_BYTES: usize = HEADER_BYTES - MAGIC.len() - size_of::<u16>();
    let items = items(item_bytes, length);
    let text = format!("{{'descr': '<{kind}{item_bytes}', 'fortran_order': False, 'shape': ({items},), }}");
    let padded = format!("{text:<width$}\n", width = TEXT_BYTES - 1);
    [MAGIC, &(TEXT_BYTES as u16).to_le_bytes(), padded.as_bytes()].concat()
}

/// How many a file of this `length` holds.
pub fn items(item_bytes: usize, length: u64) -> u64 {
    length.saturating_sub(HEADER_BYTES as u64) / item_bytes as u64
}

/// Adds `base` to each of the `offsets`.
pub fn shift(offsets: &mut [u8], base: u64) {
    for offset in offsets.as_chunks_mut::<OFFSET_BYTES>().0 {
        *offset = (u64::from_le_bytes(*offset) + base).to_le_bytes();
    }
}
