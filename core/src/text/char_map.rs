//! A table with a value for every character.

use std::ops::BitOrAssign;

const PAGE: usize = 256;
const PAGES: usize = char::MAX as usize / PAGE + 1;

/// A lookup is two loads, with no branch on the character. Blocks never written share one page.
pub struct CharMap<T> {
    page_of: Box<[u16; PAGES]>,
    pages: Vec<[T; PAGE]>,
}

impl<T: Copy> CharMap<T> {
    pub fn new(default: T) -> Self {
        Self { page_of: Box::new([0; PAGES]), pages: vec![[default; PAGE]] }
    }

    #[inline]
    pub fn get(&self, c: char) -> T {
        self.pages[usize::from(self.page_of[c as usize / PAGE])][c as usize % PAGE]
    }

    /// Gives each character the union of the flags whose ranges hold it.
    pub fn from_flags(flags: &[(T, &[(u32, u32)])]) -> Self
    where
        T: Default + BitOrAssign,
    {
        let mut map = Self::new(T::default());
        flags.iter().for_each(|&(flag, ranges)| map.update(ranges, |value| *value |= flag));
        map
    }

    /// Applies `change` to the value of each character in the inclusive `ranges` of code points.
    pub fn update(&mut self, ranges: &[(u32, u32)], change: impl Fn(&mut T)) {
        let chars = ranges.iter().flat_map(|&(first, last)| first..=last).filter_map(char::from_u32);
        chars.for_each(|c| change(self.get_mut(c)));
    }

    pub fn get_mut(&mut self, c: char) -> &mut T {
        let page = &mut self.page_of[c as usize / PAGE];
        if *page == 0 {
            *page = self.pages.len() as u16;
            self.pages.push(self.pages[0]);
        }
        &mut self.pages[usize::from(*page)][c as usize % PAGE]
    }
}
