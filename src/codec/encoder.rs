//! Frames to packets.

use fearless_simd::Level;

use super::frame::Frame;
use super::gate::{Background, Gate};
use super::mapping::MappedFrame;
use super::model::Model;
use super::packet::{self, Basis, Parameters};
use super::picture::{Picture, Workspace};
use super::scene::CutDetector;
use crate::base::{Control, Result, ensure, fail, limits, memory};

/// The most that a list of strays adds to a packet beside its own bytes.
const LIST_OVERHEAD_BYTES: usize = 8;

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
/// A packet is never longer than its frame's plain samples and tag, plus 64 bytes and 3 for each tile. An attachment
/// adds its length and 8 bytes.
#[derive(Debug)]
pub struct Encoder {
    model: Model,
    options: EncoderOptions,
    gate: Option<Gate>,
    picture: Option<Picture>,
    /// What the gate remembers of each tile.
    backgrounds: Vec<Background>,
    cuts: CutDetector,
    attachment: Vec<u8>,
    sequence: u64,
    /// The last packet's checksum and the frames since the key frame, unless the next must be a key frame.
    chain: Option<([u8; 4], u32)>,
    level: Level,
}

struct CodedFrame {
    basis: Basis,
    frames_since_key: u32,
    tiles: Vec<Vec<u8>>,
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
            attachment: Vec::new(),
            sequence: first_sequence,
            chain: None,
            level: Level::new(),
        })
    }

    /// Makes the next frame a key frame, as when a receiver joins or has lost a packet.
    pub fn request_key(&mut self) {
        self.chain = None;
    }

    /// Sets the bytes that go with every frame from now on, such as a calibration, a mask or EXIF data; none ends that.
    /// They come back exactly, from [`Picture::attachment`]. Only key frames store them, and frames at which they change.
    pub fn attach(&mut self, bytes: &[u8]) -> Result<()> {
        limits::ATTACHMENT_BYTES.check(bytes.len())?;
        if bytes != self.attachment {
            self.attachment = memory::collect(bytes.iter().copied())?;
        }
        Ok(())
    }

    /// The last frame as its decoder will have it, unless encoding has failed or a key frame was requested since.
    pub fn picture(&self) -> Option<&Picture> {
        self.chain.and(self.picture.as_ref())
    }

    /// The packet for a frame, with its time and a tag of up to 256 bytes. After a failure other than refused input,
    /// the next frame is a key frame.
    pub fn encode(&mut self, frame: &Frame, time_ms: i64, tag: &[u8], control: &Control) -> Result<Vec<u8>> {
        let outcome = self.encode_next(frame, time_ms, tag, control);
        if outcome.is_err() && self.sequence == self.options.first_sequence {
            // No packet has fixed the stream's size, so a caller who was refused memory can try smaller frames.
            self.picture = None;
        }
        outcome
    }

    fn encode_next(&mut self, frame: &Frame, time_ms: i64, tag: &[u8], control: &Control) -> Result<Vec<u8>> {
        limits::TAG_BYTES.check(tag.len())?;
        let geometry = frame.geometry();
        let stream = self.picture.as_ref().map_or(geometry, |picture| picture.parameters().geometry);
        ensure!(geometry == stream, BadData, "the frame is {geometry}, and the stream's frames are {stream}");

        let (kept_error, is_lossless) = (self.kept_error(), self.options.max_error == 0);
        let last_mapping = self.picture.as_ref().map(|last| last.parameters().mapping);
        let mut mapped = MappedFrame::new(*frame, kept_error, is_lossless, last_mapping)?;
        let is_cut = match &self.picture {
            Some(last) => self.cuts.is_cut(&mapped.frame()?, last)?,
            None => false,
        };
        if is_cut {
            mapped = MappedFrame::new(*frame, kept_error, is_lossless, None)?;
        }
        let mut coded = self.code_tiles(&mapped, is_cut, control)?;
        let listed_bytes = mapped.strays.len() + LIST_OVERHEAD_BYTES + coded.tiles.iter().map(Vec::len).sum::<usize>();
        if !mapped.strays.is_empty() && listed_bytes > geometry.frame_bytes() {
            // Noise on a fine lattice leaves no room for the list within the stated size of a packet.
            mapped = MappedFrame::plain(*frame);
            coded = self.code_tiles(&mapped, true, control)?;
        }

        let Some(picture) = &mut self.picture else { fail!(Internal, "the encoder has no picture") };
        let extras = picture.extras_for(&mapped.strays, &self.attachment);
        picture.set_extras(extras)?;
        let bytes = packet::write_frame(self.sequence, time_ms, tag, coded.basis, extras, &coded.tiles)?;
        self.chain = Some((packet::checksum(&bytes), coded.frames_since_key + 1));
        self.sequence = self.sequence.wrapping_add(1);
        Ok(bytes)
    }

    fn kept_error(&self) -> u16 {
        self.options.gate.map_or(self.options.max_error, |gate| gate.kept_error)
    }

    /// Codes a frame, as a key frame if one is due. That breaks the chain, until the caller has made the packet.
    fn code_tiles(&mut self, mapped: &MappedFrame, is_cut: bool, control: &Control) -> Result<CodedFrame> {
        let (EncoderOptions { max_error, key_interval, gate, .. }, frame) = (self.options, &mapped.frame()?);
        let (geometry, kept_error, mapping) = (frame.geometry(), self.kept_error(), mapped.mapping);
        let parameters = Parameters { geometry, max_error, kept_error, model_id: self.model.id(), mapping };
        let is_unchanged = !is_cut && self.picture.as_ref().is_some_and(|last| last.parameters() == parameters);
        if !is_unchanged {
            self.backgrounds.clear();
        }
        let chain = self.chain.take().filter(|&(_, frames)| is_unchanged && frames < key_interval);
        let (picture, basis, frames) = match (chain, &mut self.picture) {
            (Some((checksum, frames)), Some(picture)) => (picture, Basis::After(checksum), frames),
            (_, slot) => (Picture::restart(slot, parameters, self.level)?, Basis::Key(parameters), 0),
        };

        memory::reserve_up_to(&mut self.backgrounds, picture.tile_count())?;
        self.backgrounds.resize_with(picture.tile_count(), Background::default);
        let tiles = picture.map_tiles(self.backgrounds.iter_mut(), control, |place, tile, background, workspace| {
            let Workspace { scratch, source } = workspace;
            place.read(frame, &parameters, source)?;
            let last = tile.last(scratch);
            let mut modes = tile.choose_modes(source, last);
            if let (Some(network), Some(options)) = (&self.gate, gate) {
                if frames > 0 {
                    let loose_bound = max_error / mapping.lattice.step;
                    network.drop_noise(
                        background,
                        tile.grid,
                        [source, last],
                        loose_bound,
                        options.threshold,
                        &mut modes,
                    )?;
                }
                background.learn(tile.grid, source)?;
            }
            tile.encode(self.model.predictor(), source, &modes, scratch)
        })?;
        Ok(CodedFrame { basis, frames_since_key: frames, tiles })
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
