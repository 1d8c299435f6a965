//! The one reader of tables, as people and their programs save them.
//!
//! | To read | Use | With |
//! |---|---|---|
//! | features to learn from or to evaluate on | [`Features`] | [`FeatureOptions`], [`TableOptions`] |
//! | labelled cases, with their columns of names, groups and times | [`Cases`] | [`FeatureOptions`] |
//! | features to score, in flat memory | [`FeatureStream`] | [`TableOptions`] |
//! | a home's mains and appliances | [`Meter`] | [`MeterOptions`] |
//! | the load of many sites | [`read_loads`] | [`MeterOptions`] |
//! | how a table would be read | [`Preview`] | [`MeterOptions`] |
//! | anything else, by column name | [`Table`] | [`TableOptions`] |
//!
//! What a file leaves ambiguous is an error that names the file, the line and the option that settles it.
//!
//! The crate has five layers, and each imports only from those below it: `view`, `shape`, `layout`, `cell` and `source`.

mod cell;
mod layout;
mod limits;
mod shape;
mod source;
pub mod terminal;
mod view;

pub use layout::clock::Moment;
pub use layout::names;
pub use layout::options::{TableOptions, duration_ms, duration_text};
pub use layout::reader::Table;
pub use view::cases::{CaseColumns, Cases};
pub use view::features::{FeatureOptions, Features};
pub use view::loads::{SiteLoad, read_loads};
pub use view::meter::{Channels, Gridded, Meter};
pub use view::metering::MeterOptions;
pub use view::preview::{Preview, Purpose};
pub use view::scoring::FeatureStream;
pub use view::screening::note_impossible;
pub use view::times::{Span, Timing};
pub use view::timestamps::{Spelled, Timestamps};
pub use view::weather::{STATION, StationWeather, Weather, has_wall_times};
pub use view::when::When;

#[cfg(test)]
mod tests;
