//! One step of factorial Viterbi, forwards and backwards.
//!
//! The chains are independent, so the best way into every joint state is found by maximising over one chain at
//! a time: S·ΣK additions a sample for S joint states, where the joint chain would take S².
//!
//! Scores lie in a mixed-radix array. The *outer* chains index whole vectors, so their passes are plain lane-wise
//! arithmetic. One chain, or two merged, lies across the lanes and is padded with impossible states.
//!
//! Every lane adds, multiplies and compares in a fixed order and no score is NaN or negative zero, so all CPUs
//! give the same bits.

use fearless_simd::{Level, f64x4, f64x8, prelude::*};

use super::base_load::JointLevel;
use super::chain::{Chain, MOST_STATES};
use crate::base::{Result, dispatch, memory};
use crate::fhmm::home::LARGEST_WATTS;

const WIDTH: usize = 4;
const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

/// One vector of a row of scores. A row is the log-probability of the best path into each joint state, less that
/// of the best path of all.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(32))]
pub(super) struct Lanes([f64; WIDTH]);

impl Lanes {
    pub(super) const IMPOSSIBLE: Self = Self([IMPOSSIBLE; WIDTH]);

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f64x4<S> {
        f64x4::load_array_ref(simd, &self.0)
    }
}

/// A joint state, as its position in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot(usize);

/// A chain that indexes whole vectors.
#[derive(Clone, Debug)]
struct OuterChain {
    states: usize,
    /// Vectors between one of its states and the next.
    stride: usize,
    /// Log-probabilities, `[to][from]`.
    into: Vec<f64>,
}

/// The Gaussians of four joint states: `log_scale - (watts - mean)² · curvature`.
#[derive(Clone, Copy, Debug)]
struct Emission {
    mean: Lanes,
    curvature: Lanes,
    log_scale: Lanes,
}

/// Adds the log-density of a sample to a row, and then brings the best score back to zero.
struct Observer<S: Simd> {
    watts: f64,
    best: f64x4<S>,
}

impl<S: Simd> Observer<S> {
    #[inline(always)]
    fn new(simd: S, watts: f64) -> Self {
        Self { watts: watts.clamp(-LARGEST_WATTS, LARGEST_WATTS), best: Lanes::IMPOSSIBLE.load(simd) }
    }

    #[inline(always)]
    fn add(&mut self, scores: f64x4<S>, emission: &Emission) -> Lanes {
        let (simd, Emission { mean, curvature, log_scale }) = (scores.simd, emission);
        let miss = mean.load(simd) - self.watts;
        let sum = scores + (log_scale.load(simd) - miss * miss * curvature.load(simd));
        self.best = self.best.max(sum);
        Lanes(sum.to_array())
    }

    #[inline(always)]
    fn finish(self, row: &mut [Lanes]) {
        let best = self.best.reduce_max();
        row.iter_mut().for_each(|scores| scores.0 = (scores.load(self.best.simd) - best).to_array());
    }
}

/// The tables of a set of chains, laid out for the kernel.
#[derive(Clone, Debug)]
pub(super) struct Trellis {
    level: Level,
    /// Slowest digit first.
    outer: Vec<OuterChain>,
    /// States across the lanes, without padding.
    lane_states: usize,
    /// Log-probabilities between them, `[to / WIDTH][from]`, a lane for each `to`.
    lane_into: Vec<Lanes>,
    emissions: Vec<Emission>,
    initial: Vec<Lanes>,
    /// The slot of each joint state, counting with the last chain fastest.
    slots: Vec<usize>,
    /// The state of each chain in each slot, `[slot][chain]`.
    digits: Vec<u8>,
    chains: usize,
}

