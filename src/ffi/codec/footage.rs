//! Image compression: fitting a model to a site.

use std::ffi::c_void;

use super::encoder::bound;
use super::frame::frame;
use super::model::gridlens_codec;
use crate::base::{Result, ensure};
use crate::codec::{FitOptions, Footage, Model, Preset};
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::{free, guard};
use crate::ffi::options::{self, Options};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// Clips of consecutive frames, from one camera or many, to fit or evaluate a model on: up to 1 GiB of pixels.
pub struct gridlens_footage(pub(super) Footage);

/// Makes empty footage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_footage_new(
    out: *mut *mut gridlens_footage,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.new_handle(out, "out")?.put(gridlens_footage(Footage::default())) })
}

/// Copies a frame, given as to `gridlens_encoder_encode`, to the end of the last clip, or into a new clip if
/// `starts_clip` is not 0. A clip's frames must all have one size and format.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_footage_add(
    footage: *mut gridlens_footage,
    pixels: *const c_void,
    pixels_len: usize,
    width: u32,
    height: u32,
    format: u32,
    stride: usize,
    starts_clip: u32,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let footage = args.handle_mut(footage, "footage")?;
        let frame = frame(args.input(pixels.cast(), pixels_len, "pixels")?, width, height, format, stride)?;
        footage.0.add(&frame, starts_clip != 0)
    })
}

/// Ends footage. Models fitted to it do not need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_footage_free(footage: *mut gridlens_footage) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(footage) }
}

/// How a codec model is fitted.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_codec_options {
    /// Set by `gridlens_codec_options_init`.
    pub struct_size: u32,
    /// The predictor's training steps, of about 0.1 ms each with the fast preset; 40,000 by default, and at most one
    /// for every 8 pixels of footage. 0 keeps the built-in predictor.
    pub steps: u32,
    /// The gate's training steps, of about 10 ms each. The default, 0, keeps the built-in gate.
    pub gate_steps: u32,
    /// The bound to do best at. The default, -1, fits the model to all bounds; it works at any either way.
    pub max_error: i32,
    /// 1 makes a general model from random weights; the default, 0, starts from the built-in model.
    pub from_scratch: u32,
    /// The `GRIDLENS_CODEC_PRESET_` to do best with; the fast one by default. The model works with either.
    pub preset: u32,
    /// Seeds the choice of clips; 0 by default.
    pub seed: u64,
}

impl Default for gridlens_codec_options {
    fn default() -> Self {
        let FitOptions { steps, gate_steps, max_error, from_scratch, seed, preset } = FitOptions::default();
        let (max_error, from_scratch) = (max_error.map_or(-1, i32::from), from_scratch.into());
        Self { struct_size: 0, steps, gate_steps, max_error, from_scratch, preset: preset as u32, seed }
    }
}

// SAFETY: six 4-byte integers, the size first, then a `u64`.
unsafe impl Options for gridlens_codec_options {}

impl gridlens_codec_options {
    fn parse(self) -> Result<FitOptions> {
        let Self { steps, gate_steps, max_error, from_scratch, seed, .. } = self;
        ensure!(from_scratch <= 1, InvalidArgument, "from_scratch is {from_scratch}, not 0 or 1");
        ensure!(max_error >= -1, InvalidArgument, "max_error is {max_error}, not a bound or -1");
        let max_error = u32::try_from(max_error).ok().map(bound).transpose()?;
        Ok(FitOptions {
            steps,
            gate_steps,
            max_error,
            from_scratch: from_scratch == 1,
            seed,
            preset: Preset::from_code(self.preset)?,
        })
    }
}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_options_init(
    options: *mut gridlens_codec_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}

/// Fits a model to a site's cameras. It takes some seconds of one thread, and about 100 MB.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_fit(
    footage: *const gridlens_footage,
    options: *const gridlens_codec_options,
    out: *mut *mut gridlens_codec,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let footage = args.handle(footage, "footage")?;
        let options = args.options(options, "options")?.parse()?;
        out.put(gridlens_codec(Model::fit(&footage.0, &options, args.control(control)?)?))
    })
}
