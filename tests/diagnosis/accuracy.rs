//! What fitting learns.

use std::io::{BufRead, BufReader};

use gridlens::base::Rng;
use gridlens::diagnosis::{Evaluation, Examples, Model, Options, Preset, Single, Stage};
use gridlens::{Control, ErrorKind};
use ndarray::{Array2, array};

use crate::common::real_data;
use crate::machines::{MODELS, Machines, predict, preset, rounds, true_probabilities};

fn evaluated(model: &Model, machines: &Machines) -> Evaluation {
    let mut evaluation = Evaluation::new(model).unwrap();
    evaluation.add(machines.rows.view(), &machines.labels, Control::NONE).unwrap();
    evaluation
}

/// The loss of the true probabilities, which no model can beat.
fn least_loss(machines: &Machines) -> f64 {
    let rows = machines.rows.rows().into_iter().zip(&machines.labels);
    let loss: f64 =
        rows.map(|(row, &label)| -libm::log(true_probabilities(row, machines.classes)[label as usize])).sum();
    loss / machines.labels.len() as f64
}

#[test]
fn every_preset_comes_near_the_true_probabilities_and_the_stack_nearest() {
    let unseen = Machines::new(5000, 3, 2);
    let [stack, single, published] = MODELS.each_ref().map(|model| evaluated(model, &unseen).scores().log_loss);
    let least = least_loss(&unseen);
    assert!(stack < least + 0.06 && stack < single && stack < published, "{least} {stack} {single} {published}");
    assert!(single < least + 0.12 && published < least + 0.2, "{least} {single} {published}");
}

#[test]
fn two_classes_are_calibrated_and_held_out_scores_foretell_those_on_new_rows() {
    let model = Machines::new(2500, 2, 3).fit(Options::default());
    let evaluation = evaluated(&model, &Machines::new(20_000, 2, 4));
    for band in evaluation.calibration().into_iter().filter(|band| band.rows > 500) {
        assert!((band.stated - band.observed).abs() < 0.08, "{band:?}");
    }
    let (held_out, new) = (model.held_out_scores().last().unwrap(), evaluation.scores());
    assert!((held_out.log_loss - new.log_loss).abs() < 0.03, "{held_out:?} {new:?}");
    assert!(model.signals()[0].importance > 0.7, "{:?}", model.signals());
}

#[test]
fn each_preset_has_its_stages() {
    assert_eq!(MODELS[0].stages(), [Stage::BestMember, Stage::Blend, Stage::Stacked]);
    assert_eq!(MODELS[1].stages(), [Stage::BestMember]);
    assert_eq!(MODELS[2].stages(), Stage::ALL);
    assert_eq!(MODELS[2].trees(), 3 * (5 * 100 + 3 * 50));
}

#[test]
fn a_single_model_has_exactly_its_rounds_and_no_cap_but_its_depth() {
    let machines = Machines::new(4000, 2, 5);
    let of_depth = |depth| {
        let single = Single { rounds: Some(7), max_depth: Some(depth), rate: None };
        machines.fit(Options { single, ..preset(Preset::Single) })
    };
    assert_eq!((of_depth(2).trees(), of_depth(2).leaves()), (7, 7 * 4));
    assert!(of_depth(12).leaves() > 7 * 50);
    assert!(of_depth(2).held_out_scores().is_empty());
}

#[test]
fn labels_that_nothing_predicts_give_their_shares_and_no_false_confidence() {
    let mut machines = Machines::new(600, 2, 6);
    let mut rng = Rng::new(7);
    machines.labels.fill_with(|| u32::from(rng.below(4) == 0));
    let probabilities = predict(&machines.fit(Options::default()), &Machines::new(500, 2, 8).rows);
    let far = probabilities.column(1).iter().filter(|&&fault| (fault - 0.25).abs() > 0.15).count();
    assert!(far < 25, "{far}");
}

#[test]
fn a_signal_that_goes_missing_in_a_fault_is_learned() {
    let mut machines = Machines::new(400, 2, 9);
    for (row, label) in machines.labels.iter_mut().enumerate() {
        *label = u32::from(row % 5 == 0);
        machines.rows[[row, 3]] = if *label == 1 { f64::NAN } else { machines.rows[[row, 3]] };
    }
    let probabilities = predict(&machines.fit(rounds(60)), &array![[0.0, 0.0, 0.0, f64::NAN], [0.0, 0.0, 0.0, 1e9]]);
    assert!(probabilities[[0, 1]] > 0.95 && probabilities[[1, 1]] < 0.05, "{probabilities}");
}

#[test]
fn weights_of_rows_and_classes_multiply_the_odds() {
    let (rows, labels) = (Array2::zeros((40, 1)), [0, 1].repeat(20));
    let weights = [1e-200, 2e-200].repeat(20);
    let examples = Examples {
        weights: Some(&weights),
        class_weights: Some(&[1.0, 1.5]),
        ..Examples::new(rows.view(), &["constant"], &labels, &["ok", "worn"])
    };
    let model = Model::fit(&examples, &rounds(1), Control::NONE).unwrap();
    assert!((predict(&model, &array![[0.0]])[[0, 1]] - 0.75).abs() < 0.01);
}

