//! What is held out together, and whether the held-out scores then hold on new runs.

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::diagnosis::{Evaluation, Examples, FoldsBy, Model, Options, Preset};
use ndarray::{Array2, Axis};

use crate::machines::{COLUMNS, MODELS, Machines, preset, rounds};

const ROWS_PER_DAY: usize = 20;

/// A simulated log in which each day has one class and levels of its own. The levels say nothing of the class, so the
/// accuracy on a new day is a half, although a row's neighbours give its class away.
struct Log {
    machines: Machines,
    days: Vec<i64>,
    times_ms: Vec<i64>,
}

impl Log {
    fn new(days: usize, seed: u64) -> Self {
        let (mut rng, count) = (Rng::new(seed), days * ROWS_PER_DAY);
        let levels = Array2::from_shape_simple_fn((days, COLUMNS.len()), || rng.normal());
        let rows = Array2::from_shape_fn((count, COLUMNS.len()), |(row, column)| {
            levels[[row / ROWS_PER_DAY, column]] + 0.01 * rng.normal()
        });
        let days: Vec<i64> = (0..count).map(|row| (row / ROWS_PER_DAY) as i64).collect();
        let times_ms = (0..).zip(&days).map(|(row, day)| day * 86_400_000 + row * 60_000).collect();
        let labels = days.iter().map(|day| (day % 2) as u32).collect();
        Self { machines: Machines { rows, labels, classes: 2 }, days, times_ms }
    }

    fn shuffled(self) -> Self {
        let mut order = Vec::from_iter(0..self.days.len());
        Rng::new(1).shuffle(&mut order);
        let moved = |list: &[i64]| order.iter().map(|&row| list[row]).collect();
        let labels = order.iter().map(|&row| self.machines.labels[row]).collect();
        let machines = Machines { rows: self.machines.rows.select(Axis(0), &order), labels, classes: 2 };
        Self { machines, days: moved(&self.days), times_ms: moved(&self.times_ms) }
    }
}

fn fit(examples: Examples, options: Options) -> Model {
    Model::fit(&examples, &options, Control::NONE).unwrap()
}

#[test]
fn runs_are_found_by_order_time_or_group_and_random_folds_flatter_them() {
    let (log, mixed, single) = (Log::new(40, 1), Log::new(40, 1).shuffled(), preset(Preset::Single));
    let timed = Examples { times_ms: Some(&mixed.times_ms), ..mixed.machines.examples() };
    let grouped = Examples { groups: Some(&mixed.days), ..timed.clone() };
    for (examples, by) in [(log.machines.examples(), FoldsBy::Order), (timed, FoldsBy::Time), (grouped, FoldsBy::Group)]
    {
        let model = fit(examples, single);
        let (folds, said) = (model.folds().unwrap(), model.held_out_scores()[0]);
        assert_eq!((folds.by, folds.count, folds.units, folds.classes[1].runs), (by, 5, 40, 20));
        // Forty tosses of a coin have a standard error of 0.079.
        assert!(said.accuracy < 0.7 && (0.05..0.09).contains(&said.accuracy_error.unwrap()), "{said:?}");
    }
    let flattered = log.machines.fit(Options { folds: Some(FoldsBy::Random), ..single });
    assert!(flattered.held_out_scores()[0].accuracy > 0.97);
}

#[test]
fn no_stage_of_a_stack_learns_from_neighbours_so_it_is_not_sure_on_new_days() {
    let (log, new) = (Log::new(30, 2), Log::new(200, 3).machines);
    for recipe in [Preset::Stack, Preset::Published] {
        let model = log.machines.fit(preset(recipe));
        assert!(model.held_out_scores().iter().all(|said| said.accuracy < 0.8), "{:?}", model.held_out_scores());
        let mut evaluation = Evaluation::new(&model).unwrap();
        evaluation.add(new.rows.view(), &new.labels, Control::NONE).unwrap();
        // Guessing scores ln 2. The published recipe has no stage that tempers its probabilities.
        assert!(recipe == Preset::Published || evaluation.scores().log_loss < 0.9, "{:?}", evaluation.scores());
    }
}

#[test]
fn independent_rows_are_no_log_even_when_sorted_and_their_error_is_the_binomial_one() {
    let machines = Machines::new(1000, 3, 1);
    let by_label = |row: usize| f64::from(machines.labels[row]);
    for key in [&by_label as &dyn Fn(usize) -> f64, &|row| machines.rows[[row, 0]]] {
        let mut order = Vec::from_iter(0..1000);
        order.sort_by(|&one, &other| key(one).total_cmp(&key(other)));
        let labels = order.iter().map(|&row| machines.labels[row]).collect();
        let sorted = Machines { rows: machines.rows.select(Axis(0), &order), labels, classes: 3 };
        assert_eq!(sorted.fit(rounds(1)).folds().unwrap().by, FoldsBy::Random);
    }
    let said = MODELS[0].held_out_scores()[0];
    let binomial = (said.accuracy * (1.0 - said.accuracy) / 1000.0).sqrt();
    assert!((said.accuracy_error.unwrap() - binomial).abs() < 1e-12, "{said:?}");
}

#[test]
fn a_class_of_one_day_is_named_and_the_file_keeps_that() {
    let mut log = Log::new(9, 4).machines;
    log.classes = 3;
    log.labels[..ROWS_PER_DAY].fill(2);
    let model = Model::load(&log.fit(preset(Preset::Single)).save().unwrap()).unwrap();
    let bound = model.bind_classes(&["stuck", "healthy", "hot"]).unwrap();
    let classes = bound.folds().unwrap().classes.into_iter().map(|class| (class.runs, class.rests_on_one_run));
    assert_eq!(classes.collect::<Vec<_>>(), [(1, true), (4, false), (4, false)]);
}