impl Trellis {
    /// Lays out checked chains whose joint states are within the limit.
    pub(super) fn new(chains: &[&Chain], level: Level) -> Result<Self> {
        let sizes: Vec<usize> = chains.iter().map(|chain| chain.states()).collect();
        let across = cheapest_lane_chains(&sizes);
        let lane_states: usize = across.iter().map(|&c| sizes[c]).product();
        let lane_vectors = lane_states.div_ceil(WIDTH);
        let joint_states: usize = sizes.iter().product();
        let vectors = joint_states / lane_states * lane_vectors;

        let mut slot_strides = vec![0; chains.len()];
        let mut stride = lane_states;
        for &c in &across {
            stride /= sizes[c];
            slot_strides[c] = stride;
        }
        let mut outer = Vec::new();
        let mut stride = vectors;
        for c in (0..chains.len()).filter(|c| sizes[*c] > 1 && !across.contains(c)) {
            let states = sizes[c];
            stride /= states;
            slot_strides[c] = stride * WIDTH;
            let into = (0..states * states).map(|n| chains[c].log_transition(n % states, n / states)).collect();
            outer.push(OuterChain { states, stride, into });
        }

        let mut lane_into = memory::filled(Lanes::IMPOSSIBLE, lane_vectors * lane_states)?;
        for to in 0..lane_states {
            for from in 0..lane_states {
                let digit = |state: usize, c: usize| state / slot_strides[c] % sizes[c];
                let log_step = |sum, &c: &usize| sum + chains[c].log_transition(digit(from, c), digit(to, c));
                lane_into[to / WIDTH * lane_states + from].0[to % WIDTH] = across.iter().fold(0.0, log_step);
            }
        }

        let zero = Lanes([0.0; WIDTH]);
        let mut trellis = Self {
            level,
            outer,
            lane_states,
            lane_into,
            emissions: memory::filled(Emission { mean: zero, curvature: zero, log_scale: zero }, vectors)?,
            initial: memory::filled(Lanes::IMPOSSIBLE, vectors)?,
            slots: memory::with_capacity(joint_states)?,
            digits: memory::filled(0, vectors * WIDTH * chains.len())?,
            chains: chains.len(),
        };
        let mut states = vec![0; chains.len()];
        for mut joint in 0..joint_states {
            for (state, size) in states.iter_mut().zip(&sizes).rev() {
                (*state, joint) = (joint % size, joint / size);
            }
            let slot = states.iter().zip(&slot_strides).map(|(state, stride)| state * stride).sum();
            trellis.place(slot, chains, &states);
        }
        Ok(trellis)
    }

    fn place(&mut self, slot: usize, chains: &[&Chain], states: &[usize]) {
        let (mut mean, mut variance, mut initial) = (0.0, 0.0, 0.0);
        for (c, (chain, &state)) in chains.iter().zip(states).enumerate() {
            mean += chain.means[state];
            variance += chain.variances[state];
            initial += libm::log(chain.initial[state]);
            self.digits[slot * self.chains + c] = state as u8;
        }
        let (emission, lane) = (&mut self.emissions[slot / WIDTH], slot % WIDTH);
        emission.mean.0[lane] = mean;
        emission.curvature.0[lane] = 0.5 / variance;
        emission.log_scale.0[lane] = -0.5 * libm::log(variance);
        self.initial[slot / WIDTH].0[lane] = initial;
        self.slots.push(slot);
    }

    /// The length of a row of scores.
    pub(super) fn vectors(&self) -> usize {
        self.initial.len()
    }

    /// A row in which no state is possible.
    pub(super) fn empty_row(&self) -> Result<Vec<Lanes>> {
        memory::filled(Lanes::IMPOSSIBLE, self.vectors())
    }

