//! Image compression: decoding.

use std::ffi::c_void;

use super::model::gridlens_codec;
use super::packet::gridlens_frame_info;
use crate::base::{Result, fail, limits, memory};
use crate::codec::{Decoder, Packet, Picture};
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::control::gridlens_control;
use crate::ffi::guard::{free, guard};
use crate::ffi::options::{self, Options};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// Follows one stream of packets, from any key packet on. It belongs to one thread at a time.
pub struct gridlens_decoder(Decoder);

impl gridlens_decoder {
    fn picture(&self) -> Result<&Picture> {
        let Some(picture) = self.0.picture() else {
            fail!(InvalidArgument, "the decoder has no frame: decode a packet first")
        };
        Ok(picture)
    }
}

/// What a decoder accepts.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_decoder_options {
    /// Set by `gridlens_decoder_options_init`.
    pub struct_size: u32,
    /// Larger frames are refused. A decoder holds up to about 60 bytes a sample, and a few bytes can describe a large
    /// flat frame, so lower this for packets from elsewhere. The default is the library's limit, 33,554,432.
    pub max_pixels: u32,
}

impl Default for gridlens_decoder_options {
    fn default() -> Self {
        Self { struct_size: 0, max_pixels: limits::FRAME_PIXELS.most as u32 }
    }
}

// SAFETY: two `u32`s, the size first.
unsafe impl Options for gridlens_decoder_options {}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_decoder_options_init(
    options: *mut gridlens_decoder_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}

/// Makes a decoder for packets that were made with `model`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_decoder_new(
    model: *const gridlens_codec,
    options: *const gridlens_decoder_options,
    out: *mut *mut gridlens_decoder,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let decoder = Decoder::new(&args.handle(model, "model")?.0);
        out.put(gridlens_decoder(decoder.with_pixel_limit(args.options(options, "options")?.max_pixels as usize)))
    })
}

/// Decodes one packet and describes its frame, which `gridlens_decoder_pixels` then gives. Pass `sizeof *info` as
/// `info_size`.
///
/// The packet must be a key, or the one after the last decoded. Any other gives `GRIDLENS_ERROR_OUT_OF_ORDER`, a
/// damaged one `GRIDLENS_ERROR_CORRUPT`, and one for another model `GRIDLENS_ERROR_INVALID_ARGUMENT`: never a wrong
/// picture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_decoder_decode(
    decoder: *mut gridlens_decoder,
    packet: *const u8,
    packet_len: usize,
    info: *mut gridlens_frame_info,
    info_size: usize,
    control: *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let decoder = args.handle_mut(decoder, "decoder")?;
        let mut info = args.records(info, 1, info_size, 1, "info")?;
        let packet = Packet::parse(args.input(packet, packet_len, "packet")?)?;
        let picture = decoder.0.decode(&packet, args.control(control)?)?;
        info.set(0, gridlens_frame_info::new(&packet, Some(picture.parameters())));
        Ok(())
    })
}

/// Copies the last decoded frame into `pixels_len` bytes, in rows that start `stride` bytes apart (0 for rows without
/// padding). Padding is left as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_decoder_pixels(
    decoder: *const gridlens_decoder,
    pixels: *mut c_void,
    pixels_len: usize,
    stride: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let picture = args.handle(decoder, "decoder")?.picture()?;
        picture.write(args.output(pixels.cast(), pixels_len, pixels_len, "pixels")?, stride)
    })
}

/// Writes a byte for each pixel of the last decoded frame, row by row: 1 where its block was dropped, and so copied
/// from the frame before, and 0 elsewhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_decoder_dropped(
    decoder: *const gridlens_decoder,
    mask: *mut u8,
    mask_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let picture = args.handle(decoder, "decoder")?.picture()?;
        picture.write_dropped(args.output(mask, mask_len, picture.parameters().geometry.pixels(), "mask")?)
    })
}

/// Copies the bytes that `gridlens_encoder_attach` gave the last decoded frame. The buffer is empty if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_decoder_attachment(
    decoder: *const gridlens_decoder,
    attachment: *mut gridlens_buffer,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let attachment = args.new_buffer(attachment, "attachment")?;
        attachment.put(memory::collect(args.handle(decoder, "decoder")?.picture()?.attachment().iter().copied())?)
    })
}

/// Ends a decoder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_decoder_free(decoder: *mut gridlens_decoder) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(decoder) }
}
