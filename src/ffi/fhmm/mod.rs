//! Load disaggregation.

pub(super) mod model;

mod fit;

mod describe;

mod decode;
mod judge;

mod breakdown;

mod screen;

mod stream;

mod adapt;
