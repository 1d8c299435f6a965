//! Site profiling.
