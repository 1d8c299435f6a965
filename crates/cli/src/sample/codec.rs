//! A simulated thermal camera on a transformer: one bushing's clamp warms up, and a bird flies past.

use anyhow::Result;
use gridlens::base::Rng;
use gridlens::codec::{Geometry, PixelFormat};

use super::folder::Folder;
use crate::output::png;

const WIDTH: usize = 160;
const HEIGHT: usize = 120;
const FRAMES: usize = 60;
/// The standard deviation of the sensor's noise in each frame, and of its fixed pattern, in counts.
const NOISE: f64 = 1.5;
const PATTERN: f64 = 2.5;

pub fn write(folder: &mut Folder) -> Result<()> {
    let geometry = Geometry::new(WIDTH, HEIGHT, PixelFormat::Grey16)?;
    let mut rng = Rng::new(5);
    let pattern: Vec<f64> = (0..geometry.pixels()).map(|_| PATTERN * rng.normal()).collect();
    let mut plain = folder.file("codec/thermal.raw")?;
    for frame in 0..FRAMES {
        let mut count = |(pixel, offset): (usize, &f64)| {
            let scene = counts((pixel % WIDTH) as f64, (pixel / WIDTH) as f64, frame as f64);
            (scene + offset + NOISE * rng.normal()).round() as u16
        };
        let samples: Vec<u16> = pattern.iter().enumerate().map(&mut count).collect();
        let bytes = |order: fn(u16) -> [u8; 2]| samples.iter().copied().flat_map(order).collect::<Vec<u8>>();
        folder.file(&format!("codec/frames/{frame:04}.png"))?.save(&png(geometry, &bytes(u16::to_ne_bytes))?)?;
        plain.write(&bytes(u16::to_le_bytes))?;
    }
    folder.list("codec/frames", "60 frames of a thermal camera on a transformer, as 16-bit PNG");
    folder.list("codec/thermal.raw", "the same frames, 160x120, as little-endian 16-bit samples");
    plain.finish()
}

/// What the sensor sees at a place in a frame.
fn counts(x: f64, y: f64, frame: f64) -> f64 {
    // The lens blurs every edge over about a pixel.
    let step = |distance: f64| 1.0 / (1.0 + libm::exp(-2.5 * distance));
    let rectangle = |left: f64, right: f64, top: f64, bottom: f64| {
        step(x - left) * step(right - x) * step(y - top) * step(bottom - y)
    };
    let spot = |at_x: f64, at_y: f64, radius: f64| {
        libm::exp(-((x - at_x) * (x - at_x) + (y - at_y) * (y - at_y)) / (2.0 * radius * radius))
    };
    let sky_and_ground = 7400.0 + 1.5 * y + 220.0 * step(y - 98.0);
    let tank = rectangle(35.0, 110.0, 58.0, 104.0) * (620.0 - 3.0 * y);
    let radiator = rectangle(113.0, 140.0, 62.0, 98.0) * (480.0 - 3.0 * y + 50.0 * libm::cos(1.6 * x));
    let bushing = |at: f64| {
        rectangle(at - 3.0, at + 3.0, 26.0, 58.0) * (240.0 + 40.0 * libm::cos(1.4 * y))
            + rectangle(at - 0.7, at + 0.7, -9.0, 26.0) * 200.0
    };
    let clamp = spot(72.0, 25.0, 1.8) * 4.0 * frame;
    let bird = spot(6.0 * (frame - 20.0), 14.0 + 3.0 * libm::sin(frame / 2.0), 2.0) * 300.0;
    sky_and_ground + tank + radiator + bushing(50.0) + bushing(72.0) + bushing(94.0) + clamp + bird
}
