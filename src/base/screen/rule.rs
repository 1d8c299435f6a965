//! Judges one reading against the span of its channel.

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use super::code::is_code;
use super::span::{EXPORT_SHARE, Extremes, REAL_STEP, Span};
use crate::base::stats::{known, long_quantile};
use crate::base::{Control, Result, ensure};

/// A petawatt. Larger power is impossible in any channel, and would overflow sums.
pub const LARGEST_POWER: f64 = 1e15;
/// A code may be a real reading up to this many times the span.
const CODE_MARGIN: f64 = 1.25;
/// A channel with too few values for a span says less of its reach, so a code must lie this many times further out.
const FEW_VALUES_CODE_MARGIN: f64 = REAL_STEP * REAL_STEP;
/// Far values on the way to zero are real if they are one in this many of a column's. Fewer are taken for dropouts.
const ROWS_PER_IDLE_ROW: usize = 200;
/// An idle machine's sensor reads zero to within this share of its usual value.
const IDLE_OFFSET: f64 = 0.05;
const ANYTHING: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// What a reading is, by its value alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// It is possible, or missing.
    Plain,
    /// It is power far beyond the span. A [`Sieve`](super::Sieve) decides by its neighbours.
    Far,
    /// It is impossible.
    Impossible,
}

/// A count of impossible readings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Impossible {
    /// How many there were.
    pub count: usize,
    /// The first of them, to show to a user.
    pub first: Option<f64>,
}

impl Impossible {
    /// Counts one more.
    pub fn add(&mut self, value: f64) {
        *self = self.and(Self { count: 1, first: Some(value) });
    }

    /// These and some later ones together.
    #[must_use]
    pub fn and(self, later: Self) -> Self {
        Self { count: self.count.saturating_add(later.count), first: self.first.or(later.first) }
    }
}

/// The bounds of one channel. Models store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    /// A code is impossible below the first and above the second.
    code_bounds: [f64; 2],
    /// Likewise, any value is far.
    far_bounds: [f64; 2],
    is_power: bool,
}

impl Default for Screen {
    fn default() -> Self {
        Self::NONE
    }
}

impl Screen {
    /// Keeps all power up to [`LARGEST_POWER`].
    pub const NONE: Self = Self { code_bounds: ANYTHING, far_bounds: [-LARGEST_POWER, LARGEST_POWER], is_power: true };

    /// The screen of a channel of power. `rating` is what the channel is known to be able to carry: a site's capacity,
    /// or the span of mains for a sub-meter.
    pub fn for_power(span: Span, rating: Option<f64>) -> Self {
        let rating = rating.filter(|&rating| rating > 0.0);
        let screen = match rating {
            _ if span.is_known => Self {
                code_bounds: [-CODE_MARGIN * span.below, CODE_MARGIN * span.above],
                far_bounds: [-REAL_STEP * span.below.max(EXPORT_SHARE * span.above), REAL_STEP * span.above],
                is_power: true,
            }
            .rated(rating),
            None => Self { code_bounds: few_values_code_bounds(span), ..Self::NONE },
            // With no span to say how much the channel exports, it may export all that it is rated for.
            Some(rating) => {
                let ([low, high], most) = (few_values_code_bounds(span), CODE_MARGIN * rating);
                let far_bounds = [-rating, REAL_STEP * rating];
                Self { code_bounds: [low.max(-most), high.min(most)], far_bounds, is_power: true }
            }
        };
        screen.within_largest()
    }

    /// The screen of a column of any measurements, whose centre is its median. No far value is kept, except those of
    /// a machine that is often idle.
    pub fn for_column(column: ArrayView1<f64>, control: &Control) -> Result<Self> {
        let mut present = known(column)?;
        let mut extremes = Extremes::of(present.iter().copied(), control)?;
        if extremes.has_code() {
            present.retain(|&value| !is_code(value));
        }
        let centre = long_quantile(&mut present, 0.5, control)?;
        let span @ Span { below, above, is_known } = extremes.span(centre, false);
        if !is_known {
            return Ok(Self { code_bounds: few_values_code_bounds(span), far_bounds: ANYTHING, is_power: false });
        }
        let reach = REAL_STEP * below.max(above);
        let [low, high] = [centre - reach, centre + reach];
        // A machine that is idle reads zero, or its sensor's small offset, however steady it is when it runs.
        let idle = [low.min(-IDLE_OFFSET * centre.abs()), high.max(IDLE_OFFSET * centre.abs())];
        let mut idle_rows = 0;
        control.walk(&present, |value| {
            idle_rows += usize::from((idle[0]..=idle[1]).contains(value) && !(low..=high).contains(value));
        })?;
        Ok(Self {
            code_bounds: [centre - CODE_MARGIN * below, centre + CODE_MARGIN * above],
            far_bounds: if idle_rows * ROWS_PER_IDLE_ROW >= present.len() { idle } else { [low, high] },
            is_power: false,
        })
    }

