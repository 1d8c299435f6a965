//! A fitted forest, and its verdicts.

use std::sync::Arc;

use ndarray::{ArrayView1, ArrayView2, Axis, CowArray, Ix2};

use super::arrays::TreeArrays;
use super::calibration::{Calibration, check_contamination};
use super::stored;
use crate::base::screen::{Impossible, Screen, cleaned_columns};
use crate::base::{Columns, Control, Names, Result, ensure, limits, memory};
use crate::learn::isolation::Forest;

/// Explaining a row takes some 5 µs, so this many repay a thread.
const EXPLAINED_PER_TASK: usize = 256;
/// With a forest of up to this many columns, a row is judged without allocating.
const STACK_COLUMNS: usize = 256;

/// How to fit a forest.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The number of trees; 100 by default.
    pub trees: usize,
    /// The rows that each tree is grown on; 256 by default. More than 256 score several times slower.
    pub sample_rows: usize,
    /// The share of the training rows to call anomalies, up to 0.5. By default the threshold is the score that 1 % of
    /// them exceed, kept within 0.5 to 0.8.
    pub contamination: Option<f64>,
    /// The seed of the random splits.
    pub seed: u64,
    /// Learns from error codes and far values too. By default they are [impossible](crate::base::screen), and missing.
    pub keep_readings: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (trees, sample_rows) = (Forest::USUAL_TREES, Forest::USUAL_SAMPLE_ROWS);
        Self { trees, sample_rows, contamination: None, seed: 0, keep_readings: false }
    }
}

/// Why a row is an anomaly, or that it is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Its score is at or under the threshold, and its values are near their ranges.
    Ordinary,
    /// Every value is missing, so there is no verdict.
    Empty,
    /// Its score is above the threshold.
    Isolated {
        /// The column with the largest share in that.
        column: usize,
    },
    /// A value lies more than a whole range outside its column's training range, whatever the score.
    OutOfRange {
        /// The column that lies furthest out.
        column: usize,
    },
}

/// What the forest says of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// From 0 to 1; larger is stranger. NaN when every value is missing.
    pub score: f64,
    /// Whether it is an anomaly, and why.
    pub reason: Reason,
}

impl Verdict {
    /// Whether the row is an anomaly.
    pub fn is_anomaly(&self) -> bool {
        matches!(self.reason, Reason::Isolated { .. } | Reason::OutOfRange { .. })
    }
}

/// An isolation forest with its column names, threshold and ranges.
#[derive(Clone, Debug)]
pub struct Model {
    columns: Columns,
    /// Its splits name their columns by position in a caller's row.
    /// Shared with the models that are calibrated from this one.
    forest: Arc<Forest>,
    calibration: Calibration,
    /// For each column, what fitting left out. It is not saved, and is empty in a forest that was not fitted here.
    impossible: Vec<Impossible>,
}

impl Model {
    /// Fits a forest to `rows`, whose columns `names` names. Impossible values, and rows with no value, are left out.
    pub fn fit<S: AsRef<str>>(
        rows: ArrayView2<f64>,
        names: &[S],
        options: &Options,
        control: &Control,
    ) -> Result<Self> {
        let control = &control.pooled();
        check_contamination(options.contamination)?;
        let columns = column_names(names)?;
        let n_used = columns.check_rows(rows, control)?;
        let trees = limits::ISOLATION_TREES.check(options.trees)?;
        limits::ISOLATION_SAMPLE.check(trees.saturating_mul(options.sample_rows.min(n_used)))?;
        let (rows, impossible, n_used) = match options.keep_readings {
            true => (rows.into(), Vec::new(), n_used),
            false => screened(rows, &columns, n_used, control)?,
        };
        ensure!(n_used >= 2, BadData, "a forest needs at least 2 rows with a value, and there are {n_used}");
        let mut used = Vec::new();
        let rows = if n_used == rows.nrows() {
            rows.view()
        } else {
            memory::reserve(&mut used, n_used * columns.width())?;
            for row in rows.rows().into_iter().filter(|row| !columns.is_blank(*row)) {
                control.check()?;
                used.extend(row);
            }
            ArrayView2::from_shape((n_used, columns.width()), &used).expect("whole rows were copied")
        };
        let forest = Forest::fit(rows, options.trees, options.sample_rows, options.seed, &control.part(0.0, 0.1))?;
        let calibration =
            Calibration::learn(&forest, &columns, (rows, n_used), options.contamination, &control.part(0.1, 1.0))?;
        Ok(Self { columns, forest: Arc::new(forest), calibration, impossible })
    }

