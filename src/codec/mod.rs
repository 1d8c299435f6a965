//! Image compression.
