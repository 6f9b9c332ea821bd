//! What a path through a text costs: each word's own cost, and that of connecting it to the next.

/// One reading of a word. Its ids say how it connects to either side.
#[derive(Clone, Copy)]
pub struct Entry {
    pub left_id: u16,
    pub right_id: u16,
    pub cost: i16,
}

impl Entry {
    pub fn ids(&self) -> [u16; 2] {
        [self.left_id, self.right_id]
    }
}

/// The cost of putting one word after another.
pub struct Matrix {
    costs: Vec<i16>,
    right_ids: usize,
}

impl Matrix {
    pub fn new(costs: Vec<i16>, right_ids: usize) -> Self {
        Self { costs, right_ids }
    }

    /// How many right ids the matrix has, and how many left ones.
    pub fn sides(&self) -> [usize; 2] {
        [self.right_ids, self.costs.len() / self.right_ids]
    }

    pub fn connects(&self, entry: &Entry) -> bool {
        let [rights, lefts] = self.sides();
        usize::from(entry.right_id) < rights && usize::from(entry.left_id) < lefts
    }

    /// The costs for a word with `left_id`, by the right id of the word before it.
    #[inline]
    pub fn row(&self, left_id: u16) -> &[i16] {
        &self.costs[usize::from(left_id) * self.right_ids..][..self.right_ids]
    }
}
