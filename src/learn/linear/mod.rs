//! Linear algebra on nalgebra: least squares, plain or with lower bounds, and decompositions of symmetric matrices.
//!
//! Each solve or decomposition of n terms costs about n³ operations. nalgebra is built without `std`, so it uses no
//! CPU-specific matrix product, and every platform gives the same bits. Matrices are allocated here and moved into
//! nalgebra, which works in place apart from a few vectors of n numbers.

mod triangle;

use nalgebra::{Const, DMatrix, DVector, DVectorView, Dyn, SMatrix, SVector};
use ndarray::{Array2, ArrayView2};

pub(crate) use self::triangle::Triangle;
use crate::base::{Error, ErrorKind, Result, ensure, memory, sort_places};

/// This share of each diagonal entry is added to it, so that terms which always move together still have a solution.
const JITTER: f64 = 1e-10;
/// A term leaves its bound only if its slope is over this share of the sums behind it. Less is rounding.
const LEAST_SLOPE: f64 = 1e-12;
/// The active-set method frees each term about once. This many tries a term stop it from cycling on rounding errors.
const TRIES_PER_TERM: usize = 4;
/// Iterations of the eigenvalue solver for each row of the matrix. Two or three are usual.
const ITERATIONS_PER_ROW: usize = 60;

/// A weighted least-squares problem, gathered a row at a time as its normal equations.
///
/// A term that is zero in every row gets the weight 0, or its bound. Terms that cannot be told apart share their weight.
///
/// ```
/// use gridlens::learn::linear::LeastSquares;
///
/// let mut line = LeastSquares::new(2)?;
/// for (x, y) in [(0.0, 5.0), (1.0, 3.0), (2.0, 1.0)] {
///     line.add(&[1.0, x], y, 1.0);
/// }
/// let [height, slope] = line.solve()?[..] else { unreachable!() };
/// assert!((height - 5.0).abs() < 1e-8 && (slope + 2.0).abs() < 1e-8);
/// // With no negative weight, the best line is flat.
/// let [height, slope] = line.solve_non_negative()?[..] else { unreachable!() };
/// assert!((height - 3.0).abs() < 1e-8 && slope == 0.0);
/// # Ok::<(), gridlens::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LeastSquares {
    /// XᵀWX. Only its lower triangle is kept up to date.
    gram: DMatrix<f64>,
    /// XᵀWy.
    moments: Vec<f64>,
}

impl LeastSquares {
    /// A problem with no rows yet.
    pub fn new(terms: usize) -> Result<Self> {
        Ok(Self { gram: matrix(terms, |_, _| 0.0)?, moments: memory::filled(0.0, terms)? })
    }

    /// The problem of minimising ½ wᵀ `gram` w − `moments`ᵀ w, such as a Newton step. `gram` is symmetric.
    pub fn from_normal_equations(gram: ArrayView2<f64>, moments: &[f64]) -> Result<Self> {
        assert_eq!(gram.nrows(), moments.len());
        Ok(Self { gram: square(gram)?, moments: memory::collect(moments.iter().copied())? })
    }

    /// Adds a row: the value of each term, the target, and the row's weight.
    pub fn add(&mut self, terms: &[f64], target: f64, weight: f64) {
        let n = self.moments.len();
        assert_eq!(terms.len(), n);
        for (at, column) in self.gram.as_mut_slice().chunks_exact_mut(n.max(1)).enumerate() {
            let factor = weight * terms[at];
            column[at..].iter_mut().zip(&terms[at..]).for_each(|(sum, term)| *sum += factor * term);
            self.moments[at] += factor * target;
        }
    }

    /// Adds the ridge penalty `penalty` × (w − `towards`)² on the weight w of one term.
    pub fn pull(&mut self, term: usize, towards: f64, penalty: f64) {
        self.gram[(term, term)] += penalty;
        self.moments[term] += penalty * towards;
    }

    /// The weights with the least squared error.
    pub fn solve(&self) -> Result<Vec<f64>> {
        let mut weights = memory::filled(0.0, self.moments.len())?;
        self.solve_for(|_| true, &mut weights)?;
        Ok(weights)
    }

    /// The weights with the least squared error of which none is negative.
    pub fn solve_non_negative(&self) -> Result<Vec<f64>> {
        self.solve_at_least(&memory::filled(0.0, self.moments.len())?)
    }

