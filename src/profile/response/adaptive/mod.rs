//! The adaptive baseline: the usual load plus five corrections, with weights that each site learns from its own past.
//!
//! The order is replayed on the site's last 84 days without one, each from its own past. A ridge regression over those
//! days weighs the corrections, and its leave-one-out errors give the interval. `docs/baselines.md` has each step. Sums
//! over the reference days slide from one replayed day to the next, so a row costs some tens of microseconds.

mod controls;
mod departure;
mod estimate;
mod interval;
mod plan;
mod replay;
mod sliding;

pub(super) use controls::Controls;
pub(super) use estimate::{Borrowing, estimate};
pub(super) use plan::Plan;
