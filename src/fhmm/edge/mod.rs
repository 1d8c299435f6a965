//! The edge model: a factorial hidden Markov model of the steps of mains rather than of its level.
//!
//! Most of a home's load has no sub-meter and wanders, so a model of the level blames it on the appliances. A step, in
//! contrast, is made by one appliance or by none. Each change of state has a learned density for its step; so has no
//! change, given how restless mains is; and mains must have room for whatever is on.
//!
//! Decoding is forward-backward over a beam of at most 64 joint states. Its cost grows with the number of appliances, not
//! with the product of their states.

mod beam;
mod bins;
mod block;
mod filter;
mod fit;
mod floor;
mod joint;
mod label;
mod lattice;
mod model;
mod observe;
mod parameters;
mod reading;
mod room;
mod shortlist;
mod smoother;
mod still;
mod tables;
#[cfg(test)]
mod tests;

pub use bins::{BINS, Histogram, bin_of, step_watts};
pub use block::Block;
pub use filter::{Filter, StoredFilter};
pub use fit::fit;
pub use lattice::{BLOCK, LOOKAHEAD, Tile};
pub use model::EdgeModel;
pub use observe::VOLATILITY_CLASSES;
pub use parameters::{Chain, MAX_STATES, Parameters, ROOM_CLASSES, State, Transition};
pub use reading::Readings;
pub use smoother::{MOST_PENDING, Smoother, StoredSmoother, preview_tiles};
pub use still::StillTable;
pub use tables::Tables;
