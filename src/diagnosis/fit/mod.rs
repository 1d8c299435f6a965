//! Fitting: check the examples, follow the preset's recipe, and score each stage on the rows that it held out.

mod blend;
mod first;
mod lesson;
mod published;
mod single;
mod stack;
mod third;

use std::sync::Arc;

use self::first::Outcome;
use self::lesson::Lesson;
use super::evaluation::Evaluation;
use super::examples::Examples;
use super::logits::Guess;
use super::model::{Core, Model, Signal};
use super::options::{Options, Preset};
use super::rule::{Rule, healthy_by_name};
use super::stages::Stage;
use crate::base::{Columns, Control, Names, Result, limits};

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
        let rule = Rule::new(
            classes.len(),
            options.healthy.or_else(|| healthy_by_name(&classes, examples.label_name)),
            options.threshold,
        )?;
        let lesson = Lesson::new(examples, &columns, options.seed, &control.part(0.0, 0.01))?;

        let fitting = control.part(0.01, 0.99);
        let Outcome { stages, importance, held_out, judged } = match options.preset {
            Preset::Stack => stack::fit(&lesson, &fitting)?,
            Preset::Single => single::fit(&lesson, options.single, &fitting)?,
            Preset::Published => published::fit(&lesson, &fitting)?,
        };
        let signals = control.part(0.99, 0.99).map(importance.into_iter().enumerate(), |(column, importance), _| {
            Ok(Signal { importance, typical: lesson.typical(column, rule.healthy)? })
        })?;
        let (label_name, class_rows) = (examples.label_name.map(String::from), lesson.class_rows.clone());
        let mut model = Self {
            core: Arc::new(Core { preset: options.preset, label_name, stages, signals, class_rows }),
            positions: (0..columns.width()).collect(),
            places: (0..classes.len()).collect(),
            columns,
            classes,
            rule,
            held_out: Vec::new(),
        };

        let (mut evaluation, mut guess, outputs) =
            (Evaluation::new(&model), Guess::new(lesson.classes), lesson.outputs());
        for (stage, logits) in Stage::ALL.into_iter().zip(&held_out) {
            for row in judged.iter().map(|&row| row as usize) {
                control.check()?;
                evaluation.count(
                    stage,
                    guess.set(&logits[row * outputs..][..outputs]).probabilities(),
                    lesson.labels[row],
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
