use gridlens::profile::response::{Grade, Method, Options, Response};

use crate::simulated::{assert_near, noisy_shifts, order, panel, respond, shifts};

/// Wednesday, 3 March.
const DAY: i32 = 58;

fn portray(n_sites: usize, kw: impl Fn(usize, i32, i32) -> f64) -> Response {
    let options = Options { method: Method::Clusters, ..Options::default() };
    respond(&mut panel(n_sites, DAY + 1, kw), order(DAY, DAY, 0.5), &options)
}

#[test]
fn three_kinds_of_response_make_three_clusters() {
    let kept = [0.2, 0.65, 1.0];
    let response =
        portray(90, |site, day, hour| noisy_shifts(site, day, hour) * if day == DAY { kept[site % 3] } else { 1.0 });
    let clusters: Vec<_> = response.clusters().iter().map(|cluster| (cluster.sites, cluster.grade)).collect();
    assert_eq!(clusters, [(30, Grade::Full), (30, Grade::Partial), (30, Grade::None)]);
    assert!(response.rows().iter().all(|row| row.cluster == Some(row.site % 3)));
    let tried: Vec<_> = response.trials().iter().map(|trial| (trial.k, trial.chosen)).collect();
    assert_eq!(tried, (2..=10).map(|k| (k, k == 3)).collect::<Vec<_>>());
}

#[test]
fn on_a_day_when_nobody_cut_no_cluster_complies() {
    let response = portray(60, noisy_shifts);
    assert!(response.clusters().len() > 1 && response.rows().iter().all(|row| row.grade == Grade::None));
}

#[test]
fn ratios_that_repeat_an_earlier_one_are_screened_out() {
    let response = portray(4, |site, day, hour| shifts(day, hour) * if day == DAY && site < 2 { 0.5 } else { 1.0 });
    let centre = response.clusters()[0].centre;
    // The three days before are a Sunday, a Monday and a Tuesday.
    assert_near(centre[0], 60.0 / ((40.0 + 120.0 + 120.0) / 3.0));
    assert!(centre[1..].iter().all(|ratio| ratio.is_nan()));
}

#[test]
fn one_site_is_its_own_cluster_and_a_dead_meter_joins_none() {
    let response = portray(2, |site, day, hour| shifts(day, hour) * if day == DAY { [0.3, 0.0][site] } else { 1.0 });
    let rows: Vec<_> = response.rows().iter().map(|row| (row.grade, row.cluster)).collect();
    assert_eq!(rows, [(Grade::Full, Some(0)), (Grade::NoData, None)]);
}
