//! Puts meter readings on a regular grid.
//!
//! Readings become stretches of constant power, and a cell of the grid is their time-weighted mean. A cell that is
//! less than half covered is missing (NaN). [`resample`] takes readings in any order; a [`Resampler`] takes them as
//! they come, in constant memory, and gives the same bits.
//!
//! [Impossible readings](super::screen) are taken for missing ones first. A batch is screened by its own span, and a
//! [`Resampler`] by the screen that it is given. Energy and registers are judged by the power that they imply.
//!
//! ```
//! use gridlens::base::resample::{Grid, Options, resample};
//!
//! // 100 W for 15 s, then 500 W: the first minute averages 400 W.
//! let (times_ms, watts) = ([60_000, 0, 15_000], [20.0, 100.0, 500.0]);
//! let grid = Grid::covering(&times_ms, 60_000, &Options::default())?;
//! assert_eq!(resample(&times_ms, &watts, grid, &Options::default())?, [400.0, 20.0]);
//! # Ok::<(), gridlens::Error>(())
//! ```

mod batch;
mod cells;
mod days;
mod options;
mod register;
mod screening;
mod stream;

pub use batch::{Grid, resample, resample_into, screen, usual_interval_ms};
pub use cells::Run;
pub use days::resample_by_days;
pub use options::{Options, Quantity, Stamp, check_period, check_reading, check_time};
pub use screening::{PowerSurvey, Screening, is_repeat};
pub use stream::Resampler;