#[test]
fn a_fault_in_one_row_of_a_thousand_is_found_when_it_lies_far_from_all_others() {
    let mut rng = Rng::new(7);
    let mut rows = Array2::from_shape_simple_fn((12_000, 2), || 60.0 + 5.0 * rng.normal());
    (0..12).for_each(|row| rows[[row, 0]] += 90.0);
    let labels: Vec<u32> = (0..12_000).map(|row| u32::from(row < 12)).collect();
    let examples = Examples::new(rows.view(), &["celsius", "noise"], &labels, &["ok", "hot"]);
    for recipe in Preset::ALL {
        let model = Model::fit(&examples, &preset(recipe), Control::NONE).unwrap();
        let probabilities = predict(&model, &array![[75.0, 60.0], [150.0, 60.0]]);
        assert!(probabilities[[0, 1]] < 0.1 && probabilities[[1, 1]] > 0.5, "{recipe:?} {probabilities}");
    }
}

#[test]
fn a_wide_table_is_narrowed_to_its_signal_without_flattering_the_scores() {
    let mut rng = Rng::new(8);
    let rows = Array2::from_shape_simple_fn((200, 600), || rng.normal());
    let names: Vec<String> = (0..600).map(|column| format!("tag {column}")).collect();
    let fit = |labels: Vec<u32>| {
        let examples = Examples::new(rows.view(), &names, &labels, &["ok", "worn"]);
        Model::fit(&examples, &preset(Preset::Single), Control::NONE).unwrap()
    };
    let found = fit(rows.column(555).iter().map(|&value| u32::from(value > 0.0)).collect());
    assert!(found.signals()[555].importance > 0.9 && found.held_out_scores()[0].accuracy > 0.95);
    // Columns chosen on all rows would seem to foretell even these.
    let of_coins = fit((0..200).map(|_| rng.below(2) as u32).collect());
    assert!(of_coins.held_out_scores()[0].accuracy < 0.6, "{:?}", of_coins.held_out_scores());
}

#[test]
fn tiny_sets_and_rare_or_absent_classes_still_train() {
    let rows = Array2::from_shape_fn((30, 1), |(row, _)| row as f64);
    let rare: Vec<u32> = (0..30).map(|row| if row == 7 { 2 } else { u32::from(row >= 15) }).collect();
    for recipe in Preset::ALL {
        let examples = Examples::new(rows.view(), &["x"], &rare, &["ok", "worn", "rare", "unseen"]);
        let model = Model::fit(&examples, &preset(recipe), Control::NONE).unwrap();
        assert_eq!(model.class_rows(), [14, 15, 1, 0]);
        let probabilities = predict(&model, &array![[1.0], [28.0]]);
        assert!(probabilities[[0, 0]] > 0.5 && probabilities[[1, 1]] > 0.5, "{recipe:?} {probabilities}");

        let two = array![[0.0], [1.0]];
        let model =
            Model::fit(&Examples::new(two.view(), &["x"], &[0, 1], &["a", "b"]), &preset(recipe), Control::NONE);
        let model = Model::load(&model.unwrap().save().unwrap()).unwrap();
        assert!(predict(&model, &two).iter().all(|probability| (0.0..=1.0).contains(probability)), "{recipe:?}");
    }
}

#[test]
fn threads_change_no_bit_of_a_model_and_a_seed_does() {
    let machines = Machines::new(200, 3, 10);
    for recipe in Preset::ALL {
        let fit = |threads, seed| {
            let options = Options { seed, ..preset(recipe) };
            Model::fit(&machines.examples(), &options, &Control::new(threads)).unwrap().save().unwrap()
        };
        let alone = fit(1, 0);
        assert!(alone == fit(3, 0) && alone != fit(1, 1), "{recipe:?}");
    }
}

#[test]
fn progress_only_rises_and_cancelling_stops_a_fit() {
    let (machines, control) = (Machines::new(20_000, 3, 11), Control::new(2));
    std::thread::scope(|scope| {
        let fit = scope.spawn(|| Model::fit(&machines.examples(), &Options::default(), &control));
        let mut seen = 0.0;
        while seen < 0.03 && !fit.is_finished() {
            let now = control.progress();
            assert!(now >= seen);
            seen = now;
            std::thread::yield_now();
        }
        control.cancel();
        assert_eq!(fit.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
    control.reset();
    Model::fit(&Machines::new(100, 2, 12).examples(), &Options::default(), &control).unwrap();
    assert_eq!(control.progress(), 1.0);
}

#[needs_data::test]
fn the_stack_matches_tuned_lightgbm_on_transformer_gases() {
    /// LightGBM's log-loss on this split, with its leaves and penalties tuned by cross-validation.
    const LIGHTGBM: f64 = 0.769;

    let folder = real_data("fault");
    let read = |name: &str| {
        let file = flate2::read::GzDecoder::new(std::fs::File::open(folder.join(name)).unwrap());
        let lines: Vec<String> = BufReader::new(file).lines().skip(1).map(Result::unwrap).collect();
        let cell = |row: usize, column: usize| lines[row].split(',').nth(column).unwrap().parse::<f64>().unwrap();
        let labels: Vec<u32> = (0..lines.len()).map(|row| cell(row, 5) as u32).collect();
        (Array2::from_shape_fn((lines.len(), 5), |(row, column)| cell(row, column)), labels)
    };
    let ((train, labels), (test, truth)) = (read("dga-train.csv.gz"), read("dga-test.csv.gz"));
    let (gases, classes) = (["h2", "ch4", "c2h6", "c2h4", "c2h2"], ["normal", "pd", "d1", "d2", "t1", "t2", "t3"]);
    let model = Model::fit(&Examples::new(train.view(), &gases, &labels, &classes), &Options::default(), Control::NONE);
    let mut evaluation = Evaluation::new(&model.unwrap()).unwrap();
    evaluation.add(test.view(), &truth, Control::NONE).unwrap();
    assert!(evaluation.scores().log_loss < LIGHTGBM, "{:?}", evaluation.scores());
}
