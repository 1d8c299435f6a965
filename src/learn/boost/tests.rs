//! The booster against hand calculations, brute force and its own plain kernels.

use fearless_simd::Level;
use ndarray::{Array2, array};

use super::*;
use crate::base::{Control, ErrorKind, Rng};

/// One tree that takes its whole step on every row.
fn one_tree(size: Size) -> Options {
    Options { rounds: 1, rate: 1.0, size, least_leaf_rows: 1, l2: 0.0, row_share: 1.0, ..Options::default() }
}

fn binned(rows: &Array2<f64>, bins: usize) -> (Binning, Binned) {
    let binning = Binning::fit(rows.view(), bins, Control::NONE).unwrap();
    let data = binning.bin(rows.view(), Control::NONE).unwrap();
    (binning, data)
}

fn scores(model: &Ensemble, data: &Binned) -> Vec<f64> {
    let mut scores = vec![0.0; data.rows() * model.outputs()];
    model.score(data, &mut scores);
    scores
}

fn fitted_scores(task: &Task, options: &Options) -> Vec<f64> {
    scores(&fit(task, options, Control::NONE).unwrap().ensemble, task.data)
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?} against {expected:?}");
}

/// Rows with a tenth of their values missing, and three noisy classes.
fn noisy(rows: usize, features: usize) -> (Array2<f64>, Vec<u32>) {
    let mut rng = Rng::new(3);
    let mut values = Array2::from_shape_simple_fn((rows, features), || rng.normal());
    let class =
        |row: ndarray::ArrayView1<f64>| (row[0] * row[1] + row[2] + rng.normal() / 2.0 + 1.5).clamp(0.0, 2.0) as u32;
    let labels = values.rows().into_iter().map(class).collect();
    values.mapv_inplace(|value| if rng.below(10) == 0 { f64::NAN } else { value });
    (values, labels)
}

#[test]
fn distinct_values_that_fit_get_a_bin_each_however_close_or_rare() {
    let mut values = vec![0.0; 5000];
    values.extend([f64::MIN, 1.0, 1f64.next_up(), 1f64.next_up().next_up(), f64::MAX, -0.0, f64::NAN]);
    let (_, data) = binned(&Array2::from_shape_vec((values.len(), 1), values).unwrap(), 6);
    assert_eq!(data.column(0)[4999..5007], [1, 0, 2, 3, 4, 5, 1, 255]);
}

#[test]
fn other_values_share_the_bins_evenly_around_a_common_one() {
    let rows = Array2::from_shape_fn((2000, 1), |(row, _)| if row < 1000 { 499.5 } else { row as f64 - 1000.0 });
    let mut counts = [0; 11];
    binned(&rows, 11).1.column(0)[..2000].iter().for_each(|&bin| counts[usize::from(bin)] += 1);
    assert_eq!(counts, [100, 100, 100, 100, 100, 1000, 100, 100, 100, 100, 100]);
}

#[test]
fn a_stump_takes_the_weighted_and_penalised_means_worked_by_hand() {
    let (_, data) = binned(&array![[1.0], [2.0], [3.0], [4.0], [5.0]], 255);
    let task = Task {
        weights: Some(&[1.0, 3.0, 2.0, 2.0, 0.0]),
        ..Task::new(&data, Target::Values(&[4.0, 0.0, 10.0, 12.0, f64::NAN]))
    };
    assert_near(&fitted_scores(&task, &one_tree(Size::Leaves(2))), &[1.0, 1.0, 11.0, 11.0, 11.0]);
    // From the mean of 6, each side's residuals add up to ±20 over a weight of 4 + 1.
    let penalised = Options { l2: 1.0, ..one_tree(Size::Leaves(2)) };
    assert_near(&fitted_scores(&task, &penalised), &[2.0, 2.0, 10.0, 10.0, 10.0]);
}

#[test]
fn logistic_and_softmax_take_the_newton_steps_worked_by_hand() {
    let (_, data) = binned(&array![[0.0], [1.0], [2.0]], 255);
    let two = Task { offsets: Some(&[0.0; 3]), ..Task::new(&data, Target::Classes { labels: &[0, 1, 1], classes: 2 }) };
    assert_near(&fitted_scores(&two, &one_tree(Size::Leaves(2))), &[-2.0, 2.0, 2.0]);
    // Gradients are -2/3 and 1/3, and hessians 2/9 · 3/2.
    let three = Task::new(&data, Target::Classes { labels: &[0, 1, 2], classes: 3 });
    assert_near(
        &fitted_scores(&three, &one_tree(Size::Depth(2))),
        &[2.0, -1.0, -1.0, -1.0, 2.0, -1.0, -1.0, -1.0, 2.0],
    );
}

