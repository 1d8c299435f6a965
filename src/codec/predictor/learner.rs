//! A network that learns: the step of RMSProp that encoder and decoder both take on what has been decoded.
//!
//! The gradient is worked out in 16-bit integers, by the same kernel that runs the network. So it is always a finite
//! number, whatever the frames. Only the weights and their mean squared gradients are floats, and weights are clamped.

use fearless_simd::{f32x4, i16x32, i32x4, i32x8, prelude::*};

use super::lanes::*;
use super::mixture::{Outcome, STEEPEST, gradient};
use super::network::*;
use super::plane::copy;
use crate::base::{Result, memory};

/// The most vectors in a batch.
pub const BATCH: usize = 8;
/// A pair for each lane of each two of them.
const SLOPE_ROW: usize = BATCH * LANES / 2;
const WEIGHT_ONE: f32 = (1 << WEIGHT_BITS) as f32;
const LARGEST_WEIGHT: f32 = i16::MAX as f32 / WEIGHT_ONE;
/// The gradients with respect to units are Q9, and are limited so that a weight's sum over a batch cannot overflow.
const SLOPE_ONE: f32 = 512.0;
const LARGEST_SLOPE: i32 = (STEEPEST * SLOPE_ONE) as i32 + 1;
const _: () = assert!((BATCH * LANES) as i32 <= i32::MAX / LARGEST_SLOPE / LARGEST_UNIT);
/// Each step takes this share of its rate off the weights, so that they do not wander off in a long stream.
const DECAY: f32 = 0.01;
/// The mean squared gradient follows about this many steps.
const MEMORY_STEPS: u32 = 200;
/// A gradient that is always smaller than this moves its weight more slowly. It also keeps clear of subnormal numbers.
const LEAST_MEAN_SQUARE: f32 = 1e-4;

/// A network's weights, and what it remembers of their gradients.
#[derive(Debug, Default)]
pub struct Learner {
    /// The weights in Q12, two to a word, as the network reads them.
    words: Vec<i32>,
    weights: Vec<Line<f32>>,
    mean_squares: Vec<Line<f32>>,
    steps: u32,
}

/// The vectors that the next step will learn from, and room for that step's work.
#[derive(Debug, Default)]
pub struct Batch {
    len: usize,
    /// For each vector, all its units.
    units: Vec<Pairs>,
    /// For each vector, the gradients with respect to both layers and the outputs.
    slopes: Vec<Pairs>,
    /// The weights that carry the gradient back to 16 units.
    back: Vec<i32>,
    /// For each of those gradients, and for 16 units at a time, a pair for each lane of two vectors.
    slope_rows: Vec<i32>,
    unit_columns: Vec<Pairs>,
    /// The gradients of the weights that read those units, a line for each row.
    sums: Vec<Line<i32>>,
}

impl Batch {
    /// Empties the batch, and makes room for networks of this shape.
    pub fn prepare(&mut self, shape: Shape) -> Result<()> {
        let slopes = shape.units() - shape.inputs + OUTPUTS;
        self.len = 0;
        memory::resize(&mut self.units, BATCH * shape.units() / 2, Line::default())?;
        memory::resize(&mut self.slopes, BATCH * slopes / 2, Line::default())?;
        memory::resize(&mut self.back, LANES * (shape.second + OUTPUTS) / 2, 0)?;
        memory::resize(&mut self.slope_rows, slopes * SLOPE_ROW, 0)?;
        memory::resize(&mut self.sums, shape.first.max(shape.second) + OUTPUTS, Line::default())?;
        memory::resize(&mut self.unit_columns, SLOPE_ROW, Line::default())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The units of the next vector. It joins the batch only through [`Batch::keep`].
    #[inline(always)]
    pub fn next_units(&mut self) -> &mut [Pairs] {
        let pairs = self.units.len() / BATCH;
        &mut self.units[self.len * pairs..][..pairs]
    }

    /// Adds the next vector, which gave these `outputs`. `pull` is added to the gradient of its mean.
    #[inline(always)]
    pub fn keep<S: Simd>(&mut self, outputs: &[Floats<S>; OUTPUTS], outcome: &Outcome, pull: Floats<S>) {
        kernel!(pull.token(), {
            let [a, b, c, d] = gradient(outputs, outcome, pull);
            self.len += 1;
            let end = self.len * (self.slopes.len() / BATCH);
            self.slopes[end - 2].0 = pair(rounded(a * SLOPE_ONE), rounded(b * SLOPE_ONE)).to_array();
            self.slopes[end - 1].0 = pair(rounded(c * SLOPE_ONE), rounded(d * SLOPE_ONE)).to_array();
        });
    }
}

impl Learner {
    /// Starts again from these Q12 weights.
    pub fn start(&mut self, weights: &[i16]) -> Result<()> {
        self.clear();
        memory::resize(&mut self.mean_squares, weights.len() / LANES, Line::default())?;
        memory::reserve(&mut self.weights, weights.len() / LANES)?;
        memory::reserve(&mut self.words, weights.len() / 2)?;
        let lines = weights.as_chunks::<LANES>().0.iter();
        self.weights.extend(lines.map(|line| Line(line.map(|weight| f32::from(weight) / WEIGHT_ONE))));
        self.words.extend(weights.as_chunks().0.iter().map(|&[low, high]| word(low, high)));
        Ok(())
    }

