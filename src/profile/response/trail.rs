//! The curves and days behind a row, from which its baseline can be added up again.

use super::adaptive::Borrowing;
use super::case::{Case, Corrections, ReferenceDay};
use super::judge::{Judge, Judged};
use super::options::Estimator;
use crate::base::{Result, ensure};
use crate::profile::panel::{Curve, Date, Panel, Time, mean_present};

/// One interval under an order. A number that could not be found is NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// Its start. Where the clocks go back, two points have the same.
    pub time: Time,
    /// What the site drew. It is NaN too where the reading is taken for the meter's doing.
    pub load_kw: f64,
    /// The usual load plus the corrections.
    pub baseline_kw: f64,
    /// The weighted mean of the reference days that have a reading at this time of day. For the median baseline, their
    /// weighted median.
    pub usual_kw: f64,
    /// What the baseline adds to that.
    pub corrections: Corrections,
}

/// The audit trail of one row. Over the points that have a load, the means are the row's load and baseline.
#[derive(Clone, Debug, PartialEq)]
pub struct Trail {
    /// The length of an interval.
    pub interval_minutes: i32,
    /// The intervals under the order, in order of time.
    pub points: Vec<Point>,
    /// The days that the baseline rests on, oldest first.
    pub days: Vec<ReferenceDay>,
    /// The start and the load of every interval of the row's day, which show what led up to the order and followed it.
    pub day_kw: Vec<(Time, f64)>,
}

impl From<Judged> for Trail {
    fn from(Judged { row, today, mut estimate, minutes }: Judged) -> Self {
        let midnight = Time::midnight(row.date);
        let points = today.ordered.iter().map(|interval| {
            let cell = (interval.minute / minutes) as usize;
            let ((usual_kw, corrections), baseline_kw) = (estimate.parts(cell), estimate.kw(cell));
            Point { time: midnight + interval.minute, load_kw: interval.kw.into(), baseline_kw, usual_kw, corrections }
        });
        let points = points.collect();
        estimate.days.reverse();
        let day_kw = today.all.iter().map(|interval| (midnight + interval.minute, interval.kw.into())).collect();
        Self { interval_minutes: minutes, points, days: estimate.days, day_kw }
    }
}

/// A site's day beside its baseline, by the hour.
#[derive(Clone, Debug, PartialEq)]
pub struct Curves {
    /// What it drew.
    pub load: Curve,
    /// Its baseline under the default options; NaN outside the ordered hours, and when it has too few reference days.
    pub baseline: Curve,
}

impl Curves {
    /// The curves of a site on an ordered day. [`Response::trail`](super::Response::trail) has each interval, for any
    /// options.
    pub fn of(panel: &Panel, site: usize, date: Date) -> Result<Self> {
        let n_sites = panel.sites().len();
        ensure!(site < n_sites, InvalidArgument, "site {site} is not among the panel's {n_sites}");
        let (id, cases) = (&panel.sites()[site].id, Case::all_on(panel, site, date));
        ensure!(!cases.is_empty(), InvalidArgument, "site {id:?} is under no order on {date}");
        let (mut judge, mut baseline_kw) = (Judge::new(panel, Estimator::Adaptive, false, date), Vec::new());
        for case in &cases {
            case.check_edges(panel)?;
            let Judged { estimate, minutes, .. } = judge.judge(case, Borrowing::None)?;
            baseline_kw.extend(
                case.hours.cells(minutes).flatten().map(|cell| (cell * minutes as usize / 60, estimate.kw(cell))),
            );
        }
        let of_hour = |hour| baseline_kw.iter().filter(move |&&(own, _)| own == hour).map(|&(_, kw)| kw);
        Ok(Self {
            load: panel.day(site, date).curve,
            baseline: std::array::from_fn(|hour| mean_present(of_hour(hour)) as f32),
        })
    }
}
