//! Exact fractions, for frame rates, time bases and the shape of a pixel.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A numerator and a denominator.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Ratio(pub u32, pub u32);

impl Ratio {
    /// The frame rate that ffmpeg too takes where none is known.
    pub const USUAL_FRAME_RATE: Self = Self(25, 1);

    /// Whether both parts are positive, and fit ffmpeg's 32-bit integers.
    pub fn is_valid(self) -> bool {
        [self.0, self.1].iter().all(|part| (1..=i32::MAX as u32).contains(part))
    }

    pub fn inverse(self) -> Self {
        Self(self.1, self.0)
    }

    pub fn value(self) -> f64 {
        f64::from(self.0) / f64::from(self.1)
    }

    /// `ticks` of this many seconds each, as the nearest count of which a second has `per_second`.
    pub fn rescale(self, ticks: i64, per_second: u32) -> i64 {
        let scaled = i128::from(ticks) * i128::from(self.0) * i128::from(per_second);
        let nearest = (scaled + i128::from(self.1 / 2)).div_euclid(self.1.into());
        nearest.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }
}

impl FromStr for Ratio {
    type Err = &'static str;

    /// Reads `25`, `29.97`, `30000/1001` or `16:11`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || match text.split_once(['/', ':']) {
            Some((above, below)) => Some(Self(above.parse().ok()?, below.parse().ok()?)),
            None => {
                let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
                Some(Self([whole, decimals].concat().parse().ok()?, 10u32.checked_pow(decimals.len() as u32)?))
            }
        };
        parse().filter(|ratio| ratio.is_valid()).ok_or("give a positive number, such as 25, 8.7 or 30000/1001")
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.0, self.1)
    }
}
