//! The codec's report pages: what an archive did to its frames, and what other settings would do.

use std::path::Path;

use anyhow::Result;
use gridlens::codec::{EncoderOptions, Evaluation, Frame, GateTrial, Geometry, Packet, Picture, PixelFormat};

use super::archive;
use crate::output::{Listing, Output, Summary, png};
use crate::report::{Axis, Chart, Color, Figure, Page};

/// Pictures are thinned to this many pixels a side, which keeps twelve of noise in colour under 4 MB.
const PICTURE_SIDE: usize = 360;
/// The blue of the palette, and its red for the largest error.
const DROPPED_TINT: [u8; 3] = [0x00, 0x72, 0xB2];
const ERROR_TINT: [u8; 3] = [0xD5, 0x5E, 0x00];

/// What `encode --report` gathers as the frames pass.
#[derive(Default)]
pub struct EncodeReport {
    /// Each frame's number and bytes; key frames apart.
    sizes: [Vec<(f64, f64)>; 2],
    middle: Option<ShownFrame>,
    /// The largest frame that is not a key, in which most happened.
    busiest: Option<ShownFrame>,
    last: Option<ShownFrame>,
}

/// One frame, kept for the page.
struct ShownFrame {
    name: String,
    bytes: usize,
    geometry: Geometry,
    bound: Option<u16>,
    original: Vec<u16>,
    decoded: Vec<u16>,
    dropped: Vec<u8>,
}

impl EncodeReport {
    /// Notes a frame.
    pub fn add(&mut self, is_middle: bool, frame: &Frame, packet: &Packet, picture: &Picture) -> Result<()> {
        let (bytes, is_key) = (packet.bytes().len(), packet.key().is_some());
        self.sizes[usize::from(is_key)].push((packet.sequence as f64, bytes as f64));
        if !is_key && self.busiest.as_ref().is_none_or(|busiest| bytes > busiest.bytes) {
            self.busiest = Some(ShownFrame::new(frame, packet, picture)?);
        }
        if is_middle {
            self.middle = Some(ShownFrame::new(frame, packet, picture)?);
        }
        Ok(())
    }

    /// Shows a frame that has been added as the last. In a pipe, that is known only afterwards.
    pub fn end_with(&mut self, frame: &Frame, packet: &Packet, picture: &Picture) -> Result<()> {
        self.last = Some(ShownFrame::new(frame, packet, picture)?);
        Ok(())
    }

    pub fn save(self, source: &Path, summary: &Summary, output: Output) -> Result<()> {
        let mut page = Page::new("Image compression", source.display());
        let [others, keys] = self.sizes;
        let sizes = Chart::new("Size per frame", Axis::whole("Frame"), Axis::new("Packet (bytes)"));
        page.facts(summary).figure(sizes.line("frames", Color::BLUE, others).dots("key frames", Color::RED, keys));
        for (which, shown_frame) in [("busiest", self.busiest), ("middle", self.middle), ("last", self.last)] {
            if let Some(shown_frame) = shown_frame {
                page.heading(format_args!("The {which} frame: {}", shown_frame.name))
                    .small_multiples(shown_frame.figures()?);
            }
        }
        page.save(output)
    }
}

impl ShownFrame {
    fn new(frame: &Frame, packet: &Packet, picture: &Picture) -> Result<Self> {
        let geometry = frame.geometry();
        let mut dropped = vec![0; geometry.pixels()];
        picture.write_dropped(&mut dropped)?;
        Ok(Self {
            name: format!("{} (frame {})", archive::frame_name(packet.tag), packet.sequence),
            bytes: packet.bytes().len(),
            geometry,
            bound: picture.parameters().bound(),
            original: frame.samples().collect(),
            decoded: Frame::new(geometry, &picture.to_vec()?, 0)?.samples().collect(),
            dropped,
        })
    }

