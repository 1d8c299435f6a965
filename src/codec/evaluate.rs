//! Measuring the codec on footage, by really encoding and decoding it.

use super::decoder::Decoder;
use super::encoder::Encoder;
use super::footage::Footage;
use super::frame::{Frame, PixelFormat};
use super::gate::{self, GateTrial};
use super::model::Model;
use super::options::EncoderOptions;
use super::packet::Packet;
use crate::base::{Control, Result, ensure, memory};

/// What some options make of some footage. Each clip is one stream, without times or tags.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evaluation {
    /// The size of all packets.
    pub bytes: u64,
    /// The size of the plain samples.
    pub plain_bytes: u64,
    /// The packets' bits over the pixels; a colour pixel counts once.
    pub bits_per_pixel: f64,
    /// From one mean squared error over all samples, and infinite when that is zero. The peak is 255 for 8-bit frames,
    /// and the samples' range for 16-bit ones.
    pub psnr_db: f64,
    /// The root mean square error over all samples, in counts.
    pub rmse: f64,
    /// The furthest that any decoded sample is from its original.
    pub largest_error: u16,
    /// The share of pixels that were copied from the frame before.
    pub dropped_share: f64,
}

/// Encodes and decodes all of `footage`.
pub fn evaluate(model: &Model, footage: &Footage, options: &EncoderOptions, control: &Control) -> Result<Evaluation> {
    let (frames, mut done) = (footage.frames(), 0);
    ensure!(frames > 0, BadData, "there are no frames to evaluate");
    let (mut bytes, mut plain_bytes, mut pixels, mut samples, mut squares) = (0, 0, 0.0, 0.0, 0.0);
    let (mut largest_error, mut dropped, mut peak) = (0, 0.0, 0);
    for clip in footage.clips() {
        let (mut encoder, mut decoder, geometry) = (Encoder::new(model, options)?, Decoder::new(model), clip.geometry);
        let (mut low, mut high) = if geometry.format() == PixelFormat::Grey16 { (u16::MAX, 0) } else { (0, 255) };
        for index in 0..clip.len() {
            let half = |halves: usize| {
                control.part(halves as f64 / (2 * frames) as f64, (halves + 1) as f64 / (2 * frames) as f64)
            };
            let frame = clip.frame(index)?;
            let packet = encoder.encode(&frame, 0, &[], &half(2 * done))?;
            let picture = decoder.decode(&Packet::parse(&packet)?, &half(2 * done + 1))?;
            for (original, decoded) in frame.samples().zip(Frame::new(geometry, &picture.to_vec()?, 0)?.samples()) {
                let error = original.abs_diff(decoded);
                (low, high, largest_error) = (low.min(original), high.max(original), largest_error.max(error));
                squares += f64::from(error) * f64::from(error);
                samples += 1.0;
            }
            bytes += packet.len() as u64;
            plain_bytes += geometry.frame_bytes() as u64;
            pixels += geometry.pixels() as f64;
            dropped += picture.dropped_share() * geometry.pixels() as f64;
            done += 1;
        }
        peak = peak.max(high - low);
    }
    let psnr_db = 20.0 * libm::log10(peak.max(1).into()) - 10.0 * libm::log10(squares / samples);
    let bits_per_pixel = 8.0 * bytes as f64 / pixels;
    let rmse = (squares / samples).sqrt();
    Ok(Evaluation { bytes, plain_bytes, bits_per_pixel, psnr_db, rmse, largest_error, dropped_share: dropped / pixels })
}

/// Compares the model's gate with plain thresholds, at each of its `thresholds`. It needs a clip of 15 frames or more.
pub fn gate_trial(model: &Model, footage: &Footage, thresholds: &[f64], control: &Control) -> Result<Vec<GateTrial>> {
    gate::trial(&model.gate()?, footage, thresholds, control)
}

/// How alike neighbouring samples are, as Pearson's correlation; NaN where there are no pairs or they never vary. The
/// nearer to 1, the more there is for a codec to remove.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Correlations {
    /// A sample and the one to its right.
    pub across: f64,
    /// A sample and the one below it.
    pub down: f64,
    /// A sample and the same one in the next frame.
    pub between_frames: f64,
}

impl Correlations {
    /// Measures all of `footage`.
    pub fn of(footage: &Footage, control: &Control) -> Result<Self> {
        let [mut across, mut down, mut between_frames] = [Correlation::default(); 3];
        for (number, clip) in footage.clips().iter().enumerate() {
            control.step(number, footage.clips().len())?;
            let (format, width) = (clip.geometry.format(), clip.geometry.width());
            let read = |index: usize, y: usize, channel: usize| -> Result<Vec<u16>> {
                let mut row = memory::filled(0, width)?;
                format.read_row(clip.frame(index)?.row(y), channel, &mut row);
                Ok(row)
            };
            for (index, channel) in
                (0..clip.len()).flat_map(|index| (0..format.channels()).map(move |channel| (index, channel)))
            {
                let mut above = Vec::new();
                for y in 0..clip.geometry.height() {
                    control.check()?;
                    let row = read(index, y, channel)?;
                    across.add(&row, &row[1..]);
                    down.add(&above, &row);
                    if index > 0 {
                        between_frames.add(&read(index - 1, y, channel)?, &row);
                    }
                    above = row;
                }
            }
        }
        control.step(1, 1)?;
        Ok(Self { across: across.value(), down: down.value(), between_frames: between_frames.value() })
    }
}

/// Exact sums: the limit on footage keeps them within 64 bits.
#[derive(Clone, Copy, Default)]
struct Correlation {
    count: u64,
    sums: [u64; 2],
    squares: [u64; 2],
    products: u64,
}

impl Correlation {
    fn add(&mut self, first: &[u16], second: &[u16]) {
        for (a, b) in first.iter().zip(second).map(|(&a, &b)| (u64::from(a), u64::from(b))) {
            self.count += 1;
            self.sums = [self.sums[0] + a, self.sums[1] + b];
            self.squares = [self.squares[0] + a * a, self.squares[1] + b * b];
            self.products += a * b;
        }
    }

    fn value(&self) -> f64 {
        let centred = |products: u64, a: u64, b: u64| {
            (i128::from(self.count) * i128::from(products) - i128::from(a) * i128::from(b)) as f64
        };
        let [a, b] = self.sums;
        centred(self.products, a, b) / (centred(self.squares[0], a, a) * centred(self.squares[1], b, b)).sqrt()
    }
}
