//! Reads each appliance's power off the probabilities of its states.

use fearless_simd::{Level, f32x8, prelude::*, u32x8};

use super::block::Block;
use super::lattice::{BLOCK, TILE_ROWS};
use super::model::EdgeModel;
use crate::base::{Result, dispatch, memory};
use crate::fhmm::estimate::Estimate;
use crate::fhmm::survey::Appliance;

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
        let cells = rows.next_multiple_of(TILE_ROWS) * count;
        self.estimates.resize(cells, Estimate::MISSING);
        self.means.resize(cells, 0.0);
        let rooms =
            self.estimates.chunks_exact_mut(TILE_ROWS * count).zip(self.means.chunks_exact_mut(TILE_ROWS * count));
        dispatch!(large Level::new(), simd => {
            for (tiles, (estimates, means)) in block.tiles().zip(rooms) {
                let marginals = |state: usize| f32x8::load_array_ref(simd, &tiles[state]);
                model.read_rows::<_, TILE_ROWS>(simd, marginals, appliances, |lane, appliance, estimate, mean| {
                    let cell = lane * count + appliance;
                    (estimates[cell], means[cell]) = (estimate, mean);
                });
            }
        });
        self.estimates.truncate(rows * count);
    }
}

impl EdgeModel {
    /// Each appliance's median state, given the probability of every state.
    pub fn read(&self, marginals: &[f32], appliances: &[Appliance], estimates: &mut [Estimate]) {
        dispatch!(large Level::new(), simd => {
            let marginals = |state: usize| f32x8::splat(simd, marginals[state]);
            self.read_rows::<_, 1>(simd, marginals, appliances, |_, at, estimate, _| estimates[at] = estimate);
        });
    }

    /// `marginals` gives a state's probability, with a row in each lane. For the first `N` rows, this gives
    /// `take` the row's place, an appliance, its estimate and its mean power.
    #[inline(always)]
    fn read_rows<S: Simd, const N: usize>(
        &self,
        simd: S,
        marginals: impl Fn(usize) -> f32x8<S>,
        appliances: &[Appliance],
        mut take: impl FnMut(usize, usize, Estimate, f32),
    ) {
        let scale = self.parameters.scale;
        let chains = self.parameters.chains.iter().zip(&self.tables.chains).zip(appliances);
        for (number, ((chain, places), appliance)) in chains.enumerate() {
            let (none, all) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 1.0));
            let (mut below, mut median, mut on, mut mean) = (none, u32x8::splat(simd, 0), none, -none);
            for ((index, state), place) in (0..).zip(&chain.states).zip(places.start..) {
                let probability = marginals(place);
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