    /// A forest that was grown elsewhere, in which a score above `threshold` is an anomaly. It has no ranges until it
    /// is [calibrated](Model::calibrate).
    pub fn from_trees<S: AsRef<str>>(trees: TreeArrays, names: &[S], threshold: f64) -> Result<Self> {
        let columns = column_names(names)?;
        let calibration = Calibration::unranged(threshold, columns.width())?;
        Ok(Self { forest: Arc::new(trees.to_forest(columns.width())?), columns, calibration, impossible: Vec::new() })
    }

    /// The same trees, with the threshold and ranges that [`Model::fit`] would take from `rows`.
    pub fn calibrate(&self, rows: ArrayView2<f64>, contamination: Option<f64>, control: &Control) -> Result<Self> {
        check_contamination(contamination)?;
        let control = &control.pooled();
        let n_used = self.columns.check_rows(rows, control)?;
        let (rows, impossible, n_used) = screened(rows, &self.columns, n_used, control)?;
        ensure!(n_used > 0, BadData, "there are no rows with a value");
        Ok(Self {
            calibration: Calibration::learn(
                &self.forest,
                &self.columns,
                (rows.view(), n_used),
                contamination,
                control,
            )?,
            impossible,
            columns: self.columns.clone(),
            forest: Arc::clone(&self.forest),
        })
    }

    /// The same forest for rows whose columns are `names`, matched by [the rule for columns](crate::base::names).
    ///
    /// It is an error if one of the forest's columns is missing. Any others are ignored, whatever they hold. Results
    /// then number and name columns as `names` does.
    pub fn bind<S: AsRef<str>>(&self, names: &[S]) -> Result<Self> {
        let positions = self.columns.positions_in(names, "column")?;
        let columns = Columns::among(names, &positions)?;
        let forest = self.forest.renumbered(|column| positions[self.columns.rank(column)], columns.width())?;
        let mut calibration = Calibration::unranged(self.threshold(), columns.width())?;
        let mut impossible = memory::filled(Impossible::default(), columns.width())?;
        for (&position, &column) in positions.iter().zip(self.columns.used()) {
            calibration.ranges[position] = self.calibration.ranges[column];
            impossible[position] = self.impossible.get(column).copied().unwrap_or_default();
        }
        Ok(Self { columns, forest: Arc::new(forest), calibration, impossible })
    }

    /// Reads what [`Model::save`] wrote.
    pub fn load(file: &[u8]) -> Result<Self> {
        stored::load(file).map(|(columns, forest, calibration)| Self {
            columns,
            forest: Arc::new(forest),
            calibration,
            impossible: Vec::new(),
        })
    }

    /// The model as a file, which gives the same scores on every platform.
    pub fn save(&self) -> Result<Vec<u8>> {
        stored::save(&self.columns, &self.forest, &self.calibration)
    }

    /// The columns, in the order that rows must have. They include any that a [bound](Model::bind) forest ignores.
    pub fn columns(&self) -> &Names {
        self.columns.names()
    }

    /// The columns that the forest does not ignore.
    pub fn used_columns(&self) -> Vec<&str> {
        self.columns.used_names()
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.forest.trees().len()
    }

    /// The number of rows that each tree was grown on.
    pub fn sample_rows(&self) -> usize {
        self.forest.sample_rows() as usize
    }

    /// The trees' nodes, for tests. Their types may change in any release.
    #[doc(hidden)]
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// A score above this is an anomaly.
    pub fn threshold(&self) -> f64 {
        self.calibration.threshold
    }

    /// The least and the most that each column was in training, a few absurd values aside; `None` for one that had no
    /// value, or that the forest ignores.
    pub fn ranges(&self) -> &[Option<(f64, f64)>] {
        &self.calibration.ranges
    }

    /// The impossible values that fitting or calibrating left out of each column. A forest that was loaded counts none.
    pub fn impossible(&self) -> impl ExactSizeIterator<Item = Impossible> {
        (0..self.columns.width()).map(|column| self.impossible.get(column).copied().unwrap_or_default())
    }

    /// Each row's score, from 0 to 1. Larger is stranger, and 0.5 or less is ordinary. A row with no value gets NaN.
    pub fn score(&self, rows: ArrayView2<f64>, control: &Control) -> Result<Vec<f64>> {
        let mut scores = memory::filled(0.0, rows.nrows())?;
        self.score_into(rows, &mut scores, control)?;
        Ok(scores)
    }

    /// As [`Model::score`], into one place for each row. One row allocates nothing.
    pub fn score_into(&self, rows: ArrayView2<f64>, scores: &mut [f64], control: &Control) -> Result<()> {
        let (n_rows, n_scores) = (rows.nrows(), scores.len());
        ensure!(n_rows == n_scores, InvalidArgument, "there are {n_rows} rows and {n_scores} places for scores");
        let n_used = self.columns.check_rows(rows, control)?;
        self.forest.score_into(rows, scores, control)?;
        if n_used < n_rows {
            for (_, score) in rows.rows().into_iter().zip(scores).filter(|(row, _)| self.columns.is_blank(*row)) {
                *score = f64::NAN;
            }
        }
        Ok(())
    }