#[test]
fn the_best_stump_is_the_one_that_brute_force_finds() {
    for seed in 0..20 {
        let mut rng = Rng::new(seed);
        let rows = Array2::from_shape_simple_fn((150, 5), || if rng.below(5) == 0 { f64::NAN } else { rng.unit() });
        let values: Vec<f64> = (0..150).map(|_| rng.normal()).collect();
        let spread = |side: Vec<f64>| {
            let mean = side.iter().sum::<f64>() / side.len() as f64;
            if side.len() < 7 { f64::INFINITY } else { side.iter().map(|value| (value - mean).powi(2)).sum() }
        };
        let mut least = f64::INFINITY;
        for column in rows.columns() {
            for (&cut, missing_left) in column.iter().flat_map(|cut| [(cut, false), (cut, true)]) {
                let is_left = |row: usize| if column[row].is_nan() { missing_left } else { column[row] <= cut };
                let side = |left| (0..150).filter(|&row| is_left(row) == left).map(|row| values[row]).collect();
                least = least.min(spread(side(true)) + spread(side(false)));
            }
        }
        let (_, data) = binned(&rows, 255);
        let options = Options { least_leaf_rows: 7, ..one_tree(Size::Leaves(2)) };
        let found = fitted_scores(&Task::new(&data, Target::Values(&values)), &options);
        assert_near(&[found.iter().zip(&values).map(|(a, b)| (a - b).powi(2)).sum()], &[least]);
    }
}

#[test]
fn a_missing_value_goes_where_it_was_learned_or_else_with_the_most_rows() {
    let at_missing = |rows: Array2<f64>, values: &[f64]| {
        let (binning, data) = binned(&rows, 255);
        let model = fit(&Task::new(&data, Target::Values(values)), &one_tree(Size::Leaves(2)), Control::NONE).unwrap();
        scores(&model.ensemble, &binning.bin(array![[f64::NAN]].view(), Control::NONE).unwrap())
    };
    assert_near(&at_missing(array![[1.0], [2.0], [3.0], [4.0], [f64::NAN]], &[5.0, 0.0, 0.0, 0.0, 5.0]), &[5.0]);
    assert_near(&at_missing(array![[1.0], [1.0], [f64::NAN]], &[0.0, 0.0, 7.0]), &[7.0]);
    assert_near(&at_missing(array![[1.0], [2.0], [3.0]], &[4.0, 4.0, 9.0]), &[4.0]);
    assert_near(&at_missing(array![[1.0], [2.0], [3.0]], &[4.0, 9.0, 9.0]), &[9.0]);
}

#[test]
fn a_deep_tree_fits_every_row() {
    let rows = Array2::from_shape_fn((1024, 2), |(row, column)| [row / 32, row % 32][column] as f64);
    let values: Vec<f64> = (0..1024).map(|row| f64::from(row) / 100.0).collect();
    let (_, data) = binned(&rows, 255);
    let model = fit(&Task::new(&data, Target::Values(&values)), &one_tree(Size::Depth(10)), Control::NONE).unwrap();
    assert_eq!(model.ensemble.leaves(), 1024);
    assert_near(&scores(&model.ensemble, &data), &values);
    assert!(model.importance[0] > 0.99 && model.importance[1] > 0.0);
}

#[test]
fn a_row_gets_the_same_bits_alone_in_a_batch_on_every_level_and_after_storing() {
    // Between them the cases reach every kernel: one shuffle, several, rows too wide to shuffle, trees too large.
    let cases =
        [(7, Size::Leaves(256), 5), (40, Size::Leaves(9), 35), (130, Size::Leaves(40), 3), (7, Size::Depth(16), 3)];
    for (features, size, rounds) in cases {
        let (rows, labels) = noisy(1290, features);
        let (binning, data) = binned(&rows, 255);
        let task = Task::new(&data, Target::Classes { labels: &labels, classes: 3 });
        let thresholds = if rounds == 5 { Thresholds::Random } else { Thresholds::Best };
        let options = Options { rounds, rate: 0.1, thresholds, row_share: 0.9, feature_share: 0.7, ..one_tree(size) };
        let model = fit(&task, &options, Control::NONE).unwrap().ensemble;
        assert_eq!(fit::fit_on(Level::fallback(), &task, &options, None, Control::NONE).unwrap().ensemble, model);
        assert_eq!(Ensemble::from_stored(model.to_stored().unwrap(), features, 3).unwrap(), model);

        let (batch, mut plain) = (scores(&model, &data), vec![0.0; 3 * 1290]);
        model.score_from(Level::fallback(), &data, 0, &mut plain);
        assert_eq!(batch, plain);
        let mut threaded = vec![0.0; 3 * 1290];
        model.score_long(&data, &mut threaded, &Control::new(2)).unwrap();
        assert_eq!(batch, threaded);
        for (row, expected) in rows.rows().into_iter().zip(batch.chunks(3)) {
            let (mut bins, mut alone) = (vec![0; features], [0.0; 3]);
            binning.bin_row(row.iter().copied(), &mut bins);
            model.score_row(&bins, &mut alone);
            assert_eq!(alone, expected);
        }
    }
}

