//! Frames to packets.

use fearless_simd::Level;

use super::frame::Frame;
use super::frame_coder::{CodedFrame, FrameCoder, Job};
use super::gate::Gate;
use super::mapping::MappedFrame;
use super::model::Model;
use super::options::EncoderOptions;
use super::packet::{self, Basis, Extras, Link};
use super::parameters::Parameters;
use super::picture::{Coder, Picture};
use super::scene::CutDetector;
use crate::base::{Control, Result, ensure, fail, limits, memory};

/// The most that a list of strays adds to a packet beside its own bytes.
const LIST_OVERHEAD_BYTES: usize = 8;
/// Errors that are spread evenly within a bound of this many RMSEs have that RMSE.
const BOUND_PER_RMSE: f64 = 1.75;

/// One camera's stream of packets. Its first frame settles the size and pixel format.
///
/// A packet is never longer than its frame's plain samples and tag, plus 64 bytes and 3 for each 512×128 pixels or part
/// of them. An attachment adds its length and 8 bytes.
#[derive(Debug)]
pub struct Encoder {
    model: Model,
    options: EncoderOptions,
    gate: Option<Gate>,
    picture: Option<Picture>,
    coder: Option<FrameCoder>,
    cuts: CutDetector,
    attachment: Vec<u8>,
    sequence: u64,
    /// The link to the last packet and the frames since the key frame, unless the next must be a key frame.
    chain: Option<(Link, u32)>,
    level: Level,
}

/// What goes into a packet.
struct Contents {
    basis: Basis,
    frames_since_key: u32,
    coded: CodedFrame,
    /// The list of strays, unless it is the same as before.
    strays: Option<Vec<u8>>,
}

