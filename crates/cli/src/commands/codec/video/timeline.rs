//! The times of the frames in a video that is written. They start at 0 and always rise.
//!
//! Within a clip, frames keep their distance in time. A further clip, or a clock that was set back, goes on one usual
//! step after the last frame.

use super::clip::Clock;
use super::label::Label;
use super::ratio::Ratio;

/// With at least this many ticks a second, a further clip at another rate is placed within 50 µs.
const FEWEST_TICKS: u32 = 10_000;
/// A time that falls back by fewer frames than this is jitter, and later frames keep their places.
const MOST_JITTER: i64 = 4;

pub struct Timeline {
    /// The ticks in a second: a multiple of the first clip's, whose times are thus exact.
    pub per_second: u32,
    offset: i64,
    last: Option<Placed>,
    /// The places at which a further clip starts.
    pub joins: usize,
    /// The frames whose own time was not after the last one's.
    pub moved: usize,
    /// Whether any two frames are less than a millisecond apart.
    pub is_dense: bool,
}

struct Placed {
    clock: Clock,
    label: Label,
    time: i64,
}

impl Timeline {
    pub fn new(first: Clock) -> Self {
        let per_second = first.time_base.1 * FEWEST_TICKS.div_ceil(first.time_base.1);
        Self { per_second, offset: 0, last: None, joins: 0, moved: 0, is_dense: false }
    }

    /// The next frame's time in nanoseconds.
    pub fn place(&mut self, clock: Clock, label: &Label) -> u64 {
        let own = clock.time_base.rescale(label.ticks, self.per_second);
        let mut time = own.saturating_add(self.offset);
        let restart = match &self.last {
            None => Some(0),
            Some(last) => {
                let step = last.clock.frame_rate.inverse().rescale(1, self.per_second).max(1);
                let goes_on =
                    (clock, &label.name) == (last.clock, &last.label.name) && label.number > last.label.number;
                let is_set_back = last.time.saturating_sub(time) / MOST_JITTER >= step;
                self.joins += usize::from(!goes_on);
                self.moved += usize::from(goes_on && time <= last.time);
                time = time.max(last.time.saturating_add(1));
                (!goes_on || is_set_back).then(|| last.time.saturating_add(step))
            }
        };
        if let Some(start) = restart {
            (self.offset, time) = (start.saturating_sub(own), start);
        }
        self.is_dense |= self.last.as_ref().is_some_and(|last| time - last.time < i64::from(self.per_second / 1000));
        self.last = Some(Placed { clock, label: label.clone(), time });
        Ratio(1, self.per_second).rescale(time, 1_000_000_000) as u64
    }
}
