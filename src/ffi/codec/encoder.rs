//! Image compression: encoding.

use std::ffi::c_void;

use super::frame::frame;
use super::model::gridlens_codec;
use crate::base::{Result, ensure, limits};
use crate::codec::{Encoder, EncoderOptions, GateOptions, Preset, Quality};
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::{free, guard};
use crate::ffi::options::{self, Options};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// For live cameras.
pub const GRIDLENS_CODEC_PRESET_FAST: u32 = 0;
/// For archives: a few per cent smaller, and about six times as slow to encode and to decode.
pub const GRIDLENS_CODEC_PRESET_BEST: u32 = 1;

const _: () =
    assert!(GRIDLENS_CODEC_PRESET_FAST == Preset::Fast as u32 && GRIDLENS_CODEC_PRESET_BEST == Preset::Best as u32);

/// One camera's stream of packets. It belongs to one thread at a time. Its first frame settles the size and format.
pub struct gridlens_encoder(Encoder);

/// How a stream is coded.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_encoder_options {
    /// Set by `gridlens_encoder_options_init`.
    pub struct_size: u32,
    /// No decoded sample is further than this from the original; at most 4095. The default, 0, is lossless; in the
    /// lossy mode it stands for no bound.
    pub max_error: u32,
    /// The most frames from one key frame to the next, and so the most that a damaged packet loses; 300 by default.
    pub key_interval: u32,
    /// 1 turns on the gate: blocks that look like sensor noise may be `max_error` off, and all others only
    /// `kept_error`. The default, 0, leaves it off.
    pub gate: u32,
    /// With the gate, the bound for real changes. It must be less than `max_error`; 0 by default.
    pub kept_error: u32,
    /// A `GRIDLENS_CODEC_PRESET_` constant; `GRIDLENS_CODEC_PRESET_FAST` by default.
    pub preset: u32,
    /// With the gate, from 0 to 1: the higher, the more blocks are kept. 0.6 by default.
    pub gate_threshold: f64,
    /// The first frame's number: 0 by default, or one more than the last in an archive that is being continued.
    pub first_sequence: u64,
    /// Above 0, turns on the lossy mode: the fewest bytes whose root mean square error in counts, from a key frame up to
    /// any later frame, is at most this. One frame alone may have twice that. It cannot be used with the gate.
    pub max_rmse: f64,
    /// The same in decibels, for 8-bit frames: `20 log10(255 / RMSE)`. Set one of the two at most.
    pub min_psnr_db: f64,
}

impl Default for gridlens_encoder_options {
    fn default() -> Self {
        let (stream, gate) = (EncoderOptions::default(), GateOptions::default());
        Self {
            struct_size: 0,
            max_error: stream.max_error.into(),
            key_interval: stream.key_interval,
            gate: stream.gate.is_some().into(),
            kept_error: gate.kept_error.into(),
            preset: stream.preset as u32,
            gate_threshold: gate.threshold,
            first_sequence: stream.first_sequence,
            max_rmse: 0.0,
            min_psnr_db: 0.0,
        }
    }
}

// SAFETY: six `u32`s, the size first, then four 8-byte numbers.
unsafe impl Options for gridlens_encoder_options {}

impl gridlens_encoder_options {
    pub(super) fn parse(self) -> Result<EncoderOptions> {
        let (rmse, psnr_db) = (options::stated(self.max_rmse), options::stated(self.min_psnr_db));
        ensure!(rmse.is_none() || psnr_db.is_none(), InvalidArgument, "max_rmse and min_psnr_db are both set");
        ensure!(self.gate <= 1, InvalidArgument, "gate is {}, not 0 or 1", self.gate);
        ensure!(self.gate == 1 || self.kept_error == 0, InvalidArgument, "kept_error is set, and the gate is off");
        let gate = GateOptions { kept_error: bound(self.kept_error)?, threshold: self.gate_threshold };
        let (key_interval, first_sequence) = (self.key_interval, self.first_sequence);
        Ok(EncoderOptions {
            max_error: bound(self.max_error)?,
            key_interval,
            first_sequence,
            gate: (self.gate == 1).then_some(gate),
            preset: Preset::from_code(self.preset)?,
            lossy: rmse.map(Quality::Rmse).or(psnr_db.map(Quality::PsnrDb)),
        })
    }
}

pub(super) fn bound(counts: u32) -> Result<u16> {
    Ok(limits::ERROR_BOUND.check(counts)? as u16)
}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_encoder_options_init(
    options: *mut gridlens_encoder_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}

/// Makes an encoder, whose first frame will be a key frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_encoder_new(
    model: *const gridlens_codec,
    options: *const gridlens_encoder_options,
    out: *mut *mut gridlens_encoder,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let model = args.handle(model, "model")?;
        out.put(gridlens_encoder(Encoder::new(&model.0, &args.options(options, "options")?.parse()?)?))
    })
}

/// Turns a frame into one packet, to send or to append to an archive.
///
/// `pixels` holds `pixels_len` bytes: `height` rows from the top that start `stride` bytes apart (0 for rows without
/// padding), in a `GRIDLENS_PIXELS_` format. The packet carries `time_ms`, which may step backwards, and up to 256
/// bytes of `tag`, such as a file name or a calibration. It is never longer than the plain samples and the tag, plus 64
/// bytes and 3 for each 512x128 pixels or part of them; an attachment adds its length and 8. The control's
/// threads share the strips that a large frame is cut into.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_encoder_encode(
    encoder: *mut gridlens_encoder,
    pixels: *const c_void,
    pixels_len: usize,
    width: u32,
    height: u32,
    format: u32,
    stride: usize,
    time_ms: i64,
    tag: *const u8,
    tag_len: usize,
    packet: *mut gridlens_buffer,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let packet = args.new_buffer(packet, "packet")?;
        let encoder = args.handle_mut(encoder, "encoder")?;
        let frame = frame(args.input(pixels.cast(), pixels_len, "pixels")?, width, height, format, stride)?;
        packet.put(encoder.0.encode(&frame, time_ms, args.input(tag, tag_len, "tag")?, args.control(control)?)?)
    })
}

/// Sets the bytes that go with every frame from now on, such as a calibration, a mask or EXIF data; a `len` of 0 ends
/// that. They are copied, and come back exactly from `gridlens_decoder_attachment`. Only key frames store them, and
/// frames at which they change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_encoder_attach(
    encoder: *mut gridlens_encoder,
    bytes: *const u8,
    len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.handle_mut(encoder, "encoder")?.0.attach(args.input(bytes, len, "bytes")?) })
}

/// Makes the next frame a key frame, as when a receiver joins or has lost a packet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_encoder_request_key(
    encoder: *mut gridlens_encoder,
    error: *mut gridlens_error,
) -> gridlens_status {
    guard(error, |args| {
        // SAFETY: the header's contract covers the pointer.
        unsafe { args.handle_mut(encoder, "encoder") }?.0.request_key();
        Ok(())
    })
}

/// Ends an encoder. It holds no frame back, so there is nothing to flush.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_encoder_free(encoder: *mut gridlens_encoder) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(encoder) }
}
