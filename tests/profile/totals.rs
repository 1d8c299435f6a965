//! Whether sites complied or were flagged, by group.

use gridlens::profile::GroupBy;
use gridlens::profile::response::Compliance::{Complied, Failed, NotJudged};
use gridlens::profile::response::Options;

use crate::simulated::{assert_near, find, noisy_shifts, order, panel, respond, shifts};

/// A Wednesday with eight weeks before it.
const DAY: i32 = 58;

#[test]
fn a_site_complied_only_if_every_day_was_judged_and_full() {
    // What each site keeps of its usual 120 kW on two days on which it may keep half.
    let kept = [[0.2, 0.4], [f64::NAN, 0.4], [f64::NAN, 0.7], [1.0, 0.7]];
    let kw =
        |site: usize, day, hour| shifts(day, hour) * if day >= DAY { kept[site][(day - DAY) as usize] } else { 1.0 };
    let response = respond(&mut panel(4, DAY + 2, kw), order(DAY, DAY + 1, 0.5), &Options::default());
    let sums = |by| response.totals(by).unwrap().into_iter().map(|total| total.sums);

    let sites: Vec<_> = sums(GroupBy::Site).map(|sums| (sums.compliance(), sums.worst_row)).collect();
    assert_eq!(sites, [(Complied, 4), (NotJudged, 1), (Failed, 6), (Failed, 3)]);
    assert_near(response.rows()[3].excess_kw(), 60.0);

    let counts =
        |by| sums(by).map(|sums| [Complied, NotJudged, Failed].map(|of| sums.sites_with(of))).collect::<Vec<_>>();
    assert_eq!(counts(GroupBy::All), [[1, 1, 2]]);
    assert_eq!(counts(GroupBy::Day), [[1, 2, 1], [2, 0, 2]]);
    assert_eq!(counts(GroupBy::Region), [[0, 1, 0], [0, 0, 1], [1, 0, 1]]);
    assert_near(sums(GroupBy::All).next().unwrap().saved_kwh(), (0.8 + 0.6 + 0.6 + 0.3 + 0.3) * 120.0 * 24.0);
}

#[test]
fn a_site_that_is_flagged_twice_counts_once() {
    let kw = |site, day, hour| noisy_shifts(site, day, hour) * if site == 5 && day >= DAY { 2.0 } else { 1.0 };
    let found = find(&panel(12, DAY + 2, kw), DAY, DAY + 1);
    let all = &found.totals(GroupBy::All).unwrap()[0].sums;
    assert_eq!((all.sites, all.sites_flagged, all.abnormal), (12, 1, 2));
    let strangest = &found.rows()[all.strangest_row.unwrap()];
    assert_eq!((strangest.site, Some(strangest.score)), (5, all.top_score));
    assert!(found.totals(GroupBy::Day).unwrap().iter().all(|day| (day.sums.sites, day.sums.sites_flagged) == (12, 1)));
}
