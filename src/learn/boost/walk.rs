//! Finds leaves by walking down from the root, eight walks in step.
//!
//! A step is two dependent loads and no branch, so eight independent walks keep the CPU busy. A
//! leaf points at itself, which lets short walks wait for the longest. The cost is the tree's
//! depth. This serves the trees, rows and CPUs that the vector kernels do not.

use super::tree::{self, Split, Test, Tree};

/// How many walks go in step.
pub(super) const WALKS: usize = 8;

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

/// Trees laid out for walking, with each leaf's value beside its node.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Nodes<V> {
    nodes: Vec<Node>,
    values: Vec<V>,
}

impl<V: Copy + Default> Nodes<V> {
    /// Adds a tree and returns the place of its root.
    pub fn push(&mut self, splits: &[Split], values: &[V]) -> u32 {
        let root = self.nodes.len() as u32;
        self.nodes.extend((0..=2 * splits.len() as u32).map(|node| Node::leaf(root + node)));
        self.values.resize(self.nodes.len(), V::default());
        let mut places = vec![root];
        for (split, left) in splits.iter().zip((root + 1..).step_by(2)) {
            let place = std::mem::replace(&mut places[usize::from(split.leaf)], left);
            self.nodes[place as usize] = Node { left, test: split.test };
            places.push(left + 1);
        }
        for (&place, &value) in places.iter().zip(values) {
            self.values[place as usize] = value;
        }
        root
    }

    /// Walks at most `depth` steps from each root and returns the values of the leaves reached.
    /// `bin(walk, feature)` gives the bin that a walk's row has for a feature.
    #[inline(always)]
    pub fn walk(&self, roots: [u32; WALKS], depth: u32, bin: impl Fn(usize, usize) -> u8) -> [V; WALKS] {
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
}

impl Walks {
    pub fn new(trees: &[Tree<i32>]) -> Self {
        let mut by_depth: Vec<_> = trees.iter().map(|tree| (tree::depth(&tree.splits), tree)).collect();
        by_depth.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
        let mut nodes = Nodes::default();
        let nothing = nodes.push(&[], &[0]);
        let lay_out = |group: &[(u32, &Tree<i32>)]| {
            let mut roots = [nothing; WALKS];
            for (root, (_, tree)) in roots.iter_mut().zip(group) {
                *root = nodes.push(&tree.splits, &tree.values);
            }
            (roots, group[0].0)
        };
        let groups = by_depth.chunks(WALKS).map(lay_out).collect();
        Self { nodes, groups }
    }

    /// The sum of the trees' values for the row in which `bin` gives each feature's bin.
    #[inline(always)]
    pub fn sum(&self, bin: impl Fn(usize) -> u8) -> i32 {
        self.groups.iter().flat_map(|&(roots, depth)| self.nodes.walk(roots, depth, |_, feature| bin(feature))).sum()
    }
}
