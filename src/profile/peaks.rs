//! What stands in for a capacity that is not given: the site's peak hour, a day or two of spikes aside.

use super::panel::DayLoad;

/// An hour this many times the peak of the third-highest day says nothing of a site's usual size, even if it is real.
const SPIKE_FACTOR: f64 = 10.0;

/// The peaks of the three highest days, descending.
#[derive(Clone, Copy, Default)]
pub(super) struct Peaks([f64; 3]);

impl Peaks {
    pub fn add(&mut self, load: &DayLoad) {
        let mut kw = load.peak_kw();
        for held in &mut self.0 {
            (*held, kw) = (held.max(kw), held.min(kw));
        }
    }

    /// The highest that is no spike; 0 before any load.
    pub fn highest_kw(self) -> f64 {
        let [first, second, third] = self.0;
        [first, second].into_iter().find(|&kw| third == 0.0 || kw <= SPIKE_FACTOR * third).unwrap_or(third)
    }
}
