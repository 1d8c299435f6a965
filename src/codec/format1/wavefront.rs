//! The walk over one channel of a tile: predict, read and rebuild each kept sample, a wavefront at a time.

use fearless_simd::{i32x8, prelude::*};

use super::distribution::{
    Distribution, MIDDLE, OFFSETS, SCALES, SCALES_PER_OCTAVE, SINGLE_BINS, SMALLEST_SCALE, WEIGHTS,
};
use super::features::{Baseline, HERE, WavefrontSamples, divide};
use super::kept::KeptSamples;
use super::network::{INPUTS, Outputs, Predictor};
use super::plane::{CurrentFrame, Plane};
use super::skew::{LANES, Neighbourhood, Skew};
use crate::codec::entropy::Reader;

/// With outputs of zero, the two logistics have these base-2 log scales, and the first these log-odds; all in Q8.
const SCALE_BIASES: [i32; 2] = [-384, 0];
const WEIGHT_BIAS: i32 = 384;
/// Merging 2¹⁴ bins already brings any 16-bit sample within a few classes.
const LARGEST_SHIFT: i32 = 14;

/// The range of samples, and how closely they are kept.
#[derive(Clone, Copy, Debug)]
pub struct Quantizer {
    pub peak: u16,
    pub max_error: u16,
}

impl Quantizer {
    /// The samples in a bin.
    fn bin(self) -> i32 {
        2 * i32::from(self.max_error) + 1
    }
}

/// Everything that the walk reads and writes. Sample slices are one channel, row by row.
pub struct Walk<'a> {
    pub predictor: &'a Predictor,
    pub skew: &'a Skew,
    pub kept: &'a KeptSamples,
    pub quantizer: Quantizer,
    pub age: u32,
    pub past: &'a Plane,
    pub now: &'a mut CurrentFrame,
    /// Decoded green, when red or blue is coded as its difference from it; otherwise empty.
    pub green: &'a [u16],
    pub decoded: &'a mut [u16],
}

/// Eight samples of a wavefront, the first at `(x, y)`, with the mask of [`KeptSamples::lanes`].
#[derive(Clone, Copy, Default)]
struct Vector {
    x: usize,
    y: usize,
    kept: u32,
}

impl Vector {
    const ALL_KEPT: u32 = 0x5555;

    #[inline(always)]
    fn has(self, lane: usize) -> bool {
        self.kept >> (14 - 2 * lane) & 1 == 1
    }

    /// Visits each kept lane, with where its sample lies in a channel `width` wide.
    #[inline(always)]
    fn each_sample(self, width: usize, mut visit: impl FnMut(usize, usize)) {
        let index = |lane: usize| (self.y + lane) * width + self.x - 2 * lane;
        if self.kept == Self::ALL_KEPT {
            (0..LANES).for_each(|lane| visit(lane, index(lane)));
        } else {
            (0..LANES).filter(|&lane| self.has(lane)).for_each(|lane| visit(lane, index(lane)));
        }
    }

    /// The kept lanes' samples; zeros from an empty channel.
    #[inline(always)]
    fn gather<S: Simd>(self, simd: S, samples: &[u16], width: usize) -> i32x8<S> {
        let mut lanes = [0; LANES];
        if !samples.is_empty() {
            self.each_sample(width, |lane, index| lanes[lane] = samples[index].into());
        }
        i32x8::load_array(simd, lanes)
    }
}

/// Eight samples' distributions. Values include green, so they lie between 0 and the peak.
struct Forecast<S: Simd> {
    mean_q8: i32x8<S>,
    /// The middle of the predicted bin.
    centre: i32x8<S>,
    rows: [i32x8<S>; 2],
    weight: i32x8<S>,
    shift: i32x8<S>,
    first: i32x8<S>,
    last: i32x8<S>,
}

