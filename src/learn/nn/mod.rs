//! Small neural networks: dense layers, 3×3 convolutions, max pooling and dilated convolutions along a series, with
//! one backpropagation.
//!
//! A [`Network`] is an [`Architecture`] and one flat list of weights. A [`Trainer`] improves it a batch at a
//! time; the loss is the caller's, who gives its gradient with respect to the outputs.
//!
//! Every sum is taken in index order, in `f32`, with no fused multiply-add, so training and inference give the
//! same bits on every CPU, and a row gives the same bits alone as in a batch. A forward pass costs one
//! multiply-add per weight and position, and a training step three times that. A [`SeriesRunner`] runs a
//! trained network along a series in 16-bit integers, which is faster.
//!
//! ```
//! use gridlens::base::Rng;
//! use gridlens::learn::nn::{Architecture, Network, Optimizer, Trainer};
//!
//! // Learn y = |x|.
//! let (x, y) = ([-1.0, -0.5, 0.5, 1.0], [1.0, 0.5, 0.5, 1.0]);
//! let network = Network::random(&Architecture::mlp(1, &[8], 1), &mut Rng::new(1))?;
//! let mut trainer = Trainer::new(network, Optimizer::Adam, 0.0)?;
//! for _ in 0..500 {
//!     trainer.step(&x, 0.01, |outputs, gradient| {
//!         for row in 0..4 {
//!             gradient[row] = outputs[row] - y[row];
//!         }
//!     })?;
//! }
//! let network = trainer.into_network();
//! let mut scratch = vec![0.0; network.scratch_len(1)];
//! assert!((network.forward(&[-1.0], &mut scratch)[0] - 1.0).abs() < 0.05);
//! # Ok::<(), gridlens::Error>(())
//! ```

mod architecture;
mod image;
mod integer;
mod network;
mod product;
mod runner;
mod series;
mod trainer;

pub use architecture::{Activation, Architecture, Layer, Shape};
pub(crate) use integer::{IntegerMatrix, IntegerRows, Pair, to_pairs};
pub use network::Network;
pub use product::{add_product, add_transposed_product};
pub use runner::{SeriesRunner, SeriesSpace};
pub use series::SERIES_CHANNELS;
pub use trainer::{Optimizer, Trainer};
