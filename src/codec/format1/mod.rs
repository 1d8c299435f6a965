//! The decoder of format 1, which release 1.0 wrote. It is all integer, and must never change what it gives.
//!
//! From the bottom up: `distribution` reads a sample's bin; `network` shapes that distribution; `features` feeds it from
//! the `plane`s, which are stored as `skew` says; `wavefront` walks the `kept` samples of a plane; `tile` joins a tile's
//! planes; and `tiles` cuts up the frame.

mod distribution;
mod features;
mod kept;
mod network;
mod plane;
mod skew;
mod tile;
mod tiles;
mod wavefront;

pub(super) use network::WEIGHTS;
pub(super) use tiles::Tiles;
