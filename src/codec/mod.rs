//! Image compression with a hard error bound, or at a mean error.
//!
//! No decoded sample differs from the original by more than [`EncoderOptions::max_error`], which is 0 by default.
//! [`EncoderOptions::lossy`] asks for a mean error instead, or as well. Small networks predict each sample's distribution
//! from its decoded neighbours and from earlier frames, which are moved as the camera and its objects have moved, and rANS
//! codes the bin that the sample fell in. The networks learn each camera while they code it, on both sides alike. That
//! costs about 1,400 multiply-adds a sample with [`Preset::Fast`], the same both ways; blocks that have not changed cost
//! almost nothing.
//!
//! An [`Encoder`] turns each frame into one packet at once, and a [`Decoder`] turns it back. An archive is
//! [`Model::archive_header`] followed by packets, and a [`Reader`] finds the whole packets in one, however damaged.
//! [`Model::fit`] fits a model to a site's cameras.
//!
//! ```
//! use gridlens::Control;
//! use gridlens::codec::{Decoder, Encoder, EncoderOptions, Frame, Geometry, Model, Packet, PixelFormat};
//!
//! let pixels: Vec<u8> = (0..64 * 48).map(|i| (i % 64 + i / 64) as u8).collect();
//! let frame = Frame::new(Geometry::new(64, 48, PixelFormat::Grey8)?, &pixels, 0)?;
//!
//! let model = Model::builtin()?;
//! let mut encoder = Encoder::new(&model, &EncoderOptions { max_error: 2, ..Default::default() })?;
//! let bytes = encoder.encode(&frame, 0, b"ramp", Control::NONE)?;
//! assert!(bytes.len() < pixels.len() / 4);
//!
//! let mut decoder = Decoder::new(&model);
//! let decoded = decoder.decode(&Packet::parse(&bytes)?, Control::NONE)?.to_vec()?;
//! assert!(decoded.iter().zip(&pixels).all(|(a, &b)| a.abs_diff(b) <= 2));
//! # Ok::<(), gridlens::Error>(())
//! ```

mod blocks;
mod decoder;
mod encoder;
mod entropy;
mod evaluate;
mod fit;
mod footage;
mod format1;
mod frame;
mod frame_coder;
mod gate;
mod lattice;
mod mapping;
mod model;
mod options;
mod packet;
mod parameters;
mod picture;
mod predictor;
mod rate;
mod reader;
mod scene;
mod strays;
mod trial;
mod weights;

pub use decoder::Decoder;
pub use encoder::Encoder;
pub use evaluate::{Correlations, Evaluation, evaluate, gate_trial};
pub use fit::FitOptions;
pub use footage::Footage;
pub use frame::{Frame, Geometry, PixelFormat};
pub use gate::GateTrial;
pub use model::Model;
pub use options::{EncoderOptions, GateOptions, Quality};
pub use packet::Packet;
pub use parameters::Parameters;
pub use picture::Picture;
pub use predictor::Preset;
pub use reader::{Entry, Reader};
