//! A normalizer's output, with the way back to its input.

use std::iter;

/// A text made from another. When asked to, it records for each of its bytes the position in the
/// source that it came from.
///
/// Rewriting `ﬁx` (4 bytes) as `fix` gives the origins `[0, 0, 3]`, and `4` for the end.
#[derive(Default)]
pub struct Rewritten {
    text: String,
    origins: Vec<u32>,
    tracking: bool,
}

impl Rewritten {
    /// Starts a new text. Origins are recorded only with `tracking`.
    pub fn reset(&mut self, tracking: bool) {
        self.text.clear();
        self.origins.clear();
        self.tracking = tracking;
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Appends `text`, which stands unchanged in the source at `origin`.
    #[inline]
    pub fn copy(&mut self, text: &str, origin: usize) {
        self.text.push_str(text);
        if self.tracking {
            self.origins.extend(origin as u32..(origin + text.len()) as u32);
        }
    }

    /// Appends `c`, which replaces something in the source at `origin`.
    #[inline]
    pub fn put(&mut self, c: char, origin: usize) {
        self.text.push(c);
        if self.tracking {
            self.origins.extend(iter::repeat_n(origin as u32, c.len_utf8()));
        }
    }

    /// Removes the trailing spaces. Returns the origin of the first one, if that is recorded.
    pub fn trim_end(&mut self) -> Option<usize> {
        let kept = self.text.trim_end_matches(' ').len();
        let origin = self.origins.get(kept).map(|&origin| origin as usize);
        self.text.truncate(kept);
        self.origins.truncate(kept);
        origin
    }

    /// Closes the text, whose end corresponds to `origin`.
    pub fn finish(&mut self, origin: usize) {
        if self.tracking {
            self.origins.push(origin as u32);
        }
    }

    /// The source position of the character at `at`, or of the end.
    #[inline]
    pub fn origin(&self, at: usize) -> u32 {
        self.origins[at]
    }
}
