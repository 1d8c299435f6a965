//! One isolation tree, checked and laid out level by level.

use crate::base::{Result, fail, limits, memory};

/// The test at an inner node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    /// The column tested.
    pub column: usize,
    /// A value above this goes right, any other left.
    pub threshold: f64,
    /// Whether a missing value goes right.
    pub missing_right: bool,
    /// The positions of the left and the right child in the tree.
    pub children: [usize; 2],
}

impl Split {
    pub(super) fn goes_right(&self, value: f64) -> bool {
        value > self.threshold || (self.missing_right && value.is_nan())
    }
}

/// A node of a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    /// How many training rows reached it.
    pub rows: u32,
    /// `None` at a leaf.
    pub split: Option<Split>,
}

/// A tree whose nodes lie level by level from the root, with siblings side by side.
#[derive(Clone, Debug)]
pub struct Tree {
    nodes: Vec<Node>,
    depths: Vec<u8>,
}

impl Tree {
    /// Checks that `nodes` form one tree, rooted at the first, over `n_columns` columns.
    pub fn new(nodes: &[Node], n_columns: usize) -> Result<Self> {
        let Some(root) = nodes.first() else { fail!(BadData, "it has no nodes") };
        let mut reached = memory::filled(false, nodes.len())?;
        let mut tree = Self { nodes: memory::with_capacity(nodes.len())?, depths: memory::with_capacity(nodes.len())? };
        let mut origins = memory::with_capacity(nodes.len())?;
        reached[0] = true;
        origins.push(0);
        tree.nodes.push(*root);
        tree.depths.push(0);
        let mut at = 0;
        while let Some(&Node { rows, split }) = tree.nodes.get(at) {
            let origin = origins[at];
            let fault = |what: &str| fail!(BadData, "node {origin} {what}");
            if rows == 0 {
                return fault("holds no rows");
            }
            if let Some(split) = split {
                if split.column >= n_columns {
                    return fault(&format!("tests column {} of {n_columns}", split.column));
                }
                if split.threshold.is_nan() {
                    return fault("has no threshold");
                }
                for child in split.children {
                    if reached.get_mut(child).is_none_or(|seen| std::mem::replace(seen, true)) {
                        return fault("has a child that is absent or has another parent");
                    }
                }
                let depth = tree.depths[at] + 1;
                limits::ISOLATION_DEPTH.check(depth)?;
                let children = [tree.nodes.len(), tree.nodes.len() + 1];
                tree.nodes[at].split = Some(Split { children, ..split });
                tree.nodes.extend(split.children.map(|child| nodes[child]));
                tree.depths.extend([depth; 2]);
                origins.extend(split.children);
            }
            at += 1;
        }
        match reached.iter().position(|seen| !seen) {
            Some(lost) => fail!(BadData, "node {lost} has no parent"),
            None => Ok(tree),
        }
    }

    /// The nodes, from the root.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The most splits on any path.
    pub(super) fn height(&self) -> usize {
        self.depth(self.nodes.len() - 1)
    }

    pub(super) fn depth(&self, node: usize) -> usize {
        self.depths[node].into()
    }
}

/// The path lengths of the trees of one forest, whose nodes share few counts of rows.
#[derive(Clone, Debug)]
pub(super) struct PathLengths(Vec<f64>);

impl PathLengths {
    pub fn new(sample_rows: u32) -> Result<Self> {
        /// Few nodes hold more rows.
        const MOST_LISTED: u32 = 4096;
        Ok(Self(memory::collect((0..sample_rows.min(MOST_LISTED) + 1).map(mean_path_length))?))
    }

    /// The path length expected of a row that has come as far as `node`.
    #[inline]
    pub fn at(&self, tree: &Tree, node: usize) -> f64 {
        let rows = tree.nodes[node].rows;
        f64::from(tree.depths[node]) + self.0.get(rows as usize).copied().unwrap_or_else(|| mean_path_length(rows))
    }
}

/// `c(n)`, with the approximate harmonic number that the paper and scikit-learn use.
pub(super) fn mean_path_length(rows: u32) -> f64 {
    let n = f64::from(rows);
    match rows {
        0 | 1 => 0.0,
        2 => 1.0,
        _ => 2.0 * (libm::log(n - 1.0) + std::f64::consts::EULER_GAMMA) - 2.0 * (n - 1.0) / n,
    }
}
