//! Opens and closes lists and objects whose values each have a comma after them.

use crate::text::Buffer;

#[inline]
pub fn close(bracket: u8, out: &mut Buffer) {
    out.strip(b',');
    out.push(bracket);
}

/// Appends a key with a list, whose values `push` appends.
#[inline]
pub fn push_list(opening: &str, out: &mut Buffer, push: impl FnOnce(&mut Buffer)) {
    out.extend_from_slice(opening.as_bytes());
    push(out);
    close(b']', out);
    out.push(b',');
}
