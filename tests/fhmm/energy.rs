//! Energy for a bill: its sums, its intervals, long runs, and what is refused.

use std::ops::Range;

use gridlens::base::Rng;
use gridlens::base::time::DAY_MS;
use gridlens::fhmm::{Bill, Inputs, Method, Model, Stream, StreamOptions, Visibility};
use gridlens::{Control, ErrorKind::*, Result};

use crate::simulated::*;

const DAY: usize = 1440;

pub fn bills(model: &Model, mains: &[f64], periods_ms: &[Range<i64>]) -> Result<Vec<Bill>> {
    model.energy(mains, &Inputs::starting_at(0), MINUTE_MS, periods_ms, Control::NONE)
}

fn days(count: i64) -> Vec<Range<i64>> {
    (0..count).map(|day| day * DAY_MS..(day + 1) * DAY_MS).collect()
}

fn kwh(watts: impl IntoIterator<Item = f64>) -> f64 {
    watts.into_iter().filter(|watts| !watts.is_nan()).sum::<f64>() / 60_000.0
}

#[test]
fn days_are_near_the_truth_and_most_of_their_intervals_hold_it() {
    let unseen = home(2, 14 * DAY);
    let found = bills(&REFINED, &unseen.mains, &days(14)).unwrap();
    let (mut held, mut errors, mut widths) = (0, 0.0, 0.0);
    for (day, bill) in found.iter().enumerate() {
        for (column, said) in bill.appliances.iter().enumerate() {
            let truth = kwh((0..DAY).map(|minute| unseen.appliances[(day * DAY + minute, column)]));
            held += usize::from((said.low_kwh..=said.high_kwh).contains(&truth));
            (errors, widths) =
                (errors + (said.kwh / truth - 1.0).abs(), widths + (said.high_kwh - said.low_kwh) / truth);
        }
    }
    // These networks have hardly been trained. They disagree, which widens the intervals.
    assert!(held >= 38 && errors / 42.0 < 0.1 && widths / 42.0 < 1.0, "{held}, {errors}, {widths}");
    assert_eq!(REFINED.trial_days(), 6.25);
    assert_eq!(REFINED.trial_score(1).unwrap().visibility, Visibility::Clear);
}

#[test]
fn parts_add_up_to_the_whole_and_to_mains_and_a_gap_lowers_the_coverage() {
    let mut mains = home(2, 2 * DAY).mains;
    mains[100..460].fill(f64::NAN);
    // The second cut lies within a sample, and the last period runs past the series.
    let parts = [DAY_MS..DAY_MS + 90_000, 0..DAY_MS, DAY_MS + 90_000..4 * DAY_MS];
    let parts = bills(&REFINED, &mains, &parts).unwrap();
    let whole = &bills(&REFINED, &mains, std::slice::from_ref(&(0..4 * DAY_MS))).unwrap()[0];
    for column in 0..3 {
        let sum: f64 = parts.iter().map(|bill| bill.appliances[column].kwh).sum();
        assert!((sum - whole.appliances[column].kwh).abs() < 1e-9);
    }
    assert_eq!([parts[0].coverage, parts[1].coverage, whole.coverage], [1.0, 0.75, 1.75 / 4.0]);
    let appliances: f64 = whole.appliances.iter().map(|own| own.kwh).sum();
    assert!(
        (whole.mains_kwh - kwh(mains)).abs() < 1e-4 && (appliances + whole.other.kwh - whole.mains_kwh).abs() < 1e-9
    );
}

#[test]
fn an_exact_circuit_is_billed_exactly() {
    let unseen = circuit(2, DAY);
    let bill = &bills(&circuit(1, 5 * DAY).fit(Method::Auto).unwrap(), &unseen.mains, &days(1)).unwrap()[0];
    for (said, truth) in bill.appliances.iter().zip(unseen.appliances.columns()) {
        assert!(
            (said.kwh - kwh(truth.to_vec())).abs() < 1e-9 && said.high_kwh - said.low_kwh < 0.1 * said.kwh,
            "{said:?}"
        );
    }
}

