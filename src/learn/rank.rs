//! Counts how many of some borders lie below a value, which is how trees of both kinds read a column.
//!
//! The borders are a search tree with sixteen to a node, which are compared at once in single precision. So 255 take two
//! steps, and no step branches. Rounding can only hide a border that is just below the value, and a last comparison in
//! double precision finds those.

use fearless_simd::{f32x16, i8x32, prelude::*, u32x16};

use crate::base::{Result, is_512_bits_wide, memory};

const BRANCHES: usize = 16;
/// The values that take each step in turn, as a step waits for the one before it.
pub const ABREAST: usize = 64;

/// The highest border below each child. Infinity fills the places past the last border.
#[derive(Clone, Debug, PartialEq)]
#[repr(align(64))]
struct Node([f32; BRANCHES]);

#[derive(Clone, Debug, PartialEq)]
pub struct Ranker {
    /// They end with infinity.
    borders: Vec<f64>,
    /// Level after level, from the root.
    nodes: Vec<Node>,
    /// Where each level after the root starts.
    starts: Vec<usize>,
    /// The borders in the root.
    in_root: usize,
}

impl Ranker {
    /// The borders do not fall, and none is NaN.
    pub fn new(borders: &[f64]) -> Result<Self> {
        let below_root = borders.len().checked_ilog(BRANCHES).unwrap_or(0);
        let (mut nodes, mut starts) = (Vec::new(), memory::with_capacity(below_root as usize)?);
        for below_child in (0..=below_root).rev().map(|level| BRANCHES.pow(level)) {
            let highest =
                |child: usize| borders.get((child + 1) * below_child - 1).map_or(f32::INFINITY, |&own| own as f32);
            let node = |node: usize| Node(std::array::from_fn(|child| highest(node * BRANCHES + child)));
            starts.extend((!nodes.is_empty()).then_some(nodes.len()));
            memory::extend(&mut nodes, (0..borders.len() / (below_child * BRANCHES) + 1).map(node))?;
        }
        let in_root = borders.len() / BRANCHES.pow(below_root);
        Ok(Self { borders: memory::collect(borders.iter().copied().chain([f64::INFINITY]))?, nodes, starts, in_root })
    }

    /// The number of borders below a value, which is 0 for NaN.
    #[inline(always)]
    pub fn rank_of<S: Simd>(&self, simd: S, value: f64) -> u32 {
        let mut rank = self.nodes[0].child(simd, 0, value as f32);
        for &start in &self.starts {
            rank = self.nodes[start + rank as usize].child(simd, rank, value as f32);
        }
        self.correct(&mut rank, value);
        rank
    }

    /// As [`rank_of`](Self::rank_of), for each of a multiple of [`ABREAST`] values.
    #[inline(always)]
    pub fn rank<S: Simd>(&self, simd: S, values: &[f64], ranks: &mut [u32]) {
        for (values, ranks) in values.as_chunks::<ABREAST>().0.iter().zip(ranks.as_chunks_mut::<ABREAST>().0) {
            let mut rounded = [0.0; ABREAST];
            rounded.iter_mut().zip(values).for_each(|(rounded, &value)| *rounded = value as f32);
            // All values start at the root, so there a lane can hold a value.
            for (rounded, ranks) in rounded.as_chunks().0.iter().zip(ranks.as_chunks_mut().0) {
                let (rounded, mut count) = (f32x16::load_array_ref(simd, rounded), u32x16::splat(simd, 0));
                for &border in &self.nodes[0].0[..self.in_root] {
                    count -= rounded.simd_gt(border).to_vector().cast_unsigned();
                }
                count.store_array(ranks);
            }
            for &start in &self.starts {
                let nodes = &self.nodes[start..];
                for (rank, &value) in ranks.iter_mut().zip(&rounded) {
                    *rank = nodes[*rank as usize].child(simd, *rank, value);
                }
            }
            ranks.iter_mut().zip(values).for_each(|(rank, &value)| self.correct(rank, value));
        }
    }

    #[inline(always)]
    fn correct(&self, rank: &mut u32, value: f64) {
        #[cold]
        fn count(borders: &[f64], value: f64) -> u32 {
            borders.partition_point(|&border| border < value) as u32
        }
        if self.borders[*rank as usize] < value {
            *rank = count(&self.borders, value);
        }
    }
}

impl Node {
    /// The place in the next level of the child that a value belongs to, given this node's place.
    #[inline(always)]
    fn child<S: Simd>(&self, simd: S, place: u32, value: f32) -> u32 {
        let are_below = f32x16::load_array_ref(simd, &self.0).simd_lt(value);
        if is_512_bits_wide(simd) {
            return place * BRANCHES as u32 + are_below.to_bitmask().count_ones();
        }
        // Each border keeps two bytes of its comparison, which spares packing them.
        let (low, high) = are_below.to_vector().split();
        let are_below = (low & 0xFFFF | high & !0xFFFF).bitcast::<i8x32<S>>();
        place * BRANCHES as u32 + are_below.simd_lt(0).to_bitmask().count_ones() / 2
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
        // Single precision cannot tell these apart.
        let close: Vec<f64> = (0..40).map(|step| 1.7e9 + f64::from(step)).collect();
        let mut values = [&odd[..], &even, &close, &[0.5, 255.5, 16.0 + 1e-12]].concat();
        values.resize(384, f64::NAN);
        for borders in
            [0, 1, 15, 16, 17, 255, 256, 257, 300].map(|len| &even[..len]).into_iter().chain([&odd[..], &close])
        {
            for level in [Level::new(), Level::baseline(), Level::fallback()] {
                let (ranker, mut ranks) = (Ranker::new(borders).unwrap(), vec![7; values.len()]);
                dispatch!(level, simd => ranker.rank(simd, &values, &mut ranks));
                assert!(
                    values
                        .iter()
                        .zip(&ranks)
                        .all(|(&value, &rank)| dispatch!(level, simd => ranker.rank_of(simd, value)) == rank)
                );
                let below = |value: &f64| borders.iter().filter(|&border| border < value).count() as u32;
                assert_eq!(ranks, values.iter().map(below).collect::<Vec<_>>());
            }
        }
    }
}
