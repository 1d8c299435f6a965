//! Order statistics in linear time. Each reorders the slice that it is given, which must hold no NaN.

use ndarray::ArrayView1;

use super::error::Result;
use super::memory;

/// Makes the median absolute deviation of normal data equal its standard deviation.
pub const MAD_TO_SIGMA: f64 = 1.4826;

/// The value at fraction `q` of the sorted values, interpolated linearly; NaN when there are none.
///
/// ```
/// assert_eq!(gridlens::base::stats::quantile(&mut [40.0, 10.0, 20.0], 0.75), 30.0);
/// ```
pub fn quantile(values: &mut [f64], q: f64) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let position = q.clamp(0.0, 1.0) * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let share = position - (position as usize) as f64;
    if share == 0.0 {
        return low;
    }
    let high = above.iter().copied().min_by(f64::total_cmp).unwrap_or(low);
    low + (high - low) * share
}

/// The median; NaN when there are no values.
pub fn median(values: &mut [f64]) -> f64 {
    quantile(values, 0.5)
}

/// The median, and a standard deviation that outliers do not move. The slice is overwritten.
pub fn median_and_sigma(values: &mut [f64]) -> (f64, f64) {
    let centre = median(values);
    values.iter_mut().for_each(|value| *value = (*value - centre).abs());
    (centre, MAD_TO_SIGMA * median(values))
}

/// A copy of a column's values that are not NaN, for the functions above.
pub fn known(column: ArrayView1<f64>) -> Result<Vec<f64>> {
    // By index: the optimiser tests an unused field of ndarray's iterator, which valgrind reports to the host.
    memory::collect((0..column.len()).map(|row| column[row]).filter(|value| !value.is_nan()))
}
