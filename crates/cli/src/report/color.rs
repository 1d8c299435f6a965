//! Colours that stay apart under colour blindness: Okabe and Ito's palette, then four of Paul Tol's.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(u32);

impl Color {
    pub const BLUE: Self = Self(0x0072b2);
    pub const ORANGE: Self = Self(0xe69f00);
    pub const GREEN: Self = Self(0x009e73);
    pub const RED: Self = Self(0xd55e00);
    pub const SKY: Self = Self(0x56b4e9);
    /// For the measured series that the others explain.
    pub const INK: Self = Self(0x1f2933);
    /// For context, and for what is unknown.
    pub const GREY: Self = Self(0x9aa5b1);

    /// The colour of series `n`. They repeat after eleven.
    pub fn nth(n: usize) -> Self {
        let others = [0xcc79a7, 0xf0e442, 0x332288, 0x882255, 0x999933, 0x44aa99].map(Self);
        let [pink, yellow, indigo, wine, olive, teal] = others;
        let all =
            [Self::BLUE, Self::ORANGE, Self::GREEN, pink, Self::SKY, Self::RED, yellow, indigo, wine, olive, teal];
        all[n % all.len()]
    }

    /// This colour at `strength`, from 0 for white to 1.
    pub(super) fn tint(self, strength: f64) -> Self {
        let mix = |channel: u8| (255.0 - f64::from(255 - channel) * strength.clamp(0.0, 1.0)).round() as u8;
        let [_, red, green, blue] = self.0.to_be_bytes().map(mix);
        Self(u32::from_be_bytes([0, red, green, blue]))
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}