    pub(super) fn joint_states(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn joint_levels(&self) -> Result<Vec<JointLevel>> {
        let level = |slot: &usize| {
            let (emission, lane) = (&self.emissions[slot / WIDTH], slot % WIDTH);
            let (mean, variance) = (emission.mean.0[lane], 0.5 / emission.curvature.0[lane]);
            JointLevel { mean, variance, log_share: self.initial[slot / WIDTH].0[lane] }
        };
        memory::collect(self.slots.iter().map(level))
    }

    /// The state of each chain in each joint state, in the order of [`Self::joint_levels`].
    pub(super) fn joint_digits(&self) -> impl Iterator<Item = &[u8]> {
        self.slots.iter().map(|&slot| self.states(Slot(slot)))
    }

    /// The state of each chain.
    pub(super) fn states(&self, Slot(slot): Slot) -> &[u8] {
        &self.digits[slot * self.chains..][..self.chains]
    }

    /// A row's scores in the order of the joint states, which does not depend on the layout.
    pub(super) fn unpack(&self, row: &[Lanes]) -> Result<Vec<f64>> {
        memory::collect(self.slots.iter().map(|slot| row[slot / WIDTH].0[slot % WIDTH]))
    }

    /// The reverse of [`Self::unpack`].
    pub(super) fn pack(&self, scores: &[f64], row: &mut [Lanes]) {
        row.fill(Lanes::IMPOSSIBLE);
        for (slot, &score) in self.slots.iter().zip(scores) {
            row[slot / WIDTH].0[slot % WIDTH] = score;
        }
    }

    /// Fills `row` with the scores at the first sample of a series.
    pub(super) fn start(&self, row: &mut [Lanes], watts: f64) {
        row.copy_from_slice(&self.initial);
        dispatch!(self.level, simd => {
            let mut observer = Observer::new(simd, watts);
            for (scores, emission) in row.iter_mut().zip(&self.emissions) {
                *scores = observer.add(scores.load(simd), emission);
            }
            observer.finish(row);
        });
    }

    /// Moves `row` on by each of the samples, less `added_watts`.
    pub(super) fn advance(&self, row: &mut [Lanes], samples: &[f64], added_watts: f64) {
        dispatch!(widest self.level, simd => self.advance_with(simd, row, samples, added_watts));
    }

    #[inline(always)]
    fn advance_with<S: Simd>(&self, simd: S, row: &mut [Lanes], samples: &[f64], added_watts: f64) {
        for &watts in samples {
            // A constant count unrolls a pass and keeps its transitions in registers.
            for chain in &self.outer {
                match chain.states {
                    2 => chain.maximise::<S, 2>(simd, 2, row),
                    3 => chain.maximise::<S, 3>(simd, 3, row),
                    4 => chain.maximise::<S, 4>(simd, 4, row),
                    states => chain.maximise::<S, MOST_STATES>(simd, states, row),
                }
            }
            let mut observer = Observer::new(simd, watts - added_watts);
            match self.lane_states {
                3 => self.maximise_lanes::<S, 1>(&mut observer, 3, row),
                4 => self.maximise_lanes::<S, 1>(&mut observer, 4, row),
                states => self.maximise_lanes::<S, { MOST_STATES / WIDTH }>(&mut observer, states, row),
            }
            observer.finish(row);
        }
    }

    /// The pass of the chain across the lanes. It is the last, so its scores go straight to the `observer`.
    #[inline(always)]
    fn maximise_lanes<S: Simd, const ROOM: usize>(&self, observer: &mut Observer<S>, states: usize, row: &mut [Lanes]) {
        let (simd, vectors) = (observer.best.simd, states.div_ceil(WIDTH));
        let into = &self.lane_into[..vectors * states];
        let mut old = [Lanes::IMPOSSIBLE; ROOM];
        for (group, emissions) in row.chunks_exact_mut(vectors).zip(self.emissions.chunks_exact(vectors)) {
            old[..vectors].copy_from_slice(group);
            for ((new, into), emission) in group.iter_mut().zip(into.chunks_exact(states)).zip(emissions) {
                let mut best = into[0].load(simd) + old[0].0[0];
                for from in 1..states {
                    best = best.max(into[from].load(simd) + old[from / WIDTH].0[from % WIDTH]);
                }
                *new = observer.add(best, emission);
            }
        }
    }

    /// The joint state at which the best path so far ends.
    pub(super) fn best(row: &[Lanes]) -> Slot {
        Slot(first_maximum(row.iter().flat_map(|scores| scores.0)))
    }

    /// The joint state of `row` on the best path into `next`, one sample later. `scratch` is as long as a row.
    ///
    /// This repeats the sums of [`Self::advance`] for that one state, which takes about S additions. Keeping
    /// back-pointers for all states instead would more than double the forward pass.
    pub(super) fn predecessor(&self, row: &[Lanes], Slot(next): Slot, scratch: &mut [Lanes]) -> Slot {
        dispatch!(self.level, simd => self.predecessor_with(simd, row, next, scratch))
    }

    #[inline(always)]
    fn predecessor_with<S: Simd>(&self, simd: S, row: &[Lanes], next: usize, scratch: &mut [Lanes]) -> Slot {
        let Some((chain, _)) = self.outer.split_first() else {
            return Slot(self.lane_predecessor(row, next));
        };
        // Each chain in turn is maximised away, into the next and smaller part of `scratch`.
        chain.fold(simd, row, next, &mut scratch[..chain.stride]);
        let mut start = 0;
        for chain in &self.outer[1..] {
            let (scores, rest) = scratch[start..].split_at_mut(chain.stride * chain.states);
            chain.fold(simd, scores, next, &mut rest[..chain.stride]);
            start += scores.len();
        }
        let mut slot = self.lane_predecessor(&scratch[start..], next);
        for (n, chain) in self.outer.iter().enumerate().rev() {
            let scores = if n == 0 {
                row
            } else {
                start -= chain.stride * chain.states;
                &scratch[start..]
            };
            let ways = chain.ways_into(next).iter().enumerate();
            let from =
                first_maximum(ways.map(|(from, way)| scores[from * chain.stride + slot / WIDTH].0[slot % WIDTH] + way));
            slot += from * chain.stride * WIDTH;
        }
        Slot(slot)
    }

    fn lane_predecessor(&self, scores: &[Lanes], next: usize) -> usize {
        let to = next % self.lane_states.next_multiple_of(WIDTH);
        let ways = self.lane_into[to / WIDTH * self.lane_states..][..self.lane_states].iter().enumerate();
        first_maximum(ways.map(|(from, way)| way.0[to % WIDTH] + scores[from / WIDTH].0[from % WIDTH]))
    }
}

impl OuterChain {
    /// Replaces each score by the best that one transition of this chain leads to it.
    #[inline(always)]
    fn maximise<S: Simd, const ROOM: usize>(&self, simd: S, states: usize, row: &mut [Lanes]) {
        // A copy stays in registers.
        let (mut into, stride) = ([[0.0; ROOM]; ROOM], self.stride);
        for (copy, own) in into.iter_mut().zip(self.into[..states * states].chunks_exact(states)) {
            copy[..states].copy_from_slice(own);
        }
        // Two vectors fill a register of AVX-512. Tests take that path on every CPU.
        let paired = if S::f64s::LEN > WIDTH || cfg!(test) { stride - stride % 2 } else { 0 };
        for block in row.chunks_exact_mut(states * stride) {
            for n in (0..paired).step_by(2) {
                let mut old = [f64x8::splat(simd, IMPOSSIBLE); ROOM];
                for from in 0..states {
                    let pair = &block[from * stride + n..][..2];
                    old[from] = pair[0].load(simd).combine(pair[1].load(simd));
                }
                for to in 0..states {
                    let (low, high) = best_way(&old[..states], &into[to]).split();
                    block[to * stride + n..][..2].copy_from_slice(&[Lanes(low.to_array()), Lanes(high.to_array())]);
                }
            }
            for n in paired..stride {
                let mut old = [Lanes::IMPOSSIBLE.load(simd); ROOM];
                for from in 0..states {
                    old[from] = block[from * stride + n].load(simd);
                }
                for to in 0..states {
                    block[to * stride + n].0 = best_way(&old[..states], &into[to]).to_array();
                }
            }
        }
    }

