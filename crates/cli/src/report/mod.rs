//! The kit for `--report`: one self-contained HTML page, with inline SVG and no script.
//!
//! ```text
//! let mut page = Page::new("Disaggregation", path.display());
//! page.facts(&summary).heading("Power");
//! page.figure(
//!     Chart::new("Mains and appliances", Axis::time("Time"), Axis::new("Power (W)"))
//!         .area("fridge", Color::nth(0), fridge)
//!         .line("mains", Color::INK, mains),
//! );
//! page.table(&listing).save(output)?;
//! ```
//!
//! Text enters a page only through the `html!` macro, which escapes it. Long series are thinned to their extremes, and
//! a page leaves out what would take it past 5 MB and says so.

mod axis;
mod chart;
mod color;
mod decimate;
mod figure;
mod html;
mod page;
mod path;
mod small;
#[cfg(test)]
mod tests;

pub use axis::Axis;
pub use chart::Chart;
pub use color::Color;
pub use decimate::Decimator;
pub use figure::Figure;

pub use page::Page;
pub use small::{Bars, badge, heat_map, sparkline};
