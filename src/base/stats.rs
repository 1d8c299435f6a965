//! Order statistics in linear time. Each reorders the slice that it is given, which must hold no NaN.

use ndarray::ArrayView1;

use super::control::Control;
use super::error::Result;
use super::sort::select;
use super::{memory, view};

/// Makes the median absolute deviation of normal data equal its standard deviation.
pub const MAD_TO_SIGMA: f64 = 1.4826;

/// The value at fraction `q` of the sorted values, interpolated linearly; NaN when there are none.
///
/// ```
/// assert_eq!(gridlens::base::stats::quantile(&mut [40.0, 10.0, 20.0], 0.75), 30.0);
/// ```
pub fn quantile(values: &mut [f64], q: f64) -> f64 {
    long_quantile(values, q, Control::NONE).expect("nothing cancels it")
}

/// As [`quantile`], among so many values that it must be able to stop.
pub fn long_quantile(values: &mut [f64], q: f64, control: &Control) -> Result<f64> {
    if values.is_empty() {
        return Ok(f64::NAN);
    }
    let position = q.clamp(0.0, 1.0) * (values.len() - 1) as f64;
    let rank = position as usize;
    let (low, share) = (select(values, rank, control)?, position - rank as f64);
    if share > 0.0 { Ok(low + (select(&mut values[rank + 1..], 0, control)? - low) * share) } else { Ok(low) }
}

/// The median; NaN when there are no values.
pub fn median(values: &mut [f64]) -> f64 {
    quantile(values, 0.5)
}

/// The median, and a standard deviation that outliers do not move. The slice is overwritten.
pub fn median_and_sigma(values: &mut [f64], control: &Control) -> Result<(f64, f64)> {
    let centre = long_quantile(values, 0.5, control)?;
    control.walk(&mut *values, |value| *value = (*value - centre).abs())?;
    Ok((centre, MAD_TO_SIGMA * long_quantile(values, 0.5, control)?))
}

/// Appends those of `len` values that are not NaN.
pub(crate) fn append_known(
    known: &mut Vec<f64>,
    len: usize,
    value: impl Fn(usize) -> f64,
    control: &Control,
) -> Result<()> {
    /// So many stay in the first cache between being copied and being searched.
    const CHUNK: usize = 2048;
    memory::reserve(known, len)?;
    for first in (0..len).step_by(CHUNK) {
        control.check()?;
        let start = known.len();
        known.extend((first..len.min(first + CHUNK)).map(&value));
        close_gaps(known, start);
    }
    Ok(())
}

/// Removes each NaN from `start` on.
#[inline(never)]
fn close_gaps(values: &mut Vec<f64>, start: usize) {
    let (own, mut kept) = (&mut values[start..], 0);
    if own.iter().fold(false, |has_gap, value| has_gap | value.is_nan()) {
        for at in 0..own.len() {
            let value = own[at];
            (own[kept], kept) = (value, kept + usize::from(!value.is_nan()));
        }
        values.truncate(start + kept);
    }
}

/// A copy of a column's values that are not NaN, for the functions above.
pub fn known(column: ArrayView1<f64>) -> Result<Vec<f64>> {
    memory::collect(view::values(column).filter(|value| !value.is_nan()))
}
