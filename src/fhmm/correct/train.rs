//! Trains one network on remixes of the rows that it may see.
//!
//! Remixes are made as training goes, and each is dropped after a few uses. So memory does not grow with the data, and
//! neither does the time: a step takes four windows of 512 samples, some 90 million multiplications.

use std::collections::VecDeque;

use super::features::{self, CLOCK, MISSING_INPUT, first_input};
use super::heads::Head;
use super::networks::architecture;
use super::remix::{Follower, Liberties, Tape};
use super::scales::Scales;
use crate::base::time::MINUTE_MS;
use crate::base::{Control, Result, Rng, memory};
use crate::fhmm::edge::{EdgeModel, Readings};
use crate::fhmm::folds::{Stretch, day_samples};
use crate::fhmm::home::Home;
use crate::fhmm::inputs::Inputs;
use crate::fhmm::options::Options;
use crate::fhmm::survey::Appliance;
use crate::learn::nn::{Network, Optimizer, Trainer};

/// From this period on, most switching is lost in the averages.
pub const COARSE_PERIOD_MS: i64 = 5 * MINUTE_MS;
/// Fast data has much to teach, so training is what limits the network. Coarse data has few samples, which the network
/// would learn by heart: it gets fewer steps, more decay and freer remixes.
const FAST: Recipe = Recipe { steps: 1200, decay: 0.1, liberties: Liberties { size_spread: 0.07, hours_spread: 1.5 } };
const COARSE: Recipe = Recipe { steps: 700, decay: 0.3, liberties: Liberties { size_spread: 0.15, hours_spread: 2.0 } };
const WINDOWS: usize = 4;
const WINDOW_ROWS: usize = 512;
/// The rate rises to this in the first tenth of the steps, and then falls to zero.
const TOP_RATE: f64 = 0.006;
const WARM_UP_SHARE: f64 = 0.1;
/// The rows of one remix, and the remixes that windows are drawn from at the start and later.
const PIECE_ROWS: usize = 2048;
const FEWEST_PIECES: usize = 16;
const MOST_PIECES: usize = 48;
/// A row is shown this many times on average. Decoding it with the edge model costs about as much as showing it once.
const USES: usize = 6;
/// Making a remix costs about as much as this many of its rows, however short it is.
const OVERHEAD_ROWS: usize = 64;
/// The base load of a piece comes from the day before it, or from this many samples if that is fewer.
const MOST_EARLIER_ROWS: usize = 1 << 16;
/// The share of the pieces that are the home as it was, and of those that start with no earlier rows, as a series does.
const REAL_SHARE: f64 = 0.2;
const FRESH_SHARE: f64 = 0.1;
/// The share of the windows that lack the time of day, and an input, so that the network can do without.
const TIMELESS_SHARE: f64 = 0.15;
const INPUTLESS_SHARE: f64 = 0.05;
/// A sub-meter's glitch counts as at most this many times the appliance's typical power.
const LARGEST_TRUTH: f32 = 100.0;

struct Recipe {
    steps: usize,
    decay: f32,
    liberties: Liberties,
}

/// What every network of a model is trained with.
pub struct Syllabus<'a, 'home, 'inputs> {
    scales: &'a Scales,
    homes: &'a [Home<'home>],
    inputs: &'a [Inputs<'inputs>],
    appliances: &'a [Appliance],
    options: &'a Options,
    followers: Vec<Follower>,
}

/// Rows to learn from.
struct Piece {
    features: Vec<f32>,
    /// Each appliance's power over its typical power, or NaN.
    truth: Vec<f32>,
}

