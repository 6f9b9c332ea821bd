//! Finds a place in a sorted list in constant time. Each segment asks dozens of times, and binary
//! searches of whole lists took a quarter of a page's time.

/// Positions share a bucket if they differ only in this many low bits.
const BUCKET_BITS: u32 = 6;

/// For each bucket, how many of the list's positions come before it. The default searches the whole list.
#[derive(Default)]
pub struct PositionIndex(Vec<u32>);

impl PositionIndex {
    /// `positions` ascend.
    pub fn new(positions: impl ExactSizeIterator<Item = u32>) -> Self {
        let (mut firsts, len) = (Vec::new(), positions.len() as u32);
        for (position, index) in positions.zip(0..) {
            firsts.resize(firsts.len().max((position >> BUCKET_BITS) as usize + 1), index);
        }
        firsts.push(len);
        Self(firsts)
    }

    /// How many of `items` have their `position` before `at`.
    #[inline]
    pub fn count_before<T>(&self, items: &[T], at: u32, position: impl Fn(&T) -> u32) -> usize {
        let bucket = match self.0.get((at >> BUCKET_BITS) as usize..) {
            Some(&[first, next, ..]) => first as usize..next as usize,
            _ if self.0.is_empty() => 0..items.len(),
            _ => return items.len(),
        };
        bucket.start + items[bucket].partition_point(|item| position(item) < at)
    }
}
