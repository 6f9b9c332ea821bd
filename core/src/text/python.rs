//! Python's view of characters, which several references inherit.

/// `str.isspace`, which also takes the four separator controls for white space.
#[inline]
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}
