//! Image compression: frames.

use crate::base::Result;
use crate::codec::{Frame, Geometry, PixelFormat};

/// One byte a pixel.
pub const GRIDLENS_PIXELS_GREY8: u32 = 1;
/// One `uint16_t` a pixel, in this machine's byte order.
pub const GRIDLENS_PIXELS_GREY16: u32 = 2;
/// Three bytes a pixel: red, green, blue.
pub const GRIDLENS_PIXELS_RGB8: u32 = 3;

const _: () = assert!(
    GRIDLENS_PIXELS_GREY8 == PixelFormat::Grey8 as u32
        && GRIDLENS_PIXELS_GREY16 == PixelFormat::Grey16 as u32
        && GRIDLENS_PIXELS_RGB8 == PixelFormat::Rgb8 as u32
);

/// A frame from the arguments that every call uses for one.
pub(super) fn frame(pixels: &[u8], width: u32, height: u32, format: u32, stride: usize) -> Result<Frame<'_>> {
    Frame::new(Geometry::new(width as usize, height as usize, PixelFormat::from_code(format)?)?, pixels, stride)
}
