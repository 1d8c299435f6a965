//! Correction of the edge model by small neural networks.
//!
//! Each is a dilated convolutional network that sees 127 samples either way: mains, the time of day, the inputs, and the
//! edge model's estimates. It gives each appliance's likeliest power and its mean power. It needs no clear steps, so it
//! still works where a sample is an hour's average.
//!
//! There is one network for each [fold](super::folds) of the training data, and it is trained without that fold. So
//! each training day can test one of the networks that the model keeps. Together they take about 55,000 multiplications
//! a sample.

mod features;
mod heads;
mod networks;
mod remix;
mod scales;
mod train;

pub use networks::{Networks, REACH, Room, Verdict};
pub use scales::Scales;
pub use train::{COARSE_PERIOD_MS, Syllabus};
