//! Gradient-boosted trees on binned values, with squared, logistic and softmax loss.
//!
//! Rows are binned once, to a byte for each value, and any number of models can then be fitted to
//! them. Each round grows a tree for each output on histograms of the gradients. A round costs about
//! rows × features × log(leaves) small additions. Gradients and leaf values are summed as whole
//! numbers, so a model and its scores are the same on any CPU and any number of threads.
//!
//! ```
//! use gridlens::Control;
//! use gridlens::learn::boost::{self, Binning, Options, Target, Task};
//! use ndarray::Array2;
//!
//! let rows = Array2::from_shape_fn((500, 1), |(row, _)| row as f64);
//! let watts: Vec<f64> = (0..500).map(|row| if row < 200 { 0.0 } else { 1500.0 }).collect();
//!
//! let binning = Binning::fit(rows.view(), 63, Control::NONE)?;
//! let data = binning.bin(rows.view(), Control::NONE)?;
//! let task = Task::new(&data, Target::Values(&watts));
//! let model = boost::fit(&task, &Options::default(), Control::NONE)?.ensemble;
//!
//! let mut batch = vec![0.0; 500];
//! model.score(&data, &mut batch);
//! assert!((batch[400] - 1500.0).abs() < 1.0);
//!
//! let (mut bins, mut alone) = ([0], [0.0]);
//! binning.bin_row([400.0], &mut bins);
//! model.score_row(&bins, &mut alone);
//! assert_eq!(alone[0], batch[400]);
//! # Ok::<(), gridlens::Error>(())
//! ```

mod across;
mod bins;
mod booster;
mod cuts;
mod ensemble;
mod fit;
pub mod foreign;
mod grow;
mod histogram;
mod loss;
mod masked;
mod options;
mod split;
mod stored;
mod sweep;
mod task;
#[cfg(test)]
mod tests;
mod tree;
mod walk;

pub use bins::{BLOCK_ROWS, Binned, Binning, MOST_BINS, Source, StoredBinning};
pub use booster::Fitted;
pub use ensemble::Ensemble;
pub(crate) use fit::fit_scored;
pub use fit::{Stopping, Validated, fit, fit_validated};
pub use options::{Options, Size, Thresholds};
pub use stored::StoredEnsemble;
pub use task::{LARGEST_WEIGHT, Target, Task};