    /// Goes on from where `other` is. With none, it awaits its starting weights.
    pub fn follow(&mut self, other: Option<&Self>) -> Result<()> {
        self.clear();
        let Some(other) = other else { return Ok(()) };
        self.steps = other.steps;
        copy(&other.words, &mut self.words)?;
        copy(&other.weights, &mut self.weights)?;
        copy(&other.mean_squares, &mut self.mean_squares)
    }

    /// Forgets the weights, and keeps their memory.
    fn clear(&mut self) {
        self.words.clear();
        self.weights.clear();
        self.mean_squares.clear();
        self.steps = 0;
    }

    pub fn is_started(&self) -> bool {
        !self.words.is_empty()
    }

    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// The weights as [`Shape::run`] takes them.
    #[inline(always)]
    pub fn words(&self) -> &[i32] {
        &self.words
    }

    /// The weights in Q12.
    pub fn weights(&self) -> Result<Vec<i16>> {
        memory::collect((0..2 * self.words.len()).map(|index| (self.words[index / 2] >> (index % 2 * 16)) as i16))
    }

    /// Takes one step on the batch, and empties it.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S, shape: Shape, batch: &mut Batch, rate: f32) {
        kernel!(simd, {
            self.carry_back(simd, shape, batch);
            self.steps = self.steps.saturating_add(1);
            let freshness = 1.0 / self.steps.min(MEMORY_STEPS) as f32;
            let (row_len, [first, second, last]) = (batch.arrange_slopes(simd), shape.matrices());
            for unit in (0..shape.units()).step_by(LANES) {
                batch.arrange_units(simd, unit);
                let slopes = |matrix: &Matrix| {
                    Weights::by_rows(&batch.slope_rows[(matrix.rows.start - shape.inputs) * SLOPE_ROW..], SLOPE_ROW)
                };
                let (columns, mut sums) = (&batch.unit_columns[..row_len], &mut batch.sums[..]);
                let hidden = [&first, &second].into_iter().find(|matrix| matrix.columns.contains(&unit));
                if let Some(matrix) = hidden {
                    slopes(matrix).each_pair(
                        simd,
                        matrix.rows.len(),
                        columns,
                        #[inline(always)]
                        |pair, [a, b]| {
                            sums[2 * pair..][..2].copy_from_slice(&[Line(a.to_array()), Line(b.to_array())]);
                        },
                    );
                    sums = &mut sums[matrix.rows.len()..];
                }
                for (line, sum) in sums.iter_mut().zip(slopes(&last).products::<S, OUTPUTS>(simd, 0, columns)) {
                    line.0 = sum.to_array();
                }
                let mut sums = batch.sums.iter();
                for Matrix { start, rows, columns } in hidden.into_iter().chain([&last]) {
                    for (row, sum) in (0..rows.len()).zip(&mut sums) {
                        let line = (start + row * columns.len() + unit - columns.start) / LANES;
                        self.descend(line, Ints::load_array(simd, sum.0), freshness, rate);
                    }
                }
            }
            batch.len = 0;
        });
    }

