//! Gathers another library's trees, checking every index, and what they show of each column.

use crate::base::limits::Limit;
use crate::base::{Control, Result, ensure, limits, memory};
use crate::diagnosis::engine::Peer;
use crate::diagnosis::logits;
use crate::learn::boost::foreign::{Grown, Question, Rule};

/// A column's typical value is taken from this many of its first splits.
const TYPICAL_SPLITS: usize = 1 << 16;

/// A cut beyond this only sets missing values apart.
const LARGEST_TYPICAL: f64 = 1e30;

/// A node as a file lists it. Children are positions among the tree's nodes, and node 0 is the root.
pub(super) enum Node {
    Leaf(f64),
    Split { column: usize, rule: Rule, missing_right: bool, left: usize, right: usize, gain: f64 },
}

/// Counts one more of something against its limit.
pub(super) fn count_one(count: &mut usize, limit: Limit) -> Result<()> {
    *count = limit.check(*count + 1)?;
    Ok(())
}

/// What a reader makes of a file.
pub(super) struct Forest {
    pub peer: Peer,
    pub columns: Vec<String>,
    /// The columns whose codes have names, and those names.
    pub categories: Vec<(usize, Vec<String>)>,
    pub classes: usize,
    /// The logits before any tree.
    pub starts: Vec<f64>,
    pub trees: Vec<Grown>,
    /// The trees that the file holds past its best round.
    pub unused_trees: usize,
    pub gains: Vec<f64>,
    /// For each column's cuts, how many more rows went right than left.
    leanings: Vec<Vec<(f64, f64)>>,
    /// The logits that the other library sums: one for two classes, or one for each class.
    outputs: usize,
    leaves: usize,
    codes: usize,
}

impl Forest {
    /// A forest without trees, whose logits are `starts`.
    pub fn new(peer: Peer, columns: Vec<String>, starts: &[f64]) -> Result<Self> {
        let (width, outputs) = (limits::COLUMNS.check(columns.len())?, limits::CLASSES.check(starts.len())?);
        ensure!(width > 0 && outputs > 0, Corrupt, "the model has no columns or no classes");
        Ok(Self {
            peer,
            columns,
            categories: Vec::new(),
            classes: outputs.max(2),
            starts: if let [of_first, of_second] = starts { vec![of_second - of_first] } else { starts.to_vec() },
            trees: Vec::new(),
            unused_trees: 0,
            gains: memory::filled(0.0, width)?,
            leanings: memory::filled(Vec::new(), width)?,
            outputs,
            leaves: 0,
            codes: 0,
        })
    }

    /// Adds a tree of `count` nodes to an output, with its leaves times `scale`. `rows` is a node's weight in training.
    pub fn add(
        &mut self,
        output: usize,
        scale: f64,
        count: usize,
        node: impl Fn(usize) -> Result<Node>,
        rows: impl Fn(usize) -> f64,
        control: &Control,
    ) -> Result<()> {
        ensure!(output < self.outputs, Corrupt, "it belongs to class {output}, which does not exist");
        // Of two classes we keep one logit, the second's less the first's.
        let scale = if self.outputs == 2 && output == 0 { -scale } else { scale };
        let output = output.min(logits::outputs(self.classes) - 1);
        let mut tree = Grown { output, questions: Vec::new(), values: vec![0.0] };
        let (mut is_reached, mut waiting) = (memory::filled(false, count)?, vec![(0, 0)]);
        while let Some((at, leaf)) = waiting.pop() {
            control.check()?;
            ensure!(at < count, Corrupt, "it has a child that does not exist");
            ensure!(
                !std::mem::replace(&mut is_reached[at], true),
                Corrupt,
                "it has a cycle, or a node with two parents"
            );
            match node(at)? {
                Node::Leaf(value) => {
                    count_one(&mut self.leaves, limits::IMPORTED_LEAVES)?;
                    tree.values[usize::from(leaf)] = scale * value;
                }
                Node::Split { column, rule, missing_right, left, right, gain } => {
                    self.count_split(column, &rule, gain, rows(right) - rows(left))?;
                    let added = limits::IMPORTED_TREE_LEAVES.check(tree.values.len() + 1)? - 1;
                    memory::push(&mut tree.questions, Question { leaf, column: column as u16, rule, missing_right })?;
                    memory::push(&mut tree.values, 0.0)?;
                    memory::extend(&mut waiting, [(right, added as u16), (left, leaf)])?;
                }
            }
        }
        memory::push(&mut self.trees, tree)
    }

    fn count_split(&mut self, column: usize, rule: &Rule, gain: f64, leaning: f64) -> Result<()> {
        ensure!(column < self.columns.len(), Corrupt, "it splits on column {column}, which does not exist");
        // Within single precision, no sum of these can overflow.
        let bounded = |number: f64| if (number as f32).is_finite() { number } else { 0.0 };
        self.gains[column] += bounded(gain).max(0.0);
        match *rule {
            Rule::Among(ref codes) => self.codes = limits::IMPORTED_CODES.check(self.codes + codes.len())?,
            Rule::Above(cut) | Rule::AboveUnlessZero(cut) => {
                ensure!(cut.is_finite(), Corrupt, "it has a threshold that is not a number");
                if cut.abs() < LARGEST_TYPICAL && self.leanings[column].len() < TYPICAL_SPLITS {
                    memory::push(&mut self.leanings[column], (cut, bounded(leaning)))?;
                }
            }
        }
        Ok(())
    }

    /// The value of a column that goes the way of the most training rows; NaN if no threshold tests the column.
    pub fn typical(&mut self, column: usize) -> f64 {
        let leanings = &mut self.leanings[column];
        leanings.sort_unstable_by(|one, other| one.0.total_cmp(&other.0).then(one.1.total_cmp(&other.1)));
        let mut cuts = leanings.chunk_by(|one, other| one.0 == other.0).peekable();
        let (mut typical, mut best, mut agreeing) = (cuts.peek().map_or(f64::NAN, |first| first[0].0), 0.0, 0.0);
        while let Some(alike) = cuts.next() {
            agreeing += alike.iter().map(|(_, leaning)| leaning).sum::<f64>();
            if agreeing > best {
                let cut = alike[0].0;
                (typical, best) = (cuts.peek().map_or(cut.next_up(), |next| cut.midpoint(next[0].0)), agreeing);
            }
        }
        typical
    }
}
