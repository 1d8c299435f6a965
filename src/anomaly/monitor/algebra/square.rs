//! A matrix with a row and a column for each tag.

use fearless_simd::Level;
use serde::{Deserialize, Serialize};

use super::lanes::{check_numbers, padded};
use super::rounded::STEPS;
use crate::base::envelope::list;
use crate::base::{Result, memory};
use crate::learn::nn::{IntegerMatrix, add_product};

/// The ridges keep every fitted entry far below this.
const LARGEST_ENTRY: f32 = 1e6;

/// Its rows are padded with zeros.
#[derive(Debug)]
pub struct Square {
    tags: usize,
    cells: Vec<f32>,
}

/// The entries, row after row and without padding.
#[derive(Serialize, Deserialize)]
pub struct StoredSquare(#[serde(deserialize_with = "list")] Vec<f32>);

impl Square {
    pub fn from_fn(tags: usize, mut entry: impl FnMut(usize, usize) -> f64) -> Result<Self> {
        let width = padded(tags);
        let mut cells = memory::filled(0.0, tags * width)?;
        for (row, cells) in cells.chunks_exact_mut(width).enumerate() {
            for (column, cell) in cells[..tags].iter_mut().enumerate() {
                *cell = (entry(row, column) as f32).clamp(-LARGEST_ENTRY, LARGEST_ENTRY);
            }
        }
        Ok(Self { tags, cells })
    }

    /// A padded row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        let width = padded(self.tags);
        &self.cells[row * width..][..width]
    }

    /// The matrix in integers, for [`RoundedRows`](super::RoundedRows).
    pub fn rounded(&self) -> Result<IntegerMatrix> {
        IntegerMatrix::new([1, self.tags, self.tags], 1.0 / STEPS, |_, row, column| self.row(row)[column])
    }

    /// Writes the product of some padded rows and this matrix.
    #[inline]
    pub fn product(&self, rows: &[f32], products: &mut [f32]) {
        products.fill(0.0);
        add_product(Level::new(), rows, &self.cells, padded(self.tags), products);
    }

    pub fn to_stored(&self) -> Result<StoredSquare> {
        let tags = self.tags;
        memory::collect((0..tags * tags).map(|at| self.row(at / tags)[at % tags])).map(StoredSquare)
    }

    pub fn from_stored(StoredSquare(cells): StoredSquare, tags: usize) -> Result<Self> {
        check_numbers(&cells, tags * tags, -LARGEST_ENTRY, LARGEST_ENTRY, "entries of a matrix")?;
        Self::from_fn(tags, |row, column| cells[row * tags + column].into())
    }
}