    fn figures(&self) -> Result<[Figure; 4]> {
        let channels = self.geometry.format().channels();
        let (low, high) = match self.geometry.format() {
            PixelFormat::Grey16 => {
                self.original.iter().fold((u16::MAX, 0), |(low, high), &sample| (low.min(sample), high.max(sample)))
            }
            _ => (0, 255),
        };
        let shown = |samples: &[u16], pixel: usize| -> [u8; 3] {
            let above =
                |channel: usize| u32::from(samples[pixel * channels + channel % channels].clamp(low, high) - low);
            std::array::from_fn(|channel| (above(channel) * 255 / u32::from(high - low).max(1)) as u8)
        };
        let error = |pixel: usize| {
            (pixel * channels..(pixel + 1) * channels)
                .map(|at| self.original[at].abs_diff(self.decoded[at]))
                .max()
                .unwrap_or(0)
        };
        let largest = (0..self.geometry.pixels()).map(error).max().unwrap_or(0);
        let bound = self.bound.map_or("there is no bound".into(), |bound| format!("the bound {bound}"));
        let dropped_percent =
            100 * self.dropped.iter().map(|&flag| u64::from(flag)).sum::<u64>() / self.dropped.len() as u64;
        Ok([
            self.figure("Original", |pixel| shown(&self.original, pixel))?
                .caption(format_args!("Black is {low} and white {high}.")),
            self.figure("Decoded", |pixel| shown(&self.decoded, pixel))?
                .caption(format_args!("From {} bytes.", self.bytes)),
            self.figure("Error", |pixel| {
                mix([255; 3], ERROR_TINT, f64::from(error(pixel)) / f64::from(self.bound.unwrap_or(largest).max(1)))
            })?
            .caption(format_args!("White is exact. The largest is {largest}, and {bound}.")),
            self.figure("Dropped blocks", |pixel| {
                mix(shown(&self.decoded, pixel), DROPPED_TINT, 0.6 * f64::from(self.dropped[pixel]))
            })?
            .caption(format_args!("Blue is copied from the frame before: {dropped_percent} %.")),
        ])
    }

    fn figure(&self, title: &str, colour: impl Fn(usize) -> [u8; 3]) -> Result<Figure> {
        let (width, height) = (self.geometry.width(), self.geometry.height());
        let step = width.max(height).div_ceil(PICTURE_SIDE);
        let pixels = (0..height).step_by(step).flat_map(|y| (0..width).step_by(step).map(move |x| y * width + x));
        let geometry = Geometry::new(width.div_ceil(step), height.div_ceil(step), PixelFormat::Rgb8)?;
        Ok(Figure::png(title, &png(geometry, &pixels.flat_map(colour).collect::<Vec<_>>())?))
    }
}

fn mix(from: [u8; 3], to: [u8; 3], share: f64) -> [u8; 3] {
    std::array::from_fn(|channel| (f64::from(from[channel]) * (1.0 - share) + f64::from(to[channel]) * share) as u8)
}

/// The page of `evaluate`, which ends with its `tables` under their headings.
pub fn evaluation(
    source: &Path,
    summary: &Summary,
    results: &[(EncoderOptions, Evaluation)],
    trials: &[GateTrial],
    tables: [(&str, &Listing); 4],
) -> Page {
    let (gated, plain): (Vec<_>, Vec<_>) = results.iter().partition(|(options, _)| options.gate.is_some());
    let (lossy, plain): (Vec<_>, Vec<_>) =
        plain.into_iter().partition(|(options, _): &(EncoderOptions, _)| options.lossy.is_some());
    let sizes = plain.iter().map(|(options, result)| (f64::from(options.max_error), result.bits_per_pixel));
    let quality = |results: &[(EncoderOptions, Evaluation)]| -> Vec<_> {
        results
            .iter()
            .map(|(_, result)| (result.bits_per_pixel, result.psnr_db))
            .filter(|point| point.1.is_finite())
            .collect()
    };
    let mut charts = vec![
        Chart::new("Size by bound", Axis::whole("Bound (counts)"), Axis::new("Size (bits per pixel)"))
            .line("", Color::BLUE, sizes.clone())
            .dots("", Color::BLUE, sizes),
        Chart::new("Quality by size", Axis::new("Size (bits per pixel)"), Axis::new("PSNR (dB)"))
            .dots("bounds", Color::BLUE, quality(&plain))
            .dots("lossy", Color::GREEN, quality(&lossy))
            .dots("gate thresholds", Color::ORANGE, quality(&gated)),
    ];
    if !trials.is_empty() {
        let kept = |share: fn(&GateTrial) -> f64| {
            trials.iter().map(move |trial| (100.0 * trial.dropped_share, 100.0 * share(trial)))
        };
        charts.push(
            Chart::new("Planted faint patches", Axis::new("Still blocks dropped (%)"), Axis::new("Patches kept (%)"))
                .line("gate", Color::ORANGE, kept(|trial| trial.kept_by_gate))
                .line("largest difference", Color::BLUE, kept(|trial| trial.kept_by_largest))
                .line("mean difference", Color::GREEN, kept(|trial| trial.kept_by_mean)),
        );
    }
    let mut page = Page::new("Image compression: bounds and gate", source.display());
    page.facts(summary).figures(charts);
    for (heading, table) in tables.into_iter().filter(|(_, table)| !table.rows().is_empty()) {
        page.heading(heading).table(table);
    }
    page
}
