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
    /// The column of each right id of the dictionary's files.
    columns: Vec<u16>,
}

impl Matrix {
    pub fn new(costs: Vec<i16>, right_ids: usize) -> Self {
        Self { costs, right_ids, columns: (0..right_ids).map(|id| id as u16).collect() }
    }

    /// Puts the columns of the right ids with the highest `weights` first, after that of the text's start. A row takes
    /// hundreds of cache lines, and most lookups then go to a few.
    pub fn sort_columns(&mut self, weights: &[f32]) {
        let mut ids = Vec::from_iter(0..self.right_ids);
        ids[1..].sort_by(|&one, &other| weights[other].total_cmp(&weights[one]));
        let mut unsorted = vec![0; self.right_ids];
        for row in self.costs.chunks_exact_mut(self.right_ids) {
            unsorted.copy_from_slice(row);
            row.iter_mut().zip(&ids).for_each(|(cost, &id)| *cost = unsorted[id]);
        }
        ids.iter().enumerate().for_each(|(column, &id)| self.columns[id] = column as u16);
    }

    /// `entry` with its column for its right id.
    pub fn renumbered(&self, entry: Entry) -> Entry {
        Entry { right_id: self.columns[usize::from(entry.right_id)], ..entry }
    }

    /// How many right ids the matrix has, and how many left ones.
    pub fn sides(&self) -> [usize; 2] {
        [self.right_ids, self.costs.len() / self.right_ids]
    }

    pub fn connects(&self, entry: &Entry) -> bool {
        let [rights, lefts] = self.sides();
        usize::from(entry.right_id) < rights && usize::from(entry.left_id) < lefts
    }

    /// The costs for a word with `left_id`, by the column of the word before it.
    #[inline]
    pub fn row(&self, left_id: u16) -> &[i16] {
        &self.costs[usize::from(left_id) * self.right_ids..][..self.right_ids]
    }
}
