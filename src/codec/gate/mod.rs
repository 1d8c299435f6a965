//! The keep-or-drop gate: a CNN that tells a block's real change from its sensor noise.
//!
//! Only the encoder runs it, and only on blocks that the loose bound would let it drop, so a wrong verdict costs detail
//! and never the bound. A block costs 0.5 million multiply-adds. `background` gives the network its inputs, `examples`
//! makes labelled blocks from footage, `fit` trains on them and `trial` compares the result with plain thresholds.

mod background;
mod examples;
mod fit;
mod network;
mod trial;

pub(super) use background::Background;
pub(super) use fit::fit;
pub(super) use network::Gate;
pub use trial::GateTrial;
pub(super) use trial::trial;
