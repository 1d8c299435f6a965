//! Finds which signals made a row's class probable.
//!
//! Start from the typical healthy row, and replace its signals by the row's own, one at a time. A signal's effect is
//! the change in probability that this brings, averaged over all orders of replacement. That is its Shapley value. The
//! method only calls the model, so it covers every stage, and the effects add up to the whole difference. With up to
//! eight signals every order is used, and with more a fixed sample of orders. Explaining a row takes as long as scoring
//! some 250 to 1,000.

use ndarray::{ArrayView1, ArrayView2};

use super::logits::Prediction;
use super::model::Model;
use super::stages::table;
use crate::base::{Control, Result, Rng, ensure, memory};
use crate::learn::boost::{BLOCK_ROWS, Binned};

/// All 2⁸ mixtures of a row and the typical one fill one block.
const MOST_EXACT_SIGNALS: usize = 8;

/// The scorings that sampled orders may use, unless one order and its reverse need more.
const SAMPLED_SCORINGS: usize = 4 * BLOCK_ROWS;

impl Model {
    /// Writes, for each row, how much each column raised the probability of that row's class in `classes`. The effects
    /// add up to that probability less the typical row's (see [`Signal::typical`](super::Signal::typical)). A row with
    /// no class, or with nothing in it, gets NaN and costs nothing. An ignored column has the effect 0.
    pub fn explain_into(
        &self,
        rows: ArrayView2<f64>,
        classes: &[Option<usize>],
        effects: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        self.columns.check_rows(rows, control)?;
        let (room, needed, count) = (effects.len(), rows.len(), self.classes.len());
        ensure!(room >= needed, BufferTooSmall, "effects has room for {room} and needs {needed}");
        ensure!(classes.len() == rows.nrows(), InvalidArgument, "each row needs a class to explain");
        let unknown = classes.iter().flatten().find(|&&class| class >= count);
        ensure!(unknown.is_none(), InvalidArgument, "the class to explain must be from 0 to {}", count - 1);

        let items = rows.outer_iter().zip(classes).zip(effects.chunks_exact_mut(rows.ncols()));
        control.for_each(items, |((row, class), effects), control| {
            effects.fill(f64::NAN);
            let trained_as = self.places.iter().position(|&place| Some(place) == *class);
            if let Some(class) = trained_as.filter(|_| !self.columns.is_blank(row)) {
                let found = ShapleyGame::new(self, row, class, control)?.shapley_values()?;
                effects.fill(0.0);
                self.positions.iter().zip(found).for_each(|(&column, effect)| effects[column] = effect);
            }
            Ok(())
        })
    }
}

/// One row against the typical one. Everything here is in training order, so binding changes no bit.
struct ShapleyGame<'a> {
    model: &'a Model,
    class: usize,
    control: &'a Control,
    row: Vec<f64>,
    typical: Vec<f64>,
    /// The signals in which the two differ. The others can have no effect.
    players: Vec<usize>,
}

impl<'a> ShapleyGame<'a> {
    fn new(model: &'a Model, row: ArrayView1<f64>, class: usize, control: &'a Control) -> Result<Self> {
        let row = memory::collect(model.positions.iter().map(|&column| row[column]))?;
        let typical = memory::collect(model.trained.signals.iter().map(|signal| signal.typical))?;
        let same = |a: f64, b: f64| a == b || (a.is_nan() && b.is_nan());
        let players = memory::collect((0..row.len()).filter(|&signal| !same(row[signal], typical[signal])))?;
        Ok(Self { model, class, control, row, typical, players })
    }

    fn shapley_values(&self) -> Result<Vec<f64>> {
        if self.players.len() <= MOST_EXACT_SIGNALS { self.over_all_orders() } else { self.over_sampled_orders() }
    }

    fn over_all_orders(&self) -> Result<Vec<f64>> {
        let count = self.players.len();
        let members = |set: usize| (0..count).filter(move |bit| set >> bit & 1 == 1).map(|bit| self.players[bit]);
        let values = self.probabilities(1 << count, members)?;
        let factorial = |n: usize| (1..=n).product::<usize>() as f64;
        let mut effects = memory::filled(0.0, self.row.len())?;
        for (bit, &signal) in self.players.iter().enumerate() {
            for set in (0..1usize << count).filter(|set| set >> bit & 1 == 0) {
                // The share of all orders in which just this set comes before the signal.
                let before = set.count_ones() as usize;
                let share = factorial(before) * factorial(count - 1 - before) / factorial(count);
                effects[signal] += share * (values[set | 1 << bit] - values[set]);
            }
        }
        Ok(effects)
    }

    /// Each order is taken with its reverse, which makes the effects of any two signals together exact.
    fn over_sampled_orders(&self) -> Result<Vec<f64>> {
        let steps = self.players.len() + 1;
        let (mut rng, mut orders) = (Rng::new(0), Vec::new());
        for _ in 0..(SAMPLED_SCORINGS / (2 * steps)).max(1) {
            let mut order = memory::copy(&self.players)?;
            rng.shuffle(&mut order);
            orders.extend([memory::collect(order.iter().rev().copied())?, order]);
        }
        let values = self.probabilities(orders.len() * steps, |at| orders[at / steps][..at % steps].iter().copied())?;
        let mut effects = memory::filled(0.0, self.row.len())?;
        for (order, values) in orders.iter().zip(values.chunks_exact(steps)) {
            for (&signal, pair) in order.iter().zip(values.windows(2)) {
                effects[signal] += (pair[1] - pair[0]) / orders.len() as f64;
            }
        }
        Ok(effects)
    }

    /// The class's probability for `count` mixtures; `replaced` lists the signals that each takes from the row.
    fn probabilities<I: Iterator<Item = usize>>(
        &self,
        count: usize,
        replaced: impl Fn(usize) -> I,
    ) -> Result<Vec<f64>> {
        let (engine, width) = (&self.model.trained.engine, self.row.len());
        let in_order = memory::collect(0..width)?;
        let mut work = memory::filled(0.0, engine.work_len(count.min(BLOCK_ROWS)))?;
        let mut mixtures = memory::with_capacity(count.min(BLOCK_ROWS) * width)?;
        let (mut binned, mut prediction) = (Binned::default(), Prediction::new(self.model.classes.len()));
        let mut values = memory::with_capacity(count)?;
        for first in (0..count).step_by(BLOCK_ROWS) {
            self.control.check()?;
            mixtures.clear();
            for mixture in first..count.min(first + BLOCK_ROWS) {
                let start = mixtures.len();
                mixtures.extend(&self.typical);
                replaced(mixture).for_each(|signal| mixtures[start + signal] = self.row[signal]);
            }
            let logits =
                engine.run(&mut binned, table(&mixtures, width), &in_order, &mut work, self.control, |_, _| ())?;
            let of_class = |logits| prediction.set(logits).probabilities()[self.class];
            values.extend(logits.chunks_exact(engine.outputs()).map(of_class));
        }
        Ok(values)
    }
}
