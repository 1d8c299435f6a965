//! The page of `--report`: where a model errs, what a threshold would buy, and what the model rests on.

use anyhow::Result;
use gridlens::diagnosis::{Evaluation, FoldsBy, Model, OperatingPoint};
use ndarray::Array2;

use super::summary;
use crate::output::Output;
use crate::report::{Axis, Bars, Chart, Color, Figure, Page, heat_map};

/// More curves than this cannot be told apart; the classes with the most rows get them.
const MOST_CURVES: usize = 8;

/// `about` says which rows were judged.
pub fn write(output: Output, model: &Model, evaluation: &Evaluation, about: &str) -> Result<()> {
    let mut page = Page::new("Fault diagnosis", about);
    if evaluation.confusion().rows() == 0 {
        page.text("No rows were held out, as the number of rounds was given. `diagnose evaluate` scores other rows.");
        return page.figure(importance(model)).save(output);
    }
    page.facts(&summary::headline(model, evaluation));
    if let Some(error) = evaluation.scores().accuracy_error {
        folds(&mut page, model, evaluation.scores().accuracy, error);
    }
    page.heading("Verdicts").figure(confusion(model, evaluation)).table(&summary::classes(model, evaluation));

    let figures = [precision_recall(model, evaluation), calibration(evaluation)];
    page.heading("Probabilities").figures(figures.into_iter().chain(thresholds(model, evaluation)));

    page.heading("The model").figures([importance(model), gains(model, evaluation)]);
    page.table(&summary::stages(model, &evaluation.stage_scores())).save(output)
}

/// How the rows were held out, and how far the accuracy can be trusted.
fn folds(page: &mut Page, model: &Model, accuracy: f64, error: f64) {
    let Some(folds) = model.folds() else { return };
    let (unseen, assumes) = match folds.by {
        FoldsBy::Random => ("rows", "This holds if the rows are independent. Rows of one machine or day need --group."),
        FoldsBy::Group => ("groups", "The rows of each group were held out together."),
        FoldsBy::Order | FoldsBy::Time => {
            ("runs", "A run is an unbroken stretch of one class. For other machines, use --group.")
        }
    };
    let [low, high] = [-2.0, 2.0].map(|errors: f64| (accuracy + errors * error).clamp(0.0, 1.0));
    page.heading("How rows were held out");
    page.text(format_args!("The scores come from {}. {assumes}", summary::folds_in_words(&folds)));
    page.text(format_args!(
        "On unseen {unseen}, expect an accuracy of {accuracy:.3} ± {error:.3} (one standard error): likely from {low:.2} to {high:.2}."
    ));
    let lone = summary::on_one_run(model);
    if !lone.is_empty() {
        page.text(format_args!(
            "These classes rest on one run: {}. Each was cut into blocks, which are alike, so another run may score worse.",
            lone.join(", ")
        ));
    }
    if folds.by != FoldsBy::Random {
        page.table(&summary::training_classes(model));
    }
}

fn share(title: &str) -> Axis {
    Axis::new(format!("{title} (0 to 1)")).range(0.0, 1.0)
}

fn confusion(model: &Model, evaluation: &Evaluation) -> Figure {
    let (names, counts) = (model.classes().to_vec(), evaluation.confusion().counts());
    let counts = Array2::from_shape_fn((names.len(), names.len()), |(row, at)| counts[row * names.len() + at] as f64);
    heat_map("Confusion matrix", ("True class", &names), ("Verdict", &names), counts.view())
        .caption("Rows of each class by their verdict. Those on the diagonal got the right one.")
}

fn precision_recall(model: &Model, evaluation: &Evaluation) -> Figure {
    let mut faults: Vec<usize> = (0..model.classes().len()).filter(|&class| Some(class) != model.healthy()).collect();
    faults.sort_by_key(|&class| std::cmp::Reverse(evaluation.confusion().class(class).rows));
    let mut chart = Chart::new("Precision against recall", share("Recall"), share("Precision"));
    for (rank, &class) in faults.iter().enumerate().take(MOST_CURVES) {
        let curve = evaluation.precision_recall(class);
        // The surest alarms already find some cases, and the curve runs level up to them.
        let start = curve.first().map(|first| (0.0, first.precision));
        let points = start.into_iter().chain(curve.iter().map(|point| (point.recall, point.precision)));
        chart = chart.line(&model.classes()[class], Color::nth(rank), points);
    }
    let which = if faults.len() > MOST_CURVES { "the commonest faults" } else { "each fault" };
    chart.caption(format_args!("For {which}, as its threshold falls. The top right corner is best."))
}

fn calibration(evaluation: &Evaluation) -> Figure {
    let bands = evaluation.calibration();
    let points: Vec<_> = bands.iter().map(|band| (band.stated, band.observed)).collect();
    let chance = bands.iter().map(|band| (band.stated, band.stated - band.margin(), band.stated + band.margin()));
    Chart::new("Calibration", share("Stated probability of a fault"), share("Share that had it"))
        .band("within chance", Color::GREY, chance)
        .dashed("ideal", Color::GREY, [(0.0, 0.0), (1.0, 1.0)])
        .line("this model", Color::BLUE, points.iter().copied())
        .dots("", Color::BLUE, points)
        .caption("Probabilities hold where the curve stays in the band.")
}

fn thresholds(model: &Model, evaluation: &Evaluation) -> Option<Figure> {
    let curve = Some(evaluation.thresholds()).filter(|curve| !curve.is_empty())?;
    let by_threshold =
        |figure: fn(&OperatingPoint) -> f64| curve.iter().rev().map(move |at| (at.threshold, figure(at)));
    let mut chart = Chart::new("Choosing a threshold", share("Threshold"), share("Share"))
        .line("faults found", Color::BLUE, by_threshold(|at| at.recall))
        .line("alarms that are right", Color::ORANGE, by_threshold(|at| at.precision));
    if let Some(threshold) = model.threshold() {
        chart = chart.mark_x("in use", threshold);
    }
    Some(chart.caption("Any fault against health, for each value of --threshold."))
}

fn importance(model: &Model) -> Figure {
    let mut ranked: Vec<_> = model.columns().iter().zip(model.signals()).collect();
    ranked.sort_by(|one, other| other.1.importance.total_cmp(&one.1.importance));
    Bars::new("Importance of each signal", "Share of the trees' gain (%)", ranked.iter().map(|&(name, _)| name))
        .series("", Color::BLUE, ranked.iter().map(|(_, signal)| 100.0 * signal.importance))
        .caption("How much the first stage learned from each.")
}

fn gains(model: &Model, evaluation: &Evaluation) -> Figure {
    Bars::new("What each stage adds", "Log-loss (nats per row)", model.stages().iter().map(|stage| stage.name()))
        .series("", Color::GREEN, evaluation.stage_scores().iter().map(|scores| scores.log_loss))
        .caption("The loss that is left after each stage. Shorter is better.")
}