    /// The weights with the least squared error of which none is below its entry in `least`, which may be −∞.
    ///
    /// This is Lawson and Hanson's active-set method. A weight that rests on its bound equals it exactly.
    pub fn solve_at_least(&self, least: &[f64]) -> Result<Vec<f64>> {
        let n = self.moments.len();
        assert_eq!(least.len(), n);
        let mut weights = memory::collect(least.iter().map(|least| least.max(0.0)))?;
        let (mut free, mut goal) = (memory::filled(true, n)?, memory::filled(0.0, n)?);
        for _ in 0..TRIES_PER_TERM * n {
            // Move towards the optimum of the free terms, and bind each one that meets its bound on the way.
            loop {
                goal.copy_from_slice(&weights);
                self.solve_for(|term| free[term], &mut goal)?;
                let share_of_way = |term: usize| (term, (weights[term] - least[term]) / (weights[term] - goal[term]));
                let blocked = (0..n).filter(|&term| goal[term] < least[term]).map(share_of_way);
                let Some((first, share)) = blocked.min_by(|a, b| a.1.total_cmp(&b.1)) else { break };
                for term in 0..n {
                    weights[term] = (weights[term] + share * (goal[term] - weights[term])).max(least[term]);
                }
                (weights[first], free[first]) = (least[first], false);
            }
            weights.copy_from_slice(&goal);
            let rising = (0..n).filter(|&term| !free[term]).filter_map(|term| Some((term, self.rise(term, &weights)?)));
            let Some((term, _)) = rising.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
            free[term] = true;
        }
        Ok(weights)
    }

    fn gram(&self, one: usize, other: usize) -> f64 {
        self.gram[(one.max(other), one.min(other))]
    }

    /// How fast the error falls as a term's weight rises, if it does.
    fn rise(&self, term: usize, weights: &[f64]) -> Option<f64> {
        let parts = weights.iter().enumerate().map(|(other, weight)| self.gram(term, other) * weight);
        let slope = self.moments[term] - parts.clone().sum::<f64>();
        let size = self.moments[term].abs() + parts.map(f64::abs).sum::<f64>();
        (slope > LEAST_SLOPE * size).then_some(slope)
    }

    /// Sets the weights of the free terms to their optimum, with the others as they are.
    fn solve_for(&self, is_free: impl Fn(usize) -> bool, weights: &mut [f64]) -> Result<()> {
        let varies = |term: usize| is_free(term) && self.gram(term, term) != 0.0;
        let terms = memory::collect((0..weights.len()).filter(|&term| varies(term)))?;
        let jittered = |a: usize, b: usize| self.gram(terms[a], terms[b]) * if a == b { 1.0 + JITTER } else { 1.0 };
        let factor = Cholesky::of(matrix(terms.len(), jittered)?)?;
        let mut sides = memory::collect(terms.iter().map(|&term| {
            let held = (0..weights.len()).filter(|&other| !varies(other));
            self.moments[term] - held.map(|other| self.gram(term, other) * weights[other]).sum::<f64>()
        }))?;
        factor.solve(&mut sides);
        ensure!(sides.iter().all(|weight| weight.is_finite()), BadData, "a least-squares fit is not finite");
        terms.iter().zip(sides).for_each(|(&term, weight)| weights[term] = weight);
        Ok(())
    }
}

/// A symmetric, positive definite matrix, such as a covariance, as L Lᵀ with L lower triangular.
#[derive(Clone, Debug)]
pub struct Cholesky(nalgebra::Cholesky<f64, Dyn>);

impl Cholesky {
    /// Factors a matrix, of which only the lower triangle is read. One that is not positive definite is bad data.
    pub fn new(symmetric: ArrayView2<f64>) -> Result<Self> {
        Self::of(square(symmetric)?)
    }

    fn of(symmetric: DMatrix<f64>) -> Result<Self> {
        let factor = nalgebra::Cholesky::new(symmetric).map(Self);
        let factor = factor.filter(|factor| factor.ln_determinant().is_finite());
        factor.ok_or_else(|| Error::new(ErrorKind::BadData, "a covariance is singular or not finite"))
    }

    /// Replaces b by the x for which the matrix times x is b.
    pub fn solve(&self, side: &mut [f64]) {
        let len = side.len();
        self.0.solve_mut(&mut nalgebra::DVectorViewMut::from_slice(side, len));
    }

    /// The inverse of the matrix.
    pub fn inverse(&self) -> Result<Array2<f64>> {
        let mut inverse = matrix(self.0.l_dirty().nrows(), |row, column| f64::from(row == column))?;
        self.0.solve_mut(&mut inverse);
        table(&inverse)
    }

