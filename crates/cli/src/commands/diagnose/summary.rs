//! A model and its record, as facts and listings.

use std::path::Path;

use anyhow::{Context as _, Result};
use gridlens::diagnosis::{Evaluation, Model, Scores};

use crate::context;
use crate::output::{Cell, Listing, Summary, row};

/// Reads a model, without any columns that it ignores, and with the user's threshold if there is one.
pub fn load(path: &Path, threshold: Option<f64>) -> Result<Model> {
    let model = context::load(path, Model::load)?;
    model.bind(&model.used_columns())?.with_threshold(threshold.or(model.threshold())).context("--threshold")
}

/// The diagnoser's part of `gridlens inspect`.
pub fn describe(bytes: &[u8], summary: Summary) -> gridlens::Result<Summary> {
    Ok(of_model(&Model::load(bytes)?, summary))
}

pub fn of_model(model: &Model, summary: Summary) -> Summary {
    let mut classes = Listing::new(["class", "rows"]);
    model.classes().iter().zip(model.class_rows()).for_each(|(class, rows)| classes.push(row![class, rows]));
    let mut columns = Listing::new(["column", "importance", "typical"]);
    for (column, signal) in model.columns().iter().zip(model.signals()) {
        columns.push(row![column, Cell::number(signal.importance, 3), signal.typical]);
    }
    summary
        .fact("preset", model.preset().name())
        .fact("label", model.label_name())
        .fact("healthy", model.healthy().map(|class| &model.classes()[class]))
        .fact("threshold", model.threshold())
        .fact("trees", model.trees())
        .fact("leaves", model.leaves())
        .listing("classes", classes)
        .listing("columns", columns)
        .listing("held_out_scores", stages(model, model.held_out_scores()))
}

pub fn of_evaluation(model: &Model, evaluation: &Evaluation) -> Summary {
    let names = model.classes();
    let mut confusion =
        Listing::new(["truth".to_owned()].into_iter().chain(names.iter().map(|name| format!("as {name}"))));
    for (truth, counts) in names.iter().zip(evaluation.confusion().counts().chunks_exact(names.len())) {
        confusion.push([truth.into()].into_iter().chain(counts.iter().map(|&count| count.into())).collect());
    }
    headline(model, evaluation)
        .listing("classes", classes(model, evaluation))
        .listing("confusion", confusion)
        .listing("stages", stages(model, &evaluation.stage_scores()))
}

pub fn headline(model: &Model, evaluation: &Evaluation) -> Summary {
    let Scores { accuracy, precision, recall, f1, log_loss } = evaluation.scores();
    let scored = evaluation.only_fault().map_or("the mean of the classes", |class| &model.classes()[class]);
    Summary::new()
        .fact("rows", evaluation.confusion().rows())
        .fact("rows_without_a_verdict", evaluation.blank_rows())
        .fact("threshold", model.threshold())
        .fact("accuracy", score(accuracy))
        .fact("log_loss", score(log_loss))
        .fact("scored_class", scored)
        .fact("precision", score(precision))
        .fact("recall", score(recall))
        .fact("f1", score(f1))
}

pub fn classes(model: &Model, evaluation: &Evaluation) -> Listing {
    let mut listing = Listing::new(["class", "rows", "verdicts", "precision", "recall", "f1"]);
    for (class, name) in model.classes().iter().enumerate() {
        let of = evaluation.confusion().class(class);
        listing.push(row![name, of.rows, of.verdicts, score(of.precision), score(of.recall), score(of.f1)]);
    }
    listing
}

/// Each stage's scores, and how far it lowered the log-loss of the one before.
pub fn stages(model: &Model, scores: &[Scores]) -> Listing {
    let mut listing = Listing::new(["stage", "accuracy", "f1", "log_loss", "gain"]);
    let mut before = f64::NAN;
    for (stage, found) in model.stages().iter().zip(scores) {
        let gain = std::mem::replace(&mut before, found.log_loss) - found.log_loss;
        listing.push(row![stage.name(), score(found.accuracy), score(found.f1), score(found.log_loss), score(gain)]);
    }
    listing
}

fn score(value: f64) -> Cell {
    Cell::number(value, 4)
}
