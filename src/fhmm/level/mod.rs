//! The level model: the textbook factorial HMM, for circuits where the modelled appliances are the whole load.
//!
//! Each appliance is a Markov chain over Gaussian power levels, and mains is the sum of the chains. Unlike the edge
//! model it lets any number of appliances switch at once, and it pays for that with a cost that grows as the product
//! of their state counts. Fitting is Baum-Welch on each sub-meter; decoding is exact Viterbi. A fitted model
//! also follows the base load, and starts a new path where that moves.

mod base_load;
mod baum_welch;
mod candidates;
mod chain;
mod channel;
mod daily_low;
mod filter;
mod fit;
mod model;
mod stream;
mod tally;
#[cfg(test)]
mod tests;
mod trellis;
mod viterbi;

pub use chain::Chain;
pub(crate) use daily_low::StoredLastDay;
pub(crate) use filter::{LevelFilter, StoredLevelFilter};
pub(crate) use model::LevelModel;
pub(crate) use stream::{LevelStream, StoredLevelStream};
