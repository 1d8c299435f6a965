//! Fitting: check the examples, follow the preset's recipe, and score each stage on the rows that it held out.

mod bells;
mod blend;
mod categories;
mod combining_network;
mod deal;
mod first_stage;
mod published;
mod runs;
mod shortlist;
mod single;
mod stack;
mod training_set;

use std::sync::Arc;

use self::bells::FittedBells;
use self::first_stage::FittedStages;
use self::training_set::{TrainingSet, is_narrowed};
use super::categories::Vocabulary;
use super::engine::Engine;
use super::evaluation::Evaluation;
use super::examples::{Examples, check_labels};
use super::logits::{self, Prediction};
use super::model::{Model, Role, Signal, Trained};
use super::options::{Options, Preset};
use super::rule::{VerdictRule, healthy_by_name};
use super::stages::Stage;
use crate::base::{Columns, Control, Names, Result, ensure, limits, memory};

impl Model {
    /// Fits a model. The same examples, options and seed give the same bits on any number of threads.
    pub fn fit(examples: &Examples, options: &Options, control: &Control) -> Result<Self> {
        Self::fit_evaluated(examples, options, control).map(|(model, _)| model)
    }

    /// As [`Model::fit`], with the model's whole record on the rows that it held out. That is empty if the number of
    /// rounds was given.
    pub fn fit_evaluated(examples: &Examples, options: &Options, control: &Control) -> Result<(Self, Evaluation)> {
        let control = &control.pooled();
        options.check()?;
        let (names, classes) = check_examples(examples, control)?;
        let healthy = options.healthy.or_else(|| healthy_by_name(&classes, examples.label_name));
        let rule = VerdictRule::new(classes.len(), healthy, options.threshold)?;
        let Chosen { columns, vocabularies, left_out } =
            choose_columns(examples, names, options, &control.part(0.0, 0.0))?;

        let mut training = TrainingSet::new(examples, &columns, &vocabularies, options, &control.part(0.0, 0.01))?;
        let mut started = 0.01;
        if is_narrowed(options) {
            training.shortlists = shortlist::find(&training, &control.part(started, 0.3))?;
            started = if training.shortlists.is_some() { 0.3 } else { started };
        }
        let fitted = fit_stages(&training, options, &control.part(started, 0.99))?;
        let FittedStages { stages, importance, held_out, judged, .. } = fitted;

        let control = &control.part(0.99, 1.0);
        let mut shares = memory::filled(0.0, vocabularies.len())?;
        training.features.signals().iter().zip(importance).for_each(|(&signal, share)| shares[signal] += share);
        let signals = control.part(0.0, 0.5).map(shares.into_iter().enumerate(), |(signal, share): (_, f64), _| {
            let typical = training.typical(signal, vocabularies[signal].as_ref(), rule.healthy)?;
            Ok(Signal { importance: share.min(1.0), typical })
        })?;
        let trained = Trained {
            preset: options.preset,
            label_name: examples.label_name.map(String::from),
            engine: Engine::Fitted(stages),
            signals,
            vocabularies,
            class_rows: training.class_rows.clone(),
            folds: Some(training.record_of_folds()?),
        };
        let model = Self { left_out, ..Self::in_training_order(Arc::new(trained), columns.clone(), classes, rule)? };
        let evaluation = evaluate_held_out(&model, &training, &held_out, &judged, control)?;
        control.step(1, 1)?;
        Ok((evaluation.model.clone(), evaluation))
    }
}

