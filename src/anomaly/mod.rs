//! Isolation-forest scores.
