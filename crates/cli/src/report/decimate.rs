//! Thins a series of any length, in constant memory, without losing its peaks.
//!
//! Rows fall into buckets of equal count, and a bucket keeps its lowest row and its highest. When the buckets run out,
//! neighbours merge. Whole rows are kept, so series that add up still do.

/// Between half of this and all of it are in use: about one for each pixel of a wide chart.
const BUCKETS: usize = 1024;

/// Rows of several series over one x. The first series decides which rows are kept.
#[derive(Clone, Debug)]
pub struct Decimator {
    buckets: Vec<Bucket>,
    rows_per_bucket: u64,
    n_rows: u64,
}

#[derive(Clone, Debug)]
struct Bucket {
    low: Sample,
    high: Sample,
}

#[derive(Clone, Debug)]
struct Sample {
    number: u64,
    x: f64,
    values: Vec<f64>,
}

impl Default for Decimator {
    fn default() -> Self {
        Self { buckets: Vec::new(), rows_per_bucket: 1, n_rows: 0 }
    }
}

impl Decimator {
    /// Adds a row, with a value for each series. NaN is a gap, which shows once it fills a bucket.
    pub fn push(&mut self, x: f64, values: &[f64]) {
        let number = self.n_rows;
        self.n_rows += 1;
        if number == self.rows_per_bucket * BUCKETS as u64 {
            self.halve();
        }
        match self.buckets.last_mut().filter(|_| !number.is_multiple_of(self.rows_per_bucket)) {
            Some(bucket) => bucket.offer(number, x, values),
            None => {
                let sample = Sample { number, x, values: values.to_vec() };
                self.buckets.push(Bucket { low: sample.clone(), high: sample });
            }
        }
    }

    /// The kept points of series `at`, in order.
    pub fn series(&self, at: usize) -> impl Iterator<Item = (f64, f64)> {
        self.buckets.iter().flat_map(move |Bucket { low, high }| {
            let kept = if low.number <= high.number { [low, high] } else { [high, low] };
            let distinct = if low.number == high.number { 1 } else { 2 };
            kept.into_iter().take(distinct).map(move |sample| (sample.x, sample.values[at]))
        })
    }

    fn halve(&mut self) {
        let mut buckets = std::mem::take(&mut self.buckets).into_iter();
        while let Some((mut first, second)) = buckets.next().zip(buckets.next()) {
            for sample in [second.low, second.high] {
                first.offer(sample.number, sample.x, &sample.values);
            }
            self.buckets.push(first);
        }
        self.rows_per_bucket *= 2;
    }
}

impl Bucket {
    fn offer(&mut self, number: u64, x: f64, values: &[f64]) {
        let (lower, higher) = (values[0] < self.low.values[0], values[0] > self.high.values[0]);
        for (sample, beaten) in [(&mut self.low, lower), (&mut self.high, higher)] {
            if beaten || sample.values[0].is_nan() {
                (sample.number, sample.x) = (number, x);
                sample.values.copy_from_slice(values);
            }
        }
    }
}
