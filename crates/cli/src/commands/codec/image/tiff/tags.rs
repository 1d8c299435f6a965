//! The numbers of the TIFF tags that the tool reads or writes, and of their values.

pub const NEW_SUBFILE_TYPE: u16 = 254;
pub const SUBFILE_TYPE: u16 = 255;
pub const WIDTH: u16 = 256;
pub const HEIGHT: u16 = 257;
pub const BITS_PER_SAMPLE: u16 = 258;
pub const COMPRESSION: u16 = 259;
pub const PHOTOMETRIC: u16 = 262;
pub const FILL_ORDER: u16 = 266;
pub const DESCRIPTION: u16 = 270;
pub const STRIP_OFFSETS: u16 = 273;
pub const SAMPLES_PER_PIXEL: u16 = 277;
pub const ROWS_PER_STRIP: u16 = 278;
pub const STRIP_BYTE_COUNTS: u16 = 279;
pub const PLANAR_CONFIGURATION: u16 = 284;
pub const COLOUR_MAP: u16 = 320;
pub const TILE_WIDTH: u16 = 322;
pub const TILE_HEIGHT: u16 = 323;
pub const TILE_OFFSETS: u16 = 324;
pub const TILE_BYTE_COUNTS: u16 = 325;
pub const SUB_DIRECTORIES: u16 = 330;
pub const EXTRA_SAMPLES: u16 = 338;
pub const SAMPLE_FORMAT: u16 = 339;
/// The slices of an SGI volume.
pub const IMAGE_DEPTH: u16 = 32997;
/// MetaMorph gives this an item for each plane of a stack.
pub const METAMORPH_PLANES: u16 = 33629;
/// The EXIF, GPS and interoperability directories.
pub const METADATA_DIRECTORIES: [u16; 3] = [34665, 34853, 40965];

/// Whether a tag says how the samples are laid out in their file, and so is wrong in any other.
pub fn is_layout(tag: u16) -> bool {
    let is_of_compression = matches!(tag, 259 | 292 | 293 | 317 | 347 | 512..=521 | 529..=532);
    let is_of_storage = matches!(tag, 266 | 273 | 278 | 279 | 284 | 288 | 289 | 322..=325 | 330 | 32997 | 32998);
    let is_of_samples = matches!(tag, 254..=258 | 262 | 277 | 320 | 338 | 339);
    is_of_compression || is_of_storage || is_of_samples
}

/// Values of [`PHOTOMETRIC`].
pub mod photometric {
    pub const WHITE_IS_ZERO: u64 = 0;
    pub const BLACK_IS_ZERO: u64 = 1;
    pub const RGB: u64 = 2;
    pub const PALETTE: u64 = 3;
    pub const INKS: u64 = 5;
    pub const YCBCR: u64 = 6;
}

/// Values of [`EXTRA_SAMPLES`].
pub mod extra {
    pub const PREMULTIPLIED_ALPHA: u64 = 1;
    pub const ALPHA: u64 = 2;
}

/// Values of [`SAMPLE_FORMAT`].
pub mod format {
    pub const UNSIGNED: u64 = 1;
    pub const SIGNED: u64 = 2;
}