    /// The same screen of power, for a channel that is known to be able to carry `rating`.
    #[must_use]
    pub fn rated(self, rating: Option<f64>) -> Self {
        let ([low, high], reach) = (self.far_bounds, REAL_STEP * rating.unwrap_or(0.0));
        Self { far_bounds: [low.min(-EXPORT_SHARE * reach), high.max(reach)], ..self }.within_largest()
    }

    /// The screen that keeps whatever either of two does.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        let wider = |one: [f64; 2], other: [f64; 2]| [one[0].min(other[0]), one[1].max(other[1])];
        let code_bounds = wider(self.code_bounds, other.code_bounds);
        Self { code_bounds, far_bounds: wider(self.far_bounds, other.far_bounds), ..self }
    }

    /// The same screen of power, for readings in a unit that is `scale` times as large.
    #[must_use]
    pub fn in_unit(self, scale: f64) -> Self {
        let [code_bounds, far_bounds] = [self.code_bounds, self.far_bounds].map(|ends| ends.map(|end| end / scale));
        Self { code_bounds, far_bounds, ..self }.within_largest()
    }

    /// The larger of the upper span and the rating of a channel of power. That of mains is the rating of a sub-meter.
    pub fn reach(&self) -> f64 {
        self.far_bounds[1] / REAL_STEP
    }

    /// Judges a reading by its value alone.
    #[inline]
    pub fn judge(&self, value: f64) -> Verdict {
        self.judge_as(value, value)
    }

    /// Judges a reading, such as one of energy, that stands for a power of `size`.
    #[inline]
    pub fn judge_as(&self, reading: f64, size: f64) -> Verdict {
        let is_outside = |[low, high]: [f64; 2]| size < low || size > high;
        if is_outside(self.code_bounds) && is_code(reading) {
            Verdict::Impossible
        } else if !is_outside(self.far_bounds) {
            Verdict::Plain
        } else if self.is_power && size.abs() <= LARGEST_POWER {
            Verdict::Far
        } else {
            Verdict::Impossible
        }
    }

    /// Whether readings lie within both pairs of bounds or are missing, which makes them plain.
    #[inline]
    pub(super) fn is_within_bounds(&self, readings: impl Iterator<Item = f64>) -> bool {
        let (low, high) = (self.code_bounds[0].max(self.far_bounds[0]), self.code_bounds[1].min(self.far_bounds[1]));
        !readings.fold(false, |is_outside, value| is_outside | (value < low) | (value > high))
    }

    /// Refuses a stored screen of power that no readings could have led to.
    pub fn checked(self) -> Result<Self> {
        let holds_zero = |[low, high]: [f64; 2]| low <= 0.0 && 0.0 <= high;
        let sound = self.is_power && holds_zero(self.code_bounds) && holds_zero(self.far_bounds);
        ensure!(sound && self == self.within_largest(), Corrupt, "the bounds of possible readings are damaged");
        Ok(self)
    }

    fn within_largest(self) -> Self {
        Self { far_bounds: self.far_bounds.map(|bound| bound.clamp(-LARGEST_POWER, LARGEST_POWER)), ..self }
    }
}

/// A channel that has nothing but zeros and codes may be a switch that reads full scale, so it keeps them.
fn few_values_code_bounds(Span { below, above, .. }: Span) -> [f64; 2] {
    if below + above > 0.0 { [-FEW_VALUES_CODE_MARGIN * below, FEW_VALUES_CODE_MARGIN * above] } else { ANYTHING }
}
