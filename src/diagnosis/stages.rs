//! The stages of a model, and the one path that rows take through them.
//!
//! The second stage's inputs are a row's first-stage logits, their blend and its features, in that order. A batch and a
//! single row differ only in the [`Scorer`], so they get the same bits.

use ndarray::{ArrayView2, s};

use super::bells::Bells;
use super::features::Features;
use super::logits::centre;
use super::network::{Network, SECOND_MODELS};
use super::reach::Flag;
use crate::base::{Control, Result};
use crate::learn::boost::{Binned, Binning, Ensemble};

/// The most boosted models in the first stage. The bells may be one more member of its blend.
pub(super) const MOST_MEMBERS: usize = 5;
pub(super) const MOST_BLENDED: usize = MOST_MEMBERS + 1;

/// How far through a model a result was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The one boosted model of the first stage that did best on held-out rows.
    BestMember,
    /// The first stage: the blend of its models.
    Blend,
    /// The second stage: the mean of three models stacked on the first.
    Stacked,
    /// The third stage: the network.
    Network,
}

impl Stage {
    /// Every stage in order. A model has the first one, three or four.
    pub const ALL: [Self; 4] = [Self::BestMember, Self::Blend, Self::Stacked, Self::Network];

    /// The stage in words.
    pub fn name(self) -> &'static str {
        match self {
            Self::BestMember => "one boosted model",
            Self::Blend => "stage 1, the blend",
            Self::Stacked => "stage 2, stacked trees",
            Self::Network => "stage 3, the network",
        }
    }
}

/// Bins some rows, then scores them with any number of models.
pub(super) trait Scorer {
    fn bin(&mut self, binning: &Binning, rows: ArrayView2<f64>, models: &[Ensemble]) -> Result<()>;
    fn score(&self, model: &Ensemble, scores: &mut [f64]);
}

impl Scorer for Binned {
    fn bin(&mut self, binning: &Binning, rows: ArrayView2<f64>, models: &[Ensemble]) -> Result<()> {
        binning.bin_into(rows, self)?;
        self.expect(models.iter().map(Ensemble::leaves).sum())
    }

    fn score(&self, model: &Ensemble, scores: &mut [f64]) {
        model.score(self, scores);
    }
}

/// Scores one row in room that the caller lends.
pub(super) struct OneRow<'a> {
    pub bins: &'a mut [u8],
    pub used: usize,
}

impl Scorer for OneRow<'_> {
    fn bin(&mut self, binning: &Binning, rows: ArrayView2<f64>, _: &[Ensemble]) -> Result<()> {
        self.used = binning.features();
        binning.bin_row(rows.row(0).iter().copied(), self.bins);
        Ok(())
    }

    fn score(&self, model: &Ensemble, scores: &mut [f64]) {
        model.score_row(&self.bins[..self.used], scores);
    }
}

/// The second and third stages.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct LaterStages {
    /// Whether each of them adds to the stage before, or replaces it.
    pub corrects: bool,
    pub binning: Binning,
    pub models: Vec<Ensemble>,
    pub network: Option<Network>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Stages {
    pub features: Features,
    pub binning: Binning,
    /// The first stage's boosted models, best first.
    pub members: Vec<Ensemble>,
    /// Each one's weight in the blend, and then that of the bells if they are in it.
    pub weights: Vec<f64>,
    pub bells: Option<Bells>,
    pub flag: Option<Flag>,
    pub later: Option<LaterStages>,
}

/// The number of second-stage features.
pub(super) const fn stacked_width(members: usize, outputs: usize, signals: usize) -> usize {
    (members + 1) * outputs + signals
}

/// The numbers that [`Stages::run`] needs for each row.
pub(super) const fn work_per_row(members: usize, outputs: usize, signals: usize) -> usize {
    stacked_width(members, outputs, signals) + (SECOND_MODELS + 1) * outputs
}

impl Stages {
    pub fn outputs(&self) -> usize {
        self.members[0].outputs()
    }

