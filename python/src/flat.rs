//! A batch's columns as NumPy arrays, with the items end to end.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use tokend_core::model::Field;

use crate::chunk::Chunk;
use crate::error::{Error, Result};

pub struct Flat {
    /// Signed, since PyTorch and Spark have little use for unsigned numbers. An added token's word is thus -1.
    columns: Vec<Vec<i32>>,
    /// Where each item starts, and where the last one ends.
    starts: Vec<i64>,
}

pub type FlatArrays<'py> = (Vec<Bound<'py, PyArray1<i32>>>, Bound<'py, PyArray1<i64>>);

impl Flat {
    /// The column of offsets has two numbers for each token.
    pub fn new(chunks: &[Chunk], fields: &[Field]) -> Result<Self> {
        let (mut starts, mut tokens) = (vec![0], 0);
        for Chunk { arrays, .. } in chunks {
            starts.extend(arrays.rows().map(|rows| (tokens + rows.end) as i64));
            tokens += arrays.count();
        }
        let join = |&field| {
            let mut column = Vec::with_capacity(tokens);
            for chunk in chunks {
                match field {
                    _ if !chunk.has_rows(field) => return Err(Error::bad_answer("it lacks a field")),
                    Field::Offsets => {
                        column.extend(chunk.arrays.offsets.iter().flat_map(|it| [it.start as i32, it.end as i32]))
                    }
                    _ => column.extend(chunk.numbers(field).iter().map(|&number| number as i32)),
                }
            }
            Ok(column)
        };
        Ok(Self { columns: fields.iter().map(join).collect::<Result<_>>()?, starts })
    }

    /// NumPy takes over the memory, without a copy.
    pub fn into_arrays(self, py: Python<'_>) -> FlatArrays<'_> {
        (self.columns.into_iter().map(|column| column.into_pyarray(py)).collect(), self.starts.into_pyarray(py))
    }
}