/// The names of the columns and of the classes, once the examples are known to be sound.
fn check_examples(examples: &Examples, control: &Control) -> Result<(Names, Names)> {
    limits::COLUMNS.check(examples.columns.len())?;
    limits::CLASSES.check(examples.classes.len())?;
    let (columns, classes) = (Names::new(&examples.columns, "column")?, Names::new(&examples.classes, "class")?);
    Names::new(examples.label_name.as_slice(), "label")?;
    let rows = examples.rows;
    ensure!(rows.nrows() > 0, BadData, "there are no rows to learn from");
    ensure!(rows.ncols() > 0, BadData, "there are no columns to learn from");
    limits::BOOST_SCORES.check(rows.nrows() as u64 * logits::outputs(classes.len()) as u64)?;
    Columns::new(columns.clone()).check_rows(rows, control)?;
    check_labels(examples.labels, rows.nrows(), classes.len())?;
    Ok((columns, classes))
}

struct Chosen {
    columns: Columns,
    /// One for each used column.
    vocabularies: Vec<Option<Vocabulary>>,
    left_out: Vec<(usize, Role)>,
}

fn choose_columns(examples: &Examples, names: Names, options: &Options, control: &Control) -> Result<Chosen> {
    let (mut used, mut vocabularies, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    for (column, choice) in categories::choose(examples, options.keeps_categories, control)?.into_iter().enumerate() {
        match choice {
            Ok(vocabulary) => {
                memory::push(&mut used, column)?;
                memory::push(&mut vocabularies, vocabulary)?;
            }
            Err(role) => memory::push(&mut left_out, (column, role))?,
        }
    }
    ensure!(
        !used.is_empty(),
        BadData,
        "there are no columns to learn from: each is a category that gives the label away, or whose values are too rare"
    );
    let columns = if left_out.is_empty() { Columns::new(names) } else { Columns::among(&examples.columns, &used)? };
    Ok(Chosen { columns, vocabularies, left_out })
}

/// Follows the preset's recipe, and adds the bells and the unknown flag.
fn fit_stages(training: &TrainingSet, options: &Options, control: &Control) -> Result<FittedStages> {
    let has_flag = options.false_flags > 0.0;
    let needs_bells = has_flag || options.preset == Preset::Stack;
    let bells = if needs_bells { FittedBells::new(training, &control.part(0.0, 0.02))? } else { None };
    let fitting = control.part(0.02, 0.99);
    let mut fitted = match options.preset {
        Preset::Stack => stack::fit(training, bells.as_ref(), &fitting)?,
        Preset::Single => single::fit(training, options.single, &fitting)?,
        Preset::Published => published::fit(training, &fitting)?,
    };
    let (stages, control) = (&mut fitted.stages, &control.part(0.99, 1.0));
    let Some(bells) = bells.filter(|_| has_flag || stages.weights.len() > stages.members.len()) else {
        return Ok(fitted);
    };
    if has_flag {
        // With a given number of rounds the trees hold no rows out, and their own verdicts must do.
        let logits = fitted.held_out.last().unwrap_or(&fitted.own);
        stages.flag = Some(bells.flag(options.false_flags, &fitted.judged, logits, control)?);
    }
    stages.bells = Some(bells.of_all_rows());
    Ok(fitted)
}

/// The record of each stage's logits for the rows `judged`. Its model has the scores.
fn evaluate_held_out(
    model: &Model,
    training: &TrainingSet,
    held_out: &[Vec<f64>],
    judged: &[u32],
    control: &Control,
) -> Result<Evaluation> {
    let (mut evaluation, mut prediction) = (Evaluation::new(model)?, Prediction::new(training.classes));
    let outputs = training.outputs();
    for (stage, logits) in Stage::ALL.into_iter().zip(held_out) {
        let right = memory::try_collect(judged.iter().map(|&row| {
            control.check()?;
            let probabilities = prediction.set(&logits[row as usize * outputs..][..outputs]).probabilities();
            Ok(f64::from(evaluation.count(stage, probabilities, training.labels[row as usize])))
        }))?;
        evaluation.accuracy_errors.push(training.mean_and_error(judged, &right, control)?.1);
    }
    if !held_out.is_empty() {
        evaluation.model.held_out = evaluation.stage_scores();
    }
    Ok(evaluation)
}
