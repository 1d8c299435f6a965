//! The causes that every format shares, in the same words.

pub const SEVERAL_IMAGES: &str = "it holds several images; save each frame as a file of its own";
pub const CUT_SHORT: &str = "it is cut short";
pub const CMYK: &str = "it is CMYK; the codec keeps grey or RGB, with or without alpha, and converts no colours";
