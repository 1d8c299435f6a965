//! Packets to frames.

use fearless_simd::Level;

use super::model::Model;
use super::packet::{Basis, Link, Packet};
use super::picture::{Coder, Picture};
use super::predictor::frame_check;
use crate::base::{Control, Result, ensure, fail, limits, memory};

/// Follows one stream. It can start, or start again, at any key packet.
#[derive(Debug)]
pub struct Decoder {
    model: Model,
    most_pixels: usize,
    picture: Option<Picture>,
    /// The link to the packet that `picture` shows and its number, unless decoding it failed.
    last: Option<(Link, u64)>,
}

impl Decoder {
    /// A decoder for packets that were made with `model`.
    pub fn new(model: &Model) -> Self {
        Self { model: model.clone(), most_pixels: limits::FRAME_PIXELS.most, picture: None, last: None }
    }

    /// Refuses frames of more pixels than this. A few bytes can describe a large flat frame, so a host that takes
    /// packets from elsewhere bounds its memory here.
    #[must_use]
    pub fn with_pixel_limit(self, most_pixels: usize) -> Self {
        Self { most_pixels, ..self }
    }

    /// Decodes a key packet, or the packet after the last one.
    ///
    /// # Errors
    ///
    /// Any other packet is out of order, and leaves the decoder as it was; so does a key packet for another model or
    /// past the pixel limit. After any other failure only a key packet is accepted.
    pub fn decode(&mut self, packet: &Packet, control: &Control) -> Result<&Picture> {
        let sequence = packet.sequence;
        let picture = match (packet.basis, self.last, &mut self.picture) {
            (Basis::Key(parameters), _, slot) => {
                let (needed, own, geometry) = (parameters.model_id, self.model.id(), parameters.geometry);
                ensure!(
                    needed == own,
                    InvalidArgument,
                    "frame {sequence} needs model {needed:016x}, and this is model {own:016x}"
                );
                let most = self.most_pixels;
                ensure!(
                    geometry.pixels() <= most,
                    LimitExceeded,
                    "frame {sequence} is {geometry}, past the limit of {most} pixels"
                );
                Picture::restart(slot, parameters, &self.model, Level::new())?
            }
            (Basis::After(wanted), Some((link, _)), Some(picture)) if wanted == link => picture,
            (_, Some((_, last)), _) => {
                fail!(
                    OutOfOrder,
                    "frame {sequence} does not follow the last one decoded, frame {last}: go on at a key frame"
                )
            }
            _ => fail!(OutOfOrder, "frame {sequence} is not a key frame, and decoding must start at one"),
        };
        self.last = None;
        let (streams, preset) = (packet.tiles(picture.tile_count())?, picture.parameters().preset.unwrap_or_default());
        match &mut picture.coder {
            Coder::Format1(tiles) => tiles.decode(&streams, control)?,
            Coder::Format2(stream) => {
                let weights = self.model.starting_weights(preset);
                let checks = stream.map_strips(&weights, streams.into_iter(), control, |strip, bytes, samples| {
                    strip.decode(bytes, samples).map(|()| strip.check())
                })?;
                let is_right = Some(frame_check(checks.into_iter())) == packet.check;
                ensure!(is_right, Corrupt, "frame {sequence} does not decode to the picture that its encoder had");
                stream.commit();
            }
        }
        if let Some(list) = packet.extras.strays {
            picture.strays = picture.with_list_coder(|coder| coder.read(list))?;
        }
        if let Some(attachment) = packet.extras.attachment {
            picture.attachment = memory::copy(attachment)?;
        }
        memory::check()?;
        self.last = Some((packet.link(), sequence));
        Ok(picture)
    }

    /// The frame that [`Decoder::decode`] last gave, unless a packet has failed since.
    pub fn picture(&self) -> Option<&Picture> {
        self.last.and(self.picture.as_ref())
    }
}
