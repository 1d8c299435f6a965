//! Real meters, found through `GRIDLENS_DATA`.

use std::io::Read;

use gridlens::Control;
use gridlens::base::resample::{self, Grid};
use gridlens::fhmm::{Home, Method, Model, Options};
use ndarray::Array2;

use crate::common::real_data;

/// The numbers on each line of a gzipped file.
fn lines(relative: &str, separator: char, skipped: usize) -> Vec<Vec<f64>> {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(real_data(relative)).unwrap()).read_to_string(&mut text).unwrap();
    let numbers = |line: &str| line.split(separator).map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
    text.lines().skip(skipped).map(numbers).collect()
}

#[needs_data::test]
fn a_real_home_is_split_far_better_than_by_saying_zero() {
    let rows = lines("nilm/ukdale-2.csv.gz", ',', 1);
    let mains: Vec<f64> = rows.iter().map(|row| row[1]).collect();
    let appliances = Array2::from_shape_fn((rows.len(), 4), |(row, column)| rows[row][2 + column]);
    let (start, end) = Home { mains: &mains, appliances: appliances.view() }.split(0.3, 60_000);
    let options = Options { method: Method::Edges, ..Options::default() };
    let names = ["kettle", "dishwasher", "washing_machine", "microwave"];
    let model = Model::fit(&[start], &names, 60_000, &options, Control::NONE).unwrap();
    let scores = model.evaluate(&end, 60_000, Control::NONE).unwrap();
    assert!(scores.iter().map(|score| score.nmae).sum::<f64>() / 4.0 < 0.5, "{scores:?}");
}

#[needs_data::test]
fn raw_channels_that_step_back_and_stop_for_weeks_are_resampled_and_learned() {
    let channels = [6, 18, 20].map(|channel| lines(&format!("nilm/raw-redd-5/channel_{channel}.dat.gz"), ' ', 0));
    let times_ms = |rows: &[Vec<f64>]| rows.iter().map(|row| 1000 * row[0] as i64).collect::<Vec<_>>();
    let options = resample::Options::default();
    let grid = Grid::covering(&times_ms(&channels[0]), 20_000, &options).unwrap();
    let mut appliances = Array2::zeros((grid.len, 3));
    for (rows, mut column) in channels.iter().zip(appliances.columns_mut()) {
        let (times_ms, watts): (_, Vec<f64>) = (times_ms(rows), rows.iter().map(|row| row[1]).collect());
        assert!(!times_ms.is_sorted());
        column.assign(&ndarray::aview1(&resample::resample(&times_ms, &watts, grid, &options).unwrap()));
        // The readings are about evenly spaced, so their plain mean is close to the time-weighted one.
        let known: Vec<f64> = column.iter().copied().filter(|watts| !watts.is_nan()).collect();
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        assert!((mean(&known) / mean(&watts) - 1.0).abs() < 0.1);
    }

    // The house has no mains channel, so the three are taken as a circuit of their own.
    let mains: Vec<f64> = appliances.rows().into_iter().map(|row| row.sum()).collect();
    let home = Home { mains: &mains, appliances: appliances.view() };
    let options = Options { method: Method::Edges, ..Options::default() };
    let model = Model::fit(&[home], &["furnace", "fridge", "dishwasher"], 20_000, &options, Control::NONE).unwrap();
    assert!(model.appliances().all(|appliance| appliance.missing_share > 0.9 && appliance.runs > 0));
    assert!(model.evaluate(&home, 20_000, Control::NONE).unwrap()[1].nmae < 0.2);
}
