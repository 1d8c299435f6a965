//! A model and its record, as facts and listings.

use std::path::Path;

use anyhow::{Context as _, Result};
use gridlens::diagnosis::{Evaluation, Folds, FoldsBy, Model, Scores, Vocabulary};

use crate::context;
use crate::output::{Cell, Listing, Summary, count, row};

/// Reads a model, without any columns that it ignores, and with the user's threshold if there is one.
pub fn load(path: &Path, threshold: Option<f64>) -> Result<Model> {
    let model = context::load(path, Model::load)?;
    model.bind(&model.used_columns())?.with_threshold(threshold.or(model.threshold())).context("--threshold")
}

/// What the model knows of each column that is a category.
pub fn vocabularies(model: &Model) -> Vec<Option<&Vocabulary>> {
    (0..model.columns().len()).map(|column| model.vocabulary(column)).collect()
}

/// What a row holds in a column: a number, or the name of a category's value.
pub fn value(model: &Model, column: usize, held: f64) -> Cell {
    model.vocabulary(column).map_or_else(|| held.into(), |vocabulary| vocabulary.value(held).into())
}

/// How rows were held out, as in "5 folds of 18 whole groups".
pub fn folds_in_words(Folds { by, count: folds, units, .. }: &Folds) -> String {
    let of = |unit: &str| format!("{folds} folds of {}", count(*units as usize, unit));
    match by {
        FoldsBy::Random => format!("{}, drawn at random", of("row")),
        FoldsBy::Order => format!("{}, found from the order of the rows", of("whole run")),
        FoldsBy::Time => format!("{}, found from the times", of("whole run")),
        FoldsBy::Group => of("whole group"),
    }
}

/// The classes whose rows lie mostly in one run or group.
pub fn on_one_run(model: &Model) -> Vec<&str> {
    let runs = model.folds().into_iter().flat_map(|folds| folds.classes);
    model.classes().iter().zip(runs).filter(|(_, runs)| runs.rests_on_one_run).map(|(class, _)| class).collect()
}

/// Each class's training rows, and the runs that they lie in.
pub fn training_classes(model: &Model) -> Listing {
    let Some(folds) = model.folds().filter(|folds| folds.by != FoldsBy::Random) else {
        let mut classes = Listing::new(["class", "rows"]);
        let known = |rows: u64| model.imported().is_none().then_some(rows);
        model.classes().iter().zip(model.class_rows()).for_each(|(class, rows)| classes.push(row![class, known(rows)]));
        return classes;
    };
    let mut classes = Listing::new(["class", "rows", "runs", "rests_on_one_run"]);
    for ((class, rows), of) in model.classes().iter().zip(model.class_rows()).zip(folds.classes) {
        classes.push(row![class, rows, of.runs, of.rests_on_one_run]);
    }
    classes
}

/// The diagnoser's part of `gridlens inspect`.
pub fn describe(bytes: &[u8], summary: Summary) -> gridlens::Result<Summary> {
    Ok(of_model(&Model::load(bytes)?, summary))
}

pub fn of_model(model: &Model, summary: Summary) -> Summary {
    let mut columns = Listing::new(["column", "importance", "typical"]);
    for (at, (column, signal)) in model.columns().iter().zip(model.signals()).enumerate() {
        columns.push(row![column, Cell::number(signal.importance, 3), value(model, at, signal.typical)]);
    }
    let mut categories = Listing::new(["column", "values"]);
    for (column, vocabulary) in model.columns().iter().zip(vocabularies(model)) {
        vocabulary.into_iter().for_each(|known| categories.push(row![column, known.values().to_vec()]));
    }
    let summary = match model.imported() {
        Some(imported) => summary.fact("imported_from", imported.peer.name()),
        None => summary.fact("preset", model.preset().name()),
    };
    let last = model.held_out_scores().last();
    summary
        .fact("label", model.label_name())
        .fact("healthy", model.healthy().map(|class| &model.classes()[class]))
        .fact("threshold", model.threshold())
        .fact("trees", model.trees())
        .fact("leaves", model.leaves())
        .fact("false_flags", model.false_flags().map(|share| Cell::number(share, 3)))
        .fact("folds", model.folds().map(|folds| folds.by.name()))
        .fact("accuracy", last.map(|scores| score(scores.accuracy)))
        .fact("accuracy_error", last.and_then(|scores| scores.accuracy_error).map(score))
        .listing("classes", training_classes(model))
        .listing("columns", columns)
        .listing("categories", categories)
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
    let Scores { accuracy, accuracy_error, precision, recall, f1, log_loss } = evaluation.scores();
    let scored = evaluation.only_fault().map_or("the mean of the classes", |class| &model.classes()[class]);
    let summary = Summary::new()
        .fact("rows", evaluation.confusion().rows())
        .fact("rows_without_a_verdict", evaluation.blank_rows())
        .fact("threshold", model.threshold())
        .fact("accuracy", score(accuracy));
    accuracy_error
        .into_iter()
        .fold(summary, |summary, error| summary.fact("accuracy_error", score(error)))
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
    // Only fitting knows which rows belong together, and so how far the accuracy may be off.
    let folds = model.folds().filter(|_| scores.iter().all(|found| found.accuracy_error.is_some()));
    let of_fitting = ["accuracy_error", "folds"].into_iter().filter(|_| folds.is_some());
    let mut listing = Listing::new(["stage", "accuracy", "f1", "log_loss", "gain"].into_iter().chain(of_fitting));
    let mut before = f64::NAN;
    for (stage, found) in model.stages().iter().zip(scores) {
        let gain = std::mem::replace(&mut before, found.log_loss) - found.log_loss;
        let mut cells = row![stage.name(), score(found.accuracy), score(found.f1), score(found.log_loss), score(gain)];
        cells.extend(folds.iter().flat_map(|folds| row![found.accuracy_error.map(score), folds.by.name()]));
        listing.push(cells);
    }
    listing
}

fn score(value: f64) -> Cell {
    Cell::number(value, 4)
}
