//! The gate's weights as models store them: 16-bit integers in units of 2⁻¹².

use crate::base::{Result, memory};
use crate::learn::nn::{Architecture, Network};

const ONE: f32 = 4096.0;
/// Training keeps weights within this, so that they fit.
pub(super) const LARGEST: f32 = i16::MAX as f32 / ONE;

pub(super) fn quantize(network: &Network) -> Result<Vec<i16>> {
    memory::collect(network.weights().iter().map(|weight| libm::roundf(weight * ONE) as i16))
}

pub(super) fn restore(architecture: &Architecture, weights: &[i16]) -> Result<Network> {
    Network::from_weights(architecture, memory::collect(weights.iter().map(|&weight| f32::from(weight) / ONE))?)
}