    /// Works out each vector's gradients with respect to the second layer, and then the first.
    #[inline(always)]
    fn carry_back<S: Simd>(&self, simd: S, shape: Shape, batch: &mut Batch) {
        let matrices = shape.matrices();
        let (unit_pairs, slope_pairs) = (batch.units.len() / BATCH, batch.slopes.len() / BATCH);
        for layer in [1, 0] {
            let own = matrices[layer].rows.clone();
            for unit in own.clone().step_by(LANES) {
                let mut back = batch.back.as_chunks_mut().0.iter_mut();
                for Matrix { start, rows, columns } in &matrices[layer + 1..] {
                    let line = |row: usize| &self.weights[(start + row * columns.len() + unit - columns.start) / LANES];
                    for (row, to) in (0..rows.len()).step_by(2).zip(&mut back) {
                        *to = pair(in_q12(simd, line(row)), in_q12(simd, line(row + 1))).to_array();
                    }
                }
                let vectors = batch.units.chunks_exact(unit_pairs).zip(batch.slopes.chunks_exact_mut(slope_pairs));
                for (units, slopes) in vectors.take(batch.len) {
                    let (before, after) = slopes.split_at_mut((own.end - shape.inputs) / 2);
                    let (slopes, units) =
                        (&mut before[(unit - shape.inputs) / 2..][..LANES / 2], &units[unit / 2..][..LANES / 2]);
                    Weights::by_columns(&batch.back, LANES).each_pair(
                        simd,
                        LANES,
                        after,
                        #[inline(always)]
                        |pair, [a, b]| {
                            slopes[pair].0 =
                                where_active(narrow_sums(a, b, -LARGEST_SLOPE..=LARGEST_SLOPE), &units[pair])
                                    .to_array();
                        },
                    );
                }
            }
        }
    }

    /// Moves 16 weights against their gradients, which are sums of [`Weights::products`].
    #[inline(always)]
    fn descend<S: Simd>(&mut self, line: usize, sums: Ints<S>, freshness: f32, rate: f32) {
        let simd = sums.token();
        let gradient = (sums - (1 << (WEIGHT_BITS - 1))).to_float::<Floats<S>>() * (1.0 / SLOPE_ONE / UNIT_ONE);
        let mean_square = Floats::load_array(simd, self.mean_squares[line].0);
        let mean_square = mean_square + (gradient * gradient + LEAST_MEAN_SQUARE - mean_square) * freshness;
        let weights = Floats::load_array(simd, self.weights[line].0) * (1.0 - DECAY * rate)
            - gradient * rate / mean_square.sqrt();
        let weights = within(weights, LARGEST_WEIGHT);
        (self.mean_squares[line].0, self.weights[line].0) = (mean_square.to_array(), weights.to_array());
        let (low, high) = in_q12(simd, &self.weights[line]).split();
        let (even, odd): (i32x8<S>, i32x8<S>) = low.deinterleave(high);
        (even & 0xFFFF | odd << 16).store_slice(&mut self.words[line * LANES / 2..][..LANES / 2]);
    }
}

impl Batch {
    /// Fills `slope_rows`, and gives the length of a row. A weight's gradient is a sum over the lanes, so a pair now holds
    /// the same unit of two vectors. A last vector with no partner gets zeros.
    #[inline(always)]
    fn arrange_slopes<S: Simd>(&mut self, simd: S) -> usize {
        let (pairs, row_len) = (self.slopes.len() / BATCH, self.len.div_ceil(2) * LANES);
        self.slopes[self.len * pairs..self.len.next_multiple_of(2) * pairs].fill(Line::default());
        for (at, vectors) in (0..row_len).step_by(LANES).zip(self.slopes.chunks_exact(2 * pairs)) {
            for (index, (first, second)) in vectors.iter().zip(&vectors[pairs..]).enumerate() {
                let (first, second) = (Ints::load_array(simd, first.0), Ints::load_array(simd, second.0));
                pair(first, second).store_slice(&mut self.slope_rows[2 * index * SLOPE_ROW + at..][..LANES]);
                pair_high_halves(first, second)
                    .store_slice(&mut self.slope_rows[(2 * index + 1) * SLOPE_ROW + at..][..LANES]);
            }
        }
        row_len
    }