    /// The natural logarithm of the matrix's determinant.
    pub fn ln_determinant(&self) -> f64 {
        let lower = self.0.l_dirty();
        2.0 * (0..lower.nrows()).map(|at| libm::log(lower[(at, at)])).sum::<f64>()
    }
}

/// As [`Cholesky`], for a matrix of a few rows. It allocates nothing, and so suits millions of tiny fits.
#[derive(Clone, Debug)]
pub struct SmallCholesky<const N: usize>(nalgebra::Cholesky<f64, Const<N>>);

impl<const N: usize> SmallCholesky<N> {
    /// Factors a symmetric matrix, unless it is not positive definite. Each row is read from the diagonal on.
    #[inline(always)]
    pub fn new(upper: [[f64; N]; N]) -> Option<Self> {
        let factor = nalgebra::Cholesky::new(SMatrix::<f64, N, N>::from(upper))?;
        (0..N).all(|at| factor.l_dirty()[(at, at)].is_normal()).then_some(Self(factor))
    }

    /// The x for which the matrix times x is `side`.
    #[inline(always)]
    pub fn solve(&self, side: [f64; N]) -> [f64; N] {
        self.0.solve(&SVector::from(side)).into()
    }

    /// x times the inverse of the matrix times x.
    #[inline(always)]
    pub fn squared_distance(&self, x: [f64; N]) -> f64 {
        self.0.l_dirty().solve_lower_triangular_unchecked(&SVector::from(x)).norm_squared()
    }
}

/// The eigenvalues of a symmetric matrix, largest first, and their eigenvectors.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// For a covariance, the variance along each principal axis.
    pub values: Vec<f64>,
    /// A row of length 1 for each value.
    pub vectors: Array2<f64>,
}

impl Eigen {
    /// Decomposes a matrix, of which only the lower triangle is read.
    pub fn new(symmetric: ArrayView2<f64>) -> Result<Self> {
        let (n, symmetric) = (symmetric.nrows(), square(symmetric)?);
        ensure!(n > 0 && symmetric.iter().all(|value| value.is_finite()), BadData, "a matrix is empty or not finite");
        let found = symmetric.try_symmetric_eigen(f64::EPSILON, ITERATIONS_PER_ROW * n);
        let found = found.ok_or_else(|| Error::new(ErrorKind::BadData, "a matrix's eigenvalues did not settle"))?;
        let values: &DVector<f64> = &found.eigenvalues;
        let mut order = memory::collect(0..n)?;
        sort_places(&mut order, &|a, b| values[b].total_cmp(&values[a]));
        Ok(Self {
            values: memory::collect(order.iter().map(|&at| values[at]))?,
            vectors: table(&matrix(n, |row, column| found.eigenvectors[(column, order[row])])?)?,
        })
    }
}

/// The sum of the products of two rows of one length.
pub(crate) fn dot(one: &[f64], other: &[f64]) -> f64 {
    DVectorView::from_slice(one, one.len()).dot(&DVectorView::from_slice(other, other.len()))
}

/// A square matrix from its entries by row and column.
fn matrix(n: usize, entry: impl Fn(usize, usize) -> f64) -> Result<DMatrix<f64>> {
    let by_columns = memory::collect((0..n.saturating_mul(n)).map(|at| entry(at % n, at / n)))?;
    Ok(DMatrix::from_vec(n, n, by_columns))
}

fn square(table: ArrayView2<f64>) -> Result<DMatrix<f64>> {
    assert!(table.is_square());
    matrix(table.nrows(), |row, column| table[(row.max(column), row.min(column))])
}

