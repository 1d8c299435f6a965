//! What a key packet says of its stream.

use serde::{Deserialize, Serialize};

use super::blocks::Grid;
use super::frame::{Geometry, PixelFormat};
use super::lattice::Lattice;
use super::mapping::Mapping;
use super::options::EncoderOptions;
use super::predictor::{Format, Preset};
use crate::base::{Result, ensure, limits};

/// A packet states an RMSE in these parts of a count.
const RMSE_PARTS: f64 = 10_000.0;
/// Under this RMSE, in steps of the lattice, the lossy mode would take more bytes than the exact samples.
const LEAST_USEFUL_RMSE: f64 = 0.45;

/// The bits of [`StoredMethod::flags`].
mod flag {
    pub const SWAPPED: u8 = 1;
    pub const BEST: u8 = 2;
    pub const LOSSY: u8 = 4;
    pub const UNBOUNDED: u8 = 8;
}

/// What both formats store.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredParameters {
    width: u32,
    height: u32,
    format: u8,
    max_error: u16,
    kept_error: u16,
    step: u16,
    phase: u16,
    model_id: [u8; 8],
}

/// What format 2 stores after that.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredMethod {
    flags: u8,
    rmse_parts: u32,
}

/// What a key packet says of itself and of the packets up to the next one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameters {
    /// The frames' size and pixel format.
    pub geometry: Geometry,
    /// No decoded sample is further than this from the original. In a stream with no [`bound`](Parameters::bound) it is
    /// the format's largest sample.
    pub max_error: u16,
    /// The bound within the blocks that were kept: `max_error`, or less with the gate.
    pub kept_error: u16,
    /// The [`id`](super::Model::id) of the model that decodes them.
    pub model_id: u64,
    /// The preset; `None` in format 1, which release 1.0 wrote.
    pub preset: Option<Preset>,
    is_unbounded: bool,
    rmse_parts: Option<u32>,
    pub(super) mapping: Mapping,
}

impl Parameters {
    /// Those of a new stream. `rmse` is what the options' quality stands for.
    pub(super) fn new(
        geometry: Geometry,
        options: &EncoderOptions,
        rmse: Option<f64>,
        model_id: u64,
        mapping: Mapping,
    ) -> Self {
        // The small addition keeps a decimal number from losing its last digit to rounding.
        let rmse_parts = rmse.map(|rmse| (rmse * RMSE_PARTS + 1e-6) as u32);
        let is_exact = rmse.is_some_and(|rmse| rmse < LEAST_USEFUL_RMSE * f64::from(mapping.lattice.step));
        let is_unbounded = rmse.is_some() && options.max_error == 0 && !is_exact;
        let [max_error, kept_error] = match (is_exact, is_unbounded) {
            (true, _) => [0; 2],
            (_, true) => [geometry.format().peak(); 2],
            _ => [options.max_error, options.kept_error()],
        };
        Self {
            geometry,
            max_error,
            kept_error,
            model_id,
            preset: Some(options.preset),
            is_unbounded,
            rmse_parts,
            mapping,
        }
    }

    /// `max_error`, unless the stream is lossy and keeps no bound.
    pub fn bound(&self) -> Option<u16> {
        (!self.is_unbounded).then_some(self.max_error)
    }

    /// In a lossy stream, the most root mean square error from the key frame up to any later frame. No frame by itself has
    /// more than twice that.
    pub fn max_rmse(&self) -> Option<f64> {
        self.rmse_parts.map(|parts| f64::from(parts) / RMSE_PARTS)
    }

    pub(super) fn grid(&self) -> Grid {
        Grid {
            width: self.geometry.width(),
            height: self.geometry.height(),
            channels: self.geometry.format().channels(),
        }
    }

    /// The range and the bound of what is coded, which is steps of the lattice.
    pub(super) fn format(&self) -> Format {
        let lattice = self.mapping.lattice;
        Format {
            preset: self.preset.unwrap_or_default(),
            peak: lattice.index(self.geometry.format().peak()),
            bound: self.bound().map(|_| self.kept_error / lattice.step),
        }
    }

    pub(super) fn store(&self) -> (StoredParameters, StoredMethod) {
        let [max_error, kept_error] = if self.is_unbounded { [0; 2] } else { [self.max_error, self.kept_error] };
        let stored = StoredParameters {
            width: self.geometry.width() as u32,
            height: self.geometry.height() as u32,
            format: self.geometry.format() as u8,
            max_error,
            kept_error,
            step: self.mapping.lattice.step,
            phase: self.mapping.lattice.phase,
            model_id: self.model_id.to_le_bytes(),
        };
        let flags = [
            (flag::SWAPPED, self.mapping.swapped),
            (flag::BEST, self.preset == Some(Preset::Best)),
            (flag::LOSSY, self.rmse_parts.is_some()),
            (flag::UNBOUNDED, self.is_unbounded),
        ];
        let flags = flags.iter().filter(|(_, is_set)| *is_set).map(|(bit, _)| bit).sum();
        (stored, StoredMethod { flags, rmse_parts: self.rmse_parts.unwrap_or(0) })
    }

    /// Checks what a packet stores. Format 1 has no `method`.
    pub(super) fn load(stored: StoredParameters, method: Option<StoredMethod>) -> Result<Self> {
        let StoredParameters { width, height, format, max_error, kept_error, step, phase, model_id } = stored;
        let (flags, rmse_parts) = method.as_ref().map_or((0, 0), |method| (method.flags, method.rmse_parts));
        ensure!(flags < 2 * flag::UNBOUNDED, Unsupported, "the packet's method needs a later gridlens");
        let [swapped, is_best, is_lossy, is_unbounded] =
            [flag::SWAPPED, flag::BEST, flag::LOSSY, flag::UNBOUNDED].map(|bit| flags & bit != 0);
        let geometry = Geometry::new(width as usize, height as usize, PixelFormat::from_code(format.into())?)?;
        limits::ERROR_BOUND.check(max_error)?;
        ensure!(kept_error <= max_error, Corrupt, "the packet's bound for kept blocks is past its overall bound");
        ensure!(phase < step && step <= geometry.format().peak(), Corrupt, "the packet's sample step is impossible");
        let is_consistent = if is_lossy { !is_unbounded || max_error == 0 } else { !is_unbounded && rmse_parts == 0 };
        ensure!(is_consistent, Corrupt, "the packet's bound and its RMSE do not agree");
        let may_swap = geometry.format() == PixelFormat::Grey16 && max_error == 0 && !is_unbounded;
        ensure!(may_swap || !swapped, Corrupt, "the packet swaps bytes, and is not of lossless 16-bit samples");
        let [max_error, kept_error] =
            if is_unbounded { [geometry.format().peak(); 2] } else { [max_error, kept_error] };
        Ok(Self {
            geometry,
            max_error,
            kept_error,
            model_id: u64::from_le_bytes(model_id),
            preset: method.map(|_| if is_best { Preset::Best } else { Preset::Fast }),
            is_unbounded,
            rmse_parts: is_lossy.then_some(rmse_parts),
            mapping: Mapping { swapped, lattice: Lattice { step, phase } },
        })
    }
}
