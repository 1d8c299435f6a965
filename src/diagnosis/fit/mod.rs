//! Fitting: check the examples, follow the preset's recipe, and score each stage on the rows that it held out.

mod blend;
mod combining_network;
mod first_stage;
mod published;
mod single;
mod stack;
mod training_set;

use std::sync::Arc;

use self::first_stage::FittedStages;
use self::training_set::TrainingSet;
use super::evaluation::Evaluation;
use super::examples::Examples;
use super::logits::Prediction;
use super::model::{Model, Signal, Trained};
use super::options::{Options, Preset};
use super::rule::{VerdictRule, healthy_by_name};
use super::stages::Stage;
use crate::base::{Columns, Control, Names, Result, limits, memory};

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
        limits::COLUMNS.check(examples.columns.len())?;
        limits::CLASSES.check(examples.classes.len())?;
        let (columns, classes) =
            (Columns::new(Names::new(&examples.columns, "column")?), Names::new(&examples.classes, "class")?);
        Names::new(examples.label_name.as_slice(), "label")?;
        let rule = VerdictRule::new(
            classes.len(),
            options.healthy.or_else(|| healthy_by_name(&classes, examples.label_name)),
            options.threshold,
        )?;
        let training = TrainingSet::new(examples, &columns, options.seed, &control.part(0.0, 0.01))?;

        let fitting = control.part(0.01, 0.99);
        let FittedStages { stages, importance, held_out, judged } = match options.preset {
            Preset::Stack => stack::fit(&training, &fitting)?,
            Preset::Single => single::fit(&training, options.single, &fitting)?,
            Preset::Published => published::fit(&training, &fitting)?,
        };
        let signals = control.part(0.99, 0.99).map(importance.into_iter().enumerate(), |(column, importance), _| {
            Ok(Signal { importance, typical: training.typical(column, rule.healthy)? })
        })?;
        let (label_name, class_rows) = (examples.label_name.map(String::from), training.class_rows.clone());
        let mut model = Self {
            trained: Arc::new(Trained { preset: options.preset, label_name, stages, signals, class_rows }),
            positions: memory::collect(0..columns.width())?,
            places: (0..classes.len()).collect(),
            columns,
            classes,
            rule,
            held_out: Vec::new(),
        };

        let (mut evaluation, mut prediction, outputs) =
            (Evaluation::new(&model)?, Prediction::new(training.classes), training.outputs());
        for (stage, logits) in Stage::ALL.into_iter().zip(&held_out) {
            for row in judged.iter().map(|&row| row as usize) {
                control.check()?;
                evaluation.count(
                    stage,
                    prediction.set(&logits[row * outputs..][..outputs]).probabilities(),
                    training.labels[row],
                );
            }
        }
        if !held_out.is_empty() {
            model.held_out = evaluation.stage_scores();
        }
        control.step(1, 1)?;
        Ok((model, evaluation))
    }
}
