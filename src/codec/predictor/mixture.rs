//! What a network says of 16 values: two logistics with one mean, and the gradient of the values' cost under them.

use std::f32::consts::LN_2;

use fearless_simd::prelude::*;

use super::lanes::*;
use super::network::OUTPUTS;

/// How far each output reaches: the mean, in local scales, and then the others.
const OUTPUT_LIMITS: [f32; OUTPUTS] = [24.0, 6.0, 6.0, 6.0];
/// With outputs of zero, the logistics' odds double in 2⁻² and 2^−½ local scales, and the first has odds of 2 to 1.
const SHARP_OCTAVES: f32 = 2.0;
const BROAD_OCTAVES: f32 = 0.5;
const OCTAVES_PER_OUTPUT: f32 = 1.5;
/// One outlier must not throw a batch.
pub const STEEPEST: f32 = 7.9;

/// The share below `x` is `weight × logistic(sharp × (x − mean)) + (1 − weight) × logistic(broad × (x − mean))`.
#[derive(Clone, Copy)]
pub struct Mixture<S: Simd> {
    pub mean: Floats<S>,
    pub sharp: Floats<S>,
    pub broad: Floats<S>,
    pub weight: Floats<S>,
}

/// What 16 values turned out to be, in local scales from their plain guesses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    /// The edges of the bin.
    pub from: Line<f32>,
    pub to: Line<f32>,
    /// The lanes that hold a value.
    pub live: u16,
}

impl<S: Simd> Mixture<S> {
    /// The mixture for a network's outputs, in local scales.
    #[inline(always)]
    pub fn new(outputs: &[Floats<S>; OUTPUTS]) -> Self {
        const SLOPE: f32 = -OCTAVES_PER_OUTPUT * OCTAVE;
        let (sharp, broad) = (within(outputs[1], OUTPUT_LIMITS[1]), within(outputs[2], OUTPUT_LIMITS[2]));
        Self {
            mean: within(outputs[0], OUTPUT_LIMITS[0]),
            sharp: bare_three_times_exp2(sharp * SLOPE + SHARP_OCTAVES * OCTAVE) * (1.0 / 3.0),
            broad: bare_three_times_exp2(broad * SLOPE + BROAD_OCTAVES * OCTAVE) * (1.0 / 3.0),
            weight: logistic(within(outputs[3], OUTPUT_LIMITS[3]) * 2.0 + 1.0),
        }
    }

    /// The same shape about another `mean`, on an axis whose unit is `unit` of this one's.
    #[inline(always)]
    pub fn rescaled(self, mean: Floats<S>, unit: Floats<S>) -> Self {
        Self { mean, sharp: self.sharp * unit, broad: self.broad * unit, weight: self.weight }
    }

    #[inline(always)]
    pub fn below(&self, x: Floats<S>) -> Floats<S> {
        let broad = logistic((x - self.mean) * self.broad);
        broad + self.weight * (logistic((x - self.mean) * self.sharp) - broad)
    }
}

