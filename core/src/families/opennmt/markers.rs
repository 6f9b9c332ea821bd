//! The characters that mean something in OpenNMT's tokens, and how a text's own are kept apart.

pub const JOINER: &str = "￭";
pub const SPACER: &str = "▁";
/// Comes before each feature of a token.
pub const FEATURE: char = '￨';
pub const OPEN: char = '｟';
pub const CLOSE: char = '｠';
/// Comes before the hexadecimal digits of an escaped character.
pub const ESCAPE: char = '％';
pub const ESCAPE_DIGITS: usize = 4;

/// What is written for a character that could be taken for a marker.
pub fn substitute(c: char) -> Option<char> {
    match c {
        '▁' => Some('_'),
        '￭' => Some('■'),
        FEATURE => Some('│'),
        ESCAPE => Some('%'),
        '＃' => Some('#'),
        '：' => Some(':'),
        _ => None,
    }
}

/// `％0020` for a space. Only separators are escaped, and four digits hold them all.
pub fn escape(c: char) -> impl Iterator<Item = char> {
    let digits = (0..ESCAPE_DIGITS).rev().filter_map(move |digit| char::from_digit(c as u32 >> (4 * digit) & 15, 16));
    [ESCAPE].into_iter().chain(digits)
}

/// Appends `token`, with a character for each escape.
pub fn push_unescaped(token: &str, text: &mut String) {
    let mut parts = token.split(ESCAPE);
    text.extend(parts.next());
    for part in parts {
        let escaped = part.split_at_checked(ESCAPE_DIGITS).and_then(|(digits, rest)| Some((unescape(digits)?, rest)));
        let (c, rest) = escaped.unwrap_or((ESCAPE, part));
        text.push(c);
        text.push_str(rest);
    }
}

fn unescape(digits: &str) -> Option<char> {
    let c = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
    (c != '\0' && escape(c).skip(1).eq(digits.chars())).then_some(c)
}

/// Whether `token` has brackets with something between them.
pub fn holds_placeholder(token: &str) -> bool {
    token.split_once(OPEN).is_some_and(|(_, rest)| rest.chars().skip(1).any(|c| c == CLOSE))
}
