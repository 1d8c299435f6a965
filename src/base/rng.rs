//! Seeded random numbers that are the same on every platform.

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::Rng as _;

use super::error::Result;
use super::memory;

/// A PCG generator.
#[derive(Clone, Debug)]
pub struct Rng(Pcg64Mcg);

impl Rng {
    /// The generator for a seed.
    pub fn new(seed: u64) -> Self {
        Self::for_item(seed, 0)
    }

    /// The generator of one work item, so that its numbers do not depend on the thread that takes it.
    pub fn for_item(seed: u64, item: u64) -> Self {
        let high = scramble(scramble(seed) ^ item);
        Self(Pcg64Mcg::new(u128::from(high) << 64 | u128::from(scramble(high ^ seed))))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A whole number in `0..n`, or 0 when `n` is 0. The bias is under n / 2⁶⁴.
    #[inline]
    pub fn below(&mut self, n: usize) -> usize {
        ((u128::from(self.bits()) * n as u128) >> 64) as usize
    }

    /// A number in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A number between `low` and `high`.
    #[inline]
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.unit()
    }

    /// A standard normal number, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.unit())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.unit())
    }

    /// `count` distinct numbers in `0..n`, ascending; all of them when `count` is more. The cost follows `count`.
    ///
    /// ```
    /// let sample = gridlens::base::Rng::new(1).sample(1000, 100)?;
    /// assert!(sample.len() == 100 && sample.is_sorted_by(|a, b| a < b) && sample[99] < 1000);
    /// # Ok::<(), gridlens::Error>(())
    /// ```
    pub fn sample(&mut self, n: usize, count: usize) -> Result<Vec<usize>> {
        let mut sample = memory::with_capacity(count.min(n))?;
        if count > n / 4 {
            for number in 0..n {
                if self.below(n - number) < count - sample.len() {
                    sample.push(number);
                }
            }
            return Ok(sample);
        }
        // Few draws repeat, so a round or two replaces them.
        while sample.len() < count {
            sample.resize_with(count, || self.below(n));
            sample.sort_unstable();
            sample.dedup();
        }
        Ok(sample)
    }

    /// Puts the items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

/// The SplitMix64 step, which sends neighbouring seeds far apart.
fn scramble(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ (value >> 31)
}
