//! The common step of a frame's samples.
//!
//! Cameras pad 12 or 14 bits to 16, so that every sample is a multiple of 16 or 4. Coding the multiples instead of the
//! samples saves those bits. Finding the step usually ends within a few samples, at 1. In a 16-bit frame, a few stray
//! samples may be off the step; they are listed apart.

use super::frame::{Frame, PixelFormat};

/// With fewer steps than this from the darkest sample to the brightest, a common step may be chance.
const FEWEST_STEPS: u16 = 8;
/// At most one sample in this many may be a stray.
const SAMPLES_PER_STRAY: usize = 100;
/// What a stray costs in its list, and in the worse prediction around it.
const STRAY_BITS: f64 = 32.0;
/// A stray this many pixels from the last, and this many bins from its neighbour, is a spike. One costs less in the
/// list than among the predicted samples. Any other may be real detail, which costs far more there.
const SPIKE_DISTANCE: u16 = 8;
/// A stream stays on its lattice until strays are this many times past what it would start with.
const PATIENCE: usize = 2;
/// The step is guessed at this many places. With 1 % of strays, most places have none.
const PLACES: usize = 16;
/// A stray spoils two tries, one with each of its changes. This many get past one and still soon give up on dense samples.
const TRIES: usize = 4;
/// A guess is the common divisor of this many changes, which share a further one by chance once in 250 times.
const CHANGES_PER_GUESS: usize = 8;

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
        let exact = Self::through_all(frame, max_error);
        if frame.geometry().format() != PixelFormat::Grey16 {
            return exact;
        }
        let guesses: [Self; PLACES] = std::array::from_fn(|place| Self::guess(frame, place));
        let (mut best, mut most_saved) = (exact, 0.0);
        for (place, &guess) in guesses.iter().enumerate() {
            if !guesses[..place].contains(&guess)
                && let Some(fit) = guess.fit(frame, exact.step.max(2 * max_error + 1), 1)
                && fit.steps >= FEWEST_STEPS
                && fit.saved_bits > most_saved
            {
                (best, most_saved) = (guess, fit.saved_bits);
            }
        }
        best
    }

    /// As [`Lattice::of`], without strays.
    fn through_all(frame: &Frame, max_error: u16) -> Self {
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

    /// The lattice through the first run of changes that has one, in one part of a 16-bit frame.
    fn guess(frame: &Frame, place: usize) -> Self {
        let (width, pixels) = (frame.geometry().width(), frame.geometry().pixels());
        let part = pixels * place / PLACES..pixels * (place + 1) / PLACES;
        let (left, top) = (part.start % width, part.start / width);
        let rows = (top..frame.geometry().height()).flat_map(|y| frame.row(y).as_chunks().0);
        let mut samples = rows.skip(left).take(part.len()).map(|&bytes| u16::from_ne_bytes(bytes)).peekable();
        let (mut before, mut step, mut changes, mut tries) = (frame.sample(left, top, 0), 0, 0, 0);
        while let Some(sample) = samples.next() {
            // A lone sample in a flat area is more likely a stray than a step.
            if sample != before && samples.peek() != Some(&before) {
                (step, before, changes) = (gcd(sample.abs_diff(before), step), sample, changes + 1);
                if step == 1 {
                    (step, changes, tries) = (0, 0, tries + 1);
                }
                if changes == CHANGES_PER_GUESS || tries == TRIES {
                    break;
                }
            }
        }
        if step == 0 { Self::DENSE } else { Self { step, phase: before % step } }
    }

    /// How this lattice serves a 16-bit frame that would otherwise be coded in bins of `bin` counts. `None` if it is
    /// no coarser than those, or the strays pass `slack` times their limit or their worth.
    fn fit(self, frame: &Frame, bin: u16, slack: usize) -> Option<Fit> {
        if self.step <= bin {
            return None;
        }
        let most_strays = slack * frame.geometry().pixels() / SAMPLES_PER_STRAY;
        let (mut strays, mut spikes, mut since_stray) = (0, 0, u16::MAX);
        let (mut changes, mut before, mut low, mut high) = (0u32, None, u16::MAX, 0);
        for sample in frame.samples() {
            if self.holds(sample) {
                changes += u32::from(before.replace(sample).is_some_and(|before| before != sample));
                (low, high, since_stray) = (low.min(sample), high.max(sample), since_stray.saturating_add(1));
            } else if strays == most_strays {
                return None;
            } else {
                let is_far = before.is_some_and(|before| before.abs_diff(sample) / bin >= SPIKE_DISTANCE);
                spikes += usize::from(is_far && since_stray >= SPIKE_DISTANCE);
                (strays, since_stray) = (strays + 1, 0);
            }
        }
        // A flat area is on every lattice and costs nothing on any, so only changes count.
        let gained_bits = f64::from(changes) * libm::log2(f64::from(self.step) / f64::from(bin));
        let saved_bits = gained_bits - STRAY_BITS * (strays - spikes) as f64 / slack as f64;
        (saved_bits > 0.0).then(|| Fit { saved_bits, steps: (high - low) / self.step })
    }

    /// Whether a stream on this lattice can go on with a frame whose own lattice is `own`.
    pub fn suits(self, frame: &Frame, own: Self, max_error: u16) -> bool {
        let holds_all = || self.step == 1 || frame.samples().all(|sample| self.holds(sample));
        let holds_most = || {
            frame.geometry().format() == PixelFormat::Grey16 && self.fit(frame, 2 * max_error + 1, PATIENCE).is_some()
        };
        own == self || (own.step <= self.step && (holds_all() || holds_most()))
    }

    /// Whether `sample` is one of the values.
    pub fn holds(self, sample: u16) -> bool {
        sample % self.step == self.phase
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

struct Fit {
    saved_bits: f64,
    /// From the darkest sample on the lattice to the brightest.
    steps: u16,
}

fn gcd(mut a: u16, mut b: u16) -> u16 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
