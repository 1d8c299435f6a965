//! Each kind of fault gives one alarm, with its tag and its reason. Healthy rows keep to the budget.

use gridlens::Control;
use gridlens::anomaly::monitor::{Budget, Delay, Incident, Options, Reason, Verdict, evaluate};
use gridlens::base::Rng;
use gridlens::base::time::MINUTE_MS;
use gridlens::learn::linear::Cholesky;
use ndarray::{Array2, Axis, s};

use crate::plants::{NOISE, process, seasonal, with_gaps};
use crate::{alarms_of, minutes, run, split, try_fit};

#[test]
fn each_kind_of_fault_is_one_alarm_with_its_tag_and_reason() {
    type Fault = (Reason, fn(f64, usize) -> f64);
    let faults: [Fault; 6] = [
        (Reason::Frozen, |_, _| 50.1),
        (Reason::OutOfLine, |value, _| value + 6.0 * NOISE),
        (Reason::TooHigh, |value, _| value + 40.0),
        (Reason::TooLow, |value, _| value - 40.0),
        (Reason::Restless, |value, row| value + [3.0, -3.0][row % 2] * NOISE),
        (Reason::ErrorCode, |_, _| 65_535.0),
    ];
    let (model, healthy) = split(&process(4300, 12, 1), 4000);
    assert_eq!(alarms_of(&model, &healthy), []);
    for (tag, (reason, fault)) in faults.into_iter().enumerate() {
        let mut rows = healthy.clone();
        (100..160).for_each(|row| rows[(row, tag)] = fault(rows[(row, tag)], row));
        let [alarm] = alarms_of(&model, &rows)[..] else { panic!("{reason:?}: {:?}", alarms_of(&model, &rows)) };
        assert_eq!((alarm.tags[0], alarm.reason), (Some(tag), reason));
        assert!((100..125).contains(&alarm.first_row) && (160..195).contains(&alarm.last_row), "{alarm:?}");
    }
}

#[test]
fn an_alarm_ends_on_a_plant_whose_healthy_peaks_come_every_few_rows() {
    let speed = |row: usize| (50 + row * 7 % 31) as f64;
    let sawtooth = |row: usize, tag: usize| [speed(row), 2.0 * speed(row) + (row % 3) as f64 / 4.0][tag];
    let (model, mut rows) = split(&Array2::from_shape_fn((610, 2), |(row, tag)| sawtooth(row, tag)), 310);
    rows[(20, 1)] = 65_535.0;
    let [alarm] = alarms_of(&model, &rows)[..] else { panic!("{:?}", alarms_of(&model, &rows)) };
    assert!(alarm.first_row == 20 && alarm.last_row < 80, "{alarm:?}");
}

#[test]
fn a_tag_that_is_a_little_off_is_named_without_an_alarm() {
    let (model, mut rows) = split(&process(3040, 12, 2), 3000);
    rows.slice_mut(s![36.., 7]).map_inplace(|value| *value += 3.0 * NOISE);
    let verdict = run(&model, &rows)[38];
    assert_eq!((verdict.alarm, verdict.tag), (false, Some(7)), "{verdict:?}");
}

#[test]
fn the_expected_value_is_what_the_tag_read_before_its_fault() {
    let (model, healthy) = split(&process(3100, 12, 2), 3000);
    let mut rows = healthy.clone();
    rows.slice_mut(s![50.., 3]).map_inplace(|value| *value += 5.0);
    for (verdict, reading) in run(&model, &rows)[55..].iter().zip(healthy.slice(s![55.., 3])) {
        assert!(verdict.tag == Some(3) && (verdict.expected - reading).abs() < 4.0 * NOISE, "{verdict:?}");
    }
}

#[test]
fn healthy_rows_keep_to_the_budget_and_use_a_part_of_it() {
    let plant = process(25_000, 6, 3);
    for (budget, least) in [(1.0, 0), (10.0, 8)] {
        let options = Options { false_alarms: Budget::PerThousandRows(budget), ..Options::default() };
        let model = try_fit(plant.slice(s![..5000, ..]), &options).unwrap();
        let count = alarms_of(&model, &plant.slice(s![5000.., ..]).to_owned()).len();
        assert!((least..=20 * budget as usize).contains(&count), "{count} alarms at a budget of {budget}");
    }
}

#[test]
fn a_budget_and_delays_in_time_count_the_rows_of_the_history() {
    let (false_alarms, on_delay) = (Budget::PerDay(2.88), Delay::Ms(9 * MINUTE_MS + 1));
    let options = Options { false_alarms, on_delay, off_delay: Delay::Rows(20), ..Options::default() };
    let model = try_fit(process(2000, 6, 4).view(), &options).unwrap();
    let about = model.describe();
    assert_eq!((about.false_alarms, about.vouching_rows, about.on_delay_rows), (2.0, 1500, 10));

    // A frozen tag's score is over 1 but never over 3, and an error code's is.
    let mut rows = process(2000, 6, 4).slice(s![..300, ..]).to_owned();
    let reading = rows[(0, 2)];
    rows.slice_mut(s![..40, 2]).fill(reading);
    rows[(250, 0)] = -9999.0;
    let (verdicts, alarms) = (run(&model, &rows), alarms_of(&model, &rows));
    let over = verdicts[..=alarms[0].first_row].iter().rev().take_while(|verdict| verdict.score > 1.0).count();
    assert_eq!((over, alarms[1].first_row, alarms[1].last_row), (10, 250, 269));
}