/// The gradient of each live lane's cost in nats with respect to the `outputs`. `pull` is added to the mean's.
#[inline(always)]
pub fn gradient<S: Simd>(outputs: &[Floats<S>; OUTPUTS], outcome: &Outcome, pull: Floats<S>) -> [Floats<S>; OUTPUTS] {
    /// Keeps the quotients finite. Where the bin's probability is under it, the value is out of both logistics' reach.
    const UNREACHED: f32 = 1e-9;
    let (simd, mixture) = (pull.token(), Mixture::new(outputs));
    let from = Floats::load_array(simd, outcome.from.0) - mixture.mean;
    let to = Floats::load_array(simd, outcome.to.0) - mixture.mean;
    // The lower tail keeps its precision, so a bin above the mean is mirrored.
    let side = 1.0 - one_if((from + to).simd_gt(0.0)) * 2.0;
    let [sharp_mass, sharp_move, sharp_widen] = slopes(from, to, side, mixture.sharp, mixture.weight);
    let [broad_mass, broad_move, broad_widen] = slopes(from, to, side, mixture.broad, 1.0 - mixture.weight);
    let per_mass = 1.0 / (sharp_mass + broad_mass + UNREACHED);
    let mut gradient = [
        within((sharp_move + broad_move) * per_mass, 6.0) + pull,
        sharp_widen * per_mass,
        (broad_widen - STEEPEST * UNREACHED) * per_mass,
        (mixture.weight - sharp_mass * per_mass) * (2.0 * LN_2),
    ];
    let live = Mask::from_bitmask(simd, outcome.live.into());
    for ((slope, &output), &limit) in gradient.iter_mut().zip(outputs).zip(&OUTPUT_LIMITS) {
        // Past its limit an output has no effect, so it is not pushed further.
        let may_move = output.abs().simd_lt(limit) | (*slope * output).simd_gt(0.0);
        *slope = only(live & may_move, within(*slope, STEEPEST));
    }
    gradient
}

/// One logistic's part of a bin's probability, and how fast that falls as the mean rises and as the logistic widens.
#[inline(always)]
fn slopes<S: Simd>(
    from: Floats<S>,
    to: Floats<S>,
    side: Floats<S>,
    steepness: Floats<S>,
    share: Floats<S>,
) -> [Floats<S>; 3] {
    let (from, to) =
        (within(from * steepness * side, FURTHEST_OCTAVES), within(to * steepness * side, FURTHEST_OCTAVES));
    let (below_from, below_to) = (logistic(from), logistic(to));
    let (density_from, density_to) = (below_from * (1.0 - below_from), below_to * (1.0 - below_to));
    [
        (below_to - below_from) * share * side,
        (density_to - density_from) * share * steepness * LN_2,
        (density_to * to - density_from * from) * share * side * LN_2,
    ]
}

#[cfg(test)]
mod tests {
    use fearless_simd::Fallback;

    use super::*;

    /// A bin's cost in nats, from the definition.
    fn nats(from: f64, to: f64, outputs: [f64; OUTPUTS]) -> f64 {
        let logistic = |x: f64| 1.0 / (1.0 + libm::exp2(-x));
        let part = |octaves: f64| {
            logistic((to - outputs[0]) * libm::exp2(octaves)) - logistic((from - outputs[0]) * libm::exp2(octaves))
        };
        let weight = logistic(2.0 * outputs[3] + 1.0);
        -libm::log(weight * part(2.0 - 1.5 * outputs[1]) + (1.0 - weight) * part(0.5 - 1.5 * outputs[2]))
    }

    #[test]
    fn the_gradient_is_that_of_the_bins_nats() {
        // The widths' gradients leave out this factor, which only scales a step that RMSProp scales anyway.
        let (simd, outputs, factors) = (Fallback::new(), [0.1, 0.3, -0.2, 0.4], [1.0, 1.5 * LN_2, 1.5 * LN_2, 1.0]);
        for (from, to) in [(-0.4, 0.6), (1.0, 1.5), (-3.0, -2.0), (0.5, 1e4)] {
            let outcome = Outcome { from: Line([from as f32; LANES]), to: Line([to as f32; LANES]), live: 1 };
            let found = gradient(&outputs.map(|output| splat(simd, output as f32)), &outcome, splat(simd, 0.0));
            for (index, (found, factor)) in found.iter().zip(factors).enumerate() {
                let at = |nudge: f64| {
                    nats(from, to, std::array::from_fn(|i| outputs[i] + if i == index { nudge } else { 0.0 }))
                };
                let expected = (at(1e-5) - at(-1e-5)) / 2e-5;
                assert!(
                    (f64::from(found[0] * factor) - expected).abs() < 0.03,
                    "output {index}: {found:?} against {expected}"
                );
                assert_eq!(found[1], 0.0, "a lane with no value teaches nothing");
            }
        }
    }
}
