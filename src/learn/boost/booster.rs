//! One model in training: the scores of all rows, and the trees so far.

use fearless_simd::{Level, f32x8, prelude::*, u32x4, u32x8};

use super::bins::{BLOCK_ROWS, Binned};
use super::ensemble::{Ensemble, Sum};
use super::grow::{Grower, Plot};
use super::loss::Loss;
use super::options::Options;
use super::split::Judge;
use super::sweep;
use super::task::Task;
use super::tree::Tree;
use super::walk::Nodes;
use crate::base::{Control, Result, Rng, dispatch, memory};
use crate::learn::masks::MOST_LEAVES;

/// Sweeping a tree over this many rows takes some 100 µs, which pays for a thread.
const ROWS_WORTH_A_THREAD: usize = 256 * BLOCK_ROWS;

/// A fitted model, and what it made use of.
#[derive(Clone, Debug, PartialEq)]
pub struct Fitted {
    /// The model.
    pub ensemble: Ensemble,
    /// Each feature's share of the gain of all splits; all 0 if there is no split.
    pub importance: Vec<f64>,
}

pub(super) struct Booster<'a> {
    level: Level,
    data: &'a Binned,
    features: Vec<u16>,
    loss: &'a Loss,
    options: &'a Options,
    rng: Rng,
    grower: Grower,
    /// The weights of the rows to learn from, and of those among them drawn for this round.
    weights: Vec<f32>,
    drawn: Vec<f32>,
    /// For each output, the scores of all rows, whether learned from or not, and their fitted values.
    scores: Vec<f32>,
    fitted: Vec<f32>,
    constants: Vec<f32>,
    trees: Vec<Vec<Tree<f32>>>,
    gains: Vec<f64>,
}

impl<'a> Booster<'a> {
    /// Starts a model of the rows with a weight. Boosters of one seed draw alike if `stream` is alike.
    pub fn new(
        level: Level,
        task: &Task<'a>,
        loss: &'a Loss,
        options: &'a Options,
        weights: Vec<f32>,
        features: Vec<u16>,
        stream: u64,
    ) -> Result<Self> {
        let (data, outputs) = (task.data, loss.outputs);
        let constants = if task.offsets.is_some() {
            vec![(-loss.centre / loss.scale) as f32; outputs]
        } else {
            loss.best_constants(&weights)
        };
        let mut scores = memory::filled(0.0, outputs * data.padded_rows())?;
        for (output, scores) in scores.chunks_exact_mut(data.padded_rows()).enumerate() {
            scores.fill(constants[output]);
            for (score, offsets) in scores.iter_mut().zip(task.offsets.unwrap_or_default().chunks_exact(outputs)) {
                *score = ((offsets[output] - loss.centre) / loss.scale) as f32;
            }
        }
        let mut fitted = memory::filled(0.0, scores.len())?;
        dispatch!(level, simd => loss.fit(simd, &scores, &mut fitted));
        Ok(Self {
            level,
            data,
            features,
            loss,
            options,
            rng: Rng::for_item(options.seed, stream),
            grower: Grower::new(data)?,
            drawn: memory::filled(0.0, weights.len())?,
            weights,
            scores,
            fitted,
            constants,
            trees: vec![Vec::new(); outputs],
            gains: memory::filled(0.0, data.features())?,
        })
    }

    pub fn rounds(&self) -> usize {
        self.trees[0].len()
    }

    /// Adds a tree for each output. Progress stands at the start of `control`'s part.
    pub fn round(&mut self, control: &Control) -> Result<()> {
        let (level, data, loss, options) = (self.level, self.data, self.loss, self.options);
        let control = &control.part(0.0, 0.0);
        dispatch!(level, simd => self.draw_rows(simd));
        let runs = self.scores.chunks_exact_mut(data.padded_rows()).zip(self.fitted.chunks_exact(data.padded_rows()));
        for (output, (scores, fitted)) in runs.enumerate() {
            let (slopes, rows) = self.grower.root();
            let (root, units) =
                dispatch!(level, simd => loss.gradients(simd, output, fitted, &self.drawn, slopes, rows));
            let (judge, largest_step) = (Judge::new(options, units), loss.largest_step());
            let plot = Plot { level, data, features: &self.features, options, judge, largest_step, control };
            let tree = self.grower.grow(&plot, root, &mut self.rng, &mut self.gains)?;
            add_tree(level, &tree, data, scores, control)?;
            memory::push(&mut self.trees[output], tree)?;
        }
        dispatch!(level, simd => loss.fit(simd, &self.scores, &mut self.fitted));
        Ok(())
    }

