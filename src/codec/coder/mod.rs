//! One tile of one frame to bytes and back, in integers alone.
//!
//! From the bottom up: `rans` turns intervals into bytes; `distribution` gives a sample its interval; `predictor` is
//! the network that shapes that distribution; `features` feeds it from the `plane`s, which are stored as `skew` says;
//! `wavefront` walks a plane; `blocks` says which samples need coding at all; and `tile` joins them. The encoder, the
//! decoder and the trainer run the same walk, and differ only in their [`Channel`].

mod blocks;
mod channel;
mod distribution;
mod features;
mod plane;
mod predictor;
mod rans;
mod skew;
mod tile;
mod wavefront;

pub(super) use blocks::{BLOCK, Grid, Mode};
pub(super) use channel::{Channel, Example};
pub(super) use distribution::SMALLEST_SCALE;
pub(super) use predictor::{INPUTS, OUTPUTS, Predictor};
pub(super) use tile::{Scratch, Tile};
pub(super) use wavefront::{Quantizer, SCALE_BIASES, WEIGHT_BIAS};