impl Encoder {
    /// An encoder whose first frame will be a key frame.
    pub fn new(model: &Model, options: &EncoderOptions) -> Result<Self> {
        options.check()?;
        Ok(Self {
            model: model.clone(),
            options: *options,
            gate: options.gate.map(|_| model.gate()).transpose()?,
            picture: None,
            coder: None,
            cuts: CutDetector::default(),
            attachment: Vec::new(),
            sequence: options.first_sequence,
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
            self.attachment = memory::copy(bytes)?;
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
        let outcome = self.encode_next(frame, time_ms, tag, &control.pooled());
        if outcome.is_err() && self.sequence == self.options.first_sequence {
            // No packet has fixed the stream's size, so a caller who was refused memory can try smaller frames.
            (self.picture, self.coder) = (None, None);
        }
        outcome
    }

    fn encode_next(&mut self, frame: &Frame, time_ms: i64, tag: &[u8], control: &Control) -> Result<Vec<u8>> {
        limits::TAG_BYTES.check(tag.len())?;
        let geometry = frame.geometry();
        let stream = self.picture.as_ref().map_or(geometry, |picture| picture.parameters().geometry);
        ensure!(geometry == stream, BadData, "the frame is {geometry}, and the stream's frames are {stream}");
        let rmse = self.options.lossy.map(|quality| quality.rmse(geometry.format())).transpose()?;

        // How far samples will be off decides whether a common step is worth dividing out, and what change is a cut.
        let (EncoderOptions { max_error, .. }, lossy_error) =
            (self.options, rmse.map(|rmse| (rmse * BOUND_PER_RMSE) as u16));
        let usual_error =
            lossy_error.filter(|&error| max_error == 0 || error < max_error).unwrap_or(self.options.kept_error());
        let is_lossless = max_error == 0 && rmse.is_none();
        let (last, width) = (self.picture.as_ref(), geometry.width());
        let last_sample = |pixel: usize| last.map_or(0, |last| last.sample(pixel % width, pixel / width));
        let last_mapping = last.map(|last| (last.parameters().mapping, &last_sample as &dyn Fn(usize) -> u16));
        let mut mapped = MappedFrame::new(*frame, usual_error, is_lossless, last_mapping)?;
        let is_cut = match &self.picture {
            Some(last) => self.cuts.is_cut(&mapped.frame()?, last, usual_error.max(max_error))?,
            None => false,
        };
        if is_cut {
            mapped = MappedFrame::new(*frame, usual_error, is_lossless, None)?;
        }
        let mut contents = self.code(mapped, rmse, is_cut, control)?;
        if let Some(list) = &contents.strays
            && list.len() + LIST_OVERHEAD_BYTES + contents.coded.strips.iter().map(Vec::len).sum::<usize>()
                > geometry.frame_bytes()
        {
            // Noise on a fine lattice leaves no room for the list within the stated size of a packet.
            contents = self.code(MappedFrame::plain(*frame), rmse, true, control)?;
        }

        let Some(picture) = &mut self.picture else { fail!(Internal, "the encoder has no picture") };
        let Contents { basis, frames_since_key, coded, strays } = contents;
        let extras = Extras {
            strays: strays.as_deref(),
            attachment: (self.attachment != picture.attachment).then_some(&self.attachment[..]),
        };
        if let Some(attachment) = extras.attachment {
            picture.attachment = memory::copy(attachment)?;
        }
        let bytes = packet::write_frame((self.sequence, time_ms, tag), basis, extras, coded.check, &coded.strips)?;
        memory::check()?;
        self.chain = Some((Link::to(&bytes, self.sequence), frames_since_key + 1));
        self.sequence = self.sequence.wrapping_add(1);
        Ok(bytes)
    }

    /// Codes a frame, as a key frame if one is due. That breaks the chain, until the caller has made the packet.
    fn code(&mut self, frame: MappedFrame, rmse: Option<f64>, is_cut: bool, control: &Control) -> Result<Contents> {
        let parameters = Parameters::new(frame.geometry(), &self.options, rmse, self.model.id(), frame.mapping);
        let is_unchanged = !is_cut && self.picture.as_ref().is_some_and(|last| last.parameters() == parameters);
        if !is_unchanged {
            self.coder = None;
        }
        let chain = self.chain.take().filter(|&(_, frames)| is_unchanged && frames < self.options.key_interval);
        let (picture, basis, frames_since_key) = match (chain, &mut self.picture) {
            (Some((link, frames)), Some(picture)) => (picture, Basis::After(link), frames),
            (_, slot) => (Picture::restart(slot, parameters, &self.model, self.level)?, Basis::Key(parameters), 0),
        };
        let Coder::Format2(stream) = &mut picture.coder else { fail!(Internal, "the encoder writes only format 2") };
        let (weights, gate) =
            (self.model.starting_weights(self.options.preset), self.gate.as_ref().zip(self.options.gate));
        let gate = gate.map(|(gate, options)| (gate, options.threshold));
        let job = Job { frame: &frame, weights: &weights, gate, is_key: frames_since_key == 0, control };
        let coded = self.coder.get_or_insert_with(|| FrameCoder::new(parameters)).code(stream, &job)?;
        let strays = (frame.strays != picture.strays)
            .then(|| picture.with_list_coder(|coder| coder.write(&frame.strays)))
            .transpose()?;
        picture.strays = frame.strays;
        Ok(Contents { basis, frames_since_key, coded, strays })
    }
}

#[cfg(test)]
mod tests {
    use super::super::frame::{Geometry, PixelFormat};
    use super::super::options::{GateOptions, Quality};
    use super::super::predictor::Preset;
    use super::*;
    use crate::base::Rng;

    #[test]
    fn streams_are_identical_on_every_simd_level() {
        let (model, plain) = (Model::builtin().unwrap(), EncoderOptions::default());
        let (gate, lossy) = (Some(GateOptions { kept_error: 1, ..Default::default() }), Some(Quality::Rmse(1.5)));
        for (format, options) in [
            (PixelFormat::Grey8, plain),
            (PixelFormat::Grey16, EncoderOptions { max_error: 3, preset: Preset::Best, ..plain }),
            (PixelFormat::Rgb8, EncoderOptions { max_error: 9, gate, ..plain }),
            (PixelFormat::Rgb8, EncoderOptions { max_error: 4, lossy, ..plain }),
            (PixelFormat::Grey8, EncoderOptions { lossy, preset: Preset::Best, ..plain }),
        ] {
            let geometry = Geometry::new(45, 37, format).unwrap();
            let stream = |level| {
                let (mut rng, mut encoder) = (Rng::new(1), Encoder::new(&model, &options).unwrap());
                encoder.level = level;
                let frames = (0..6).map(|time| {
                    let pixels: Vec<u8> =
                        (0..geometry.frame_bytes()).map(|i| (i / 90 + time * (i % 3) + rng.below(4)) as u8).collect();
                    encoder.encode(&Frame::new(geometry, &pixels, 0).unwrap(), 0, &[], Control::NONE).unwrap()
                });
                frames.collect::<Vec<_>>()
            };
            let expected = stream(Level::baseline());
            assert!(expected.iter().all(|packet| packet.len() < geometry.frame_bytes()), "plain samples prove nothing");
            assert!(stream(Level::new()) == expected);
        }
    }
}
