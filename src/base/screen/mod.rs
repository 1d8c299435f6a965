//! Finds impossible readings: the error codes that devices send, and values far beyond all that a channel really does.
//!
//! An impossible reading becomes a missing one, and is counted. It is never clipped. Screen readings before they are
//! averaged, since an average hides a code.
//!
//! 1. [`Extremes`] takes a channel's readings and gives its [`Span`]: how far it really goes.
//! 2. A [`Screen`] is made from that span. It judges a [code](is_code) beyond 1.25 times the span to be impossible, and
//!    any other value to be *far* beyond 4 times the span or the channel's rating.
//! 3. In a table's column, a far value is impossible. Far power is kept if it moves as a load does, which a [`Sieve`]
//!    decides from the two readings on each side.
//!
//! [`Screen::find`] and [`Screen::cleaned`] do the last two steps for a whole series, and [`cleaned_columns`] for a
//! table. Energy and registers are screened by [the resampler](super::resample). Each step takes a few nanoseconds for
//! a reading, in constant memory.
//!
//! ```
//! use gridlens::Control;
//! use gridlens::base::screen::{Extremes, Screen};
//!
//! // A home of 100 to 3,000 W, with a code, a lone spike, and a charger of 22 kW that is real.
//! let mut watts: Vec<f64> = (0..3000).map(|minute| 100.0 + (minute * 37 % 2900) as f64).collect();
//! watts[10] = 65_535.0;
//! watts[20] = 123_456.0;
//! watts[30..33].copy_from_slice(&[22_010.0, 21_990.0, 22_030.0]);
//!
//! let span = Extremes::of(watts.iter().copied(), Control::NONE)?.power_span();
//! let (cleaned, impossible) = Screen::for_power(span, None).cleaned(&watts, Control::NONE)?;
//! assert_eq!((impossible.count, impossible.first), (2, Some(65_535.0)));
//! assert!(cleaned[10].is_nan() && cleaned[20].is_nan() && cleaned[30] == 22_010.0);
//! # Ok::<(), gridlens::Error>(())
//! ```

mod batch;
mod code;
mod latest;
mod rule;
mod sieve;
mod span;

pub use batch::cleaned_columns;
pub use code::is_code;
pub use latest::SPAN_DAYS;
pub use rule::{Impossible, LARGEST_POWER, Screen, Verdict};
pub use sieve::Sieve;
pub use span::{Extremes, Span};
