//! Image compression: storing and sharing a model.

use crate::codec::Model;
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::guard::{free, guard, peek};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// The image codec's model, which an encoder and its decoder must share. It is immutable, and any threads may use it.
pub struct gridlens_codec(pub(super) Model);

/// Gives the general model that every gridlens has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_builtin(
    out: *mut *mut gridlens_codec,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.new_handle(out, "out")?.put(gridlens_codec(Model::builtin()?)) })
}

/// Opens a model from `gridlens_codec_save` or `gridlens codec fit`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_load(
    bytes: *const u8,
    len: usize,
    out: *mut *mut gridlens_codec,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_codec(Model::load(args.input(bytes, len, "bytes")?)?))
    })
}

/// Gives the model as a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_save(
    model: *const gridlens_codec,
    out: *mut gridlens_buffer,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_buffer(out, "out")?;
        out.put(args.handle(model, "model")?.0.save()?)
    })
}

/// Gives another handle to the same model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_retain(
    model: *const gridlens_codec,
    out: *mut *mut gridlens_codec,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_codec(args.handle(model, "model")?.0.clone()))
    })
}

/// The hash by which key packets name this model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_id(model: *const gridlens_codec) -> u64 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| model.0.id()) }
}

/// The `GRIDLENS_CODEC_PRESET_` that the model was fitted for. It is -1 if it has no starting weights of its own: the
/// built-in model, one that has only a gate, and one of release 1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_preset(model: *const gridlens_codec) -> i32 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, -1, |model| model.0.preset().map_or(-1, |preset| preset as i32)) }
}

/// The share of held-out blocks that the model's own gate judged rightly; NaN if it uses the built-in gate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_gate_accuracy(model: *const gridlens_codec) -> f64 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, f64::NAN, |model| model.0.gate_accuracy().unwrap_or(f64::NAN)) }
}

/// Gives the bytes that start an archive; the rest of it is packets, end to end.
///
/// The header of a site's model carries that model, in about 12 kB for grey frames and the fast preset, so a lost model
/// file loses no footage. To leave it out, use the built-in model's header.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_archive_header(
    model: *const gridlens_codec,
    out: *mut gridlens_buffer,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_buffer(out, "out")?;
        out.put(args.handle(model, "model")?.0.archive_header(true)?)
    })
}

/// Ends this handle. Encoders and decoders that use the model keep it alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_codec_free(model: *mut gridlens_codec) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(model) }
}
