//! Pixel formats, by ffmpeg's names: which samples a frame has, and where they lie in its raw bytes.

use std::str::FromStr;

use anyhow::{Context, Error, Result};

/// What the colour components are.
#[derive(Clone, Copy, PartialEq)]
pub enum Colour {
    Grey,
    Yuv,
    Rgb,
}

/// Each kind of chroma subsampling: its name, how often it halves a row and a column, and its code at 8 bits.
const SUBSAMPLINGS: [(&str, [u8; 2], [u8; 4]); 6] = [
    ("444", [0, 0], *b"444P"),
    ("422", [1, 0], *b"Y42B"),
    ("420", [1, 1], *b"I420"),
    ("440", [0, 1], *b"440P"),
    ("411", [2, 0], *b"Y41B"),
    ("410", [2, 2], *b"YUV9"),
];

#[derive(Clone, PartialEq)]
pub struct Format {
    pub name: String,
    /// The planes, with a space between them. Each has a letter for every sample of the pattern that its rows repeat:
    /// `y`, `u`, `v`, `r`, `g`, `b`, `a` for alpha, and `0` for padding.
    pub planes: &'static str,
    /// How often the chroma is halved, across and down.
    pub halvings: [u8; 2],
    /// Samples of over 8 bits lie at the low end of two bytes.
    pub bits: u8,
    pub is_big_endian: bool,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::parse(name).with_context(|| {
            format!(
                "the pixel format {name:?} is not one that the codec can keep; it takes grey, YUV and RGB in whole \
                 numbers, such as gray, gray16le, yuv420p, yuv422p10le, nv12, yuyv422 and rgb24"
            )
        })
    }
}

impl Format {
    fn parse(name: &str) -> Option<Self> {
        let wide = name.strip_suffix("le").or(name.strip_suffix("be"));
        let (planes, halvings, bits) = packed(wide.unwrap_or(name)).or_else(|| planar(wide.unwrap_or(name)))?;
        let is_big_endian = name.ends_with("be");
        ((bits > 8) == wide.is_some()).then(|| Self { name: name.into(), planes, halvings, bits, is_big_endian })
    }

    pub fn colour(&self) -> Colour {
        match (self.planes.contains('r'), self.planes.contains('u')) {
            (true, _) => Colour::Rgb,
            (_, true) => Colour::Yuv,
            _ => Colour::Grey,
        }
    }

    pub fn has_alpha(&self) -> bool {
        self.planes.contains('a')
    }

    pub fn sample_bytes(&self) -> usize {
        self.bits.div_ceil(8).into()
    }

    /// The format in which FFV1 takes the same samples.
    pub fn for_ffv1(&self) -> Result<Self> {
        // FFV1 has no 14-bit grey before ffmpeg 7, and 16 bits hold the same counts.
        let bits = if (self.colour(), self.bits) == (Colour::Grey, 14) { 16 } else { self.bits };
        let depth = if bits > 8 { format!("{bits}le") } else { String::new() };
        let alpha = if self.has_alpha() { "a" } else { "" };
        match (self.colour(), self.has_alpha(), bits) {
            (Colour::Grey, false, _) => format!("gray{depth}"),
            (Colour::Grey, true, 8) => "ya8".into(),
            (Colour::Grey, true, _) => format!("ya{depth}"),
            (Colour::Yuv, ..) => format!("yuv{alpha}{}p{depth}", self.subsampling().0),
            (Colour::Rgb, false, 8) => "bgr0".into(),
            (Colour::Rgb, true, 8) => "bgra".into(),
            (Colour::Rgb, ..) => format!("gbr{alpha}p{depth}"),
        }
        .parse()
    }

    /// The four bytes by which ffmpeg knows uncompressed video in a format from [`Format::for_ffv1`].
    pub fn code(&self) -> Option<[u8; 4]> {
        let components = b'0' + self.planes.bytes().filter(u8::is_ascii_lowercase).count() as u8;
        Some(match (self.colour(), self.has_alpha(), self.bits) {
            (Colour::Grey, false, 8) => *b"Y800",
            (Colour::Grey, true, 16) => return None,
            (Colour::Yuv, false, 8) => self.subsampling().2,
            (Colour::Rgb, false, 8) => *b"BGR\0",
            (Colour::Rgb, true, 8) => *b"BGRA",
            (Colour::Rgb, _, bits) => [b'G', components, 0, bits],
            (_, _, bits) => match self.halvings {
                [across @ 0..=1, down] if down <= across => [b'Y', components, 10 * across + down, bits],
                _ => return None,
            },
        })
    }

    fn subsampling(&self) -> (&'static str, [u8; 2], [u8; 4]) {
        SUBSAMPLINGS.into_iter().find(|known| known.1 == self.halvings).unwrap_or(SUBSAMPLINGS[0])
    }
}

/// The planes, halvings and bits of a format in which components share a plane.
fn packed(name: &str) -> Option<(&'static str, [u8; 2], u8)> {
    let self_describing = ["rgba", "bgra", "argb", "abgr", "rgb0", "bgr0", "0rgb", "0bgr"];
    Some(match name {
        "rgb24" => ("rgb", [0, 0], 8),
        "bgr24" => ("bgr", [0, 0], 8),
        "rgb48" => ("rgb", [0, 0], 16),
        "bgr48" => ("bgr", [0, 0], 16),
        "rgba64" => ("rgba", [0, 0], 16),
        "bgra64" => ("bgra", [0, 0], 16),
        "ya8" => ("ya", [0, 0], 8),
        "ya16" => ("ya", [0, 0], 16),
        "yuyv422" => ("yuyv", [1, 0], 8),
        "yvyu422" => ("yvyu", [1, 0], 8),
        "uyvy422" => ("uyvy", [1, 0], 8),
        "nv12" => ("y uv", [1, 1], 8),
        "nv21" => ("y vu", [1, 1], 8),
        "nv16" => ("y uv", [1, 0], 8),
        "nv24" => ("y uv", [0, 0], 8),
        // The 10 bits of p010 lie at the high end, so its counts are those of 16 bits.
        "p010" | "p016" => ("y uv", [1, 1], 16),
        _ => (self_describing.into_iter().find(|&known| known == name)?, [0, 0], 8),
    })
}

/// The same for a format with a plane for each component.
fn planar(name: &str) -> Option<(&'static str, [u8; 2], u8)> {
    let families = [
        ("gray", "y"),
        ("gbrp", "g b r"),
        ("gbrap", "g b r a"),
        ("yuva", "y u v a"),
        ("yuvj", "y u v"),
        ("yuv", "y u v"),
    ];
    let (mut rest, planes) =
        families.into_iter().find_map(|(start, planes)| Some((name.strip_prefix(start)?, planes)))?;
    let mut halvings = [0, 0];
    if planes.contains('u') {
        let (subsampling, depth) = rest.split_once('p')?;
        (rest, halvings) = (depth, SUBSAMPLINGS.into_iter().find(|known| known.0 == subsampling)?.1);
    }
    let depths = [("", 8), ("9", 9), ("10", 10), ("12", 12), ("14", 14), ("16", 16)];
    Some((planes, halvings, depths.into_iter().find(|&(known, _)| known == rest)?.1))
}
