//! Lays another library's trees out in features and parts. The cost is a sort of their thresholds and codes.

use super::super::bins::{Binning, MOST_BINS};
use super::super::ensemble::{STEPS, Sum};
use super::super::tree::{Split, Test, Tree};
use super::scorer::{Coded, FIRST_CODE_SLOT, ForeignTrees, MISSING_SLOT, Part, Reading, SETS_PER_TABLE, SetTable};
use super::tree::{Coding, Grown, Question, Rule};
use crate::base::{Control, Result, ensure, limits, memory, sort, sort_places};

/// The cuts of one feature. With the bin above the last, and that of a missing value, they fill a byte.
const CUTS_PER_FEATURE: usize = MOST_BINS - 1;

/// A part's leaves are rounded to whole steps, and the error of its sum grows with the sum of each tree's largest leaf
/// and with the root of the number of trees. While their product is under this, the error is about 5 in 10 million.
const MOST_SPREAD: f64 = 1024.0;

/// A larger leaf is a training run gone wrong, and could no longer be kept exactly.
const LARGEST_LEAF: f64 = 1e11;

/// The sets of a part. A block of rows then has their features in the second-level cache.
const MOST_SETS: usize = 512;

/// A tree, or one of two shares of it: leaves too large for a fine step are a whole multiple of [`MOST_SPREAD`] in one
/// share, and the small rest in the other.
struct Share<'a> {
    tree: &'a Grown,
    is_coarse: bool,
}

impl Share<'_> {
    fn values(&self) -> impl ExactSizeIterator<Item = f64> {
        self.tree.values.iter().map(|&value| {
            let coarse = libm::trunc(value / MOST_SPREAD) * MOST_SPREAD;
            if self.is_coarse { coarse } else { value - coarse }
        })
    }

    fn largest(&self) -> f64 {
        self.values().fold(0.0, |largest, value| value.abs().max(largest))
    }

    fn sets(&self) -> usize {
        self.tree.questions.iter().filter(|question| matches!(question.rule, Rule::Among(_))).count()
    }
}

/// What all trees ask of one column.
#[derive(Clone, Default)]
struct Asked {
    /// The cuts, rising, and the first of their features: as the values are, and with 0 as missing.
    cuts: [(Vec<f64>, usize); 2],
    /// The column's place among the coded ones, if any set tests it.
    coded: Option<u16>,
}

struct Layout {
    model: ForeignTrees,
    asked: Vec<Asked>,
    table_bytes: usize,
}

impl ForeignTrees {
    /// Lays out trees on `columns` columns. Each output is its entry in `starts` plus its trees' values.
    ///
    /// # Panics
    ///
    /// If a tree names a column or an output that does not exist.
    pub fn new(columns: usize, coding: Coding, starts: &[f64], trees: &[Grown], control: &Control) -> Result<Self> {
        let mut values = starts.iter().chain(trees.iter().flat_map(|tree| &tree.values));
        let sound = values.all(|value| value.abs() <= LARGEST_LEAF);
        ensure!(sound, Corrupt, "a leaf's value is not a number, or is over {LARGEST_LEAF:e} in size");
        let mut layout = Layout::new(columns, coding, starts.len(), trees, &control.part(0.0, 0.3))?;

        let mut order = memory::collect(0..trees.len())?;
        sort_places(&mut order, &|a, b| trees[a].output.cmp(&trees[b].output));
        let (mut waiting, control) = (order.iter().map(|&index| &trees[index]).peekable(), control.part(0.3, 1.0));
        for (output, &start) in starts.iter().enumerate() {
            let (mut start, mut shares, mut reach, mut sets) = (start, Vec::new(), 0.0, 0);
            while let Some(tree) = waiting.next_if(|tree| tree.output == output) {
                control.step(trees.len() - waiting.len(), trees.len())?;
                let (coarse, fine) = (Share { tree, is_coarse: true }, Share { tree, is_coarse: false });
                if coarse.largest() > 0.0 {
                    layout.add_part(output, 0.0, &[coarse], &control)?;
                }
                let spread = (reach + fine.largest()) * ((shares.len() + 1) as f64).sqrt();
                let is_full =
                    spread > MOST_SPREAD || sets + fine.sets() > MOST_SETS || shares.len() == limits::BOOST_TREES.most;
                if is_full && !shares.is_empty() {
                    layout.add_part(output, std::mem::take(&mut start), &shares, &control)?;
                    (reach, sets) = (0.0, 0);
                    shares.clear();
                }
                (reach, sets) = (reach + fine.largest(), sets + fine.sets());
                memory::push(&mut shares, fine)?;
            }
            layout.add_part(output, start, &shares, &control)?;
        }
        Ok(layout.model)
    }
}

