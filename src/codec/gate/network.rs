//! The gate's network and its verdicts.

use super::background::{Background, CHANNELS, VIEW};
use crate::base::{Result, ensure, memory};
use crate::codec::blocks::{BLOCK, Grid, Mode};
use crate::codec::weights;
use crate::learn::nn::{Activation, Architecture, Layer, Network, Shape};

/// Enough blocks to fill the matrix kernel's tiles in the last convolution, and few enough to stay in the cache.
const BLOCKS_AT_ONCE: usize = 8;

#[derive(Debug)]
pub struct Gate {
    pub(super) network: Network,
}

impl Gate {
    /// Three convolutions of 32, 64 and 64 kernels, each pooled, then the scores for drop and keep.
    pub(super) fn architecture() -> Architecture {
        let pooled = [32, 64, 64].map(|kernels| [Layer::Convolution(kernels, Activation::Relu), Layer::MaxPool]);
        let layers = [pooled.as_flattened(), &[Layer::Dense(2, Activation::Linear)]].concat();
        Architecture { input: Shape { height: BLOCK, width: BLOCK, channels: CHANNELS }, layers, skip: false }
    }

    pub fn new(weights: &[i16]) -> Result<Self> {
        Ok(Self { network: weights::restore(&Self::architecture(), weights)? })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { network: Network::from_weights(&Self::architecture(), memory::copy(self.network.weights())?)? })
    }

    pub fn check_threshold(threshold: f64) -> Result<()> {
        ensure!(
            (0.0..=1.0).contains(&threshold),
            InvalidArgument,
            "the gate's threshold is {threshold}, not from 0 to 1"
        );
        Ok(())
    }

    /// Whether a block with this chance of a real change is dropped. At a threshold of 1 none is, and at 0 all are.
    pub(super) fn drops(chance: f32, threshold: f64) -> bool {
        threshold == 0.0 || f64::from(chance) < 1.0 - threshold
    }

    /// For each view, the chance that its change is real.
    pub(super) fn chances(&self, views: impl Iterator<Item = [f32; VIEW]>) -> Result<Vec<f32>> {
        let (mut views, mut chances) = (views.peekable(), Vec::new());
        let (mut batch, mut scratch) = (Vec::new(), Vec::new());
        while views.peek().is_some() {
            batch.clear();
            batch.extend(views.by_ref().take(BLOCKS_AT_ONCE));
            memory::resize(&mut scratch, self.network.scratch_len(batch.len()), 0.0)?;
            chances.extend(self.network.forward(batch.as_flattened(), &mut scratch).as_chunks().0.iter().map(softmax));
        }
        Ok(chances)
    }

    /// Drops the kept blocks that are within `loose_bound` of the last frame and look like noise.
    pub fn drop_noise(
        &self,
        background: &Background,
        grid: Grid,
        [source, last]: [&[u16]; 2],
        loose_bound: u16,
        threshold: f64,
        modes: &mut [Mode],
    ) -> Result<()> {
        if background.noise().is_none() {
            return Ok(());
        }
        let may_drop = |&block: &usize| modes[block] == Mode::Keep && grid.is_within(block, source, last, loose_bound);
        let blocks: Vec<usize> = (0..modes.len()).filter(may_drop).collect();
        let chances = self.chances(blocks.iter().map(|&block| background.view(grid, block, source, last)))?;
        for (block, chance) in blocks.into_iter().zip(chances) {
            if Self::drops(chance, threshold) {
                modes[block] = Mode::Drop;
            }
        }
        Ok(())
    }
}

/// The share of keep in a softmax over drop and keep.
pub(super) fn softmax([drop, keep]: &[f32; 2]) -> f32 {
    1.0 / (1.0 + libm::expf((drop - keep).clamp(-30.0, 30.0)))
}
