//! Sums over eight lanes, in an order that is the same on every CPU.

/// The sum of the values that are present, and their number.
#[inline(always)]
pub(super) fn sum_present(cells: &[f32]) -> (f32, u32) {
    let (eights, rest) = cells.as_chunks::<8>();
    let (mut sum, mut count) = (0.0, 0);
    if !eights.is_empty() {
        let (mut sums, mut counts) = ([0.0; 8], [0; 8]);
        for cells in eights {
            for lane in 0..8 {
                sums[lane] += if cells[lane].is_nan() { 0.0 } else { cells[lane] };
                counts[lane] += u32::from(!cells[lane].is_nan());
            }
        }
        (sum, count) = (across(sums, |a, b| a + b), across(counts, |a, b| a + b));
    }
    rest.iter().filter(|kw| !kw.is_nan()).fold((sum, count), |(sum, count), kw| (sum + kw, count + 1))
}

/// Joins eight lanes in a fixed order.
#[inline(always)]
pub(super) fn across<T: Copy>(lanes: [T; 8], join: impl Fn(T, T) -> T) -> T {
    let halves: [T; 4] = std::array::from_fn(|lane| join(lanes[lane], lanes[lane + 4]));
    join(join(halves[0], halves[2]), join(halves[1], halves[3]))
}
