//! The lowest layer of the library: errors, limits, threads, memory, names, the file envelope, screening and
//! resampling. Every learner and job builds on it.

mod columns;
mod control;
pub mod envelope;
mod error;
pub mod limits;
pub mod memory;
pub mod names;
mod pool;
pub mod resample;
mod rng;
pub mod screen;
mod section;
mod simd;
mod sort;
pub mod stats;
pub mod time;
pub mod units;
mod view;

pub(crate) use columns::{Columns, IGNORED_COLUMNS};
pub use control::Control;
pub use error::{Error, ErrorKind, Result};
pub(crate) use error::{ensure, fail};
pub use names::Names;
pub(crate) use pool::on_worker;
#[cfg(target_os = "linux")]
pub(crate) use pool::{Join, Worker};
pub use rng::Rng;
pub(crate) use simd::{as_baseline, dispatch, higher, is_512_bits_wide, prefetch, shuffles_bytes};
pub use sort::{sort, sort_few, sort_places};
pub use view::values;