impl<S: Simd> Forecast<S> {
    #[inline(always)]
    fn new(baseline: &Baseline<S>, green: i32x8<S>, outputs: &Outputs<S>, quantizer: Quantizer) -> Self {
        let (peak, bound, bin) = (i32::from(quantizer.peak), i32::from(quantizer.max_error), quantizer.bin());
        let zero = i32x8::splat(green.token(), 0);
        let correction = (outputs[0].max(-(1 << 13)).min(1 << 13) * baseline.scale + 8) >> 4;
        let mean_q8 = ((green << 8) + (baseline.guess << 4) + correction).max(0).min(peak << 8);
        let centre = (mean_q8 + 128) >> 8;

        // Scales in eighths of an octave. Bins merge until the narrower logistic's scale is under two of them.
        let narrow = (baseline.log_scale + outputs[1] + (SCALE_BIASES[0] + 16)) >> 5;
        let wide = (baseline.log_scale + outputs[2] + (SCALE_BIASES[1] + 16)) >> 5;
        let shift = (narrow.min(wide) >> 3).max(0).min(LARGEST_SHIFT);
        let unmerged = shift.simd_eq(0);
        // An even number of merged bins has its centre half a bin below the predicted one's.
        let off_centre = (((mean_q8 - (centre << 8)) * (65536 / bin)) >> 16) + unmerged.select(zero, zero + 128);
        let offset = ((off_centre >> shift) + 136) >> 4;
        let origin = (shift << 3) + SMALLEST_SCALE * SCALES_PER_OCTAVE;
        let rows = [
            (narrow - origin).max(0).min(SCALES - 1) * OFFSETS + offset,
            (wide - origin).max(0).min(SCALES - 1) * OFFSETS + offset,
        ];
        let weight = (((outputs[3] + (WEIGHT_BIAS + 16)) >> 5) + WEIGHTS as i32 / 2).max(0).min(WEIGHTS as i32 - 1);

        let (below, above) = (divide(centre + bound, zero + bin), divide(-centre + (peak + bound), zero + bin));
        let first = (unmerged & below.simd_le(SINGLE_BINS)).select(-below + MIDDLE, zero);
        let last = (unmerged & above.simd_le(SINGLE_BINS)).select(above + MIDDLE, zero + 2 * MIDDLE);
        Self { mean_q8, centre, rows, weight, shift, first, last }
    }

    #[inline(always)]
    fn distribution(&self, lane: usize) -> Distribution {
        Distribution {
            rows: [self.rows[0][lane] as usize, self.rows[1][lane] as usize],
            weight: self.weight[lane] as u8,
            shift: self.shift[lane] as u32,
            first: self.first[lane] as usize,
            last: self.last[lane] as usize,
        }
    }
}

