//! The one reader of tables, as people and their programs save them.
//!
//! | To read | Use | With |
//! |---|---|---|
//! | features to learn from or to evaluate on | [`Features`] | [`FeatureOptions`], [`TableOptions`] |
//! | features to score, in flat memory | [`FeatureStream`] | [`TableOptions`] |
//! | a home's mains and appliances | [`Meter`] | [`MeterOptions`] |
//! | the load of many sites | [`read_loads`] | [`MeterOptions`] |
//! | anything else, by column name | [`Table`] | [`TableOptions`] |
//!
//! What a file leaves ambiguous is an error that names the file, the line and the option that settles it.

// From bytes to rows.
mod limits;
mod lines;
mod options;
mod records;
mod rows;
mod sheet;
mod source;

// From rows to typed cells.
mod clock;
mod column;
mod datetime;
mod layout;
pub mod names;
mod number;
mod reader;
mod sweep;
mod units;

// From cells to what each job needs.
mod daily;
mod features;
mod loads;
mod meter;
mod metering;
mod panel;
mod readings;
mod scoring;
mod survey;
mod timestamps;

pub use features::{FeatureOptions, Features};
pub use loads::{SiteLoad, read_loads};
pub use meter::{Channels, Gridded, Meter};
pub use metering::{MeterOptions, duration_ms, duration_text};
pub use options::TableOptions;
pub use reader::Table;
pub use scoring::FeatureStream;
pub use timestamps::Timestamps;

#[cfg(test)]
mod tests;
