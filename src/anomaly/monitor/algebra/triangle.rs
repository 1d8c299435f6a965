//! Cholesky's decomposition, a row at a time.
//!
//! `learn::linear` allocates for each matrix, and cannot be stopped. A stream must solve for its missing tags without
//! allocating, and a fit on 1,000 tags must be able to stop, so this one grows by rows in memory that is reserved once.

use crate::base::{Control, Result, memory};

/// Rounding can leave a pivot at or below zero. The ridges keep true ones far above this.
const LEAST_PIVOT: f64 = 1e-7;

/// The lower triangle L of a positive definite matrix L Lᵀ, with its rows packed end to end.
#[derive(Debug)]
pub struct Triangle {
    size: usize,
    cells: Vec<f64>,
}

impl Triangle {
    /// An empty triangle with room for `most` rows.
    pub fn with_room(most: usize) -> Result<Self> {
        Ok(Self { size: 0, cells: memory::filled(0.0, start(most))? })
    }

    /// Decomposes a matrix, of which only the lower triangle is read.
    pub fn of(size: usize, entry: impl Fn(usize, usize) -> f64, control: &Control) -> Result<Self> {
        let mut triangle = Self::with_room(size)?;
        for row in 0..size {
            control.check()?;
            triangle.add_row(|column| entry(row, column));
        }
        Ok(triangle)
    }

    pub fn clear(&mut self) {
        self.size = 0;
    }

    /// Takes the matrix's next row, up to its diagonal.
    pub fn add_row(&mut self, entry: impl Fn(usize) -> f64) {
        let size = self.size;
        let (earlier, rest) = self.cells.split_at_mut(start(size));
        let (row, pivot) = rest[..=size].split_at_mut(size);
        row.iter_mut().enumerate().for_each(|(column, cell)| *cell = entry(column));
        forward(earlier, row);
        pivot[0] = (entry(size) - wide_dot(row, row)).max(LEAST_PIVOT).sqrt();
        self.size += 1;
    }

    /// Replaces b by the x for which the matrix times x is b.
    pub fn solve(&self, side: &mut [f64]) {
        forward(&self.cells, side);
        for row in (0..self.size).rev() {
            let cells = &self.cells[start(row)..][..=row];
            let known = side[row] / cells[row];
            side[row] = known;
            side[..row].iter_mut().zip(cells).for_each(|(side, cell)| *side -= known * cell);
        }
    }

    /// The inverse of the matrix, row after row.
    pub fn inverse(&self, control: &Control) -> Result<Vec<f64>> {
        let mut inverse = memory::filled(0.0, self.size * self.size)?;
        for (row, cells) in inverse.chunks_exact_mut(self.size).enumerate() {
            control.check()?;
            cells[row] = 1.0;
            self.solve(cells);
        }
        Ok(inverse)
    }
}

/// Where a row starts among the cells.
fn start(row: usize) -> usize {
    row * (row + 1) / 2
}

/// Replaces b by L⁻¹ b.
fn forward(cells: &[f64], side: &mut [f64]) {
    for row in 0..side.len() {
        let cells = &cells[start(row)..][..=row];
        side[row] = (side[row] - wide_dot(&cells[..row], &side[..row])) / cells[row];
    }
}

/// The sum of the products of two rows in double precision. Several partial sums hide the latency of an addition.
#[inline]
pub fn wide_dot(one: &[f64], other: &[f64]) -> f64 {
    const SUMS: usize = 8;
    let ((one, one_rest), (other, other_rest)) = (one.as_chunks::<SUMS>(), other.as_chunks::<SUMS>());
    let rest: f64 = one_rest.iter().zip(other_rest).map(|(one, other)| one * other).sum();
    if one.is_empty() {
        return rest;
    }
    let mut sums = [0.0; SUMS];
    for (one, other) in one.iter().zip(other) {
        for at in 0..SUMS {
            sums[at] += one[at] * other[at];
        }
    }
    rest + sums.iter().sum::<f64>()
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::base::Rng;
    use crate::learn::linear::Cholesky;

    #[test]
    fn the_inverse_is_that_of_nalgebra() {
        let mut rng = Rng::new(1);
        for size in [1, 2, 9, 21] {
            let rows = Array2::from_shape_fn((size, 2 * size), |_| rng.normal());
            let matrix = Array2::from_shape_fn((size, size), |(a, b)| (&rows.row(a) * &rows.row(b)).sum());
            let triangle = Triangle::of(size, |a, b| matrix[(a, b)], Control::NONE).unwrap();
            let expected = Cholesky::new(matrix.view()).unwrap().inverse().unwrap();
            for (found, expected) in triangle.inverse(Control::NONE).unwrap().iter().zip(&expected) {
                assert!((found - expected).abs() < 1e-10, "{found} is not {expected}");
            }
        }
    }
}
