//! The page of `--report`: where a model errs, what a threshold would buy, and what the model rests on.

use anyhow::Result;
use gridlens::diagnosis::{Evaluation, Model, OperatingPoint};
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
    page.heading("Verdicts").figure(confusion(model, evaluation)).table(&summary::classes(model, evaluation));

    let figures = [precision_recall(model, evaluation), calibration(evaluation)];
    page.heading("Probabilities").figures(figures.into_iter().chain(thresholds(model, evaluation)));

    page.heading("The model").figures([importance(model), gains(model, evaluation)]);
    page.table(&summary::stages(model, &evaluation.stage_scores())).save(output)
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
