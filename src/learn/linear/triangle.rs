//! Cholesky's decomposition, a row at a time.
//!
//! nalgebra's own allocates for each matrix, and cannot be stopped. A stream must solve for its missing tags without
//! allocating, and a fit on 1,000 tags must be able to stop. So this one grows by nalgebra's triangular solves, in memory
//! that is reserved once. Unlike nalgebra's it refuses no matrix, so it suits only those that have a ridge.

use nalgebra::{DMatrix, DVectorViewMut};

use super::matrix;
use crate::base::{Control, Result, memory};

/// Rounding can leave a pivot at or below zero. The callers' ridges keep true ones far above this.
const LEAST_PIVOT: f64 = 1e-7;

/// The upper triangle U of a positive definite matrix Uᵀ U.
#[derive(Debug)]
pub(crate) struct Triangle {
    size: usize,
    upper: DMatrix<f64>,
}

impl Triangle {
    /// An empty triangle with room for `most` rows.
    pub fn with_room(most: usize) -> Result<Self> {
        Ok(Self { size: 0, upper: matrix(most, |_, _| 0.0)? })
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
        let (earlier, mut column) = self.upper.columns_range_pair_mut(..size, size);
        let mut above = column.rows_mut(0, size);
        (0..size).for_each(|at| above[at] = entry(at));
        earlier.rows(0, size).tr_solve_upper_triangular_unchecked_mut(&mut above);
        column[size] = (entry(size) - above.norm_squared()).max(LEAST_PIVOT).sqrt();
        self.size += 1;
    }

    /// Replaces b by the x for which the matrix times x is b.
    pub fn solve(&self, side: &mut [f64]) {
        let (upper, mut side) =
            (self.upper.view_range(..self.size, ..self.size), DVectorViewMut::from_slice(side, self.size));
        upper.tr_solve_upper_triangular_unchecked_mut(&mut side);
        upper.solve_upper_triangular_unchecked_mut(&mut side);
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

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::base::Rng;
    use crate::learn::linear::Cholesky;

    #[test]
    fn the_inverse_is_that_of_the_whole_decomposition() {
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
