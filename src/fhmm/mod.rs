//! Load disaggregation.
