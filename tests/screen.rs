//! Impossible readings, against the rule worked by hand or by sorting. All input is simulated.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::base::resample::{self, Grid, Options, Quantity, Resampler};
use gridlens::base::screen::{Extremes, Screen, Span, Verdict, is_code};
use ndarray::aview1;

const MINUTE_MS: i64 = 60_000;

/// A home that draws from 100 to 3,000 W, with these values from position 50 on.
fn home_with(values: &[f64]) -> Vec<f64> {
    let mut watts: Vec<f64> = (0..2000).map(|minute| 3000.0 - f64::from(minute * 37 % 2901)).collect();
    watts[50..50 + values.len()].copy_from_slice(values);
    watts
}

fn span(values: &[f64]) -> Span {
    Extremes::of(values.iter().copied(), Control::NONE).unwrap().power_span()
}

fn found(screen: Screen, values: &[f64]) -> Vec<usize> {
    let mut positions = Vec::new();
    let impossible = screen.find(aview1(values), Control::NONE, |at| positions.push(at)).unwrap();
    assert_eq!((impossible.count, impossible.first), (positions.len(), positions.first().map(|&at| values[at])));
    positions
}

fn found_in_home(values: &[f64], rating: Option<f64>) -> Vec<usize> {
    let watts = home_with(values);
    found(Screen::for_power(span(&watts), rating), &watts)
}

/// The watts of each minute, and the impossible readings.
fn resampled(values: &[f64], quantity: Quantity) -> (Vec<f64>, Vec<usize>) {
    let (times_ms, options): (Vec<i64>, _) = (
        (0..values.len() as i64).map(|minute| minute * MINUTE_MS).collect(),
        Options { quantity, ..Options::default() },
    );
    let (grid, mut rows) = (Grid::covering(&times_ms, MINUTE_MS, &options).unwrap(), Vec::new());
    resample::screen(&times_ms, values, &options, |row| rows.push(row)).unwrap();
    (resample::resample(&times_ms, values, grid, &options).unwrap(), rows)
}

/// The totals in Wh of a register that is read every minute.
fn register(watts: &[f64]) -> Vec<f64> {
    watts.iter().scan(5e6, |total, watts| Some(std::mem::replace(total, *total + watts / 60.0))).collect()
}

/// The minutes in which a resampled register is more than a rounding from `watts`.
fn wrong_minutes(cells: &[f64], watts: &[f64]) -> Vec<usize> {
    (0..cells.len()).filter(|&at| cells[at].is_nan() || (cells[at] - watts[at]).abs() > 1e-3).collect()
}

#[test]
fn codes_are_known_with_either_sign_a_moved_point_and_in_single_precision() {
    let wholes = [15, 16, 23, 24, 31, 32].into_iter().flat_map(|bits| (0..3).map(move |less| (1_i64 << bits) - less));
    for whole in wholes.chain((4..=10).map(|nines| 10_i64.pow(nines) - 1)) {
        for code in [1.0, -10.0, 100.0, -1000.0].map(|divisor| whole as f64 / divisor) {
            assert!(is_code(code) && is_code((code as f32).into()), "{code}");
        }
    }
    assert!([999.0, -999.0, 3.4e38, f32::MIN.into()].into_iter().all(is_code));
    assert!(![0.0, 99.9, 255.0, 1000.0, 65_533.0, 6.5535, 1e9 + 500.0, f64::NAN].into_iter().any(is_code));
}

#[test]
fn the_span_is_that_of_sorting_all_distinct_values() {
    for seed in 0..60 {
        let mut rng = Rng::new(seed);
        let mut watts: Vec<f64> = (0..[30, 700, 20_000][seed as usize % 3]).map(|_| rng.between(1.0, 900.0)).collect();
        (0..rng.below(8)).for_each(|_| watts.extend(vec![1000.5 * libm::exp(rng.between(0.0, 9.0)); 40]));
        rng.shuffle(&mut watts);
        let mut distinct = watts.clone();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let doubted = &distinct[distinct.len() - 9..];
        let accepted = doubted.windows(2).take_while(|pair| pair[1] <= 4.0 * pair[0]).count();
        assert_eq!(span(&watts), Span { below: 0.0, above: doubted[accepted], is_known: true }, "{seed}");
    }
}