#[test]
fn a_heater_that_runs_for_days_stays_on_in_a_batch_a_bill_and_a_live_stream() {
    let rng = &mut Rng::new(1);
    let heater = load(rng, 10 * DAY, 500, &[(2000.0, 120)]);
    let model = house(rng, &[heater]).fit(Method::Edges).unwrap();
    let running = 2 * DAY..6 * DAY;
    let heater =
        (0..7 * DAY).map(|minute| (2000.0 + 20.0 * rng.normal()) * f64::from(running.contains(&minute))).collect();
    let mains = house(rng, &[heater]).mains;

    let settled = model.decode(&mains, MINUTE_MS, Control::NONE).unwrap().watts.column(0).to_vec();
    let mut stream = Stream::new(&model, &StreamOptions { live_only: true, ..StreamOptions::default() }).unwrap();
    let live = |(minute, &watts)| {
        stream.push(minute * MINUTE_MS, watts).unwrap();
        stream.live().unwrap().estimates[0].watts
    };
    for said in [settled, (0..).zip(&mains).map(live).collect()] {
        let of_day = |day: usize| kwh(said[day * DAY..][..DAY].iter().copied());
        assert!((of_day(5) - 48.0).abs() < 1.0 && of_day(6) < 3.0, "{} and {}", of_day(5), of_day(6));
    }
    assert!((bills(&model, &mains, &days(7)).unwrap()[5].appliances[0].kwh - 48.0).abs() < 1.0);
}

#[test]
fn export_is_refused_by_a_model_that_never_saw_it_but_a_glitch_is_not() {
    let with_panels = |mut meters: Meters| {
        meters
            .mains
            .iter_mut()
            .enumerate()
            .for_each(|(minute, watts)| *watts -= 900.0 * f64::from(minute % DAY > 1000));
        meters
    };
    let (exporting, mut glitched) = (with_panels(home(2, 3 * DAY)), home(2, 200).mains);
    glitched[50] = -900.0;
    assert_refused(EDGES.decode(&exporting.mains, MINUTE_MS, Control::NONE), BadData, "export");
    assert_refused(bills(&EDGES, &exporting.mains, &days(1)), BadData, "export");
    assert_refused(EDGES.adapt(&exporting.mains, MINUTE_MS, Control::NONE), BadData, "export");
    let mut stream = Stream::new(&EDGES, &StreamOptions::default()).unwrap();
    let pushed = (0..).zip(&exporting.mains).try_for_each(|(minute, &watts)| stream.push(minute * MINUTE_MS, watts));
    assert_refused(pushed, BadData, "export");
    EDGES.decode(&glitched, MINUTE_MS, Control::NONE).unwrap();

    let model = with_panels(TRAINING.clone()).fit(Method::Edges).unwrap();
    assert!(model.exports() && exporting.errors(&model)[1] < 0.3, "{:?}", exporting.errors(&model));
    assert!(bills(&model, &exporting.mains, &days(1)).unwrap()[0].other.kwh.is_nan());
}

#[test]
fn what_no_bill_can_rest_on_is_refused_with_its_cause() {
    let mains = home(2, 100).mains;
    assert_refused(bills(&EDGES, &mains, &[0..10, 30..40, 5..20]), InvalidArgument, "periods 0 and 2 overlap");
    assert_refused(bills(&EDGES, &mains, &[0..10, 20..20]), InvalidArgument, "period 1 does not end after");
    assert_refused(bills(&LEVELS, &mains, &days(1)), BadData, "too few days for a trial: 2.0 days");
    assert_refused(bills(&TRAINING.times(0.001).fit(Method::Edges).unwrap(), &mains, &days(1)), BadData, "in kW");
    let energy = |inputs, period_ms| EDGES.energy(&mains, &inputs, period_ms, &days(1), Control::NONE);
    assert_refused(energy(Inputs::default(), MINUTE_MS), InvalidArgument, "the time of the first sample");
    assert_refused(energy(Inputs::starting_at(0), 900_000), InvalidArgument, "900000 ms and the model's is 60000");
}
