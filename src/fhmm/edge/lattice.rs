//! The backward pass, over the changes that the forward pass followed.
//!
//! The probability of a joint state given later samples flows back along its links in the shares
//! that they fed it, and what is left stays in its slot. So a step costs as much as it has links,
//! whatever the width of the beam or the number of appliances.
//!
//! Each block has a pass of its own, which starts two blocks later, so three passes cross every step. When blocks are
//! settled together, those three run side by side in the lanes of a vector.

use std::ops::Range;

use fearless_simd::{Level, f64x4, prelude::*};

use super::beam::{Beam, Link, WIDTH};
use super::joint::Edge;
use super::tables::Tables;
use crate::base::{Result, dispatch, memory};

/// Samples are settled this many at a time.
pub const BLOCK: usize = 128;
/// A sample is settled once this many have followed it; more gain nothing.
pub const LOOKAHEAD: usize = 256;
/// The rows of a block that are stored, and read, together.
pub const TILE_ROWS: usize = 8;
/// The lane in which a pass starts. It moves down by one with each block, and gives its rows from lane 0.
const FIRST_LANE: usize = LOOKAHEAD / BLOCK;
/// Most changes lead to a state that later samples rule out. They are passed over.
const LEAST_FLOW: f64 = 1e-9;

/// The probability of one state in some rows.
pub type Tile = [f32; TILE_ROWS];

/// Room for the probability of each appliance's each state in some blocks, by block, tile and state.
pub fn tiles(tables: &Tables, blocks: usize) -> Result<Vec<Tile>> {
    memory::filled([0.0; TILE_ROWS], blocks * BLOCK / TILE_ROWS * tables.levels.len())
}

#[derive(Clone, Copy)]
pub struct Step {
    pub links: u8,
    pub likelihood: f64,
}

/// A probability in each of the passes.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Lanes([f64; 4]);

/// The steps that are not yet settled, oldest first.
pub struct Lattice {
    pub steps: Vec<Step>,
    pub links: Vec<Link>,
    /// The probabilities of the slots, and then of the appliances' states.
    cells: Vec<Lanes>,
    /// The cells from which the passes of the oldest blocks start. The others start from the beam as it is now.
    starts: Vec<f64>,
}

impl Lattice {
    /// A lattice in which up to `blocks` wait to be settled together.
    pub fn new(tables: &Tables, blocks: usize) -> Result<Self> {
        let (steps, cells) = (blocks * BLOCK + LOOKAHEAD, WIDTH + tables.levels.len());
        Ok(Self {
            steps: memory::with_capacity(steps)?,
            links: memory::with_capacity(steps * WIDTH)?,
            cells: memory::filled(Lanes([0.0; 4]), cells)?,
            starts: memory::with_capacity((blocks - 1) * cells)?,
        })
    }

    /// The blocks that could be settled, and wait for others.
    pub fn deferred(&self) -> usize {
        self.starts.len() / self.cells.len()
    }

    /// Lets the next block wait. Its pass will start from `beam` as it is now.
    pub fn defer(&mut self, tables: &Tables, beam: &Beam) {
        self.starts.extend(beam.weights().iter().copied().chain(beam.marginals().take(tables.levels.len())));
    }

    /// The steps of each block, if the oldest step is at `first` on the grid.
    pub fn blocks(&self, first: u64) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator + use<> {
        let (past, len) = ((first % BLOCK as u64) as usize, self.steps.len());
        let count = if len == 0 { 0 } else { (past + len).div_ceil(BLOCK) };
        (0..count).map(move |block| (block * BLOCK).saturating_sub(past)..len.min((block + 1) * BLOCK - past))
    }

    /// Fills `tiles` for as many of the oldest blocks as they hold. If those are being `settled`, the `share` of their
    /// links becomes the probability of that change.
    pub fn smooth(&mut self, tables: &Tables, beam: &Beam, first: u64, tiles: &mut [Tile], settled: bool) {
        let (blocks, states) = (self.blocks(first), tables.levels.len());
        let Self { steps, links, cells, starts } = self;
        let now = beam.weights().iter().copied().chain(beam.marginals());
        cells.iter_mut().zip(now).for_each(|(cell, now)| *cell = Lanes([now; 4]));
        let mut links = &mut links[..];
        dispatch!(large Level::new(), simd => {
            let (mut flows, edges) = ([f64x4::splat(simd, 0.0); WIDTH], &tables.edges[..]);
            for (block, rows) in blocks.enumerate().rev() {
                cells.iter_mut().for_each(|Lanes(lanes)| *lanes = [lanes[1], lanes[2], lanes[3], lanes[3]]);
                let start = block.checked_sub(FIRST_LANE).and_then(|own| starts.chunks_exact(cells.len()).nth(own));
                cells.iter_mut().zip(start.unwrap_or_default()).for_each(|(cell, &start)| cell.0[FIRST_LANE] = start);
                let (weights, marginals) = cells.split_first_chunk_mut::<WIDTH>().expect("the slots come first");
                for (row, step) in steps[rows].iter().enumerate().rev() {
                    let own;
                    let earlier = links.len() - usize::from(step.links);
                    (links, own) = std::mem::take(&mut links).split_at_mut(earlier);
                    let tile = (block * BLOCK + row) / TILE_ROWS * states;
                    let tile = tiles.get_mut(tile..tile + states);
                    let is_kept = settled && tile.is_some();
                    for (state, marginal) in tile.unwrap_or_default().iter_mut().zip(&*marginals) {
                        state[row % TILE_ROWS] = marginal.0[0] as f32;
                    }
                    for (flow, link) in flows.iter_mut().zip(&mut *own) {
                        *flow = f64x4::load_array_ref(simd, &weights[usize::from(link.to) % WIDTH].0) * f64::from(link.share);
                        if is_kept {
                            link.share = flow[0] as f32;
                        }
                    }
                    for (&flow, link) in flows.iter().zip(&*own) {
                        let flow = flow.simd_gt(LEAST_FLOW).select(flow, f64x4::splat(simd, 0.0));
                        let Edge { from, to, .. } = edges[usize::from(link.edge)];
                        weights[usize::from(link.to) % WIDTH].add(-flow);
                        weights[usize::from(link.from) % WIDTH].add(flow);
                        marginals[usize::from(to)].add(-flow);
                        marginals[usize::from(from)].add(flow);
                    }
                }
            }
        });
    }

    /// Drops the oldest steps, among which are all that were deferred.
    pub fn forget(&mut self, steps: usize) {
        self.links.drain(..count_links(&self.steps[..steps]));
        self.steps.drain(..steps);
        self.starts.clear();
    }
}

impl Lanes {
    #[inline(always)]
    fn add<S: Simd>(&mut self, flow: f64x4<S>) {
        (f64x4::load_array_ref(flow.simd, &self.0) + flow).store_array(&mut self.0);
    }
}

pub fn count_links(steps: &[Step]) -> usize {
    steps.iter().map(|step| usize::from(step.links)).sum()
}
