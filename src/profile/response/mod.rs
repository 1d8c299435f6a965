//! Who complied with an order to cut load, and how much energy that saved.
//!
//! A site's mean power in the ordered hours is set against its own [`Baseline`]: what it would have drawn without the
//! order. Its grade follows from that cut alone. The baseline is tested on the site's past days, which gives the saving a
//! 90 % interval and says whether the grade would survive the site's ordinary variation. [`Response::trail`] gives what
//! an auditor needs to add a baseline up again. The cost is some tens of microseconds for each row.
//!
//! [`Method::Clusters`] also sorts each day's sites into kinds of response, by k-means on seven ratios.

mod adaptive;
mod case;
mod faults;
mod grade;
mod grading;
mod habits;
mod judge;
mod market;
mod median;
mod options;
mod past;
mod portraits;
mod ratios;
mod results;
mod sums;
mod today;
mod trail;

pub use case::{Corrections, ReferenceDay};
pub use grade::{Compliance, Grade, Note, Row};
pub use market::RuleOptions;
pub use options::{Baseline, Method, Options};
pub use portraits::{Cluster, Trial};
pub use ratios::RATIO_NAMES;
pub use results::Response;
pub use sums::Sums;
pub use trail::{Curves, Point, Trail};