#[test]
fn threads_change_no_bit() {
    let (rows, labels) = noisy(70_000, 9);
    let (_, data) = binned(&rows, 63);
    let task = Task::new(&data, Target::Classes { labels: &labels, classes: 3 });
    let options = Options { rounds: 2, ..Options::default() };
    assert_eq!(fit(&task, &options, &Control::new(3)), fit(&task, &options, Control::NONE));
    let folds: Vec<u8> = (0..70_000).map(|row| (row % 3) as u8).collect();
    let stopping = Stopping { folds: &folds, patience: 1, tolerance: 0.0 };
    let [one, three] = [1, 3].map(|threads| fit_validated(&task, &options, &stopping, &Control::new(threads)).unwrap());
    assert!(one == three);
}

#[test]
fn early_stopping_ends_on_noise_and_held_out_scores_never_saw_their_row() {
    let (rows, _) = noisy(600, 4);
    let (_, data) = binned(&rows, 255);
    let mut rng = Rng::new(9);
    let signal = |row: usize| if rows[[row, 0]] > 0.0 { 2.0 } else { 0.0 };
    let values: Vec<f64> = (0..600).map(|row| signal(row) + rng.normal()).collect();
    let folds: Vec<u8> = (0..600).map(|row| (row % 3) as u8).collect();
    let options = Options { rounds: 1000, least_leaf_rows: 2, ..Options::default() };
    let stopping = Stopping { folds: &folds, patience: 20, tolerance: 0.0 };
    let found = fit_validated(&Task::new(&data, Target::Values(&values)), &options, &stopping, Control::NONE).unwrap();

    assert!((5..60).contains(&found.best_rounds), "{}", found.best_rounds);
    assert_eq!(found.fitted.ensemble.trees(), (found.best_rounds as f64 * 1.1).round() as usize);
    let error = |scores: &[f64]| scores.iter().zip(&values).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 600.0;
    // The noise has a variance of 1, which only a model that saw the row can get under.
    assert!((0.9..1.35).contains(&error(&found.out_of_fold)), "{}", error(&found.out_of_fold));
    assert!(error(&scores(&found.fitted.ensemble, &data)) < 0.8);
}

#[test]
fn bad_tasks_and_options_are_refused() {
    let (_, data) = binned(&array![[1.0], [2.0]], 255);
    let refusal = |task: Task, options: Options| fit(&task, &options, Control::NONE).unwrap_err().kind();
    let task = Task::new(&data, Target::Values(&[1.0, 2.0]));
    assert_eq!(refusal(Task::new(&data, Target::Values(&[1.0, f64::NAN])), Options::default()), ErrorKind::BadData);
    assert_eq!(refusal(Task::new(&data, Target::Values(&[1.0])), Options::default()), ErrorKind::InvalidArgument);
    assert_eq!(refusal(Task { weights: Some(&[0.0; 2]), ..task }, Options::default()), ErrorKind::BadData);
    assert_eq!(refusal(task, Options { rate: f64::NAN, ..Options::default() }), ErrorKind::InvalidArgument);
    assert_eq!(refusal(task, one_tree(Size::Depth(17))), ErrorKind::LimitExceeded);
}

#[test]
fn bins_for_rare_rows_part_them_from_their_neighbours_in_a_tail_or_a_gap() {
    let mut values: Vec<f64> =
        (0..2000).map(|row| f64::from(row % 1000) / 1000.0 + f64::from(row / 1000 * 10)).collect();
    values.extend([5.0, 99.0, f64::MAX, f64::MIN]);
    let rows = Array2::from_shape_fn((values.len(), 2), |(row, column)| [values[row], f64::NAN][column]);
    let binning = Binning::fit_for_rare(rows.view(), 32, Control::NONE).unwrap();
    let data = binning.bin(rows.view(), Control::NONE).unwrap();
    let bins = &data.column(0)[..values.len()];
    assert!(bins[2000..].iter().all(|rare| bins.iter().filter(|&bin| bin == rare).count() == 1));
    assert_eq!((data.bins(0), data.bins(1)), (32, 1));
}

#[test]
fn steps_towards_a_rare_class_settle_on_its_true_share() {
    // Ten rows show a sign, and six of those are faults. The weights make them stand for four million rows.
    let (_, data) = binned(&Array2::from_shape_fn((2000, 1), |(row, _)| f64::from(row < 10)), 255);
    let labels: Vec<u32> = (0..2000).map(|row| u32::from(row < 6)).collect();
    let target = Target::Classes { labels: &labels, classes: 2 };
    let task = Task { weights: Some(&[2000.0; 2000]), ..Task::new(&data, target) };
    let options = Options { rounds: 30, least_leaf_rows: 2, row_share: 1.0, ..Options::default() };
    let logit = fitted_scores(&task, &options)[0];
    assert!((logit - libm::log(6.0 / 4.0)).abs() < 0.2, "{logit}");
}
