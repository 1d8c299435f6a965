//! Who is producing abnormally.
//!
//! A day is set against the site's own usual curve by four features: more load, more load at night, another shape, and
//! a flatter curve. Each is measured in the site's own spread, once as it is and once less the median of its peers; the
//! smaller counts, so a cold day that moves a whole industry flags nobody. An isolation forest over that day's sites
//! turns the four into a score. Where the site has weather, its past days are first moved into today's.
//!
//! The usual curve follows a site's recent days, so the score says what is new. That alone would make a lasting anomaly
//! normal within two weeks. A site that was flagged is therefore also set against its unflagged days, and stays flagged
//! for as long as it departs from those.
//!
//! So each day depends on those before it. The analysis walks from 26 weeks before the day's half-year began, so a
//! day's answer does not depend on the period asked for. That costs a few microseconds for each site and day walked,
//! and 8 kB for each site.

mod departure;
mod evidence;
mod history;
mod peers;
mod results;
mod route;
mod row;
mod site_day;
mod stillness;
mod walk;
mod weather;

pub use results::{Abnormal, Options};
pub use row::{Curves, FEATURE_NAMES, Features, PeerEvidence, Production, Reason, Row, Sums};
