//! Opens and closes lists and objects whose values each have a comma after them.

#[inline]
pub fn close(bracket: u8, out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

/// Appends a key with a list, whose values `push` appends.
#[inline]
pub fn push_list(opening: &str, out: &mut Vec<u8>, push: impl FnOnce(&mut Vec<u8>)) {
    out.extend_from_slice(opening.as_bytes());
    push(out);
    close(b']', out);
    out.push(b',');
}
