//! Noticing a scene cut, after which the past is of no use and a key frame is free.

use super::frame::Frame;
use super::picture::Picture;
use crate::base::{Result, memory};

/// One pixel in this many is looked at, each way.
const SPACING: usize = 8;
/// Fewer pixels than this cannot tell a cut from a passing object.
const FEWEST_PIXELS: usize = 16;
/// A cut changes the picture this many times more than frames have been doing.
const SUDDEN: f64 = 4.0;

/// How much frames have lately been changing.
#[derive(Debug, Default)]
pub(super) struct CutDetector {
    usual_change: Option<f64>,
}

impl CutDetector {
    /// Whether `frame` is a sudden change, and no better told by the `last` picture than by its own mean. A change of
    /// brightness alone is no cut, nor is one within `max_error`.
    pub fn is_cut(&mut self, frame: &Frame, last: &Picture, max_error: u16) -> Result<bool> {
        let geometry = frame.geometry();
        let mut pairs = Vec::new();
        for y in (0..geometry.height()).step_by(SPACING) {
            // Each row starts elsewhere, so that no pattern of columns is missed.
            for x in (y / SPACING % SPACING..geometry.width()).step_by(SPACING) {
                memory::push(&mut pairs, (i32::from(frame.sample(x, y, 0)), i32::from(last.sample(x, y))))?;
            }
        }
        if pairs.len() < FEWEST_PIXELS {
            return Ok(false);
        }
        let change = spread(pairs.iter().map(|(now, before)| now - before));
        let usual = self.usual_change.unwrap_or(change);
        self.usual_change = Some(usual + (change - usual) / 4.0);
        let floor = f64::from(max_error).max(1.0);
        Ok(change > SUDDEN * usual && change > floor && change > spread(pairs.iter().map(|&(now, _)| now)))
    }
}

/// The mean distance from the mean.
fn spread(values: impl ExactSizeIterator<Item = i32> + Clone) -> f64 {
    let count = values.len() as i64;
    let mean = values.clone().map(i64::from).sum::<i64>() / count;
    values.map(|value| (i64::from(value) - mean).abs()).sum::<i64>() as f64 / count as f64
}
