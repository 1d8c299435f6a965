//! Simulated frames, and a round trip for them.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::codec::{Decoder, Encoder, EncoderOptions, Footage, Frame, Geometry, Model, Packet, PixelFormat};

#[derive(Clone, Debug, PartialEq)]
pub struct Shot {
    pub geometry: Geometry,
    /// Row by row, with a pixel's channels side by side.
    pub samples: Vec<u16>,
}

impl Shot {
    /// The frame whose sample at `(x, y, channel)` is `value`, clipped to the format's range.
    pub fn new(geometry: Geometry, mut value: impl FnMut(usize, usize, usize) -> i64) -> Self {
        let (width, channels, peak) = (geometry.width(), geometry.format().channels(), geometry.format().peak());
        let sample =
            |at: usize| value(at / channels % width, at / channels / width, at % channels).clamp(0, peak.into()) as u16;
        Self { geometry, samples: (0..geometry.pixels() * channels).map(sample).collect() }
    }

    pub fn from_bytes(geometry: Geometry, bytes: &[u8]) -> Self {
        let samples = match geometry.format() {
            PixelFormat::Grey16 => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
            _ => bytes.iter().map(|&byte| byte.into()).collect(),
        };
        Self { geometry, samples }
    }

    pub fn bytes(&self) -> Vec<u8> {
        match self.geometry.format() {
            PixelFormat::Grey16 => self.samples.iter().flat_map(|sample| sample.to_ne_bytes()).collect(),
            _ => self.samples.iter().map(|&sample| sample as u8).collect(),
        }
    }

    pub fn largest_error(&self, other: &Self) -> u16 {
        assert_eq!(self.geometry, other.geometry);
        self.samples.iter().zip(&other.samples).map(|(a, &b)| a.abs_diff(b)).max().unwrap()
    }
}

pub fn geometry(width: usize, height: usize, format: PixelFormat) -> Geometry {
    Geometry::new(width, height, format).unwrap()
}

/// A fixed camera: ridges, noise of a few counts, and a bright square that crosses the top rows.
pub fn camera(geometry: Geometry, frames: usize, seed: u64) -> Vec<Shot> {
    let mut rng = Rng::new(seed);
    let floor = if geometry.format() == PixelFormat::Grey16 { 7000 } else { 40 };
    let shot = |time: usize| {
        Shot::new(geometry, |x, y, channel| {
            let ridges = ((x + 2 * y + 13 * seed as usize) % 64).abs_diff(32) * 3 + 9 * channel;
            let square =
                if y < 6 && (x + 2 * geometry.width() * frames - 2 * time) % geometry.width() < 6 { 70 } else { 0 };
            floor + (ridges + square + rng.below(3) + rng.below(3)) as i64
        })
    };
    (0..frames).map(shot).collect()
}

pub fn footage(shots: &[Shot]) -> Footage {
    let mut footage = Footage::default();
    for shot in shots {
        footage.add(&Frame::new(shot.geometry, &shot.bytes(), 0).unwrap(), false).unwrap();
    }
    footage
}

pub fn builtin() -> Model {
    Model::builtin().unwrap()
}

pub fn within(max_error: u16) -> EncoderOptions {
    EncoderOptions { max_error, ..Default::default() }
}

pub fn encode_one(encoder: &mut Encoder, shot: &Shot, index: usize, control: &Control) -> gridlens::Result<Vec<u8>> {
    let tag = format!("frame{index}");
    encoder.encode(&Frame::new(shot.geometry, &shot.bytes(), 0)?, 1000 * index as i64, tag.as_bytes(), control)
}

pub fn encode(model: &Model, options: &EncoderOptions, shots: &[Shot]) -> Vec<Vec<u8>> {
    let mut encoder = Encoder::new(model, options).unwrap();
    shots
        .iter()
        .enumerate()
        .map(|(index, shot)| encode_one(&mut encoder, shot, index, Control::NONE).unwrap())
        .collect()
}

pub fn decode_one(decoder: &mut Decoder, packet: &[u8]) -> gridlens::Result<Shot> {
    let picture = decoder.decode(&Packet::parse(packet)?, Control::NONE)?;
    Ok(Shot::from_bytes(picture.parameters().geometry, &picture.to_vec()?))
}

pub fn decode(model: &Model, packets: &[Vec<u8>]) -> Vec<Shot> {
    let mut decoder = Decoder::new(model);
    packets.iter().map(|packet| decode_one(&mut decoder, packet).unwrap()).collect()
}

pub fn size(packets: &[Vec<u8>]) -> f64 {
    packets.iter().map(Vec::len).sum::<usize>() as f64
}

/// The numbers of the key frames.
pub fn keys(packets: &[Vec<u8>]) -> Vec<usize> {
    (0..packets.len()).filter(|&index| Packet::parse(&packets[index]).unwrap().key().is_some()).collect()
}
