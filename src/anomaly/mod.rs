//! Scores rows of any features by how strange they are, with an isolation forest.
//!
//! The forest is `anomaly` in Rust, and `iforest` in C, C++, Go, the tool and the manual. For alarms on a plant's
//! telemetry, use the [`monitor`], which also knows time and the relations between tags.
//!
//! Beside its trees, a [`Model`] keeps a threshold from its training scores and each column's range. The range is a
//! guard: trees only split within the data that they saw, so to them a value of 10⁹ is no stranger than the largest one
//! seen. Missing values (NaN) are allowed everywhere.
//!
//! [Impossible values](crate::base::screen) in the training rows are taken for missing ones, since they would hide real
//! anomalies. Scoring leaves nothing out: there an error code is an anomaly.
//!
//! ```
//! use gridlens::Control;
//! use gridlens::anomaly::{Model, Options, Reason};
//! use ndarray::{Array2, array};
//!
//! let usual = Array2::from_shape_fn((500, 2), |(row, column)| (row * (7 + column) % 31) as f64);
//! let model = Model::fit(usual.view(), &["volts", "amps"], &Options::default(), Control::NONE)?;
//! let verdicts = model.judge(array![[15.0, 15.0], [15.0, 1e9]].view(), Control::NONE)?;
//! assert_eq!(verdicts[0].reason, Reason::Ordinary);
//! assert_eq!(verdicts[1].reason, Reason::OutOfRange { column: 1 });
//! # Ok::<(), gridlens::Error>(())
//! ```

mod arrays;
mod calibration;
mod model;
pub mod monitor;
mod ranges;
mod stored;
mod totals;
mod trees;

pub use arrays::TreeArrays;
pub use model::{Model, Options, Reason, Verdict};
pub use totals::{Blame, SCORE_BINS, Totals};
