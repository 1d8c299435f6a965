//! Baum-Welch for one Gaussian chain: scaled forward-backward, O(K²) a sample, in memory for one piece.

use super::chain::{Chain, MOST_STATES};
use super::channel::{Channel, PIECE_SAMPLES};
use super::tally::Tally;
use crate::base::{Control, Result, memory, sort_places};

/// The start is already a clustering of the data, so later rounds only creep.
const MOST_ROUNDS: usize = 10;
/// The gain in log-likelihood a sample under which another round is not worth its time.
const LEAST_GAIN: f64 = 0.01;
/// A state this far under the best in log-density cannot win back its loss by any transition: it is left at zero,
/// which saves most exponentials and keeps the sums clear of subnormal numbers.
const NEGLIGIBLE_LOG_DENSITY: f64 = -60.0;

/// Improves a chain, whose transitions are all possible, until its likelihood stops rising. States rise in power.
pub(super) fn improve(mut chain: Chain, channel: Channel, least_variance: f64, control: &Control) -> Result<Chain> {
    let mut previous = f64::NEG_INFINITY;
    for round in 0..MOST_ROUNDS {
        control.step(round, MOST_ROUNDS)?;
        let mut pass = Pass::new(&chain)?;
        channel.for_each_piece(control, |piece| match chain.states() {
            // A constant count unrolls the loops over states.
            1 => pass.add(1, piece),
            2 => pass.add(2, piece),
            3 => pass.add(3, piece),
            4 => pass.add(4, piece),
            states => pass.add(states, piece),
        })?;
        let Pass { tally, log_likelihood, samples, .. } = pass;
        chain = tally.chain(least_variance);
        if log_likelihood - previous < LEAST_GAIN * samples as f64 {
            break;
        }
        previous = log_likelihood;
    }
    Ok(ascending(&chain))
}

/// One expectation step.
struct Pass<'a> {
    chain: &'a Chain,
    log_scales: Vec<f64>,
    curvatures: Vec<f64>,
    /// `[sample][state]`: the probability of the state given the samples so far.
    filtered: Vec<f64>,
    /// `[sample][state]`: the state's density, over that of the sample given those before.
    evidence: Vec<f64>,
    tally: Tally,
    log_likelihood: f64,
    samples: u64,
}

impl<'a> Pass<'a> {
    fn new(chain: &'a Chain) -> Result<Self> {
        Ok(Self {
            chain,
            log_scales: chain.variances.iter().map(|&variance| -0.5 * libm::log(variance)).collect(),
            curvatures: chain.variances.iter().map(|variance| 0.5 / variance).collect(),
            filtered: memory::filled(0.0, PIECE_SAMPLES * chain.states())?,
            evidence: memory::filled(0.0, PIECE_SAMPLES * chain.states())?,
            tally: Tally::about(&chain.means),
            log_likelihood: 0.0,
            samples: 0,
        })
    }

    #[inline(always)]
    fn add(&mut self, states: usize, piece: &[f64]) {
        self.forward(states, piece);
        self.backward(states, piece);
        self.samples += piece.len() as u64;
    }

    #[inline(always)]
    fn forward(&mut self, states: usize, piece: &[f64]) {
        let (mut predicted, mut densities) = ([0.0; MOST_STATES], [0.0; MOST_STATES]);
        let (predicted, densities) = (&mut predicted[..states], &mut densities[..states]);
        predicted.copy_from_slice(&self.chain.initial);
        // Meters repeat their readings, and a repeat has the same densities.
        let (mut last_watts, mut log_unit) = (f64::NAN, 0.0);
        // A product of likelihoods needs a logarithm only when it is about to underflow.
        let mut likelihood = 1.0;
        let rows = self.filtered.chunks_exact_mut(states).zip(self.evidence.chunks_exact_mut(states));
        for (&watts, (filtered, evidence)) in piece.iter().zip(rows) {
            if watts != last_watts {
                last_watts = watts;
                for (state, density) in densities.iter_mut().enumerate() {
                    let miss = watts - self.chain.means[state];
                    *density = self.log_scales[state] - miss * miss * self.curvatures[state];
                }
                log_unit = densities.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                densities.iter_mut().for_each(|density| *density = relative_density(*density - log_unit));
            }
            let total: f64 = predicted.iter().zip(&*densities).map(|(p, density)| p * density).sum();
            let scale = 1.0 / total;
            for state in 0..states {
                evidence[state] = densities[state] * scale;
                filtered[state] = predicted[state] * evidence[state];
            }
            predicted.fill(0.0);
            for (&p, row) in filtered.iter().zip(self.chain.transitions.chunks_exact(states)).filter(|(p, _)| **p > 0.0)
            {
                predicted.iter_mut().zip(row).for_each(|(next, step)| *next += p * step);
            }
            self.log_likelihood += log_unit;
            likelihood *= total;
            if likelihood < 1e-200 {
                self.log_likelihood += libm::log(std::mem::replace(&mut likelihood, 1.0));
            }
        }
        self.log_likelihood += libm::log(likelihood);
    }

    #[inline(always)]
    fn backward(&mut self, states: usize, piece: &[f64]) {
        // For each state at the next sample, the evidence of that sample and all later ones.
        let (mut ahead, mut here) = ([0.0; MOST_STATES], [0.0; MOST_STATES]);
        let (ahead, here) = (&mut ahead[..states], &mut here[..states]);
        for (t, &watts) in piece.iter().enumerate().rev() {
            let (filtered, evidence) = (&self.filtered[t * states..][..states], &self.evidence[t * states..][..states]);
            here.fill(0.0);
            for from in (0..states).filter(|&from| filtered[from] > 0.0) {
                let mut future = if t + 1 == piece.len() { 1.0 } else { 0.0 };
                let row = &self.chain.transitions[from * states..][..states];
                let steps = &mut self.tally.steps[from * states..][..states];
                for to in 0..states {
                    let way = row[to] * ahead[to];
                    future += way;
                    steps[to] += filtered[from] * way;
                }
                self.tally.states[from].add(watts, filtered[from] * future);
                here[from] = evidence[from] * future;
            }
            ahead.copy_from_slice(here);
        }
    }
}

#[inline(always)]
fn relative_density(log_ratio: f64) -> f64 {
    match log_ratio {
        ..NEGLIGIBLE_LOG_DENSITY => 0.0,
        0.0 => 1.0,
        _ => libm::exp(log_ratio),
    }
}

/// The same chain with its states in the order of their means, which Baum-Welch may have swapped.
fn ascending(chain: &Chain) -> Chain {
    let mut order: Vec<usize> = (0..chain.states()).collect();
    sort_places(&mut order, &|a, b| chain.means[a].total_cmp(&chain.means[b]));
    let sorted = |values: &[f64]| order.iter().map(|&state| values[state]).collect::<Vec<f64>>();
    let row = |&from: &usize| sorted(&chain.transitions[from * chain.states()..]);
    Chain {
        means: sorted(&chain.means),
        variances: sorted(&chain.variances),
        initial: sorted(&chain.initial),
        transitions: order.iter().flat_map(row).collect(),
    }
}
