//! The tag of a video's frame, which can be read without decoding it: `NAME/NUMBER/TICKS`.
//!
//! The first frame that a run writes, and each at which the size changes, adds
//! `/WIDTH/HEIGHT/FORMAT/ROTATION`. No file's name has a slash, so an image's tag is never taken for one of these.

use super::clip::{Clip, Shape};

/// This leaves room for the rest in the 256 bytes of a tag.
const LONGEST_NAME: usize = 160;

#[derive(Clone)]
pub struct Label {
    /// The video's file name, without its extension.
    pub name: Vec<u8>,
    /// The frame's place in its video, from 0.
    pub number: usize,
    /// Its time since the video's first frame.
    pub ticks: i64,
    /// The shape and rotation of this frame and those after it, if the tag has them.
    pub heading: Option<(Shape, u16)>,
}

impl Label {
    /// As much of a file's name as a label holds.
    pub fn name_of(stem: &[u8]) -> &[u8] {
        let end = str::from_utf8(stem)
            .map_or(LONGEST_NAME, |text| (0..=LONGEST_NAME).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0));
        &stem[..end.min(stem.len())]
    }

    pub fn parse(tag: &[u8]) -> Option<Self> {
        let (name, rest) = tag.split_at(tag.iter().position(|&byte| byte == b'/')?);
        let parts: Vec<&str> = str::from_utf8(rest).ok()?.split('/').skip(1).collect();
        let heading = match *parts.get(2..)? {
            [] => None,
            [width, height, format, rotation] => {
                let shape =
                    Shape { width: width.parse().ok()?, height: height.parse().ok()?, pixel_format: format.into() };
                Some((shape, rotation.parse().ok()?))
            }
            _ => return None,
        };
        Some(Self { name: name.to_vec(), number: parts[0].parse().ok()?, ticks: parts[1].parse().ok()?, heading })
    }

    /// The tag, with a heading if `new_clip` is given.
    pub fn to_tag(&self, new_clip: Option<&Clip>) -> Vec<u8> {
        let heading = new_clip.map_or_else(String::new, |Clip { shape, look, .. }| {
            format!("/{}/{}/{}/{}", shape.width, shape.height, shape.pixel_format, look.rotation)
        });
        [&self.name, format!("/{}/{}{heading}", self.number, self.ticks).as_bytes()].concat()
    }

    /// What people are to call the frame with this tag: `NAME-NUMBER` for a video's, and otherwise the tag itself.
    pub fn shown(tag: &[u8]) -> Vec<u8> {
        Self::parse(tag)
            .map_or_else(|| tag.to_vec(), |label| [label.name, format!("-{:06}", label.number).into_bytes()].concat())
    }
}