impl Layout {
    fn new(columns: usize, coding: Coding, outputs: usize, trees: &[Grown], control: &Control) -> Result<Self> {
        let mut asked = memory::filled(Asked::default(), columns)?;
        // Codes wait as doubles, which hold them exactly, so that the one cancellable sort serves them too.
        let mut codes: Vec<Option<Vec<f64>>> = memory::filled(None, columns)?;
        for Question { column, rule, .. } in trees.iter().flat_map(|tree| &tree.questions) {
            control.check()?;
            let column = usize::from(*column);
            match rule {
                Rule::Above(cut) => memory::push(&mut asked[column].cuts[0].0, *cut)?,
                Rule::AboveUnlessZero(cut) => memory::push(&mut asked[column].cuts[1].0, *cut)?,
                Rule::Among(set) => {
                    memory::extend(codes[column].get_or_insert_default(), set.iter().copied().map(f64::from))?;
                }
            }
        }
        let (mut readings, mut features, mut coded) = (Vec::new(), Vec::new(), Vec::new());
        for (column, (asked, codes)) in (0..).zip(asked.iter_mut().zip(codes)) {
            control.step(usize::from(column), columns)?;
            for ((cuts, first_feature), zero_is_missing) in asked.cuts.iter_mut().zip([false, true]) {
                sort(cuts, control)?;
                cuts.dedup();
                *first_feature = features.len();
                for cuts in cuts.chunks(CUTS_PER_FEATURE) {
                    memory::push(&mut readings, Reading { column, zero_is_missing })?;
                    memory::push(&mut features, memory::copy(cuts)?)?;
                }
            }
            if let Some(mut codes) = codes {
                sort(&mut codes, control)?;
                codes.dedup();
                asked.coded = Some(coded.len() as u16);
                let codes = memory::collect(codes.into_iter().map(|code| code as u32))?;
                memory::push(&mut coded, Coded { column, codes })?;
            }
        }
        // The kernels read feature 0 while they idle.
        if features.is_empty() {
            readings.push(Reading { column: 0, zero_is_missing: false });
            features.push(Vec::new());
        }
        limits::IMPORTED_THRESHOLD_GROUPS.check(features.len())?;
        let binning = Binning::new(features)?;
        let model = ForeignTrees { outputs, coding, readings, binning, coded, parts: Vec::new() };
        Ok(Self { model, asked, table_bytes: 0 })
    }

    fn add_part(&mut self, output: usize, start: f64, shares: &[Share], control: &Control) -> Result<()> {
        let reach: f64 = shares.iter().map(Share::largest).sum();
        // A power of two, so that a coarse share is kept exactly.
        let step = libm::ldexp(1.0, libm::frexp(reach.max(1.0) / STEPS).1);
        let (mut tables, mut filled, mut trees) = (Vec::new(), Vec::new(), memory::with_capacity(shares.len())?);
        for share in shares {
            let splits = memory::try_collect(share.tree.questions.iter().map(|question| {
                control.check()?;
                Ok(Split { leaf: question.leaf, test: self.test(question, &mut tables, &mut filled)? })
            }))?;
            let values = memory::collect(share.values().map(|value| libm::round(value / step) as i32))?;
            memory::push(&mut trees, Tree { splits, values })?;
        }
        let sum = Sum::new(start, step, trees, self.model.readings.len() + SETS_PER_TABLE * tables.len())?;
        memory::push(&mut self.model.parts, Part { output, tables, sum })
    }

    /// A question as a test of one byte. A set takes the next free bit in its part's `tables`, and `filled` counts
    /// the bits that each has given out.
    fn test(&mut self, question: &Question, tables: &mut Vec<SetTable>, filled: &mut Vec<usize>) -> Result<Test> {
        let asked = &self.asked[usize::from(question.column)];
        let above = |(cuts, first_feature): &(Vec<f64>, usize), cut: f64| {
            let rank = cuts.partition_point(|&lower| lower < cut);
            let (feature, last_left) = (first_feature + rank / CUTS_PER_FEATURE, rank % CUTS_PER_FEATURE);
            Ok(Test::new(feature as u16, last_left as u8, !question.missing_right))
        };
        let set = match &question.rule {
            Rule::Above(cut) => return above(&asked.cuts[0], *cut),
            Rule::AboveUnlessZero(cut) => return above(&asked.cuts[1], *cut),
            Rule::Among(set) => set,
        };
        let coded = asked.coded.expect("every column that a set tests is coded");
        let codes = &self.model.coded[usize::from(coded)].codes;
        let latest = tables.iter().rposition(|table| table.coded == coded);
        let table = latest.filter(|&table| filled[table] < SETS_PER_TABLE).unwrap_or(tables.len());
        if table == tables.len() {
            limits::IMPORTED_TREE_SETS.check(SETS_PER_TABLE * (table + 1))?;
            self.table_bytes = limits::IMPORTED_SET_BYTES.check(self.table_bytes + FIRST_CODE_SLOT + codes.len())?;
            memory::push(tables, SetTable { coded, bits: memory::filled(0, FIRST_CODE_SLOT + codes.len())? })?;
            memory::push(filled, 0)?;
        }
        let (bit, bits) = (filled[table], &mut tables[table].bits);
        filled[table] += 1;
        bits[MISSING_SLOT] |= u8::from(question.missing_right) << bit;
        set.iter().for_each(|code| bits[FIRST_CODE_SLOT + codes.partition_point(|lower| lower < code)] |= 1 << bit);
        Ok(Test::new((self.model.readings.len() + SETS_PER_TABLE * table + bit) as u16, 0, false))
    }
}
