//! Load disaggregation.

pub(super) mod model;

mod fit;

mod describe;

mod decode;
mod judge;

mod breakdown;

mod stream;

mod adapt;