#[test]
fn one_in_a_hundred_distinct_values_may_be_wild() {
    let with_wild = |n: u32| -> Vec<f64> { (0..50_000).chain(10_000_000..10_000_000 + n).map(f64::from).collect() };
    assert_eq!(span(&with_wild(450)).above, 49_999.0);
    assert_eq!(span(&with_wild(550)).above, 10_000_549.0);
}

#[test]
fn a_code_is_impossible_only_beyond_the_span() {
    assert_eq!(found_in_home(&[3276.7, 6553.5, -999.0, 65_535.0, 65_534.0, 65_536.0], None), [51, 52, 53, 54, 55]);
    assert_eq!(found_in_home(&[9999.0, 11_000.0], None), []);
    assert_eq!(found_in_home(&[9999.0], Some(20_000.0)), [50]);
}

#[test]
fn a_far_value_is_impossible_alone_or_repeated_unless_the_rating_allows_it() {
    assert_eq!(found_in_home(&[13_000.0, 500.0, -1600.0, 500.0, 1e9, 3.4e38], None), [50, 52, 54, 55]);
    assert_eq!(found_in_home(&[123_456.0; 30], None), (50..80).collect::<Vec<_>>());
    assert_eq!(found_in_home(&[50_000.0, 50_100.0], None), [50, 51]);
    assert_eq!(found_in_home(&[50_000.0, 50_100.0], Some(15_000.0)), []);
    assert_eq!(found_in_home(&[11_900.0, -1400.0], None), []);
}

#[test]
fn a_reading_is_judged_by_its_neighbours_wherever_it_lies() {
    // 13 kW is far, and is kept after two readings within a factor of 4 of it. The last is alone.
    let (screen, odd) = (Screen::for_power(span(&home_with(&[])), None), [9000.0, 9100.0, 13_000.0, 500.0, 14_000.0]);
    for start in 0..200 {
        let mut watts = vec![500.0; 300];
        watts[start..][..odd.len()].copy_from_slice(&odd);
        assert_eq!(found(screen, &watts), [start + 4]);
    }
}

#[test]
fn a_far_load_that_lasts_and_moves_is_kept() {
    assert_eq!(found_in_home(&[50_000.0, 50_100.0, 49_900.0], None), []);
    assert_eq!(found_in_home(&[-9000.0, -9100.0, -9100.0, -9100.0, -9100.0, -9100.0], None), []);
    assert_eq!(found_in_home(&[50_000.0, 50_100.0, 65_535.0, 49_900.0, 50_200.0, 50_050.0], None), [50, 51, 52]);
    assert_eq!(found_in_home(&[2e15, 3e15, 4e15], None), [50, 51, 52]);
}

#[test]
fn a_channel_of_few_values_loses_only_what_its_rating_or_a_distant_code_rules_out() {
    let watts = [0.0, 2000.0, 9999.0, 0.0, 65_535.0, -9999.0, 0.0, 2e6];
    assert_eq!(found(Screen::for_power(span(&watts[..7]), None), &watts), [4, 5]);
    assert_eq!(found(Screen::for_power(span(&watts), Some(5000.0)), &watts), [2, 4, 5, 7]);
    let switch = [0.0, 65_535.0, 0.0];
    assert_eq!(found(Screen::for_column(aview1(&switch), Control::NONE).unwrap(), &switch), []);
}

#[test]
fn a_column_is_judged_about_its_median_and_has_no_loads() {
    let mut volts: Vec<f64> = (0..1000).map(|row| 225.0 + f64::from(row % 101) / 10.0).collect();
    volts[..6].copy_from_slice(&[249.0, 0.0, 2000.0, 2001.0, 2002.0, 327.67]);
    // More than half of the column is one code.
    volts.extend([-9999.0; 1500]);
    let found = found(Screen::for_column(aview1(&volts), Control::NONE).unwrap(), &volts);
    assert_eq!((&found[..6], found.len()), (&[1, 2, 3, 4, 5, 1000][..], 1505));
}

#[test]
fn a_machine_that_is_often_idle_keeps_its_zeros() {
    let mut flow: Vec<f64> = (0..1000).map(|row| 90.0 + f64::from(row % 101) / 10.0).collect();
    flow[..8].copy_from_slice(&[0.0, 0.0, -0.02, 0.0, 41.0, -9999.0, -500.0, 2000.0]);
    assert_eq!(found(Screen::for_column(aview1(&flow), Control::NONE).unwrap(), &flow), [5, 6, 7]);
}

