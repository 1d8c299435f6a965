//! What the coder remembers of one channel of a tile, in sixteenths of a sample (Q4).

use super::skew::Skew;
use crate::base::{Result, memory};

/// The background and the mean residual follow about this many frames.
const MEMORY_FRAMES: u32 = 8;

/// The frames before the one being coded. Differences saturate, which can only blunt a prediction.
#[derive(Debug)]
pub struct Plane {
    /// The best estimate of the last frame: its low 16 bits, which are all of it for 8-bit samples, and the rest.
    previous: (Vec<i16>, Vec<i16>),
    /// The frame before that, less the last.
    pub older: Vec<i16>,
    /// The running average of the frames, less the last.
    pub background: Vec<i16>,
    /// How far the last frame was from its prediction.
    pub residual: Vec<i16>,
    /// The running mean of the residuals' size, as a [`level_value`] code.
    pub level: Vec<u8>,
}

/// The frame being coded.
#[derive(Debug, Default)]
pub struct CurrentFrame {
    /// The last frame at full width.
    pub previous: Vec<i32>,
    /// This frame less the last.
    pub change: Vec<i32>,
    /// This frame less its prediction.
    pub residual: Vec<i32>,
}

/// A level is a float of 4 exponent and 4 mantissa bits: `(16 + mantissa) << exponent` is 16 more than the mean
/// residual in Q8. These are the bits of that number as an `f32`, less the code's own.
pub const LEVEL_BIAS: i32 = (127 + 4) << 23;
pub const LEVEL_SHIFT: u32 = 19;

#[inline(always)]
fn level_value(code: u8) -> i32 {
    ((16 + i32::from(code & 15)) << (code >> 4)) - 16
}

/// The nearest code. The conversion to `f32` is exact, and only serves to find the leading bit.
#[inline(always)]
fn level_code(value: i32) -> u8 {
    ((((value + 16) as f32).to_bits() as i32 - LEVEL_BIAS + (1 << (LEVEL_SHIFT - 1))) >> LEVEL_SHIFT) as u8
}

#[inline(always)]
fn saturate(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

impl CurrentFrame {
    pub fn reserve(&mut self, skew: &Skew) -> Result<()> {
        memory::reserve_up_to(&mut self.previous, skew.cells())?;
        memory::reserve_up_to(&mut self.change, skew.cells())?;
        memory::reserve_up_to(&mut self.residual, skew.cells())
    }
}

impl Plane {
    /// A plane for samples up to `peak`.
    pub fn new(skew: &Skew, peak: u16) -> Result<Self> {
        let zeros = || memory::filled(0, skew.cells());
        let high = if peak > u8::MAX.into() { zeros()? } else { Vec::new() };
        let level = memory::filled(0, skew.cells())?;
        Ok(Self { previous: (zeros()?, high), older: zeros()?, background: zeros()?, residual: zeros()?, level })
    }

    /// Starts a frame in which nothing has changed yet. With `flat`, the past is forgotten, and taken to be that value.
    #[inline(always)]
    pub fn begin(&mut self, flat: Option<i32>, current: &mut CurrentFrame) {
        let cells = self.level.len();
        for plane in [&mut current.previous, &mut current.change, &mut current.residual] {
            plane.clear();
        }
        current.change.resize(cells, 0);
        current.residual.resize(cells, 0);
        if let Some(value) = flat {
            current.previous.resize(cells, 16 * value);
            [&mut self.older, &mut self.background, &mut self.residual].into_iter().for_each(|plane| plane.fill(0));
            self.level.fill(0);
        } else {
            current.previous.extend(self.previous.0.iter().map(|&low| i32::from(low)));
            for (value, &high) in current.previous.iter_mut().zip(&self.previous.1) {
                *value = i32::from(high) << 16 | *value & 0xFFFF;
            }
        }
    }

    /// Takes in a finished frame, which is `age` frames after its key frame.
    #[inline(always)]
    pub fn end(&mut self, skew: &Skew, age: u32, current: &mut CurrentFrame) {
        let CurrentFrame { previous, change, residual } = current;
        skew.extend(change);
        skew.extend(residual);
        for ((value, low), change) in previous.iter_mut().zip(&mut self.previous.0).zip(&*change) {
            *value += change;
            *low = *value as i16;
        }
        for (high, value) in self.previous.1.iter_mut().zip(&*previous) {
            *high = (value >> 16) as i16;
        }
        if age > 0 {
            let kept = 256 - 256 / (age + 1).min(MEMORY_FRAMES) as i32;
            for ((older, background), change) in self.older.iter_mut().zip(&mut self.background).zip(&*change) {
                *older = saturate(-change);
                *background = saturate(((i32::from(*background) - change) * kept + 128) >> 8);
            }
        }
        // A key frame's residuals are of another kind, so the frame after it starts the mean again.
        let share = 256 / age.clamp(1, MEMORY_FRAMES) as i32;
        for ((last, level), &residual) in self.residual.iter_mut().zip(&mut self.level).zip(&*residual) {
            let mean = level_value(*level);
            *level = level_code(mean + (((16 * residual.abs() - mean) * share + 128) >> 8));
            *last = residual as i16;
        }
    }
}
