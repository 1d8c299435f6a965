//! Image compression.

// The header follows this order.
mod frame;

mod model;

mod encoder;

mod packet;

mod decoder;

mod reader;

mod footage;

mod evaluate;
