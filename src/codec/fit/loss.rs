//! What the predictor is trained to lower: the nats of a sample's bin under the two logistics.

use std::f32::consts::LN_2;

use crate::codec::coder::{Example, OUTPUTS, SCALE_BIASES, SMALLEST_SCALE, WEIGHT_BIAS};

/// With a bound, the bin says little of where the mean should be, yet the mean is what later predictions build on. A
/// Huber loss of this weight holds it to the sample.
const MEAN_LOSS: f32 = 0.15;
/// One outlier must not throw a batch.
const STEEPEST: f32 = 8.0;
/// A logistic is flat in `f32` this far out.
const FAR: f32 = 40.0;
/// Below this probability the sample is beyond the reach of both logistics.
const UNREACHED: f32 = 1e-15;

fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-x))
}

/// The gradient of one example's loss with respect to the network's outputs.
pub fn gradient(example: &Example, outputs: &[f32; OUTPUTS]) -> [f32; OUTPUTS] {
    let (sample, peak, bound) = (f32::from(example.sample), f32::from(example.peak), f32::from(example.max_error));
    let (mean, bin) = (example.guess + example.scale * outputs[0], 2.0 * bound + 1.0);
    let clamped = mean.clamp(0.0, peak);
    let centre = (clamped + 0.5) as i32;
    let miss = i32::from(example.sample) - centre;
    let middle = (centre + miss.signum() * ((miss.abs() + bound as i32) / bin as i32) * bin as i32) as f32;
    // The outermost bins take the tails.
    let low = if middle - bound <= 0.0 { f32::NEG_INFINITY } else { middle - bin / 2.0 - clamped };
    let high = if middle + bound >= peak { f32::INFINITY } else { middle + bin / 2.0 - clamped };

    let mut gradient = bin_gradient(low / example.scale, high / example.scale, outputs);
    if example.max_error > 0 {
        gradient[0] += MEAN_LOSS * (2.0 * (clamped - sample) / example.scale).clamp(-1.0, 1.0);
    }
    // Past the ends of the samples' range or of the table, the coder would not follow the outputs further.
    if (clamped - mean) * gradient[0] > 0.0 {
        gradient[0] = 0.0;
    }
    let smallest = (libm::log2f(bin / example.scale) + SMALLEST_SCALE as f32) * 256.0;
    for (index, bias) in SCALE_BIASES.into_iter().enumerate() {
        if 256.0 * outputs[1 + index] + (bias as f32) < smallest {
            gradient[1 + index] = gradient[1 + index].min(0.0);
        }
    }
    gradient.map(|slope| slope.clamp(-STEEPEST, STEEPEST))
}

/// The gradient of −ln P for the bin from `low` to `high`, which are in scales from the mean.
fn bin_gradient(low: f32, high: f32, outputs: &[f32; OUTPUTS]) -> [f32; OUTPUTS] {
    // The lower tail keeps its precision, so a bin above the mean is mirrored.
    let (low, high, side) = if low > -high { (-high, -low, -1.0) } else { (low, high, 1.0) };
    let first = logistic((LN_2 * (outputs[3] + WEIGHT_BIAS as f32 / 256.0)).clamp(-12.0, 12.0));
    let (mut slopes, mut parts) = ([0.0; OUTPUTS], [0.0; 2]);
    for (index, weight) in [first, 1.0 - first].into_iter().enumerate() {
        let log_scale = (outputs[1 + index] + SCALE_BIASES[index] as f32 / 256.0).clamp(-12.0, 16.0);
        let steepness = LN_2 * libm::exp2f(-log_scale);
        let [a, b] = [low, high].map(|edge| (edge * steepness).clamp(-FAR, FAR));
        let (below, up_to) = (logistic(a), logistic(b));
        let (density_a, density_b) = (below * (1.0 - below), up_to * (1.0 - up_to));
        parts[index] = up_to - below;
        slopes[0] += side * weight * steepness * (density_b - density_a);
        slopes[1 + index] = weight * LN_2 * (b * density_b - a * density_a);
    }
    slopes[3] = LN_2 * first * (1.0 - first) * (parts[1] - parts[0]);
    let probability = first * parts[0] + (1.0 - first) * parts[1];
    if probability < UNREACHED { [side, 0.0, -STEEPEST, 0.0] } else { slopes.map(|slope| slope / probability) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nats(low: f64, high: f64, outputs: [f64; OUTPUTS]) -> f64 {
        let part = |log_scale: f64| {
            let below = |edge: f64| 1.0 / (1.0 + libm::exp2((outputs[0] - edge) / libm::exp2(log_scale)));
            below(high) - below(low)
        };
        let first = 1.0 / (1.0 + libm::exp2(-outputs[3] - 1.5));
        -libm::log(first * part(outputs[1] - 1.5) + (1.0 - first) * part(outputs[2]))
    }

    #[test]
    fn the_gradient_is_that_of_the_bins_nats() {
        let outputs = [0.0, 0.3, -0.2, 0.7];
        for (low, high) in [(-0.4, 0.6), (1.0, 1.5), (-7.0, -5.0), (0.5, f64::INFINITY)] {
            let found = bin_gradient(low as f32, high as f32, &outputs.map(|output| output as f32));
            for (index, found) in found.into_iter().enumerate() {
                let at = |nudge: f64| {
                    nats(low, high, std::array::from_fn(|i| outputs[i] + if i == index { nudge } else { 0.0 }))
                };
                let expected = (at(1e-5) - at(-1e-5)) / 2e-5;
                assert!((f64::from(found) - expected).abs() < 1e-3, "output {index}: {found} against {expected}");
            }
        }
    }
}
