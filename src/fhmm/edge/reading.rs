//! Reads each appliance's power off the probabilities of its states.

use std::array::from_fn;

use fearless_simd::{Level, f32x8, prelude::*, u32x8};

use super::model::EdgeModel;
use super::smoother::{BLOCK, Block};
use crate::base::{Result, dispatch, memory};
use crate::fhmm::estimate::Estimate;
use crate::fhmm::survey::Appliance;

/// The rows of a block that are read together, each in a lane of a vector.
const LANES: usize = 8;

/// What the edge model says of each appliance in each row of a block, row after row.
pub struct Readings {
    /// Those of the median state, which minimises the absolute error.
    pub estimates: Vec<Estimate>,
    /// The expected power, in scaled watts.
    means: Vec<f32>,
    appliances: usize,
}

impl Readings {
    pub fn new(appliances: usize) -> Result<Self> {
        let cells = BLOCK * appliances;
        Ok(Self { estimates: memory::with_capacity(cells)?, means: memory::with_capacity(cells)?, appliances })
    }

    /// Each appliance's mean power and estimate in a row.
    #[inline]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (f32, Estimate)> {
        let cells = row * self.appliances..(row + 1) * self.appliances;
        self.means[cells.clone()].iter().copied().zip(self.estimates[cells].iter().copied())
    }

    /// Reads every row of a block. It allocates nothing.
    pub fn read(&mut self, model: &EdgeModel, block: &Block, appliances: &[Appliance]) {
        let (rows, count) = (block.rows.len(), appliances.len());
        self.estimates.resize(rows * count, Estimate::MISSING);
        self.means.resize(rows * count, 0.0);
        let (estimates, means) = (&mut self.estimates[..], &mut self.means[..]);
        dispatch!(large Level::new(), simd => {
            for first in (0..rows).step_by(LANES) {
                // The last lanes may read the last row again.
                let numbers: [usize; LANES] = from_fn(|lane| (first + lane).min(rows - 1));
                let marginals = numbers.map(|row| block.marginals(row));
                model.read_rows::<_, LANES>(simd, marginals, appliances, |lane, appliance, estimate, mean| {
                    let cell = numbers[lane] * count + appliance;
                    (estimates[cell], means[cell]) = (estimate, mean);
                });
            }
        });
    }
}

impl EdgeModel {
    /// Each appliance's median state, given the probability of every state.
    pub fn read(&self, marginals: &[f32], appliances: &[Appliance], estimates: &mut [Estimate]) {
        dispatch!(large Level::new(), simd => {
            self.read_rows::<_, 1>(simd, [marginals; LANES], appliances, |_, at, estimate, _| estimates[at] = estimate);
        });
    }

    /// For the first `N` rows, gives `take` the row's place, an appliance, its estimate and its mean power.
    #[inline(always)]
    fn read_rows<S: Simd, const N: usize>(
        &self,
        simd: S,
        mut rows: [&[f32]; LANES],
        appliances: &[Appliance],
        mut take: impl FnMut(usize, usize, Estimate, f32),
    ) {
        let (scale, len) = (self.parameters.scale, self.tables.levels.len());
        rows = from_fn(|lane| &rows[lane][..len]);
        let chains = self.parameters.chains.iter().zip(&self.tables.chains).zip(appliances);
        for (number, ((chain, places), appliance)) in chains.enumerate() {
            let (none, all) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0));
            let (mut below, mut median, mut on, mut mean) = (none, u32x8::splat(simd, 0), none, -none);
            for ((index, state), place) in (0..).zip(&chain.states).zip(places.start..len) {
                let probability = f32x8::load_array(simd, from_fn(|lane| rows[lane][place]));
                median = below.simd_lt(0.5).select(u32x8::splat(simd, index), median);
                below += probability;
                mean += probability * state.mean_watts as f32;
                if state.watts >= appliance.on_watts * scale {
                    on += probability;
                }
            }
            let (median, on, mean) = (median.to_array(), on.max(none).min(all).to_array(), mean.to_array());
            for lane in 0..N {
                let (watts, state) = (chain.states[median[lane] as usize].watts / scale, median[lane] as u8);
                take(lane, number, Estimate { watts, on_probability: on[lane], state }, mean[lane]);
            }
        }
    }
}
