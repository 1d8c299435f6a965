//! A network's four outputs for each appliance: how they are read, and the loss that teaches them.
//!
//! They are the logit of being on, the power if on, the power if off, and the mean power, all in units of the
//! appliance's typical power. The first three give the likeliest power, which has the least absolute error. But for a
//! load that is mostly off, the likeliest powers add up to far less than its energy. The mean does add up.

use fearless_simd::{f32x4, prelude::*};

use super::scales::{Load, ON};
use crate::fhmm::folds::FOLDS;
use crate::learn::fast_math::exp;

pub const HEADS: usize = 4;
/// The shares of the loss that go to the mean and to being on, beside the absolute error.
const MEAN_WEIGHT: f32 = 0.5;
const LOGIT_WEIGHT: f32 = 0.3;
/// With a power of 1 the loss would be the NMAE, and the noise of the rarest appliance would drown out the others.
const RARITY_POWER: f64 = 0.7;
const LARGEST_WEIGHT: f64 = 300.0;
/// The likeliest power is that of being on from a logit of a quarter, and turns over four times as sharply as the
/// probability. On new days the networks are too sure, so a doubtful run is best left out.
const GATE: (f32, f32) = (4.0, -1.0);

/// Reads and teaches the outputs for one appliance.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    /// What outputs of zero stand for, so that training starts from the appliance's average.
    offsets: [f32; HEADS],
    /// Lets an appliance that is seldom on count nearly as much as a busy one.
    weight: f32,
}

impl Head {
    pub fn new(load: &Load) -> Self {
        let share = libm::log(load.duty) as f32;
        let weight = libm::pow(load.duty, -RARITY_POWER).min(LARGEST_WEIGHT) as f32;
        Self { offsets: [share, 1.0, 0.0, share], weight }
    }

    /// The outputs with their offsets.
    #[inline]
    pub fn shifted(&self, outputs: &[f32; HEADS]) -> [f32; HEADS] {
        std::array::from_fn(|head| outputs[head] + self.offsets[head])
    }

    /// The gradient of the loss: absolute error, the Poisson deviance of the mean, and cross-entropy.
    #[inline]
    pub fn gradient(&self, outputs: &[f32; HEADS], truth: f32) -> [f32; HEADS] {
        let [logit, if_on, if_off, mean] = self.shifted(outputs);
        let is_on = truth > ON;
        let sign = |miss: f32| f32::from(miss > 0.0) - f32::from(miss < 0.0);
        let slopes = [
            LOGIT_WEIGHT * (sigmoid(logit) - f32::from(is_on)),
            if is_on { sign(if_on - truth) } else { 0.0 },
            if is_on { 0.0 } else { ON * sign(ON * if_off - truth) },
            MEAN_WEIGHT * if mean < 0.0 { positive(mean) - truth } else { 1.0 - truth / positive(mean) },
        ];
        slopes.map(|slope| self.weight * slope)
    }
}

/// The likeliest power by the networks' average outputs, and the mean power by each one's last output. All are
/// [shifted](Head::shifted). The exponentials share one vector.
#[inline(always)]
pub fn read<S: Simd>(simd: S, [logit, if_on, if_off, _]: [f32; HEADS], means: [f32; FOLDS]) -> (f32, [f32; FOLDS]) {
    let (means, gate) = (f32x4::load_array(simd, means), f32x4::splat(simd, -(GATE.0 * logit + GATE.1)));
    let (below_zero, odds_of_off) = exp(simd, means.combine(gate).max(-LARGEST_EXPONENT)).split();
    let on = 1.0 / (1.0 + odds_of_off[0]);
    (on * if_on + (1.0 - on) * ON * if_off, means.simd_lt(0.0).select(below_zero, means + 1.0).to_array())
}

/// Exponents are cut here, so that no gradient is subnormal, which would be slow.
const LARGEST_EXPONENT: f32 = 25.0;

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-logit.clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT)))
}

/// Exponential below zero, so that the mean can be all but nothing, and straight above, so that it cannot run away.
fn positive(output: f32) -> f32 {
    if output < 0.0 { libm::expf(output.max(-LARGEST_EXPONENT)) } else { 1.0 + output }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_are_read_as_they_were_taught() {
        let outputs = [-30.0, -2.0, 0.0, 3.0];
        for logit in [-9.0, 0.1, 0.25, 9.0] {
            let (likeliest, means) = read(fearless_simd::Fallback::new(), [logit, 2.0, 0.5, 0.0], outputs);
            let on = sigmoid(4.0 * logit - 1.0);
            assert!((likeliest - (2.0 * on + 0.5 * ON * (1.0 - on))).abs() < 1e-5);
            assert!(means.iter().zip(outputs).all(|(mean, output)| (mean / positive(output) - 1.0).abs() < 1e-5));
        }
    }
}