    /// Gives up its working memory while other models have their turn.
    pub fn rest(&mut self) {
        self.grower.rest();
    }

    /// The summed loss of the rows under these weights.
    pub fn loss_on(&self, weights: &[f32]) -> f64 {
        dispatch!(self.level, simd => self.loss.total(simd, &self.fitted, weights))
    }

    /// Takes back every round after the first `rounds`, and writes the scores of the `chosen` rows,
    /// offsets included, to their places in `out`.
    pub fn into_scores(
        mut self,
        rounds: usize,
        chosen: impl Fn(usize) -> bool,
        out: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let runs = self.scores.chunks_exact_mut(self.data.padded_rows());
        for (output, (scores, trees)) in runs.zip(&mut self.trees).enumerate() {
            for tree in &mut trees[rounds..] {
                tree.values.iter_mut().for_each(|value| *value = -*value);
                add_tree(self.level, tree, self.data, scores, &control.quiet())?;
            }
            for row in (0..self.data.rows()).filter(|&row| chosen(row)) {
                out[row * self.loss.outputs + output] = self.loss.centre + self.loss.scale * f64::from(scores[row]);
            }
        }
        Ok(())
    }

    pub fn finish(&self, control: &Control) -> Result<Fitted> {
        let Loss { centre, scale, .. } = *self.loss;
        let sum = |(&constant, trees): (&f32, &Vec<_>), _: &Control| {
            Sum::rounded(centre + scale * f64::from(constant), scale, trees, self.data.features())
        };
        let sums = control.quiet().map(self.constants.iter().zip(&self.trees), sum)?;
        let total = self.gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Ok(Fitted {
            ensemble: Ensemble { features: self.data.features(), sums },
            importance: memory::collect(self.gains.iter().map(|gain| gain / total))?,
        })
    }

    #[inline(always)]
    fn draw_rows<S: Simd>(&mut self, simd: S) {
        // A byte decides each row, so the share is rounded up to 256ths.
        let last_drawn = (libm::ceil(self.options.row_share * 256.0) - 1.0) as u32;
        let bytes = u32x8::from_fn(simd, |lane| 0xFF << (lane % 4 * 8));
        let highest = u32x8::from_fn(simd, |lane| last_drawn << (lane % 4 * 8));
        for (drawn, weights) in self.drawn.as_chunks_mut().0.iter_mut().zip(self.weights.as_chunks().0) {
            let bits = self.rng.bits();
            let dice = u32x4::splat(simd, bits as u32).combine(u32x4::splat(simd, (bits >> 32) as u32)) & bytes;
            let weights = f32x8::load_array_ref(simd, weights);
            dice.simd_le(highest).select(weights, f32x8::splat(simd, 0.0)).store_array(drawn);
        }
    }
}

fn add_tree(level: Level, tree: &Tree<f32>, data: &Binned, scores: &mut [f32], control: &Control) -> Result<()> {
    let mut nodes = Nodes::default();
    let large = (tree.values.len() > MOST_LEAVES).then(|| nodes.push(&tree.splits, &tree.values)).transpose()?;
    let mut table = [0.0; MOST_LEAVES];
    table.iter_mut().zip(&tree.values).for_each(|(own, &value)| *own = value);
    control.for_each(scores.chunks_mut(ROWS_WORTH_A_THREAD).enumerate(), |(chunk, scores), _| {
        match large {
            Some(root) => nodes.add_tree(root, data, chunk * ROWS_WORTH_A_THREAD, scores),
            None => sweep::add_tree(level, (&tree.splits, &table), data, chunk * ROWS_WORTH_A_THREAD, scores),
        }
        Ok(())
    })
}