    /// Each row's score, with whether it is an anomaly and why.
    pub fn judge(&self, rows: ArrayView2<f64>, control: &Control) -> Result<Vec<Verdict>> {
        let control = &control.pooled();
        let scores = self.score(rows, &control.part(0.0, 0.8))?;
        let mut verdicts = memory::collect(scores.into_iter().map(|score| Verdict { score, reason: Reason::Empty }))?;
        let tasks = rows.axis_chunks_iter(Axis(0), EXPLAINED_PER_TASK).zip(verdicts.chunks_mut(EXPLAINED_PER_TASK));
        control.part(0.8, 1.0).for_each(tasks, |(rows, verdicts), control| {
            for (row, verdict) in rows.rows().into_iter().zip(verdicts) {
                control.check()?;
                verdict.reason = self.reason(row, verdict.score);
            }
            Ok(())
        })?;
        Ok(verdicts)
    }

    /// As [`Model::judge`], for one row. It allocates nothing if the forest uses at most 256 columns.
    pub fn judge_row(&self, row: ArrayView1<f64>) -> Result<Verdict> {
        let mut score = [0.0];
        self.score_into(row.insert_axis(Axis(0)), &mut score, Control::NONE)?;
        Ok(Verdict { score: score[0], reason: self.reason(row, score[0]) })
    }

    /// Each column's share in isolating each row, laid out like `rows`. A row's shares add up to 1, or are all 0 when
    /// nothing sets it apart. A value that is out of range takes the whole share. A row with no value gets NaN.
    pub fn explain_into(&self, rows: ArrayView2<f64>, shares: &mut [f64], control: &Control) -> Result<()> {
        let (n_values, n_shares) = (rows.len(), shares.len());
        ensure!(n_values == n_shares, InvalidArgument, "there are {n_values} values and {n_shares} places for shares");
        self.columns.check_rows(rows, control)?;
        let width = self.columns.width();
        let tasks =
            rows.axis_chunks_iter(Axis(0), EXPLAINED_PER_TASK).zip(shares.chunks_mut(EXPLAINED_PER_TASK * width));
        control.for_each(tasks, |(rows, shares), control| {
            for (row, shares) in rows.rows().into_iter().zip(shares.chunks_mut(width)) {
                control.check()?;
                if self.columns.is_blank(row) {
                    shares.fill(f64::NAN);
                } else if let Some(column) = self.calibration.out_of_range(row) {
                    shares.fill(0.0);
                    shares[column] = 1.0;
                } else {
                    self.forest.explain(row, |column| column, shares);
                }
            }
            Ok(())
        })
    }

    fn reason(&self, row: ArrayView1<f64>, score: f64) -> Reason {
        if score.is_nan() {
            Reason::Empty
        } else if let Some(column) = self.calibration.out_of_range(row) {
            Reason::OutOfRange { column }
        } else if score > self.threshold() {
            Reason::Isolated { column: self.most_isolating(row) }
        } else {
            Reason::Ordinary
        }
    }

    fn most_isolating(&self, row: ArrayView1<f64>) -> usize {
        let (used, mut narrow, mut wide) = (self.columns.used(), [0.0; STACK_COLUMNS], Vec::new());
        let shares = narrow.get_mut(..used.len()).unwrap_or_else(|| {
            wide.resize(used.len(), 0.0);
            &mut wide
        });
        self.forest.explain(row, |column| self.columns.rank(column), shares);
        let present = (0..used.len()).filter(|&rank| !row[used[rank]].is_nan());
        used[present.min_by(|&a, &b| shares[b].total_cmp(&shares[a])).unwrap_or(0)]
    }
}

/// Gives checked rows without their impossible values, with the count of each column, and how many of the `n_used` rows
/// that had a value still have one.
fn screened<'a>(
    rows: ArrayView2<'a, f64>,
    columns: &Columns,
    n_used: usize,
    control: &Control,
) -> Result<(CowArray<'a, f64, Ix2>, Vec<Impossible>, usize)> {
    let (rows, impossible) = cleaned_columns(rows, &control.part(0.0, 0.0), |column, values, control| {
        columns.is_used(column).then(|| Screen::for_column(values, control)).transpose()
    })?;
    let n_used = if rows.is_view() { n_used } else { columns.check_rows(rows.view(), control)? };
    Ok((rows, impossible, n_used))
}

fn column_names<S: AsRef<str>>(names: &[S]) -> Result<Columns> {
    ensure!(!names.is_empty(), InvalidArgument, "a forest needs at least one column");
    limits::COLUMNS.check(names.len())?;
    Names::new(names, "column").map(Columns::new)
}
