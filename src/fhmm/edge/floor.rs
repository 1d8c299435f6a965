//! The edge model's base load: the first percentile of the last day of mains, kept sorted as samples come.

/// Nearly every day has a quarter of an hour in which only the base load runs.
const SPAN_MS: i64 = 24 * 3_600_000;
/// One sample a minute fixes a percentile as well as all of them, and keeps a stream small.
const SAMPLE_MS: i64 = 60_000;
pub const MOST_SLOTS: usize = (SPAN_MS / SAMPLE_MS) as usize;

#[derive(Clone)]
pub struct Floor {
    /// Samples to a slot.
    pub stride: u64,
    /// The first sample present in each slot, or NaN.
    pub ring: Vec<f32>,
    sorted: Vec<f32>,
}

impl Floor {
    pub fn new(period_ms: i64) -> Self {
        let stride = (SAMPLE_MS + period_ms - 1) / period_ms;
        let slots = (SPAN_MS / (stride * period_ms)).max(1) as usize;
        Self { stride: stride as u64, ring: vec![f32::NAN; slots], sorted: Vec::with_capacity(slots) }
    }

    pub fn place(&self, index: u64) -> usize {
        (index / self.stride % self.ring.len() as u64) as usize
    }

    fn rank(&self, mains: f32) -> usize {
        self.sorted.partition_point(|&other| other < mains)
    }

    pub fn vacate(&mut self, place: usize) {
        let old = std::mem::replace(&mut self.ring[place], f32::NAN);
        if !old.is_nan() {
            self.sorted.remove(self.rank(old));
        }
    }

    pub fn offer(&mut self, place: usize, mains: f32) {
        if self.ring[place].is_nan() && !mains.is_nan() {
            self.ring[place] = mains;
            self.sorted.insert(self.rank(mains), mains);
        }
    }

    pub fn watts(&self) -> Option<f32> {
        self.sorted.get(self.sorted.len().saturating_sub(1) / 100).copied()
    }
}
