//! Who is producing abnormally.
//!
//! A day is set against the site's own usual curve by four features: more load, more load at night, another shape, and
//! a flatter curve. Each is measured in the site's own spread, once as it is and once less the median of its peers; the
//! smaller counts, so a cold day that moves a whole industry flags nobody. An isolation forest over that day's sites
//! turns the four into a score.
//!
//! A flagged day is left out of later baselines, so each day depends on those before it. The analysis therefore walks
//! from the panel's first day, and a day's answer does not depend on the period asked for. That costs a few
//! microseconds for each site and day in the panel, and 5 kB for each site.

mod evidence;
mod history;
mod peers;
mod results;
mod row;
mod walk;

pub use results::{Abnormal, Options};
pub use row::{Curves, FEATURE_NAMES, Features, PeerEvidence, Production, Reason, Row, Sums};
