//! Packets to frames.

use fearless_simd::Level;

use super::model::Model;
use super::packet::{self, Basis, Packet};
use super::picture::Picture;
use crate::base::{Control, Result, ensure, fail, limits, memory};

/// Follows one stream. It can start, or start again, at any key packet.
#[derive(Debug)]
pub struct Decoder {
    model: Model,
    most_pixels: usize,
    picture: Option<Picture>,
    /// The checksum and number of the packet that `picture` shows, unless decoding it failed.
    last: Option<([u8; 4], u64)>,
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
                Picture::restart(slot, parameters, Level::new())?
            }
            (Basis::After(wanted), Some((checksum, _)), Some(picture)) if wanted == checksum => picture,
            (_, Some((_, last)), _) => {
                fail!(
                    OutOfOrder,
                    "frame {sequence} does not follow the last one decoded, frame {last}: go on at a key frame"
                )
            }
            _ => fail!(OutOfOrder, "frame {sequence} is not a key frame, and decoding must start at one"),
        };
        self.last = None;
        picture.set_extras(packet.extras)?;
        let streams = packet.tiles(picture.tile_count())?;
        picture.map_tiles(streams.into_iter(), control, |_, tile, bytes, workspace| {
            tile.decode(self.model.predictor(), bytes, &mut workspace.scratch)
        })?;
        memory::check()?;
        self.last = Some((packet::checksum(packet.bytes()), sequence));
        Ok(picture)
    }

    /// The frame that [`Decoder::decode`] last gave, unless a packet has failed since.
    pub fn picture(&self) -> Option<&Picture> {
        self.last.and(self.picture.as_ref())
    }
}
