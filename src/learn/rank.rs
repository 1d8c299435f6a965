//! Counts how many of some borders lie below a value, which is how trees of both kinds read a column.
//!
//! The borders are a search tree with sixteen to a node, which are compared at once. So 255 take two steps, and no step
//! branches.

use fearless_simd::{f64x4, i8x32, i64x4, prelude::*};

use crate::base::{Result, memory};

const BRANCHES: usize = 16;

/// The highest border below each child. Infinity fills the places past the last border.
#[derive(Clone, Debug, PartialEq)]
#[repr(align(64))]
struct Node([f64; BRANCHES]);

#[derive(Clone, Debug, PartialEq)]
pub struct Ranker {
    /// Level after level, from the root.
    nodes: Vec<Node>,
    /// Where each level starts.
    starts: Vec<usize>,
}

impl Ranker {
    /// The borders do not fall, and none is NaN.
    pub fn new(borders: &[f64]) -> Result<Self> {
        let levels = borders.len().checked_ilog(BRANCHES).map_or(0, |level| level + 1);
        let (mut nodes, mut starts) = (Vec::new(), memory::with_capacity(levels as usize)?);
        for below_child in (0..levels).rev().map(|level| BRANCHES.pow(level)) {
            let highest = |child: usize| borders.get((child + 1) * below_child - 1).copied().unwrap_or(f64::INFINITY);
            let node = |node: usize| Node(std::array::from_fn(|child| highest(node * BRANCHES + child)));
            starts.push(nodes.len());
            memory::extend(&mut nodes, (0..borders.len() / (below_child * BRANCHES) + 1).map(node))?;
        }
        Ok(Self { nodes, starts })
    }

    /// Writes the number of borders below each value, which is 0 for NaN. A step waits for the one before it, so all
    /// values take each step in turn.
    #[inline(always)]
    pub fn rank<S: Simd>(&self, simd: S, values: &[f64], ranks: &mut [u32]) {
        ranks.fill(0);
        for &start in &self.starts {
            let nodes = &self.nodes[start..];
            for (rank, &value) in ranks.iter_mut().zip(values) {
                let borders = nodes[*rank as usize].0.as_chunks().0;
                // Each border keeps two bytes of its comparison.
                let mut are_below = i64x4::splat(simd, 0);
                for (quarter, borders) in borders.iter().enumerate() {
                    are_below |=
                        f64x4::load_array_ref(simd, borders).simd_lt(value).to_vector() & 0xFFFF << (16 * quarter);
                }
                *rank =
                    *rank * BRANCHES as u32 + are_below.bitcast::<i8x32<S>>().simd_lt(0).to_bitmask().count_ones() / 2;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;
    use crate::base::dispatch;

    #[test]
    fn a_rank_is_the_number_of_borders_below() {
        let odd = [f64::NEG_INFINITY, -1e300, -2.0, -2.0, -5e-324, -0.0, 0.0, 5e-324, 1.0, 1.5, 1e300, f64::INFINITY];
        let even: Vec<f64> = (0..300).map(f64::from).collect();
        let values = [&odd[..], &even, &[f64::NAN, 0.5, 255.5]].concat();
        for borders in [0, 1, 15, 16, 17, 255, 256, 257, 300].map(|len| &even[..len]).into_iter().chain([&odd[..]]) {
            for level in [Level::new(), Level::baseline(), Level::fallback()] {
                let mut ranks = vec![7; values.len()];
                dispatch!(level, simd => Ranker::new(borders).unwrap().rank(simd, &values, &mut ranks));
                let below = |value: &f64| borders.iter().filter(|&border| border < value).count() as u32;
                assert_eq!(ranks, values.iter().map(below).collect::<Vec<_>>());
            }
        }
    }
}