/// Hotelling's T², with its logarithm averaged over 8 rows.
fn smoothed_t_squared(history: &Array2<f64>, rows: &Array2<f64>) -> Vec<f64> {
    let (mean, tags) = (history.mean_axis(Axis(0)).unwrap(), history.ncols());
    let centred = history - &mean;
    let covariance =
        Array2::from_shape_fn((tags, tags), |(a, b)| (&centred.column(a) * &centred.column(b)).mean().unwrap());
    let (factor, mut average) = (Cholesky::new(covariance.view()).unwrap(), 0.0);
    let score = |row: ndarray::ArrayView1<f64>| {
        let mut solved = row.to_vec();
        factor.solve(&mut solved);
        average += (libm::log1p(solved.iter().zip(row).map(|(a, b)| a * b).sum()) - average) / 8.0;
        average
    };
    (rows - &mean).rows().into_iter().map(score).collect()
}

#[test]
fn faults_that_move_many_tags_a_little_are_caught_and_ranked_as_well_as_by_smoothed_t_squared() {
    let incidents = [300, 800, 1300].map(|row| Incident { from_ms: row * MINUTE_MS, to_ms: (row + 149) * MINUTE_MS });
    // T² is the best test there is for more noise on every tag, so there it may keep a small lead.
    // One plant's ROC-AUC differs from T²'s by more than that lead by chance, so the mean of eight counts. Such
    // noise is near the threshold, and about one incident in twelve is missed.
    for (seeds, shift, noise, lead) in [(5..6, 0.6, 0.0, 0.0), (6..14, 0.0, 0.6, 0.02)] {
        let gains = seeds.clone().map(|seed| {
            let plant = process(4800, 24, seed);
            let (mut rng, (model, mut rows)) = (Rng::new(seed), split(&plant, 3000));
            for ((row, tag), value) in rows.indexed_iter_mut().filter(|((row, _), _)| (300..450).contains(&(row % 500)))
            {
                *value += f64::from(row < 1500) * NOISE * ([shift, -shift][tag % 2] + noise * rng.normal());
            }
            let judge = |verdicts: &[Verdict]| evaluate(&minutes(1800), verdicts, &incidents, Control::NONE).unwrap();
            let (ours, peer) = (run(&model, &rows), smoothed_t_squared(&plant.slice(s![..3000, ..]).to_owned(), &rows));
            let peer: Vec<Verdict> =
                ours.iter().zip(peer).map(|(&verdict, score)| Verdict { score, ..verdict }).collect();
            let (ours, peer) = (judge(&ours), judge(&peer));
            assert!(ours.caught >= if seed == seeds.start { 3 } else { 2 }, "{} caught", ours.caught);
            ours.auc - peer.auc
        });
        let gains: Vec<f64> = gains.collect();
        assert!(gains.iter().sum::<f64>() >= -lead * gains.len() as f64, "{gains:?}");
    }
}

#[test]
fn a_drifting_tag_may_go_on_drifting_but_not_leave_its_partner() {
    let (model, healthy) = split(&seasonal(1800, 8, 7), 500);
    let drifts: Vec<bool> = (0..3).map(|column| model.describe_tag(column).unwrap().is_drifting).collect();
    assert_eq!(drifts, [true, true, false]);
    assert_eq!(alarms_of(&model, &healthy), []);

    // So slowly that the change from its recent average shows nothing.
    let mut rows = healthy.clone();
    (200..1300).for_each(|row| rows[(row, 0)] += 0.02 * (row - 200) as f64);
    let alarm = alarms_of(&model, &rows)[0];
    assert!(alarm.first_row < 600 && alarm.tags[0].is_some_and(|tag| tag < 2), "{alarm:?}");
}

#[test]
fn gaps_and_dead_tags_raise_no_alarm_and_hide_no_fault() {
    // The last tag repeats the first a row later, so its forecast leans wholly on that one.
    let mut plant = seasonal(2400, 10, 8);
    (1..2400).for_each(|row| plant[(row, 9)] = plant[(row - 1, 4)] + 0.02 * plant[(row, 9)]);
    let (model, healthy) = split(&plant, 2000);
    for tag in 0..10 {
        let mut rows = healthy.clone();
        rows.slice_mut(s![20..300, tag]).fill(f64::NAN);
        // The budget allows a false alarm in these rows, but not one that lasts or is urgent.
        let alarms = alarms_of(&model, &rows);
        assert!(alarms.len() <= 1 && alarms.iter().all(|alarm| alarm.peak < 1.2), "without tag {tag}: {alarms:?}");
    }
    let mut rows = with_gaps(healthy, 0.1);
    rows.slice_mut(s![300.., 6]).map_inplace(|value| *value += 3.0);
    let clear: Vec<_> = alarms_of(&model, &rows).into_iter().filter(|alarm| alarm.peak >= 1.2).collect();
    let [alarm] = clear[..] else { panic!("{clear:?}") };
    assert!((300..310).contains(&alarm.first_row) && alarm.tags[0] == Some(6), "{alarm:?}");
}

#[test]
fn an_idle_pump_an_open_valve_and_a_constant_are_usual_until_they_change() {
    let mut plant = process(3300, 6, 9);
    for (row, mut readings) in plant.rows_mut().into_iter().enumerate() {
        readings[0] = if row % 100 < 5 { 0.0 } else { readings[0] };
        readings[1] = if row % 70 < 20 { 1000.0 } else { readings[1] };
        readings[2] = 7.0;
    }
    let (model, mut rows) = split(&plant, 3000);
    assert!(model.impossible().iter().all(|found| found.count == 0) && model.describe_tag(2).unwrap().is_constant);
    assert_eq!(alarms_of(&model, &rows), []);
    rows.slice_mut(s![200.., 2]).fill(8.0);
    assert_eq!(alarms_of(&model, &rows)[0].tags[0], Some(2));
}
