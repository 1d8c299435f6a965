//! Scores one row by walking many trees in step.
//!
//! One walk waits on a chain of dependent loads; independent chains fill that time. A leaf leads to itself, so
//! that no step branches.

use super::tree::{PathLengths, Tree};
use crate::base::{Result, memory};

/// Enough walks to hide a load from the second-level cache, where a usual forest lies.
const ABREAST: usize = 64;
/// Steps to a turn of the loop, whose own branch would otherwise cost an eighth of the time.
const UNROLLED: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Step {
    threshold: f64,
    /// The left child; the right one follows it.
    next: u32,
    column: u16,
    missing_right: bool,
}

#[derive(Clone, Debug)]
struct Group {
    /// Those past `n_trees` are the forest's first root, which is walked to fill a turn and not counted.
    roots: [u32; ABREAST],
    n_trees: usize,
    height: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Walker {
    steps: Vec<Step>,
    /// The path length of a row that ends at each step.
    lengths: Vec<f64>,
    groups: Vec<Group>,
}

impl Walker {
    pub(super) fn new(trees: &[Tree], lengths: &PathLengths) -> Result<Self> {
        let n_steps = trees.iter().map(|tree| tree.nodes().len()).sum::<usize>();
        let mut walker = Self {
            steps: memory::with_capacity(n_steps)?,
            lengths: memory::with_capacity(n_steps)?,
            groups: memory::with_capacity(trees.len().div_ceil(ABREAST))?,
        };
        for trees in trees.chunks(ABREAST) {
            let mut group = Group { roots: [0; ABREAST], n_trees: trees.len(), height: 0 };
            for (root, tree) in group.roots.iter_mut().zip(trees) {
                *root = walker.append(tree, lengths);
                group.height = group.height.max(tree.height());
            }
            walker.groups.push(group);
        }
        Ok(walker)
    }

    fn append(&mut self, tree: &Tree, lengths: &PathLengths) -> u32 {
        let root = self.steps.len() as u32;
        for (at, node) in tree.nodes().iter().enumerate() {
            self.steps.push(match node.split {
                Some(split) => Step {
                    threshold: split.threshold,
                    next: root + split.children[0] as u32,
                    column: split.column as u16,
                    missing_right: split.missing_right,
                },
                None => Step { threshold: f64::INFINITY, next: root + at as u32, column: 0, missing_right: false },
            });
            self.lengths.push(lengths.at(tree, at));
        }
        root
    }

    /// The path lengths of `row`, added up in the order of the trees.
    pub(super) fn total_length(&self, row: &[f64]) -> f64 {
        if row.iter().any(|value| value.is_nan()) { self.walk::<true>(row) } else { self.walk::<false>(row) }
    }

    fn walk<const GAPS: bool>(&self, row: &[f64]) -> f64 {
        let mut total = 0.0;
        for group in &self.groups {
            let mut positions = group.roots;
            for _ in 0..group.height {
                for turn in &mut positions.as_chunks_mut::<UNROLLED>().0[..group.n_trees.div_ceil(UNROLLED)] {
                    for position in turn {
                        let step = &self.steps[*position as usize];
                        let value = row[usize::from(step.column)];
                        let right = (value > step.threshold) | (GAPS & step.missing_right & value.is_nan());
                        *position = step.next + u32::from(right);
                    }
                }
            }
            for &position in &positions[..group.n_trees] {
                total += self.lengths[position as usize];
            }
        }
        total
    }
}
