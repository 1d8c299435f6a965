//! Trees that were grown elsewhere, as scikit-learn lays them out.

use crate::base::{Result, ensure, fail, limits, memory};
use crate::learn::isolation::{Forest, Node, Split, Tree};

/// The arrays of each scikit-learn `tree_`, joined end to end. All but the first hold one element for each node.
#[derive(Clone, Copy, Debug)]
pub struct TreeArrays<'a> {
    /// Each tree's `node_count`.
    pub tree_sizes: &'a [i64],
    /// `children_left`: a position within the tree, or −1 at a leaf.
    pub left: &'a [i64],
    /// `children_right`, likewise.
    pub right: &'a [i64],
    /// `feature`: the column tested.
    pub column: &'a [i64],
    /// `threshold`: a value up to it goes left.
    pub threshold: &'a [f64],
    /// `n_node_samples`: how many training rows reached the node.
    pub rows: &'a [i64],
    /// `missing_go_to_left`. When it is empty, a missing value follows the larger child.
    pub missing_left: &'a [u8],
    /// `max_samples_`: how many rows each tree was grown on.
    pub sample_rows: u32,
    /// Whether a value is rounded to single precision before it is compared, as scikit-learn does.
    pub single_precision: bool,
}

impl TreeArrays<'_> {
    pub(super) fn to_forest(self, n_columns: usize) -> Result<Forest> {
        let n_nodes = limits::ISOLATION_NODES.check(self.left.len())?;
        let lengths = [self.right.len(), self.column.len(), self.threshold.len(), self.rows.len()];
        let alike = lengths == [n_nodes; 4] && [0, n_nodes].contains(&self.missing_left.len());
        ensure!(alike, InvalidArgument, "the arrays of nodes differ in length");
        let mut trees = memory::with_capacity(limits::ISOLATION_TREES.check(self.tree_sizes.len())?)?;
        let mut first = 0;
        for (number, &size) in self.tree_sizes.iter().enumerate() {
            let Some(size) = usize::try_from(size).ok().filter(|&size| size <= n_nodes - first) else {
                fail!(InvalidArgument, "tree {number} has {size} nodes, but {} are left", n_nodes - first);
            };
            let tree = self.tree(first, size, n_columns);
            trees.push(tree.map_err(|error| error.within(format_args!("tree {number}")))?);
            first += size;
        }
        ensure!(first == n_nodes, InvalidArgument, "the trees have {first} nodes, and the arrays {n_nodes}");
        Forest::new(trees, n_columns, self.sample_rows)
    }

    fn tree(&self, first: usize, size: usize, n_columns: usize) -> Result<Tree> {
        // What is out of range becomes a value that `Tree::new` refuses.
        let index = |number: i64| usize::try_from(number).unwrap_or(usize::MAX);
        let rows_at =
            |node: usize| self.rows[first..][..size].get(node).map_or(0, |&rows| rows.try_into().unwrap_or(0));
        let nodes = memory::collect((first..first + size).map(|at| {
            let split = (self.left[at] >= 0 || self.right[at] >= 0).then(|| {
                let children = [index(self.left[at]), index(self.right[at])];
                let larger_is_right = rows_at(children[1]) > rows_at(children[0]);
                let threshold = self.threshold[at];
                Split {
                    column: index(self.column[at]),
                    threshold: if self.single_precision { last_rounding_below(threshold) } else { threshold },
                    missing_right: self.missing_left.get(at).map_or(larger_is_right, |&left| left == 0),
                    children,
                }
            });
            Node { rows: rows_at(at - first), split }
        }))?;
        Tree::new(&nodes, n_columns)
    }
}

/// The largest value that is at most `threshold` once it is rounded to single precision.
fn last_rounding_below(threshold: f64) -> f64 {
    let nearest = threshold as f32;
    let below = if f64::from(nearest) > threshold { nearest.next_down() } else { nearest };
    if !below.is_finite() || below == f32::MAX {
        return threshold;
    }
    let halfway = f64::from(below).midpoint(below.next_up().into());
    if halfway as f32 == below { halfway } else { halfway.next_down() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn a_moved_threshold_sorts_values_as_rounding_them_would() {
        let mut rng = Rng::new(0);
        for _ in 0..10_000 {
            let drawn = rng.normal() * 1e7;
            for threshold in [drawn, f64::from(drawn as f32)] {
                let last = last_rounding_below(threshold);
                assert!(f64::from(last as f32) <= threshold && f64::from(last.next_up() as f32) > threshold);
            }
        }
    }
}
