//! Who complied with an order to cut load.
//!
//! A site's mean power on an ordered day is set against its own baseline: the weighted median of the same hours on its
//! recent days of the same class. Its grade follows from that cut alone, never from what its neighbours did. A
//! back-test of the baseline says whether the grade would survive the site's ordinary variation. The cost is a few
//! microseconds for each site and day.
//!
//! [`Method::Clusters`] also sorts each day's sites into kinds of response, by k-means on seven ratios.

mod grade;
mod judge;
mod portraits;
mod ratios;
mod reference;
mod results;
mod sums;

pub use grade::{Compliance, Grade, Note, Row};
pub use portraits::{Cluster, Trial};
pub use ratios::RATIO_NAMES;
pub use results::{Curves, Method, Options, Response};
pub use sums::Sums;