    /// Fills `unit_columns` with the 16 units from `unit` on, paired as in [`Batch::arrange_slopes`], each in a lane.
    #[inline(always)]
    fn arrange_units<S: Simd>(&mut self, simd: S, unit: usize) {
        let pairs = self.units.len() / BATCH;
        let vectors = self.units.chunks_exact(2 * pairs).take(self.len.div_ceil(2));
        for (vectors, columns) in vectors.zip(self.unit_columns.as_chunks_mut::<LANES>().0) {
            let (firsts, seconds) = (&vectors[unit / 2..][..LANES / 2], &vectors[pairs + unit / 2..][..LANES / 2]);
            for quarter in 0..4 {
                let mut rows = [[0; LANES]; 4];
                for index in 0..2 {
                    let first = Ints::load_array(simd, firsts[2 * quarter + index].0);
                    let second = Ints::load_array(simd, seconds[2 * quarter + index].0);
                    rows[2 * index] = pair(first, second).to_array();
                    rows[2 * index + 1] = pair_high_halves(first, second).to_array();
                }
                for lane in (0..LANES).step_by(4) {
                    let [a, b, c, d] = &rows;
                    let tile = [four(simd, a, lane), four(simd, b, lane), four(simd, c, lane), four(simd, d, lane)];
                    for (column, words) in columns[lane..].iter_mut().zip(&transpose(tile)) {
                        words.bitcast::<i32x4<S>>().store_slice(&mut column.0[4 * quarter..][..4]);
                    }
                }
            }
        }
    }
}

/// Weights as the network reads them, each in the low half of its lane.
#[inline(always)]
fn in_q12<S: Simd>(simd: S, weights: &Line<f32>) -> Ints<S> {
    rounded(Floats::load_array(simd, weights.0) * WEIGHT_ONE)
}

/// Four words, as floats only so that they can be shuffled.
#[inline(always)]
fn four<S: Simd>(simd: S, words: &[i32; LANES], at: usize) -> f32x4<S> {
    i32x4::from_slice(simd, &words[at..at + 4]).bitcast()
}

#[inline(always)]
fn word(low: i16, high: i16) -> i32 {
    i32::from(low) & 0xFFFF | i32::from(high) << 16
}

/// `slopes` where the `units` are above zero, since a ReLU passes no gradient elsewhere.
#[inline(always)]
fn where_active<S: Simd>(slopes: Ints<S>, units: &Pairs) -> Ints<S> {
    let units: i16x32<S> = Ints::load_array(slopes.token(), units.0).bitcast();
    slopes & units.simd_gt(0).to_vector().bitcast::<Ints<S>>()
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;
    use crate::base::{Rng, dispatch};

    const SHAPE: Shape = Shape::SMALL;

    /// Learns values that are `|first input| − second input`, and gives the mean miss of the last steps.
    #[inline(always)]
    fn miss_after_learning<S: Simd>(simd: S, start: &[i16], steps: usize) -> f32 {
        let (mut learner, mut batch, mut rng, mut miss) = (Learner::default(), Batch::default(), Rng::new(1), 0.0);
        learner.start(start).unwrap();
        batch.prepare(SHAPE).unwrap();
        for step in 0..steps {
            // An odd number, so that one has no partner.
            for _ in 0..BATCH - 1 {
                let mut inputs = [splat(simd, 1.0); SHAPE.inputs];
                inputs[..4].fill_with(|| Floats::from_fn(simd, |_| rng.between(-2.0, 2.0) as f32));
                Inputs::new(batch.next_units(), splat(simd, 1.0)).plain(inputs);
                let (outputs, value) =
                    (SHAPE.run(simd, learner.words(), batch.next_units()), inputs[0].abs() - inputs[1]);
                let outcome =
                    Outcome { from: Line((value - 0.1).to_array()), to: Line((value + 0.1).to_array()), live: !0 };
                batch.keep(&outputs, &outcome, splat(simd, 0.0));
                miss += ((outputs[0] - value).abs().reduce_sum() / LANES as f32 - miss) / 50.0;
            }
            learner.step(simd, SHAPE, &mut batch, 0.02 * (1.02 - step as f32 / steps as f32));
        }
        miss
    }

    #[test]
    fn a_network_learns_a_bend_from_small_weights_and_gets_over_huge_ones() {
        let mut rng = Rng::new(2);
        // No straight line comes within 0.5 of the values on average. The huge weights overflow the sums.
        for (reach, steps, most) in [(0.2, 500, 0.1), (8.0, 4000, 0.6)] {
            let start: Vec<i16> = (0..SHAPE.weights()).map(|_| (rng.between(-reach, reach) * 4096.0) as i16).collect();
            let miss = dispatch!(large Level::new(), simd => miss_after_learning(simd, &start, steps));
            assert!(miss < most, "{miss} from weights of up to {reach}");
        }
    }
}
