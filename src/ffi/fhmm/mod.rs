//! Load disaggregation.

pub(super) mod model;

mod fit;
mod series;

mod describe;

mod decode;
mod judge;

mod breakdown;
mod energy;

mod screen;

mod stream;
mod totals;

mod adapt;