    /// The log-probabilities of moving from each state to this chain's state in `slot`.
    fn ways_into(&self, slot: usize) -> &[f64] {
        &self.into[slot / WIDTH / self.stride % self.states * self.states..][..self.states]
    }

    /// [`Self::maximise`] for the slowest digit of `scores` and the one destination in `slot`.
    #[inline(always)]
    fn fold<S: Simd>(&self, simd: S, scores: &[Lanes], slot: usize, folded: &mut [Lanes]) {
        folded.fill(Lanes::IMPOSSIBLE);
        for (scores, &way) in scores.chunks_exact(self.stride).zip(self.ways_into(slot)) {
            for (best, scores) in folded.iter_mut().zip(scores) {
                best.0 = best.load(simd).max(scores.load(simd) + way).to_array();
            }
        }
    }
}

/// The best of the scores, each with the log-probability of its way added.
#[inline(always)]
fn best_way<S: Simd, V: SimdFloat<S, Element = f64>>(scores: &[V], ways: &[f64]) -> V {
    let mut best = scores[0] + ways[0];
    for from in 1..scores.len() {
        best = best.max(scores[from] + ways[from]);
    }
    best
}

fn first_maximum(scores: impl Iterator<Item = f64>) -> usize {
    let keep_greater = |best: (usize, f64), this: (usize, f64)| if this.1 > best.1 { this } else { best };
    scores.enumerate().fold((0, IMPOSSIBLE), keep_greater).0
}

/// The chain, or pair of chains, that takes the fewest vector operations a sample when it lies across the lanes.
fn cheapest_lane_chains(sizes: &[usize]) -> Vec<usize> {
    let moving = || (0..sizes.len()).filter(|&c| sizes[c] > 1);
    let pairs = moving().flat_map(|a| moving().filter(move |&b| b > a).map(move |b| vec![a, b]));
    let states = |across: &[usize]| across.iter().map(|&c| sizes[c]).product::<usize>();
    let cost = |across: &Vec<usize>| {
        let vectors = sizes.iter().product::<usize>() / states(across) * states(across).div_ceil(WIDTH);
        let outer: usize = moving().filter(|c| !across.contains(c)).map(|c| sizes[c]).sum();
        vectors * (outer + states(across))
    };
    let choices = moving().map(|c| vec![c]).chain(pairs);
    choices.filter(|across| states(across) <= MOST_STATES).min_by_key(cost).unwrap_or_default()
}