impl Walk<'_> {
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, reader: &mut Reader) {
        let Skew { width, height, .. } = *self.skew;
        let zero = i32x8::splat(simd, 0);
        let mut inputs = [[zero; INPUTS / 2]; 2];
        let mut baselines =
            [Baseline { previous: zero, guess: zero, scale: zero, inverse_scale: zero, log_scale: zero }; 2];
        for t in 0..self.skew.wavefronts() {
            let around = self.skew.around(t);
            let top = (t + 2).saturating_sub(width) / 2 / LANES * LANES;
            let (kept, mut rows) = (self.kept, (top..height.min(t / 2 + 1)).step_by(LANES));
            loop {
                // Two vectors at a time share each load of a weight.
                let (mut vectors, mut count) = ([Vector::default(); 2], 0);
                while count < 2 {
                    let Some(y) = rows.next() else { break };
                    vectors[count] = Vector { x: t - 2 * y, y, kept: kept.lanes(t - 2 * y, y) };
                    count += usize::from(vectors[count].kept != 0);
                }
                for index in 0..count {
                    let site = WavefrontSamples { simd, around: &around, y: vectors[index].y };
                    baselines[index] =
                        site.describe(self.past, self.now, self.quantizer.bin(), self.age, &mut inputs[index]);
                }
                let outputs = match count {
                    0 => break,
                    1 => [self.predictor.run(simd, std::array::from_ref(&inputs[0]))[0]; 2],
                    _ => self.predictor.run(simd, &inputs),
                };
                for index in 0..count {
                    self.decode(&around, vectors[index], &baselines[index], &outputs[index], reader);
                }
            }
            self.spread_edges(t, &around);
        }
    }

    #[inline(always)]
    fn decode<S: Simd>(
        &mut self,
        around: &Neighbourhood,
        vector: Vector,
        baseline: &Baseline<S>,
        outputs: &Outputs<S>,
        reader: &mut Reader,
    ) {
        let (simd, width, tables) = (baseline.scale.token(), self.skew.width, &self.predictor.tables);
        let Quantizer { peak, max_error } = self.quantizer;
        let (bound, bin) = (i32::from(max_error), self.quantizer.bin());
        let lanes = (0..LANES).filter(|&lane| vector.has(lane));
        let green = vector.gather(simd, self.green, width);
        let forecast = Forecast::new(baseline, green, outputs, self.quantizer);

        // A copy of the reader stays in registers.
        let (mut bins, mut local) = (i32x8::splat(simd, 0), *reader);
        for lane in lanes {
            bins[lane] = tables.read(simd, forecast.distribution(lane), &mut local);
        }
        *reader = local;

        // No true bin is further off, and a damaged one must not overflow.
        let middles = forecast.centre + bins.max(-65535).min(65535) * bin;
        let decoded = middles.max(0).min(i32::from(peak));
        vector.each_sample(width, |lane, index| self.decoded[index] = decoded[lane] as u16);

        // Later predictions start from the likeliest value in the bin: the mean if it is there, else the bin's middle
        // pulled towards it, the more so the steeper the distribution.
        let mean = (forecast.mean_q8 + 8) >> 4;
        let estimate = if bound == 0 {
            decoded << 4
        } else {
            let pull = (((baseline.inverse_scale * (16 * bin)) >> 15) * (16 * bound / 5)) >> 8;
            let pulled = (middles.max(-bin).min(i32::from(peak) + bin) << 4) + bins.simd_lt(0).select(pull, -pull);
            bins.simd_eq(0).select(mean, pulled.max(0).min(16 * i32::from(peak)))
        };
        let lane_bits = i32x8::load_array(simd, [1 << 14, 1 << 12, 1 << 10, 1 << 8, 1 << 6, 1 << 4, 1 << 2, 1]);
        let skipped = (lane_bits & vector.kept as i32).simd_eq(0);
        let change = estimate - (green << 4) - baseline.previous;
        let residual = (estimate - mean).max(-32767).min(32767);
        for (plane, values) in [(&mut self.now.change, change), (&mut self.now.residual, residual)] {
            let cells = &mut plane[around.cell(vector.y, HERE)..][..LANES];
            skipped.select(i32x8::from_slice(simd, cells), values).store_slice(cells);
        }
    }

    /// Copies a wavefront's samples on the tile's edge to the cells outside that later samples will look at.
    #[inline(always)]
    fn spread_edges(&mut self, t: usize, around: &Neighbourhood) {
        let Skew { width, height, .. } = *self.skew;
        let mut spread = |y: usize, offsets: &[(isize, isize)]| {
            for plane in [&mut self.now.change, &mut self.now.residual] {
                let value = plane[around.cell(y, HERE)];
                offsets.iter().for_each(|&offset| plane[around.cell(y, offset)] = value);
            }
        };
        if t < width {
            spread(0, &[(1, -1), (2, -1), (1, -2), (2, -2), (3, -2)]);
        }
        if t.is_multiple_of(2) && t / 2 < height {
            spread(t / 2, &[(-1, 0), (-2, 0), (-1, 1), (-2, 1), (-3, 1)]);
        }
        if let Some(steps) = (t + 1).checked_sub(width).filter(|steps| steps.is_multiple_of(2)) {
            spread(steps / 2, &[(1, 0), (2, 0)]);
        }
    }
}
