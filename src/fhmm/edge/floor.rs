//! The edge model's base load: the first percentile of the last day of mains.

/// Nearly every day has a quarter of an hour in which only the base load runs.
const SPAN_MS: i64 = 24 * 3_600_000;
/// One sample a minute fixes a percentile as well as all of them, and keeps a stream small.
const SAMPLE_MS: i64 = 60_000;
pub const MOST_SLOTS: usize = (SPAN_MS / SAMPLE_MS) as usize;
/// The percentile is among the lowest 15 values. With so many kept, the day must seldom be searched for more.
const KEPT: usize = 96;

#[derive(Clone)]
pub struct Floor {
    /// Samples to a slot.
    pub stride: u64,
    /// The first sample present in each slot, or NaN.
    pub ring: Vec<f32>,
    /// The slots that have a sample.
    present: usize,
    /// The lowest values of the ring, rising, at least as far as the percentile.
    lowest: Vec<f32>,
}

impl Floor {
    pub fn new(period_ms: i64) -> Self {
        let stride = (SAMPLE_MS + period_ms - 1) / period_ms;
        let slots = (SPAN_MS / (stride * period_ms)).max(1) as usize;
        Self { stride: stride as u64, ring: vec![f32::NAN; slots], present: 0, lowest: Vec::with_capacity(KEPT + 1) }
    }

    pub fn place(&self, index: u64) -> usize {
        (index / self.stride % self.ring.len() as u64) as usize
    }

    pub fn vacate(&mut self, place: usize) {
        let old = std::mem::replace(&mut self.ring[place], f32::NAN);
        self.present -= usize::from(!old.is_nan());
        if self.lowest.last().is_some_and(|&last| old <= last) {
            self.lowest.remove(self.lowest.partition_point(|&other| other < old));
            self.refill();
        }
    }

    #[inline]
    pub fn offer(&mut self, place: usize, mains: f32) {
        if self.ring[place].is_nan() && !mains.is_nan() {
            self.ring[place] = mains;
            if self.lowest.len() == self.present || self.lowest.last().is_some_and(|&last| mains < last) {
                self.keep(mains);
            }
            self.present += 1;
            self.refill();
        }
    }

    pub fn watts(&self) -> Option<f32> {
        self.lowest.get(self.rank()).copied()
    }

    fn rank(&self) -> usize {
        self.present.saturating_sub(1) / 100
    }

    fn keep(&mut self, mains: f32) {
        self.lowest.insert(self.lowest.partition_point(|&other| other <= mains), mains);
        self.lowest.truncate(KEPT);
    }

    /// Searches the day for its lowest values, if those that are kept no longer reach the percentile.
    fn refill(&mut self) {
        if self.lowest.len() <= self.rank() && self.present > 0 {
            self.lowest.clear();
            for place in 0..self.ring.len() {
                if self.ring[place] < self.lowest.get(KEPT - 1).copied().unwrap_or(f32::INFINITY) {
                    self.keep(self.ring[place]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn the_percentile_is_that_of_the_sorted_day_as_mains_rises_falls_repeats_and_stops() {
        let (mut rng, mut floor) = (Rng::new(1), Floor::new(240_000));
        for index in 0..9000 {
            let mains = match index / 500 % 6 {
                0 => index as f32,
                1 => -(index as f32),
                2 => rng.below(3) as f32,
                3 => f32::NAN,
                _ => [rng.normal() as f32, f32::NAN][usize::from(rng.below(5) == 0)],
            };
            floor.vacate(floor.place(index));
            floor.offer(floor.place(index), mains);
            let mut day: Vec<f32> = floor.ring.iter().copied().filter(|watts| !watts.is_nan()).collect();
            day.sort_by(f32::total_cmp);
            assert_eq!(floor.watts(), day.get(day.len().saturating_sub(1) / 100).copied(), "at {index}");
        }
    }
}
