//! Scores one row by walking eight trees in step.
//!
//! One walk waits on a chain of dependent loads; eight independent chains fill that time. A leaf leads to itself, so
//! that no step branches.

use super::tree::Tree;
use crate::base::{Result, memory};

/// As many walks as keep their positions in registers.
const ABREAST: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Step {
    threshold: f64,
    /// The left child; the right one follows it.
    next: u32,
    column: u16,
    missing_right: bool,
}

/// Stands in for the absent trees of the last group: a leaf with a path length of zero.
const IDLE: Step = Step { threshold: f64::INFINITY, next: 0, column: 0, missing_right: false };

#[derive(Clone, Debug)]
struct Group {
    roots: [u32; ABREAST],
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
    pub(super) fn new(trees: &[Tree]) -> Result<Self> {
        let n_steps = 1 + trees.iter().map(|tree| tree.nodes().len()).sum::<usize>();
        let mut walker = Self {
            steps: memory::with_capacity(n_steps)?,
            lengths: memory::with_capacity(n_steps)?,
            groups: Vec::new(),
        };
        walker.steps.push(IDLE);
        walker.lengths.push(0.0);
        for trees in trees.chunks(ABREAST) {
            let mut group = Group { roots: [0; ABREAST], height: 0 };
            for (root, tree) in group.roots.iter_mut().zip(trees) {
                *root = walker.append(tree);
                group.height = group.height.max(tree.height());
            }
            walker.groups.push(group);
        }
        Ok(walker)
    }

    fn append(&mut self, tree: &Tree) -> u32 {
        let root = self.steps.len() as u32;
        for (at, node) in tree.nodes().iter().enumerate() {
            self.steps.push(match node.split {
                Some(split) => Step {
                    threshold: split.threshold,
                    next: root + split.children[0] as u32,
                    column: split.column as u16,
                    missing_right: split.missing_right,
                },
                None => Step { next: root + at as u32, ..IDLE },
            });
            self.lengths.push(tree.path_length(at));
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
                for position in &mut positions {
                    let step = &self.steps[*position as usize];
                    let value = row[usize::from(step.column)];
                    let right = (value > step.threshold) | (GAPS & step.missing_right & value.is_nan());
                    *position = step.next + u32::from(right);
                }
            }
            for position in positions {
                total += self.lengths[position as usize];
            }
        }
        total
    }
}
