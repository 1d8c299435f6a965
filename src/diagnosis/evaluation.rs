//! How well each stage of a model does on labelled rows, counted a batch at a time in constant memory.

use ndarray::{ArrayView2, Axis};

use super::examples::check_labels;
use super::model::Model;
use super::predict::ROWS_PER_ITEM;
use super::stages::Stage;
use crate::base::{Control, Result, memory};
use crate::learn::boost::{BLOCK_ROWS, Binned};
use crate::learn::metrics::{CalibrationBand, Confusion, Forecasts, OperatingPoint, Scores};

/// A model's record on the labelled rows that it has been shown.
#[derive(Clone, Debug)]
pub struct Evaluation {
    pub(super) model: Model,
    /// One for each of the model's stages.
    confusions: Vec<Confusion>,
    /// The last stage's forecasts of each class, and of any fault at all.
    of_classes: Vec<Forecasts>,
    of_faults: Forecasts,
    /// The forecasts of all classes but the healthy one, pooled.
    pooled: Forecasts,
    blank_rows: u64,
    /// Each stage's standard error of accuracy. Only fitting knows which rows belong together.
    pub(super) accuracy_errors: Vec<f64>,
}

impl Evaluation {
    /// An evaluation of no rows yet.
    pub fn new(model: &Model) -> Result<Self> {
        let classes = model.classes.len();
        Ok(Self {
            model: model.clone(),
            confusions: memory::try_collect(model.stages().iter().map(|_| Confusion::new(classes)))?,
            of_classes: memory::filled(Forecasts::default(), classes)?,
            of_faults: Forecasts::default(),
            pooled: Forecasts::default(),
            blank_rows: 0,
            accuracy_errors: Vec::new(),
        })
    }

    /// Scores rows with every stage and counts the results. A label is a position in the model's classes.
    pub fn add(&mut self, rows: ArrayView2<f64>, labels: &[u32], control: &Control) -> Result<()> {
        let control = &control.pooled();
        self.model.columns.check_rows(rows, control)?;
        check_labels(labels, rows.nrows(), self.model.classes.len())?;
        self.accuracy_errors.clear();
        // Threads score a wave of blocks, which are then counted in order, so that every sum has one value.
        let wave_rows = ROWS_PER_ITEM * control.threads();
        let waves = rows.nrows().div_ceil(wave_rows) as f64;
        for (wave, (rows, labels)) in
            rows.axis_chunks_iter(Axis(0), wave_rows).zip(labels.chunks(wave_rows)).enumerate()
        {
            let control = control.part(wave as f64 / waves, (wave + 1) as f64 / waves);
            let blocks = control
                .map(rows.axis_chunks_iter(Axis(0), BLOCK_ROWS), |rows, control| self.by_stage(rows, control))?;
            for (by_stage, labels) in blocks.iter().zip(labels.chunks(BLOCK_ROWS)) {
                control.check()?;
                let classes = self.model.classes.len();
                for (stage, probabilities) in Stage::ALL.into_iter().zip(by_stage.chunks_exact(labels.len() * classes))
                {
                    for (probabilities, &label) in probabilities.chunks_exact(classes).zip(labels) {
                        self.count(stage, probabilities, label);
                    }
                }
            }
        }
        Ok(())
    }

    /// The rows' probabilities after one stage, then after the next, and so on.
    fn by_stage(&self, rows: ArrayView2<f64>, control: &Control) -> Result<Vec<f64>> {
        let (model, engine) = (&self.model, &self.model.trained.engine);
        let per_stage = rows.nrows() * model.classes.len();
        let mut probabilities = memory::filled(0.0, per_stage * model.stages().len())?;
        let mut work = memory::filled(0.0, engine.work_len(rows.nrows()))?;
        engine.run(&mut Binned::default(), rows, &model.positions, &mut work, control, |stage, logits| {
            model.write_probabilities(rows, logits, &mut probabilities[stage as usize * per_stage..]);
        })?;
        Ok(probabilities)
    }

    /// Counts a row, and says whether its verdict was right.
    pub(super) fn count(&mut self, stage: Stage, probabilities: &[f64], label: u32) -> bool {
        let (truth, is_last) = (label as usize, stage as usize + 1 == self.confusions.len());
        let Some(verdict) = self.model.rule.verdict(probabilities) else {
            self.blank_rows += u64::from(is_last);
            return false;
        };
        self.confusions[stage as usize].add(truth, verdict, probabilities);
        if is_last {
            for (class, (forecasts, &probability)) in self.of_classes.iter_mut().zip(probabilities).enumerate() {
                forecasts.add(probability, class == truth);
                if Some(class) == self.model.healthy() {
                    self.of_faults.add(1.0 - probability, class != truth);
                } else {
                    self.pooled.add(probability, class == truth);
                }
            }
        }
        verdict == truth
    }

    /// The model that is evaluated.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The confusion matrix of the model's verdicts, with each class's figures.
    pub fn confusion(&self) -> &Confusion {
        &self.confusions[self.confusions.len() - 1]
    }

    /// The rows that had nothing in them, and so got no verdict and count nowhere else.
    pub fn blank_rows(&self) -> u64 {
        self.blank_rows
    }

    /// The model's scores. With a healthy class and one fault, precision, recall and F1 are the fault's; otherwise
    /// they are the means over the classes.
    pub fn scores(&self) -> Scores {
        self.scores_of(self.confusions.len() - 1)
    }

    /// The same scores for each of the model's stages.
    pub fn stage_scores(&self) -> Vec<Scores> {
        (0..self.confusions.len()).map(|stage| self.scores_of(stage)).collect()
    }

    fn scores_of(&self, stage: usize) -> Scores {
        let accuracy_error = self.accuracy_errors.get(stage).copied();
        Scores { accuracy_error, ..self.confusions[stage].scores(self.only_fault()) }
    }

    /// The class that [`Evaluation::scores`] are of, if they are not means.
    pub fn only_fault(&self) -> Option<usize> {
        self.model.rule.only_fault(self.model.classes.len())
    }

    /// Precision against recall for one class against the rest.
    pub fn precision_recall(&self, class: usize) -> Vec<OperatingPoint> {
        self.of_classes[class].precision_recall()
    }

    /// What each threshold would bring in telling any fault from health. It is empty if no class is healthy.
    pub fn thresholds(&self) -> Vec<OperatingPoint> {
        self.of_faults.precision_recall()
    }

    /// How often a fault was the true class, by its stated probability.
    pub fn calibration(&self) -> Vec<CalibrationBand> {
        self.pooled.calibration()
    }
}
