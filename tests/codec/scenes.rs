//! Simulated frames, and a round trip for them.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::codec::{
    Decoder, Encoder, EncoderOptions, Footage, Frame, Geometry, Model, Packet, PixelFormat, Quality,
};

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

    pub fn mean_square_error(&self, other: &Self) -> f64 {
        let errors = self.samples.iter().zip(&other.samples).map(|(a, &b)| f64::from(a.abs_diff(b)));
        errors.map(|error| error * error).sum::<f64>() / self.samples.len() as f64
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

/// A camera on a scene of many waves, with noise of a few counts. `place` says where it points, in half pixels.
pub fn landscape(geometry: Geometry, frames: usize, mut place: impl FnMut(usize) -> (usize, usize)) -> Vec<Shot> {
    let (mut rng, floor) = (Rng::new(7), if geometry.format() == PixelFormat::Grey16 { 7000.0 } else { 110.0 });
    let waves: Vec<[f64; 2]> = (0..12).map(|_| [rng.between(-0.7, 0.7), rng.between(-0.7, 0.7)]).collect();
    let shot = |time: usize| {
        let (right, down) = place(time);
        let turns = |count: usize, start: usize, axis: usize| -> Vec<Vec<(f64, f64)>> {
            (0..count)
                .map(|at| waves.iter().map(|wave| libm::sincos(wave[axis] * (2 * at + start + 100) as f64)).collect())
                .collect()
        };
        let (across, along) = (turns(geometry.width(), right, 0), turns(geometry.height(), down, 1));
        Shot::new(geometry, |x, y, channel| {
            let height: f64 = across[x].iter().zip(&along[y]).map(|(a, b)| a.0 * b.1 + a.1 * b.0).sum();
            (floor + (9.0 + channel as f64) * height) as i64 + (rng.below(4) + rng.below(4)) as i64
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

pub fn at_rmse(rmse: f64) -> EncoderOptions {
    EncoderOptions { lossy: Some(Quality::Rmse(rmse)), ..Default::default() }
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
