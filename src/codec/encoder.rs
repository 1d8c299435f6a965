//! Frames to packets.

use fearless_simd::Level;

use super::frame::Frame;
use super::gate::{Background, Gate};
use super::lattice::Lattice;
use super::model::Model;
use super::packet::{self, Basis, Parameters};
use super::picture::{Picture, Workspace};
use super::scene::CutDetector;
use crate::base::{Control, Result, ensure, limits};

/// How a stream is coded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EncoderOptions {
    /// No decoded sample is further than this from the original. The default, 0, is lossless.
    pub max_error: u16,
    /// The most frames from one key frame to the next, and so the most that one damaged packet loses. 120 by default.
    pub key_interval: u32,
    /// The first frame's number: 0, or one more than the last in an archive that is being continued.
    pub first_sequence: u64,
    /// Keeps real changes more closely than `max_error`. Off by default.
    pub gate: Option<GateOptions>,
}

impl Default for EncoderOptions {
    fn default() -> Self {
        Self { max_error: 0, key_interval: 120, first_sequence: 0, gate: None }
    }
}

/// The keep-or-drop gate. A block that it takes for sensor noise is dropped if that is within the stream's
/// `max_error`; all other blocks are kept within `kept_error`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GateOptions {
    /// The tight bound, which is less than the stream's. 0 by default.
    pub kept_error: u16,
    /// From 0 to 1: the higher, the more blocks are kept. 0.6 by default.
    pub threshold: f64,
}

impl Default for GateOptions {
    fn default() -> Self {
        Self { kept_error: 0, threshold: 0.6 }
    }
}

/// One camera's stream of packets. Its first frame settles the size and pixel format.
///
/// A packet is never longer than its frame's plain samples and tag, plus 64 bytes and 3 for each tile.
#[derive(Debug)]
pub struct Encoder {
    model: Model,
    options: EncoderOptions,
    gate: Option<Gate>,
    picture: Option<Picture>,
    /// What the gate remembers of each tile.
    backgrounds: Vec<Background>,
    cuts: CutDetector,
    sequence: u64,
    /// The last packet's checksum and the frames since the key frame, unless the next must be a key frame.
    chain: Option<([u8; 4], u32)>,
    level: Level,
}

impl Encoder {
    /// An encoder whose first frame will be a key frame.
    pub fn new(model: &Model, options: &EncoderOptions) -> Result<Self> {
        let EncoderOptions { max_error, key_interval, first_sequence, gate } = *options;
        limits::ERROR_BOUND.check(max_error)?;
        ensure!(key_interval > 0, InvalidArgument, "key_interval is 0; 1 makes every frame a key frame");
        if let Some(GateOptions { kept_error, threshold }) = gate {
            Gate::check_threshold(threshold)?;
            ensure!(
                kept_error < max_error,
                InvalidArgument,
                "the gate needs a bound for kept blocks ({kept_error}) that is less than the overall bound ({max_error})"
            );
        }
        Ok(Self {
            model: model.clone(),
            options: *options,
            gate: gate.map(|_| model.gate()).transpose()?,
            picture: None,
            backgrounds: Vec::new(),
            cuts: CutDetector::default(),
            sequence: first_sequence,
            chain: None,
            level: Level::new(),
        })
    }

    /// Makes the next frame a key frame, as when a receiver joins or has lost a packet.
    pub fn request_key(&mut self) {
        self.chain = None;
    }

    /// The last frame as its decoder will have it, unless encoding has failed or a key frame was requested since.
    pub fn picture(&self) -> Option<&Picture> {
        self.chain.and(self.picture.as_ref())
    }

    /// The packet for a frame, with its time and a tag of up to 256 bytes. After a failure other than refused input,
    /// the next frame is a key frame.
    pub fn encode(&mut self, frame: &Frame, time_ms: i64, tag: &[u8], control: &Control) -> Result<Vec<u8>> {
        limits::TAG_BYTES.check(tag.len())?;
        let geometry = frame.geometry();
        let stream = self.picture.as_ref().map_or(geometry, |picture| picture.parameters().geometry);
        ensure!(geometry == stream, BadData, "the frame is {geometry}, and the stream's frames are {stream}");

        let EncoderOptions { max_error, key_interval, gate, .. } = self.options;
        let kept_error = gate.map_or(max_error, |gate| gate.kept_error);
        let lattice = Lattice::of(frame, kept_error);
        let same_scene = self.picture.as_ref().filter(|last| !self.cuts.is_cut(frame, last)).map(Picture::parameters);
        let unchanged = same_scene.filter(|parameters| parameters.lattice.suits(frame, lattice));
        let parameters =
            unchanged.unwrap_or(Parameters { geometry, max_error, kept_error, model_id: self.model.id(), lattice });
        if unchanged.is_none() {
            self.backgrounds.clear();
        }
        let chain = self.chain.take().filter(|&(_, frames)| unchanged.is_some() && frames < key_interval);
        let (picture, basis, frames) = match (chain, &mut self.picture) {
            (Some((checksum, frames)), Some(picture)) => (picture, Basis::After(checksum), frames),
            (_, slot) => (Picture::restart(slot, parameters, self.level), Basis::Key(parameters), 0),
        };

        self.backgrounds.resize_with(picture.tile_count(), Background::default);
        let tiles = picture.map_tiles(self.backgrounds.iter_mut(), control, |place, tile, background, workspace| {
            let Workspace { scratch, source } = workspace;
            place.read(frame, &parameters, source);
            let last = tile.last(scratch);
            let mut modes = tile.choose_modes(source, last);
            if let (Some(network), Some(options)) = (&self.gate, gate) {
                if frames > 0 {
                    let loose_bound = max_error / parameters.lattice.step;
                    network.drop_noise(
                        background,
                        tile.grid,
                        [source, last],
                        loose_bound,
                        options.threshold,
                        &mut modes,
                    );
                }
                background.learn(tile.grid, source)?;
            }
            tile.encode(self.model.predictor(), source, &modes, scratch)
        })?;
        let bytes = packet::write_frame(self.sequence, time_ms, tag, basis, &tiles)?;
        self.chain = Some((packet::checksum(&bytes), frames + 1));
        self.sequence = self.sequence.wrapping_add(1);
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::super::frame::{Geometry, PixelFormat};
    use super::*;
    use crate::base::Rng;

    #[test]
    fn streams_are_identical_on_every_simd_level() {
        let model = Model::builtin().unwrap();
        let gate = Some(GateOptions { kept_error: 1, ..Default::default() });
        for (format, max_error, gate) in
            [(PixelFormat::Grey8, 0, None), (PixelFormat::Grey16, 3, None), (PixelFormat::Rgb8, 9, gate)]
        {
            let geometry = Geometry::new(45, 27, format).unwrap();
            let stream = |level| {
                let mut rng = Rng::new(1);
                let mut encoder =
                    Encoder::new(&model, &EncoderOptions { max_error, gate, ..Default::default() }).unwrap();
                encoder.level = level;
                let frames = (0..6).map(|time| {
                    let pixels: Vec<u8> =
                        (0..geometry.frame_bytes()).map(|i| (i / 90 + time * (i % 3) + rng.below(4)) as u8).collect();
                    encoder.encode(&Frame::new(geometry, &pixels, 0).unwrap(), 0, &[], Control::NONE).unwrap()
                });
                frames.collect::<Vec<_>>()
            };
            let expected = stream(Level::fallback());
            assert!(expected.iter().all(|packet| packet.len() < geometry.frame_bytes()), "plain samples prove nothing");
            assert!(stream(Level::new()) == expected && stream(Level::baseline()) == expected);
        }
    }
}
