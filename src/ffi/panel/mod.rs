//! Site profiling.

// The header follows the order of these groups.
mod fill;

mod response_rows;

mod response_options;

mod response;

mod response_trail;

mod abnormal_rows;

mod abnormal;
