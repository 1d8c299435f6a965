//! Site profiling.

// The header follows the order of these groups.
mod fill;

mod response_rows;

mod response;

mod abnormal_rows;

mod abnormal;