fn table(square: &DMatrix<f64>) -> Result<Array2<f64>> {
    let n = square.nrows();
    let by_rows = memory::collect((0..n * n).map(|at| square[(at / n, at % n)]))?;
    Ok(Array2::from_shape_vec((n, n), by_rows).expect("there is an entry for each row and column"))
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::base::Rng;

    #[track_caller]
    fn assert_near<'a>(found: impl IntoIterator<Item = &'a f64>, expected: &[f64]) {
        let found: Vec<f64> = found.into_iter().copied().collect();
        let near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
        assert!(near, "{found:?} is not {expected:?}");
    }

    #[test]
    fn weights_and_a_pull_give_the_weighted_mean() {
        let mut mean = LeastSquares::new(1).unwrap();
        mean.add(&[1.0], 10.0, 3.0);
        mean.add(&[1.0], 2.0, 1.0);
        mean.pull(0, 4.0, 4.0);
        assert_near(&mean.solve().unwrap(), &[(30.0 + 2.0 + 16.0) / 8.0]);
    }

    #[test]
    fn twin_terms_share_their_weight_and_an_idle_term_gets_none() {
        let mut problem = LeastSquares::new(3).unwrap();
        problem.add(&[1.0, 1.0, 0.0], 6.0, 1.0);
        problem.add(&[2.0, 2.0, 0.0], 12.0, 1.0);
        assert_near(&problem.solve().unwrap(), &[3.0, 3.0, 0.0]);
        assert_near(&problem.solve_at_least(&[4.0, 0.0, -1.0]).unwrap(), &[4.0, 2.0, 0.0]);
    }

    #[test]
    fn the_bounded_solution_is_the_best_over_every_set_of_free_terms() {
        const TERMS: usize = 5;
        for seed in 0..200 {
            let mut rng = Rng::new(seed);
            let mut row = || {
                let common = 2.0 * rng.normal();
                (std::array::from_fn::<_, TERMS, _>(|_| common + rng.normal()), rng.normal())
            };
            let rows: Vec<_> = (0..8).map(|_| row()).collect();
            let error = |weights: &[f64]| -> f64 {
                let fitted = |terms: &[f64]| terms.iter().zip(weights).map(|(x, w)| x * w).sum::<f64>();
                rows.iter().map(|(terms, target)| (fitted(terms) - target).powi(2)).sum()
            };
            let with_terms = |set: usize| {
                let mut problem = LeastSquares::new(TERMS).unwrap();
                for (terms, target) in &rows {
                    let kept: [f64; TERMS] = std::array::from_fn(|at| terms[at] * (set >> at & 1) as f64);
                    problem.add(&kept, *target, 1.0);
                }
                problem
            };
            let allowed = |weights: &Vec<f64>| weights.iter().all(|&weight| weight >= 0.0);
            let candidates = (0..1 << TERMS).map(|set| with_terms(set).solve().unwrap()).filter(allowed);
            let best = candidates.min_by(|a, b| error(a).total_cmp(&error(b))).unwrap();
            assert_near(&with_terms(usize::MAX).solve_non_negative().unwrap(), &best);
        }
    }

    #[test]
    fn a_two_by_two_matrix_decomposes_as_by_hand() {
        // L is [[2, 0], [1, 2]].
        let factor = Cholesky::new(array![[4.0, 2.0], [2.0, 5.0]].view()).unwrap();
        assert_near(&factor.inverse().unwrap(), &[5.0 / 16.0, -0.125, -0.125, 0.25]);
        assert_near(&[factor.ln_determinant()], &[4.0 * std::f64::consts::LN_2]);

        let eigen = Eigen::new(array![[2.0, 2.0], [2.0, 5.0]].view()).unwrap();
        assert_near(&eigen.values, &[6.0, 1.0]);
        let axis = eigen.vectors.row(0);
        assert_near(&[axis[1] / axis[0], axis.dot(&axis)], &[2.0, 1.0]);
    }

    #[test]
    fn what_has_no_answer_is_bad_data() {
        for bad in [array![[1.0, 2.0], [2.0, 1.0]], array![[f64::NAN]], array![[f64::INFINITY]]] {
            assert_eq!(Cholesky::new(bad.view()).unwrap_err().kind(), ErrorKind::BadData);
        }
        assert_eq!(Eigen::new(array![[f64::NAN]].view()).unwrap_err().kind(), ErrorKind::BadData);
        let mut problem = LeastSquares::new(1).unwrap();
        problem.add(&[1.0], f64::NAN, 1.0);
        assert_eq!(problem.solve().unwrap_err().kind(), ErrorKind::BadData);
    }

    #[test]
    fn the_small_factors_solve_as_the_large_do_and_refuse_a_saddle() {
        let entry = |a: usize, b: usize| 1.0 / (1 + a + b) as f64 + f64::from(a == b) / 8.0;
        let side: [f64; 6] = std::array::from_fn(|row| row as f64 - 2.5);
        let mut expected = side;
        Cholesky::new(Array2::from_shape_fn((6, 6), |(a, b)| entry(a, b)).view()).unwrap().solve(&mut expected);
        let upper = std::array::from_fn(|a| std::array::from_fn(|b| if b < a { 0.0 } else { entry(a, b) }));
        let small = SmallCholesky::new(upper).unwrap();
        assert!(small.solve(side).iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12));
        let distance: f64 = side.iter().zip(expected).map(|(side, solved)| side * solved).sum();
        assert!((small.squared_distance(side) - distance).abs() < 1e-10);
        assert!(SmallCholesky::new([[1.0, 2.0], [0.0, 1.0]]).is_none());
    }
}