#[test]
fn the_latest_readings_are_judged_as_by_the_span_of_their_whole_window() {
    let mut scratch = Extremes::new().unwrap();
    for seed in 0..300 {
        let mut rng = Rng::new(seed);
        let (levels, rating) = (1 + rng.below(200), [None, Some(30.0)][rng.below(2)]);
        let mut window: Vec<f32> = (0..24 + rng.below(2500)).map(|_| rng.below(levels) as f32 - 3.0).collect();
        let at = window.len() - 1 - rng.below(24);
        window[at] = [1.0, -1.0][rng.below(2)] * [999.0, rng.between(0.0, 1000.0) as f32][rng.below(2)];
        let all: Vec<f64> = window.iter().copied().map(f64::from).collect();
        let screens = [Screen::for_latest(&window, 24, rating, &mut scratch), Screen::for_power(span(&all), rating)];
        let [quick, whole]: [Vec<Verdict>; 2] =
            screens.map(|screen| all[all.len() - 24..].iter().map(|&kw| screen.judge(kw)).collect());
        assert_eq!(quick, whole, "{seed}");
    }
}

#[test]
fn a_code_is_left_out_before_the_mean_could_hide_it() {
    let (watts, times_ms): (_, Vec<i64>) = (home_with(&[200.0, 9999.0, 400.0]), (0..2000).map(|n| n * 1000).collect());
    let grid = Grid { start_ms: 50_000, period_ms: 3000, len: 1 };
    let mean =
        |keep_readings| resample::resample(&times_ms, &watts, grid, &Options { keep_readings, ..Options::default() });
    assert_eq!((mean(false).unwrap(), mean(true).unwrap()), (vec![300.0], vec![3533.0]));
}

#[test]
fn energy_is_judged_by_its_power_and_its_codes_by_their_digits() {
    let mut wh: Vec<f64> = home_with(&[]).iter().map(|watts| watts / 60.0).collect();
    (wh[10], wh[20], wh[30]) = (99.99, 32.767, 700.0);
    let (cells, rows) = resampled(&wh, Quantity::Energy);
    assert!(rows == [10, 30] && cells[10].is_nan() && cells[30].is_nan());
}

#[test]
fn a_register_that_leaps_and_falls_back_is_bridged() {
    let watts = home_with(&[600.0; 5]);
    for glitch in [&[4_294_967_295.0][..], &[7e6; 3], &[9e9, 6e6], &[3.4e38], &[0.0, 8e6]] {
        let mut totals = register(&watts);
        totals[51..51 + glitch.len()].copy_from_slice(glitch);
        let (cells, rows) = resampled(&totals, Quantity::Register);
        assert!(wrong_minutes(&cells, &watts).is_empty() && (1..=glitch.len()).contains(&rows.len()), "{glitch:?}");
    }
    // Each of many spikes is another rise, and together they must not pass for the register's span.
    let mut totals = register(&watts);
    totals.iter_mut().skip(5).step_by(10).for_each(|total| *total = 123_456_789.0);
    assert_eq!(resampled(&totals, Quantity::Register).1.len(), 200);
}

#[test]
fn a_register_that_leaps_for_good_loses_one_interval() {
    let watts = home_with(&[]);
    let mut totals = register(&watts);
    totals[51..].iter_mut().for_each(|total| *total += 3e6);
    let (cells, rows) = resampled(&totals, Quantity::Register);
    assert!(wrong_minutes(&cells, &watts) == [50] && cells[50].is_nan() && rows == [51]);
}

#[test]
fn a_register_keeps_a_large_load_and_the_ticks_of_whole_kilowatt_hours() {
    let watts = home_with(&[50_000.0, 50_100.0, 49_900.0, 50_050.0]);
    let (cells, rows) = resampled(&register(&watts), Quantity::Register);
    assert!(wrong_minutes(&cells, &watts).is_empty() && rows.is_empty());

    let options = Options { quantity: Quantity::Register, ..Options::default() };
    let screen = Screen::for_power(span(&home_with(&[])), None);
    let (mut stream, mut wh) = (Resampler::new(0, MINUTE_MS, &options).unwrap().screened_by(screen), 0.0);
    for minute in 0..=300 {
        stream.push(minute * MINUTE_MS, 1000.0 * (minute / 30) as f64, |run| wh += run.power / 60.0).unwrap();
    }
    assert_eq!((wh, stream.impossible().count), (10_000.0, 0));
}
