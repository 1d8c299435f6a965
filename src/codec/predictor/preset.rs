//! The two sizes of predictor, and the networks that each has.

use super::network::Shape;
use crate::base::{Result, fail};

/// How much time the codec spends to save bytes. Each value is the code that packets and the C API use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Preset {
    /// For live cameras.
    #[default]
    Fast = 0,
    /// For archives. It takes several times as long, to encode and to decode.
    Best = 1,
}

impl Preset {
    /// The preset with this code.
    pub fn from_code(code: u32) -> Result<Self> {
        match code {
            0 => Ok(Self::Fast),
            1 => Ok(Self::Best),
            _ => fail!(InvalidArgument, "{code} is not a preset"),
        }
    }

    /// `fast` or `best`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fast => "fast",
            Self::Best => "best",
        }
    }

    /// The background follows about this many frames. A long memory pays only where the network sees enough of the
    /// newer frames to tell when it is stale.
    pub(super) fn background_frames(self) -> u32 {
        match self {
            Self::Fast => 10,
            Self::Best => 24,
        }
    }

    pub(in crate::codec) fn shape(self) -> Shape {
        match self {
            Self::Fast => Shape::SMALL,
            Self::Best => Shape::LARGE,
        }
    }
}

/// What a network predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Samples, from earlier frames.
    Pixels,
    /// Samples, from the picture that the transform gave.
    Refinement,
    Coefficients,
}

pub const LAYERS: usize = 3;
/// Each layer has a network for grey or green, and one for red or blue less green.
pub const NETWORKS: usize = 2 * LAYERS;

impl Layer {
    /// The number of the network that a channel starts from.
    pub fn network(self, is_difference: bool) -> usize {
        self as usize + LAYERS * usize::from(is_difference)
    }
}

/// The Q12 weights that each network has at a key frame.
pub type StartingWeights<'a> = [&'a [i16]; NETWORKS];
