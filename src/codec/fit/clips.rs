//! Coding a short random clip, to see what the network meets.

use fearless_simd::Level;

use super::options::FitOptions;
use crate::base::{Result, Rng, memory};
use crate::codec::coder::{Channel, Example, Grid, Predictor, Quantizer, Scratch, Tile};
use crate::codec::footage::Footage;

const SIDE: usize = 48;
const SHORTEST: usize = 6;
const LONGEST: usize = 48;
/// Bounds are drawn from these, unless the caller names one.
const BOUNDS: [u16; 12] = [0, 0, 0, 0, 1, 2, 2, 3, 4, 8, 8, 16];

/// Some of the samples of one random clip, as `predictor` meets them.
pub fn examples(footage: &Footage, predictor: &Predictor, options: &FitOptions, rng: &mut Rng) -> Result<Vec<Example>> {
    let clip = &footage.clips()[rng.below(footage.clips().len())];
    let mut window = clip.window(SIDE, options.from_scratch, rng);
    let variation = if options.from_scratch {
        Variation::random(clip.read(0, window)?[0], clip.peak(), rng)
    } else {
        Variation::NONE
    };
    let grid = if variation.grey { Grid { channels: 1, ..window.grid } } else { window.grid };
    let max_error = options.max_error.map_or_else(|| BOUNDS[rng.below(BOUNDS.len())], |bound| clip.in_steps(bound));
    let mut tile = Tile::new(grid, Quantizer { peak: clip.peak(), max_error }, Level::new())?;
    // Neighbours say much the same, so most are passed over; fewer with a bound, where dropped blocks thin them out.
    let one_in = if max_error == 0 { 20 } else { 12 } * grid.channels;
    let one_in = (one_in * grid.pixels()).div_ceil(SIDE * SIDE);

    let (mut examples, mut scratch) = (Vec::new(), Scratch::default());
    // Time runs on to the clip's end and then back, so that a short clip can age as a long one does.
    let period = (2 * (clip.len() - 1)).max(1);
    let start = rng.below(period);
    for frame in 0..(SHORTEST + rng.below(LONGEST - SHORTEST)).min(clip.len() * 2 - 1) {
        if variation.cut_at == Some(frame) {
            window = clip.window(SIDE, true, rng);
        }
        let time = (start + frame * variation.speed) % period;
        let source = variation.apply(clip.read(time.min(period - time), window)?, grid, clip.peak(), rng);
        tile.reserve(&mut scratch)?;
        memory::reserve(&mut examples, grid.samples())?;
        let modes = tile.choose_modes(&source, tile.last(&mut scratch));
        let mut channel = Channel::Observe { wanted: &mut || rng.below(one_in) == 0, examples: &mut examples };
        tile.code(predictor, &mut channel, &source, &modes, &mut scratch);
    }
    Ok(examples)
}

/// Makes a clip look like one from another camera, so that a general model learns more than its few scenes.
struct Variation {
    /// Colour is averaged to grey.
    grey: bool,
    gain: f32,
    offset: f32,
    /// The half-width of added triangular noise.
    noise: f32,
    /// Frames from one to the next.
    speed: usize,
    /// The frame at which the view jumps, unnoticed by the encoder.
    cut_at: Option<usize>,
}

impl Variation {
    const NONE: Self = Self { grey: false, gain: 1.0, offset: 0.0, noise: 0.0, speed: 1, cut_at: None };

    /// For a clip whose samples are around `typical` and at most `peak`.
    fn random(typical: u16, peak: u16, rng: &mut Rng) -> Self {
        let mut variation = Self { grey: rng.below(3) > 0, ..Self::NONE };
        match rng.below(12) {
            0..3 => variation.gain = rng.between(0.4, 1.0) as f32,
            // A deep sensor has room for more gain. Its noise grows too, and hides the steps that gain would leave.
            3 if peak > u8::MAX.into() => {
                variation.gain = libm::exp2(rng.between(0.0, 3.0)) as f32;
                (variation.noise, variation.offset) =
                    (1.5 * variation.gain, f32::from(typical) * (1.0 - variation.gain));
            }
            3 => (variation.offset, variation.noise) = (rng.between(-80.0, 80.0) as f32, 0.5),
            4 => variation.noise = libm::exp2(rng.between(0.0, 3.5)) as f32,
            _ => {}
        }
        variation.speed = if rng.below(4) == 0 { 2 + rng.below(3) } else { 1 };
        variation.cut_at = (rng.below(10) == 0).then(|| rng.below(LONGEST / 2));
        variation
    }

    fn apply(&self, mut samples: Vec<u16>, grid: Grid, peak: u16, rng: &mut Rng) -> Vec<u16> {
        let pixels = grid.pixels();
        if samples.len() > grid.samples() {
            samples =
                (0..pixels).map(|i| (samples[i] + 2 * samples[pixels + i] + samples[2 * pixels + i] + 2) / 4).collect();
        }
        for sample in &mut samples {
            let noise = if self.noise > 0.0 { self.noise * (rng.unit() - rng.unit()) as f32 } else { 0.0 };
            *sample = ((f32::from(*sample) * self.gain + self.offset + noise + 0.5) as u16).min(peak);
        }
        samples
    }
}
