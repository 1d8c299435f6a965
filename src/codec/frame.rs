//! Frames as callers hold them.

use std::fmt;

use crate::base::{Result, ensure, fail, limits};

/// How a pixel is stored. Each value is the code that packets and the C API use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelFormat {
    /// One byte.
    Grey8 = 1,
    /// Two bytes, in this machine's byte order.
    Grey16 = 2,
    /// Three bytes: red, green, blue.
    Rgb8 = 3,
}

impl PixelFormat {
    /// The format with this code.
    pub fn from_code(code: u32) -> Result<Self> {
        match code {
            1 => Ok(Self::Grey8),
            2 => Ok(Self::Grey16),
            3 => Ok(Self::Rgb8),
            _ => fail!(InvalidArgument, "{code} is not a pixel format"),
        }
    }

    /// The samples in a pixel.
    pub fn channels(self) -> usize {
        if self == Self::Rgb8 { 3 } else { 1 }
    }

    /// The bytes in a pixel.
    pub fn pixel_bytes(self) -> usize {
        if self == Self::Grey16 { 2 } else { self.channels() }
    }

    /// The largest sample.
    pub fn peak(self) -> u16 {
        if self == Self::Grey16 { u16::MAX } else { u8::MAX.into() }
    }

    /// Reads one channel of a row of pixels.
    pub(super) fn read_row(self, pixels: &[u8], channel: usize, samples: &mut [u16]) {
        let samples = samples.iter_mut();
        match self {
            Self::Grey8 => samples.zip(pixels).for_each(|(to, &from)| *to = from.into()),
            Self::Grey16 => samples.zip(pixels.as_chunks().0).for_each(|(to, &from)| *to = u16::from_ne_bytes(from)),
            Self::Rgb8 => samples.zip(pixels.as_chunks::<3>().0).for_each(|(to, from)| *to = from[channel].into()),
        }
    }

    /// Writes one channel of a row of pixels.
    pub(super) fn write_row(self, samples: impl Iterator<Item = u16>, channel: usize, pixels: &mut [u8]) {
        match self {
            Self::Grey8 => samples.zip(pixels).for_each(|(from, to)| *to = from as u8),
            Self::Grey16 => samples.zip(pixels.as_chunks_mut().0).for_each(|(from, to)| *to = from.to_ne_bytes()),
            Self::Rgb8 => samples.zip(pixels.as_chunks_mut::<3>().0).for_each(|(from, to)| to[channel] = from as u8),
        }
    }
}

/// A frame's size and pixel format, within the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    width: usize,
    height: usize,
    format: PixelFormat,
}

impl Geometry {
    /// Checks a size: at least 1×1, and within the limits on a frame's side and area.
    pub fn new(width: usize, height: usize, format: PixelFormat) -> Result<Self> {
        ensure!(width > 0 && height > 0, InvalidArgument, "a frame of {width}x{height} has no pixels");
        limits::FRAME_SIDE.check(width.max(height))?;
        limits::FRAME_PIXELS.check(width * height)?;
        Ok(Self { width, height, format })
    }

    /// The pixels in a row.
    pub fn width(self) -> usize {
        self.width
    }

    /// The rows.
    pub fn height(self) -> usize {
        self.height
    }

    /// How a pixel is stored.
    pub fn format(self) -> PixelFormat {
        self.format
    }

    /// The pixels in a frame.
    pub fn pixels(self) -> usize {
        self.width * self.height
    }

    /// The bytes in a row, without padding.
    pub fn row_bytes(self) -> usize {
        self.width * self.format.pixel_bytes()
    }

    /// The bytes in a frame, without padding.
    pub fn frame_bytes(self) -> usize {
        self.row_bytes() * self.height
    }

    /// Checks that `len` bytes hold the rows when they start `stride` bytes apart, and gives the stride; 0 stands for
    /// rows without padding.
    pub(super) fn check_buffer(self, len: usize, stride: usize) -> Result<usize> {
        let row = self.row_bytes();
        let stride = if stride == 0 { row } else { stride };
        ensure!(stride >= row, InvalidArgument, "a stride of {stride} bytes is less than a row of {row}");
        let needed = stride.saturating_mul(self.height - 1).saturating_add(row);
        ensure!(len >= needed, BufferTooSmall, "pixels has {len} bytes, and {self} at this stride needs {needed}");
        Ok(stride)
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = match self.format {
            PixelFormat::Grey8 => "8-bit grey",
            PixelFormat::Grey16 => "16-bit grey",
            PixelFormat::Rgb8 => "8-bit RGB",
        };
        write!(out, "{}x{} {format}", self.width, self.height)
    }
}

/// A borrowed picture.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    geometry: Geometry,
    pixels: &'a [u8],
    stride: usize,
}

impl<'a> Frame<'a> {
    /// A picture whose rows start `stride` bytes apart, from the top; 0 stands for rows without padding.
    pub fn new(geometry: Geometry, pixels: &'a [u8], stride: usize) -> Result<Self> {
        Ok(Self { geometry, pixels, stride: geometry.check_buffer(pixels.len(), stride)? })
    }

    /// Its size and pixel format.
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// The bytes of row `y`.
    pub(super) fn row(&self, y: usize) -> &'a [u8] {
        &self.pixels[y * self.stride..][..self.geometry.row_bytes()]
    }

    /// One channel of the pixel at `(x, y)`.
    ///
    /// # Panics
    ///
    /// If the frame has no such pixel or channel.
    pub fn sample(&self, x: usize, y: usize, channel: usize) -> u16 {
        let (format, mut sample) = (self.geometry.format, [0]);
        assert!(x < self.geometry.width && channel < format.channels(), "the sample is outside the frame");
        format.read_row(&self.row(y)[x * format.pixel_bytes()..], channel, &mut sample);
        sample[0]
    }

    /// Every sample, in the order of memory.
    pub fn samples(&self) -> impl Iterator<Item = u16> + use<'a> {
        let frame = *self;
        let sample_bytes = frame.geometry.format.pixel_bytes() / frame.geometry.format.channels();
        (0..frame.geometry.height).flat_map(move |y| frame.row(y).chunks_exact(sample_bytes)).map(
            |bytes| match *bytes {
                [first, second] => u16::from_ne_bytes([first, second]),
                _ => bytes[0].into(),
            },
        )
    }
}