impl<'a, 'home, 'inputs> Syllabus<'a, 'home, 'inputs> {
    pub fn new(
        scales: &'a Scales,
        (homes, inputs): (&'a [Home<'home>], &'a [Inputs<'inputs>]),
        appliances: &'a [Appliance],
        options: &'a Options,
        control: &Control,
    ) -> Result<Self> {
        let followers = (0..scales.inputs.len()).map(|index| Follower::new(homes, inputs, index, control));
        Ok(Self { scales, homes, inputs, appliances, options, followers: memory::try_collect(followers)? })
    }

    /// Trains the network of a fold on the stretches `kept`, to which `model` was fitted.
    pub fn train(&self, fold: usize, model: &EdgeModel, kept: &[Stretch], control: &Control) -> Result<Network> {
        let (period_ms, count) = (model.tables.period_ms, self.scales.loads.len());
        let by_home = kept.chunk_by(|one, next| one.home == next.home);
        let tapes = by_home.map(|own| Tape::new(&self.homes[own[0].home], &self.inputs[own[0].home], own, period_ms));
        let tapes = memory::collect(tapes)?;
        let rows: usize = tapes.iter().map(|tape| tape.len).sum();
        let recipe = if period_ms < COARSE_PERIOD_MS { &FAST } else { &COARSE };
        let steps = if self.options.steps > 0 { self.options.steps } else { recipe.steps };

        let rng = &mut Rng::for_item(self.options.seed, fold as u64);
        let heads: Vec<Head> = self.scales.loads.iter().map(Head::new).collect();
        let mut trainer =
            Trainer::new(Network::random(&architecture(self.scales), rng)?, Optimizer::AdamW(recipe.decay), 0.0)?;
        let (mut pieces, mut uses_left) = (VecDeque::with_capacity(MOST_PIECES), 0);
        let mut window = memory::with_capacity(WINDOW_ROWS * features::width(self.scales))?;
        for step in 0..steps {
            control.step(step, steps)?;
            while uses_left <= 0 || pieces.len() < FEWEST_PIECES.min(steps) {
                let piece = self.piece(model, &tapes, rng.below(rows), &recipe.liberties, rng, &control.quiet())?;
                uses_left = uses_left.min(0) + (USES * (piece.truth.len() / count).max(OVERHEAD_ROWS)) as isize;
                pieces.truncate(MOST_PIECES - 1);
                pieces.push_front(piece);
            }
            for _ in 0..WINDOWS {
                let truth = self.draw(&pieces[rng.below(pieces.len())], rng, &mut window);
                uses_left -= (truth.len() / count).max(1) as isize;
                trainer.backpropagate(&window, |outputs, gradient| {
                    let cells = outputs.as_chunks().0.iter().zip(gradient.as_chunks_mut().0);
                    for ((outputs, gradient), (&truth, head)) in cells.zip(truth.iter().zip(heads.iter().cycle())) {
                        if !truth.is_nan() {
                            *gradient = head.gradient(outputs, truth).map(|slope| slope / count as f32);
                        }
                    }
                })?;
            }
            let done = (step as f64 + 0.5) / steps as f64;
            trainer.descend((TOP_RATE * (done / WARM_UP_SHARE).min((1.0 - done) / (1.0 - WARM_UP_SHARE))) as f32);
        }
        Ok(trainer.into_network())
    }

    /// Puts the features of some rows of a piece in `window`, and returns their truth.
    fn draw<'p>(&self, piece: &'p Piece, rng: &mut Rng, window: &mut Vec<f32>) -> &'p [f32] {
        let (width, count) = (features::width(self.scales), self.scales.loads.len());
        let len = piece.truth.len() / count;
        let rows = WINDOW_ROWS.min(len);
        // Windows are drawn by their middle, or the rows at the ends would hardly ever be shown.
        let first = rng.below(len + 1).saturating_sub(rows / 2).min(len - rows);
        window.clear();
        window.extend_from_slice(&piece.features[first * width..][..rows * width]);
        if rng.unit() < TIMELESS_SHARE {
            window.chunks_exact_mut(width).for_each(|row| row[CLOCK].fill(0.0));
        }
        for index in (0..self.scales.inputs.len()).filter(|_| rng.unit() < INPUTLESS_SHARE) {
            let rows = window.chunks_exact_mut(width);
            rows.for_each(|row| row[first_input(index)..][..MISSING_INPUT.len()].copy_from_slice(&MISSING_INPUT));
        }
        &piece.truth[first * count..][..rows * count]
    }

    /// Remixes the rows from a place on the tapes, laid end to end, and decodes them with the edge model.
    fn piece(
        &self,
        model: &EdgeModel,
        tapes: &[Tape],
        mut place: usize,
        liberties: &Liberties,
        rng: &mut Rng,
        control: &Control,
    ) -> Result<Piece> {
        let tape = tapes.iter().find(|tape| place.checked_sub(tape.len).map(|left| place = left).is_none());
        let tape = tape.expect("the place lies on a tape");
        let (count, len) = (self.scales.loads.len(), tape.len.min(PIECE_ROWS));
        let earlier = day_samples(model.tables.period_ms).min(MOST_EARLIER_ROWS).min(tape.len);
        let earlier = if rng.unit() < FRESH_SHARE { 0 } else { earlier };
        let liberties = (rng.unit() >= REAL_SHARE).then_some(liberties);
        let remix =
            tape.play(place as i64 - earlier as i64, earlier + len, liberties, (self.scales, &self.followers), rng)?;

        let features = memory::with_capacity(len * features::width(self.scales))?;
        let mut piece = Piece { features, truth: memory::with_capacity(len * count)? };
        let mut readings = Readings::new(count)?;
        model.smooth_after(&remix.mains, earlier, control, |block| {
            readings.read(model, block, self.appliances);
            features::extend(self.scales, model, block, &readings, &remix, &mut piece.features);
            for row in (block.first as usize..).take(block.rows.len()) {
                for (watts, load) in remix.truth[row * count..][..count].iter().zip(&self.scales.loads) {
                    let share = (watts / load.typical_watts as f32).clamp(0.0, LARGEST_TRUTH);
                    piece.truth.push(if remix.mains[row].is_nan() { f32::NAN } else { share });
                }
            }
        })?;
        Ok(piece)
    }
}
