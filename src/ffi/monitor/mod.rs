//! The monitor.

// The header follows the order of these groups.
mod model;

mod fit;

mod describe;

mod verdict;

mod run;
mod stream;

mod alarms;
