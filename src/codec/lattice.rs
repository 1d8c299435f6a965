//! The common step of a frame's samples.
//!
//! Cameras pad 12 or 14 bits to 16, so that every sample is a multiple of 16 or 4. Coding the multiples instead of the
//! samples saves those bits. Finding the step usually ends within a few samples, at 1.

use super::frame::Frame;

/// With fewer steps than this from the darkest sample to the brightest, a common step may be chance.
const FEWEST_STEPS: u16 = 8;

/// The values `phase + step × n`, with `phase < step`. The coder works on `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lattice {
    pub step: u16,
    pub phase: u16,
}

impl Lattice {
    /// Every value.
    pub const DENSE: Self = Self { step: 1, phase: 0 };

    /// The coarsest lattice through a frame's samples that is worth using at this bound.
    pub fn of(frame: &Frame, max_error: u16) -> Self {
        let first = frame.sample(0, 0, 0);
        let (mut step, mut low, mut high) = (0, first, first);
        for sample in frame.samples() {
            step = gcd(sample.abs_diff(first), step);
            if step == 1 {
                return Self::DENSE;
            }
            (low, high) = (low.min(sample), high.max(sample));
        }
        if step == 0 || (high - low) / step < FEWEST_STEPS {
            return Self::DENSE;
        }
        // The bound is rounded down to whole steps, which can narrow the bins by more than the lattice is worth.
        let (bin, lattice_bin) =
            (2 * u32::from(max_error) + 1, u32::from(step) * u32::from(2 * (max_error / step) + 1));
        if 4 * lattice_bin < 3 * bin { Self::DENSE } else { Self { step, phase: first % step } }
    }

    /// Whether a stream on this lattice can go on with a frame whose own lattice is `own`.
    pub fn suits(self, frame: &Frame, own: Self) -> bool {
        let holds = || self.step == 1 || frame.samples().all(|sample| sample % self.step == self.phase);
        own == self || (own.step <= self.step && holds())
    }

    /// The number of the highest point at or below `sample`.
    pub fn index(self, sample: u16) -> u16 {
        (sample - self.phase) / self.step
    }

    /// The value of point number `index`.
    pub fn value(self, index: u16) -> u16 {
        self.phase + self.step * index
    }
}

fn gcd(mut a: u16, mut b: u16) -> u16 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