    pub fn present(&self) -> &'static [Stage] {
        &Stage::ALL[..self.later.as_ref().map_or(1, |later| 3 + usize::from(later.network.is_some()))]
    }

    pub fn ensembles(&self) -> impl Iterator<Item = &Ensemble> {
        self.members.iter().chain(self.later.iter().flat_map(|later| &later.models))
    }

    /// The bells, if they are a member of the blend.
    pub fn blended_bells(&self) -> Option<&Bells> {
        self.bells.as_ref().filter(|_| self.weights.len() > self.members.len())
    }

    pub fn work_len(&self, rows: usize) -> usize {
        rows * work_per_row(self.weights.len(), self.outputs(), self.binning.features())
    }

    /// The last stage's logits for some rows, whose column `positions[s]` holds signal `s`. `seen` is shown those of
    /// each stage in turn.
    pub fn run<'a>(
        &self,
        scorer: &mut impl Scorer,
        rows: ArrayView2<f64>,
        positions: &[usize],
        work: &'a mut [f64],
        control: &Control,
        mut seen: impl FnMut(Stage, &[f64]),
    ) -> Result<&'a [f64]> {
        let (count, outputs) = (rows.nrows(), self.outputs());
        let width = stacked_width(self.weights.len(), outputs, self.features.count());
        let (blend_at, signals_at) = (self.weights.len() * outputs, width - self.features.count());
        let (features, rest) = work.split_at_mut(count * width);
        let (logits, rest) = rest.split_at_mut(count * outputs);
        let seconds = &mut rest[..count * SECOND_MODELS * outputs];

        for (features, row) in features.chunks_exact_mut(width).zip(rows.rows()) {
            self.features.write(row, positions, &mut features[signals_at..]);
        }
        scorer.bin(&self.binning, table(features, width).slice(s![.., signals_at..]), &self.members)?;
        scorer.score(&self.members[0], logits);
        seen(Stage::BestMember, logits);
        let Some(later) = &self.later else { return Ok(logits) };

        place(logits, outputs, features, width, 0);
        for (index, member) in self.members.iter().enumerate().skip(1) {
            control.check()?;
            scorer.score(member, logits);
            place(logits, outputs, features, width, index);
        }
        if let Some(bells) = self.blended_bells() {
            for (features, logits) in features.chunks_exact(width).zip(logits.chunks_exact_mut(outputs)) {
                control.check()?;
                bells.logits(|measurement| features[signals_at + measurement], logits);
            }
            place(logits, outputs, features, width, self.members.len());
        }
        for (features, logits) in features.chunks_exact_mut(width).zip(logits.chunks_exact_mut(outputs)) {
            blend(&self.weights, features, logits);
        }
        seen(Stage::Blend, logits);

        scorer.bin(&later.binning, table(features, width), &later.models)?;
        for (index, model) in later.models.iter().enumerate() {
            control.check()?;
            scorer.score(model, logits);
            if later.corrects {
                for (logits, features) in logits.chunks_exact_mut(outputs).zip(features.chunks_exact(width)) {
                    logits.iter_mut().zip(&features[blend_at..]).for_each(|(logit, blend)| *logit += blend);
                }
            }
            place(logits, outputs, seconds, SECOND_MODELS * outputs, index);
        }
        average(seconds, outputs, logits);
        seen(Stage::Stacked, logits);

        if let Some(network) = &later.network {
            if !later.corrects {
                logits.fill(0.0);
            }
            network.add_to(seconds, logits);
            seen(Stage::Network, logits);
        }
        Ok(logits)
    }
}

/// Whole rows of `width` numbers.
pub(super) fn table(values: &[f64], width: usize) -> ArrayView2<'_, f64> {
    ArrayView2::from_shape((values.len() / width, width), values).expect("a slice holds its own whole rows")
}

/// Copies each row's logits, centred, to be group `index` of a row of `width` numbers.
pub(super) fn place(logits: &[f64], outputs: usize, rows: &mut [f64], width: usize, index: usize) {
    for (row, logits) in rows.chunks_exact_mut(width).zip(logits.chunks_exact(outputs)) {
        let group = &mut row[index * outputs..][..outputs];
        group.iter_mut().zip(logits).for_each(|(place, &logit)| *place = logit);
        centre(group);
    }
}

/// Blends the members' logits at the start of a row, and writes the result both after them and to `logits`.
pub(super) fn blend(weights: &[f64], row: &mut [f64], logits: &mut [f64]) {
    let outputs = logits.len();
    for (output, logit) in logits.iter_mut().enumerate() {
        *logit = weights.iter().enumerate().map(|(member, weight)| weight * row[member * outputs + output]).sum();
        row[weights.len() * outputs + output] = *logit;
    }
}

/// The mean of each row's second-stage logits.
pub(super) fn average(seconds: &[f64], outputs: usize, logits: &mut [f64]) {
    for (logits, seconds) in logits.chunks_exact_mut(outputs).zip(seconds.chunks_exact(SECOND_MODELS * outputs)) {
        for (output, logit) in logits.iter_mut().enumerate() {
            *logit = seconds[output..].iter().step_by(outputs).sum::<f64>() / SECOND_MODELS as f64;
        }
    }
}
