//! A forest of isolation trees: growing it, scoring rows, and saying what isolated them.

use ndarray::{ArrayView1, ArrayView2, Axis};

use super::grow::grow;
use super::sweep::{BLOCK_ROWS, Sweeper};
use super::tree::{Node, PathLengths, Split, Tree, mean_path_length};
use super::walk::Walker;
use crate::base::{Control, Result, Rng, ensure, limits, memory};

/// A sweep costs the same for any part of a block; fewer rows than this are walked sooner.
const LEAST_SWEPT_ROWS: usize = 64;
/// Rows × trees in one task: a few milliseconds, which repays a thread and its scratch memory.
const PATHS_PER_TASK: usize = 1 << 21;
/// Trees grown in one task, about half a millisecond.
const TREES_PER_TASK: usize = 25;

/// Isolation trees, ready to score.
#[derive(Clone, Debug)]
pub struct Forest {
    trees: Vec<Tree>,
    n_columns: usize,
    sample_rows: u32,
    /// The sum over all trees of an ordinary row's path length.
    ordinary_length: f64,
    lengths: PathLengths,
    walker: Walker,
    sweeper: Option<Sweeper>,
}

impl Forest {
    /// The number of trees past which scores hardly change.
    pub const USUAL_TREES: usize = 100;
    /// A sample that is small enough for groups of anomalies not to hide each other.
    pub const USUAL_SAMPLE_ROWS: usize = 256;

    /// Grows `n_trees` trees, each on `sample_rows` of `rows` or on all if there are fewer. No value may be infinite.
    pub fn fit(
        rows: ArrayView2<f64>,
        n_trees: usize,
        sample_rows: usize,
        seed: u64,
        control: &Control,
    ) -> Result<Self> {
        let sample_rows = sample_rows.min(rows.nrows());
        check_shape(n_trees, rows.ncols(), sample_rows)?;
        limits::ISOLATION_SAMPLE.check(n_trees.saturating_mul(sample_rows))?;
        let groves = control.map((0..n_trees).step_by(TREES_PER_TASK), |first, control| {
            let numbers = first..n_trees.min(first + TREES_PER_TASK);
            let trees = numbers.map(|tree| grow(rows, sample_rows, &mut Rng::for_item(seed, tree as u64), control));
            memory::try_collect(trees)
        })?;
        Self::new(memory::collect(groves.into_iter().flatten())?, rows.ncols(), sample_rows as u32)
    }

    /// A forest of trees that were checked for `n_columns` columns, and grown on `sample_rows` rows each.
    pub(crate) fn new(trees: Vec<Tree>, n_columns: usize, sample_rows: u32) -> Result<Self> {
        check_shape(trees.len(), n_columns, sample_rows as usize)?;
        limits::ISOLATION_NODES.check(trees.iter().map(|tree| tree.nodes().len()).sum::<usize>())?;
        let lengths = PathLengths::new(sample_rows)?;
        Ok(Self {
            // Added up as a row's lengths are, so that trees which cannot split give exactly 0.5.
            ordinary_length: std::iter::repeat_n(mean_path_length(sample_rows), trees.len()).sum(),
            walker: Walker::new(&trees, &lengths)?,
            sweeper: Sweeper::new(&trees, &lengths, n_columns)?,
            lengths,
            trees,
            n_columns,
            sample_rows,
        })
    }

    /// The same forest for rows of `n_columns`, in which each of its columns lies at `moved(column)`.
    pub(crate) fn renumbered(&self, moved: impl Fn(usize) -> usize, n_columns: usize) -> Result<Self> {
        let node = |node: &Node| Node {
            split: node.split.map(|split| Split { column: moved(split.column), ..split }),
            ..*node
        };
        let trees =
            self.trees.iter().map(|tree| Tree::new(&memory::collect(tree.nodes().iter().map(node))?, n_columns));
        Self::new(memory::try_collect(trees)?, n_columns, self.sample_rows)
    }

    /// The trees.
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// The rows that each tree was grown on.
    pub fn sample_rows(&self) -> u32 {
        self.sample_rows
    }

    /// Scores each row from 0 to 1; larger is stranger. A few contiguous rows allocate nothing.
    pub fn score_into(&self, rows: ArrayView2<f64>, scores: &mut [f64], control: &Control) -> Result<()> {
        assert_eq!(rows.dim(), (scores.len(), self.n_columns));
        if rows.nrows() < LEAST_SWEPT_ROWS {
            self.walk(rows, scores);
            return control.step(1, 1);
        }
        let task_rows = (PATHS_PER_TASK / self.trees.len().max(self.n_columns)).next_multiple_of(BLOCK_ROWS);
        let tasks = rows.axis_chunks_iter(Axis(0), task_rows).zip(scores.chunks_mut(task_rows));
        control.for_each(tasks, |(rows, scores), control| {
            let mut sweep = self.sweeper.as_ref().map(|sweeper| sweeper.start()).transpose()?;
            for (rows, scores) in rows.axis_chunks_iter(Axis(0), BLOCK_ROWS).zip(scores.chunks_mut(BLOCK_ROWS)) {
                control.check()?;
                match &mut sweep {
                    Some(sweep) if rows.nrows() >= LEAST_SWEPT_ROWS => {
                        let lengths = sweep.total_lengths(rows);
                        scores.iter_mut().zip(lengths).for_each(|(score, length)| *score = self.score_of(length));
                    }
                    _ => self.walk(rows, scores),
                }
            }
            Ok(())
        })
    }

    /// Writes each column's share in isolating `row` at `place(column)`. The shares add up to 1, or are all 0 when
    /// nothing sets the row apart. A missing value has none.
    ///
    /// Every split on the row's way changes the path length that it can expect. Those changes add up to its whole lead
    /// over an ordinary row, and a column is credited with the ones that it made.
    pub fn explain(&self, row: ArrayView1<f64>, place: impl Fn(usize) -> usize, shares: &mut [f64]) {
        shares.fill(0.0);
        for tree in &self.trees {
            let mut at = 0;
            while let Some(split) = tree.nodes()[at].split {
                let next = split.children[usize::from(split.goes_right(row[split.column]))];
                if !row[split.column].is_nan() {
                    shares[place(split.column)] += self.lengths.at(tree, at) - self.lengths.at(tree, next);
                }
                at = next;
            }
        }
        for share in shares.iter_mut() {
            *share = if *share > 0.0 { *share } else { 0.0 };
        }
        let total: f64 = shares.iter().sum();
        if total > 0.0 {
            shares.iter_mut().for_each(|share| *share /= total);
        }
    }

    fn walk(&self, rows: ArrayView2<f64>, scores: &mut [f64]) {
        for (row, score) in rows.rows().into_iter().zip(scores) {
            *score = self.score_of(match row.as_slice() {
                Some(row) => self.walker.total_length(row),
                None => self.walker.total_length(&row.to_vec()),
            });
        }
    }

    fn score_of(&self, total_length: f64) -> f64 {
        libm::exp2(-total_length / self.ordinary_length)
    }
}

fn check_shape(n_trees: usize, n_columns: usize, sample_rows: usize) -> Result<()> {
    ensure!(n_trees > 0, InvalidArgument, "a forest needs at least one tree");
    ensure!(n_columns > 0, InvalidArgument, "a forest needs at least one column");
    ensure!(sample_rows >= 2, InvalidArgument, "a tree needs a sample of at least 2 rows, not {sample_rows}");
    limits::ISOLATION_TREES.check(n_trees)?;
    limits::COLUMNS.check(n_columns).map(drop)
}
