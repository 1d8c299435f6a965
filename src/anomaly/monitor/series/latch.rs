//! Turns scores into alarms, with a delay each way and a dead band between.

use serde::{Deserialize, Serialize};

/// An alarm ends below this score, so one that hovers about 1 does not chatter.
pub const CLEAR_SCORE: f32 = 0.8;
/// Above this score an alarm starts without its delay.
const URGENT_SCORE: f32 = 3.0;

/// Models store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Delays {
    pub on_rows: u32,
    pub off_rows: u32,
}

/// Saved streams store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Latch {
    pub is_on: bool,
    /// The rows in a row that have spoken for a change.
    count: u32,
    /// Whether the next row must leave the alarm off, because it was ended by hand.
    is_released: bool,
}

impl Latch {
    /// Takes a row's score, and says whether the alarm is on.
    #[inline]
    pub fn take(&mut self, score: f32, delays: Delays) -> bool {
        let (speaks, delay) =
            if self.is_on { (score < CLEAR_SCORE, delays.off_rows) } else { (score > 1.0, delays.on_rows) };
        self.count = if speaks { self.count.saturating_add(1) } else { 0 };
        if !std::mem::take(&mut self.is_released) && (self.count >= delay || !self.is_on && score > URGENT_SCORE) {
            (self.is_on, self.count) = (!self.is_on, 0);
        }
        self.is_on
    }

    /// Ends the alarm. The next row is out of alarm whatever its score, so a further alarm is seen to start.
    pub fn release(&mut self) {
        *self = Self { is_on: false, count: 0, is_released: true };
    }
}
