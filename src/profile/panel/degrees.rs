//! A day's weather as the degrees by which it calls for heating and cooling.
//!
//! They are kept as running sums over the hours, in whole sixteenths of a degree. The mean of any stretch of the day is
//! then one exact subtraction, however many hours it has.

use std::array::from_fn;
use std::ops::Range;

/// Heating sets in below 15 °C and backup heating below 5; cooling sets in above 15 and chillers above 22.
const BENDS_CELSIUS: [f32; 4] = [5.0, 15.0, 15.0, 22.0];
const BEND_SIDES: [f32; 4] = [-1.0, -1.0, 1.0, 1.0];
/// Finer than stations report, and coarse enough for a day at -90 °C to fit in 16 bits.
const STEPS_PER_DEGREE: f32 = 16.0;

/// The degrees below 5 and 15 °C and above 15 and 22 °C, of the quickly and then of the slowly smoothed temperature.
pub(crate) type Degrees = [f32; 8];

#[derive(Clone, Debug)]
pub(crate) struct DayDegrees {
    /// The sums of the hours before each hour, and before the day's end.
    steps: [[u16; 8]; 25],
    /// How many of those hours have a temperature.
    known: [u8; 25],
}

/// The sum of the degrees over some minutes.
#[derive(Clone, Copy, Default)]
pub(super) struct DegreeMinutes {
    steps: [i32; 8],
    /// The minutes that have a temperature.
    pub known: i32,
}

impl DayDegrees {
    /// From the quickly and the slowly smoothed temperature of each hour that has any.
    pub(super) fn new(hours: &[Option<[f32; 2]>; 24]) -> Self {
        let mut day = Self { steps: [[0; 8]; 25], known: [0; 25] };
        for (hour, smoothed) in hours.iter().enumerate() {
            let past = |lane: usize| {
                smoothed.map_or(0.0, |celsius| BEND_SIDES[lane % 4] * (celsius[lane / 4] - BENDS_CELSIUS[lane % 4]))
            };
            day.steps[hour + 1] =
                from_fn(|lane| day.steps[hour][lane] + (past(lane).max(0.0) * STEPS_PER_DEGREE + 0.5) as u16);
            day.known[hour + 1] = day.known[hour] + u8::from(smoothed.is_some());
        }
        day
    }

    /// The degrees of one hour, if it has a temperature.
    #[inline(always)]
    pub fn hour(&self, hour: usize) -> Option<Degrees> {
        let (before, after) = (self.steps[hour], self.steps[hour + 1]);
        (self.known[hour + 1] > self.known[hour])
            .then(|| from_fn(|lane| f32::from(after[lane] - before[lane]) / STEPS_PER_DEGREE))
    }

    /// The sum of the minutes before one.
    #[inline(always)]
    fn before(&self, minute: u32) -> DegreeMinutes {
        let (hour, past) = ((minute / 60) as usize, (minute % 60) as i32);
        let whole = self.steps[hour].map(i32::from);
        let mut sum = DegreeMinutes { steps: whole.map(|steps| 60 * steps), known: 60 * i32::from(self.known[hour]) };
        if past > 0 {
            let next = self.steps[hour + 1].map(i32::from);
            sum.steps = from_fn(|lane| sum.steps[lane] + past * (next[lane] - whole[lane]));
            sum.known += past * i32::from(self.known[hour + 1] - self.known[hour]);
        }
        sum
    }
}

impl DegreeMinutes {
    /// Adds some minutes of a day.
    #[inline(always)]
    pub fn add(&mut self, day: &DayDegrees, minutes: Range<i32>) {
        let (start, end) = (day.before(minutes.start as u32), day.before(minutes.end as u32));
        for lane in 0..8 {
            self.steps[lane] += end.steps[lane] - start.steps[lane];
        }
        self.known += end.known - start.known;
    }

    #[inline(always)]
    pub fn mean(self) -> Degrees {
        let steps_of_a_degree = STEPS_PER_DEGREE * self.known as f32;
        self.steps.map(|steps| steps as f32 / steps_of_a_degree)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_weighs_each_hour_by_its_minutes_and_leaves_gaps_out() {
        let mut hours = [Some([-90.0, 60.0]); 24];
        (hours[21], hours[22], hours[23]) = (Some([3.0, 20.0]), None, Some([9.0, 23.0]));
        let mut sum = DegreeMinutes::default();
        sum.add(&DayDegrees::new(&hours), 21 * 60 + 30..24 * 60);
        let expected = [2.0 / 3.0, (12.0 + 2.0 * 6.0) / 3.0, 0.0, 0.0, 0.0, 0.0, (5.0 + 2.0 * 8.0) / 3.0, 2.0 / 3.0];
        assert_eq!((sum.known, sum.mean()), (90, expected));
    }
}
