//! Image compression: measuring.

use super::encoder::gridlens_encoder_options;
use super::footage::gridlens_footage;
use super::model::gridlens_codec;
use crate::codec::{self, Correlations, Evaluation, GateTrial};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// What some options make of some footage. Each clip is one stream, without times or tags.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_codec_evaluation {
    /// The size of all packets.
    pub bytes: u64,
    /// The size of the plain samples.
    pub plain_bytes: u64,
    /// The furthest that any decoded sample is from its original.
    pub largest_error: u64,
    /// The packets' bits over the pixels; a colour pixel counts once.
    pub bits_per_pixel: f64,
    /// Infinite when nothing is lost. The peak is 255 for 8-bit frames, and the samples' range for 16-bit ones.
    pub psnr_db: f64,
    /// The share of pixels that were copied from the frame before.
    pub dropped_share: f64,
    /// The correlation of a sample with the one to its right; NaN if there is none, or samples never vary.
    pub correlation_across: f64,
    /// The same with the one below it.
    pub correlation_down: f64,
    /// The same with the one in the next frame.
    pub correlation_between_frames: f64,
    /// The root mean square error over all samples, in counts.
    pub rmse: f64,
}

/// Encodes and decodes all of `footage`, and measures the result. Pass `sizeof *result` as `result_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_evaluate(
    model: *const gridlens_codec,
    footage: *const gridlens_footage,
    options: *const gridlens_encoder_options,
    result: *mut gridlens_codec_evaluation,
    result_size: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let (model, footage) = (&args.handle(model, "model")?.0, &args.handle(footage, "footage")?.0);
        let options = args.options(options, "options")?.parse()?;
        let (mut result, control) = (args.records(result, 1, result_size, 1, "result")?, args.control(control)?);
        let Evaluation { bytes, plain_bytes, bits_per_pixel, psnr_db, rmse, largest_error, dropped_share } =
            codec::evaluate(model, footage, &options, &control.part(0.0, 0.95))?;
        let correlations = Correlations::of(footage, &control.part(0.95, 1.0))?;
        let evaluation = gridlens_codec_evaluation {
            bytes,
            plain_bytes,
            largest_error: largest_error.into(),
            bits_per_pixel,
            psnr_db,
            dropped_share,
            correlation_across: correlations.across,
            correlation_down: correlations.down,
            correlation_between_frames: correlations.between_frames,
            rmse,
        };
        result.set(0, evaluation);
        Ok(())
    })
}

/// What the gate does with faint warm patches planted in still blocks, beside plain thresholds that drop as many
/// blocks.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_gate_trial {
    /// The share of still blocks that is dropped.
    pub dropped_share: f64,
    /// The share of planted patches that the gate keeps.
    pub kept_by_gate: f64,
    /// The same for a threshold on a block's largest difference.
    pub kept_by_largest: f64,
    /// The same for a threshold on its mean difference, or on the mean absolute one if that does better.
    pub kept_by_mean: f64,
}

/// Tries the model's gate at `n` thresholds, and writes `n` trials, each `trial_size` bytes. `footage` needs a clip of
/// 15 frames or more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_try_gate(
    model: *const gridlens_codec,
    footage: *const gridlens_footage,
    thresholds: *const f64,
    n: usize,
    trials: *mut gridlens_gate_trial,
    trials_len: usize,
    trial_size: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let (model, footage) = (&args.handle(model, "model")?.0, &args.handle(footage, "footage")?.0);
        let thresholds = args.input(thresholds, n, "thresholds")?;
        let mut trials = args.records(trials, trials_len, trial_size, n, "trials")?;
        for (index, trial) in
            codec::gate_trial(model, footage, thresholds, args.control(control)?)?.into_iter().enumerate()
        {
            let GateTrial { dropped_share, kept_by_gate, kept_by_largest, kept_by_mean } = trial;
            trials.set(index, gridlens_gate_trial { dropped_share, kept_by_gate, kept_by_largest, kept_by_mean });
        }
        Ok(())
    })
}
