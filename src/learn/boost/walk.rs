//! Finds leaves by walking down from the root, eight walks in step.
//!
//! A step is two dependent loads and no branch, so eight independent walks keep the CPU busy. A
//! leaf points at itself, which lets short walks wait for the longest. The cost is the tree's
//! depth. This serves the trees, rows and CPUs that the vector kernels do not.

use std::ops::AddAssign;

use super::bins::Binned;
use super::tree::{Split, Test, Tree};
use crate::base::{Result, memory, sort_few};
use crate::learn::masks::MOST_LEAVES;

/// How many walks go in step.
const WALKS: usize = 8;

/// Every walk takes this many steps before the first look at whether all have ended. That look is
/// a branch which the CPU cannot predict, and it costs about as much as a step of all eight.
const BLIND_STEPS: u32 = 8;

/// A test and the place of its left child; the right child follows the left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Node {
    left: u32,
    test: Test,
}

impl Node {
    fn leaf(place: u32) -> Self {
        Self { left: place, test: Test { feature: 0, shift: 0, threshold: u8::MAX } }
    }
}

/// Where a tree starts among [`Nodes`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Root {
    place: u32,
    /// The number of tests on the tree's longest path.
    depth: u32,
}

/// Trees laid out for walking, with each leaf's value beside its node.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Nodes<V> {
    nodes: Vec<Node>,
    values: Vec<V>,
}

impl<V: Copy + Default + AddAssign> Nodes<V> {
    /// Adds a tree.
    pub fn push(&mut self, splits: &[Split], values: &[V]) -> Result<Root> {
        let root = self.nodes.len() as u32;
        memory::extend(&mut self.nodes, (0..=2 * splits.len() as u32).map(|node| Node::leaf(root + node)))?;
        memory::resize(&mut self.values, self.nodes.len(), V::default())?;
        // Each leaf's place and depth so far.
        let mut leaves = memory::with_capacity(values.len())?;
        leaves.push((root, 0));
        for (split, left) in splits.iter().zip((root + 1..).step_by(2)) {
            let (place, depth) = leaves[usize::from(split.leaf)];
            self.nodes[place as usize] = Node { left, test: split.test };
            leaves[usize::from(split.leaf)] = (left, depth + 1);
            leaves.push((left + 1, depth + 1));
        }
        for (&(place, _), &value) in leaves.iter().zip(values) {
            self.values[place as usize] = value;
        }
        Ok(Root { place: root, depth: leaves.iter().map(|leaf| leaf.1).max().unwrap_or(0) })
    }

    /// Adds a tree's values to `scores`, which covers whole blocks of `data` from `first_row` on.
    pub fn add_tree(&self, root: Root, data: &Binned, first_row: usize, scores: &mut [V]) {
        for (group, row) in scores.as_chunks_mut::<WALKS>().0.iter_mut().zip((first_row..).step_by(WALKS)) {
            let values = self.walk([root.place; WALKS], root.depth, |walk, feature| data.column(feature)[row + walk]);
            group.iter_mut().zip(values).for_each(|(score, value)| *score += value);
        }
    }

    /// Walks at most `depth` steps from each root and returns the values of the leaves reached.
    /// `bin(walk, feature)` gives the bin that a walk's row has for a feature.
    #[inline(always)]
    fn walk(&self, roots: [u32; WALKS], depth: u32, bin: impl Fn(usize, usize) -> u8) -> [V; WALKS] {
        let nodes = self.nodes.as_slice();
        let step = |places: &mut [u32; WALKS]| {
            for (walk, place) in places.iter_mut().enumerate() {
                let Node { left, test } = nodes[*place as usize];
                *place = left + u32::from(test.goes_right(bin(walk, usize::from(test.feature))));
            }
        };
        // A child lies after its parent, so the sum of the places grows until every walk has ended.
        let total = |places: &[u32; WALKS]| places.iter().fold(0, |sum, &p| p.wrapping_add(sum));
        let (mut places, mut before) = (roots, 0);
        for taken in 1..=depth {
            step(&mut places);
            if taken >= BLIND_STEPS {
                let now = total(&places);
                if now == before {
                    break;
                }
                before = now;
            }
        }
        places.map(|place| self.values[place as usize])
    }
}

/// Trees laid out to be walked by one row.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Walks {
    nodes: Nodes<i32>,
    /// The roots of trees of like depth, with the greatest of those depths.
    groups: Vec<([u32; WALKS], u32)>,
    /// The trees that have too many leaves to be swept.
    large: Vec<Root>,
}

impl Walks {
    pub fn new(trees: &[Tree<i32>]) -> Result<Self> {
        let mut nodes = Nodes::default();
        let nothing = nodes.push(&[], &[0])?.place;
        let mut roots = memory::try_collect(trees.iter().map(|tree| nodes.push(&tree.splits, &tree.values)))?;
        let large = roots.iter().zip(trees).filter(|(_, tree)| tree.values.len() > MOST_LEAVES);
        let large = memory::collect(large.map(|(&root, _)| root))?;
        sort_few(&mut roots, |one, other| other.depth.cmp(&one.depth).then(one.place.cmp(&other.place)))?;
        let group = |roots: &[Root]| {
            (std::array::from_fn(|walk| roots.get(walk).map_or(nothing, |root| root.place)), roots[0].depth)
        };
        Ok(Self { nodes, groups: memory::collect(roots.chunks(WALKS).map(group))?, large })
    }

    /// Adds the values of the trees that a sweep passes over to a block of rows.
    pub fn add_large_trees(&self, data: &Binned, first_row: usize, scores: &mut [i32]) {
        self.large.iter().for_each(|&root| self.nodes.add_tree(root, data, first_row, scores));
    }

    /// The sum of the trees' values for the row in which `bin` gives each feature's bin.
    #[inline(always)]
    pub fn sum(&self, bin: impl Fn(usize) -> u8) -> i32 {
        self.groups.iter().flat_map(|&(roots, depth)| self.nodes.walk(roots, depth, |_, feature| bin(feature))).sum()
    }
}
