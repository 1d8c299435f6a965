//! The panel: sites, their calendar, their orders and their load.

mod calendar;
mod date;
mod day;
mod marks;
mod readings;
mod series;
mod site;
mod store;
mod timeline;

pub(super) use calendar::DayClass;
pub use calendar::{DayKind, Weekend};
pub use date::Date;
pub use day::Curve;
pub(super) use day::{DayLoad, drawn, filled, mean_present};
pub use readings::Readings;
pub use site::{Order, Site};
pub use store::Panel;
