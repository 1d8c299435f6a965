//! What a caller chooses about a stream.

use super::frame::PixelFormat;
use super::gate::Gate;
use super::predictor::Preset;
use crate::base::{Result, ensure, limits};

/// How a stream is coded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EncoderOptions {
    /// No decoded sample is further than this from the original. The default, 0, is lossless; with `lossy` it stands for
    /// no bound.
    pub max_error: u16,
    /// The most frames from one key frame to the next, and so the most that one damaged packet loses. 300 by default.
    pub key_interval: u32,
    /// The first frame's number: 0, or one more than the last in an archive that is being continued.
    pub first_sequence: u64,
    /// Keeps real changes more closely than `max_error`. Off by default.
    pub gate: Option<GateOptions>,
    /// How much time is spent to save bytes.
    pub preset: Preset,
    /// Asks for the fewest bytes at a mean error. Off by default.
    pub lossy: Option<Quality>,
}

impl Default for EncoderOptions {
    fn default() -> Self {
        Self { max_error: 0, key_interval: 300, first_sequence: 0, gate: None, preset: Preset::Fast, lossy: None }
    }
}

/// The mean error of a lossy stream, over all samples from a key frame up to any later frame. One frame alone may have
/// twice the RMSE.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quality {
    /// The most root mean square error, in counts.
    Rmse(f64),
    /// The least peak signal-to-noise ratio: `20 log10(255 / RMSE)`. It is for 8-bit frames only, as a 16-bit camera
    /// uses a small and unknown part of its range.
    PsnrDb(f64),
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

impl EncoderOptions {
    pub(super) fn check(&self) -> Result<()> {
        let Self { max_error, key_interval, gate, lossy, .. } = *self;
        limits::ERROR_BOUND.check(max_error)?;
        ensure!(key_interval > 0, InvalidArgument, "key_interval is 0; 1 makes every frame a key frame");
        if let Some(GateOptions { kept_error, threshold }) = gate {
            ensure!(
                lossy.is_none(),
                InvalidArgument,
                "the gate keeps two bounds, and cannot be used in the lossy mode"
            );
            Gate::check_threshold(threshold)?;
            ensure!(
                kept_error < max_error,
                InvalidArgument,
                "the gate needs a bound for kept blocks ({kept_error}) that is less than the overall bound ({max_error})"
            );
        }
        lossy.map_or(Ok(()), |quality| quality.rmse(PixelFormat::Grey8).map(drop))
    }

    /// The bound within the blocks that are kept.
    pub(super) fn kept_error(&self) -> u16 {
        self.gate.map_or(self.max_error, |gate| gate.kept_error)
    }
}

impl Quality {
    /// The RMSE that this stands for in frames of a format.
    pub fn rmse(self, format: PixelFormat) -> Result<f64> {
        match self {
            Self::Rmse(rmse) => {
                ensure!(rmse > 0.0, InvalidArgument, "the lossy mode needs an RMSE above 0, not {rmse}");
                limits::ERROR_BOUND.check(libm::ceil(rmse) as u64)?;
                Ok(rmse)
            }
            Self::PsnrDb(decibels) => {
                let is_possible = decibels > 0.0 && decibels.is_finite();
                ensure!(is_possible, InvalidArgument, "the lossy mode needs a PSNR above 0 dB, not {decibels}");
                ensure!(
                    format != PixelFormat::Grey16,
                    InvalidArgument,
                    "a PSNR needs a peak, and 16-bit frames use an unknown part of their range; give an RMSE in counts"
                );
                Ok(f64::from(u8::MAX) * libm::pow(10.0, -decibels / 20.0))
            }
        }
    }
}
