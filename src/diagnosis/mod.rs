//! Fault diagnosis.
