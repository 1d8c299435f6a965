//! Assembles the first stage from its fitted members, and defines what each recipe returns.

use super::super::network::Network;
use super::super::stages::{self, LaterStages, Stages, stacked_width};
use super::training_set::{TrainingSet, fit_bins};
use crate::base::{Control, Result, memory, sort_few};
use crate::learn::boost::{Binned, Binning, Ensemble, Fitted};

/// A fitted model, with logits for the training rows that it gave without having seen them.
pub(super) struct Member {
    pub fitted: Fitted,
    pub held_out: Vec<f64>,
}

/// What a recipe makes.
pub(super) struct FittedStages {
    pub stages: Stages,
    /// Of each feature.
    pub importance: Vec<f64>,
    /// For each stage, held-out logits in which the rows `judged` count; no stages if no rows were held out.
    pub held_out: Vec<Vec<f64>>,
    /// If none were, the model's logits for the rows that it learned from.
    pub own: Vec<f64>,
    pub judged: Vec<u32>,
}

/// The second and third stages as a recipe fitted them, with their held-out logits.
pub(super) struct FittedLaterStages {
    pub corrects: bool,
    pub models: Vec<Ensemble>,
    pub held_out: Vec<f64>,
    pub network: Option<(Network, Vec<f64>)>,
}

/// The blended members, and the second stage's features made from their held-out logits.
pub(super) struct FirstStage {
    members: Vec<Member>,
    /// One for each member, and then that of the bells if they are in the blend.
    weights: Vec<f64>,
    judged: Vec<u32>,
    binning: Binning,
    pub data: Binned,
    pub blend: Vec<f64>,
}

impl FirstStage {
    /// Puts the best member on the rows `judged` first, and drops the others that have no weight. `bells` are the
    /// held-out logits of the bells, whose weight follows the members' in `weights`.
    pub fn new(
        training: &TrainingSet,
        members: Vec<Member>,
        bells: Option<&[f64]>,
        weights: &[f64],
        judged: Vec<u32>,
        bins: usize,
        control: &Control,
    ) -> Result<Self> {
        let bells = bells.map(|logits| (logits, weights[members.len()])).filter(|&(_, weight)| weight > 0.0);
        let losses = control.map(&members, |member, control| {
            training.losses(&judged, &member.held_out, control).sum::<Result<f64>>()
        })?;
        let mut ranked: Vec<_> = losses.into_iter().zip(members.into_iter().zip(weights.iter().copied())).collect();
        sort_few(&mut ranked, |a, b| a.0.total_cmp(&b.0))?;
        let kept = ranked.into_iter().enumerate().filter(|(rank, (_, (_, weight)))| *rank == 0 || *weight > 0.0);
        let (members, mut weights): (Vec<Member>, Vec<f64>) = kept.map(|(_, (_, pair))| pair).unzip();
        weights.extend(bells.map(|(_, weight)| weight));

        let outputs = training.outputs();
        let width = stacked_width(weights.len(), outputs, 0);
        let mut logits = memory::filled(0.0, training.labels.len().saturating_mul(width))?;
        let blended = members.iter().map(|member| &member.held_out[..]).chain(bells.map(|(logits, _)| logits));
        for (index, held_out) in blended.enumerate() {
            control.check()?;
            stages::place(held_out, outputs, &mut logits, width, index);
        }
        let mut blend = memory::filled(0.0, training.labels.len() * outputs)?;
        let rows = logits.chunks_exact_mut(width).zip(blend.chunks_exact_mut(outputs));
        control.walk(rows, |(logits, blend)| stages::blend(&weights, logits, blend))?;
        let features = training.table_after(stages::table(&logits, width));
        let binning = fit_bins(features, bins, &training.class_rows, control)?;
        Ok(Self { members, weights, judged, data: binning.bin(features, control)?, binning, blend })
    }

    /// How many of the first features are the members' logits.
    pub fn member_features(&self) -> usize {
        self.weights.len() * self.members[0].fitted.ensemble.outputs()
    }

    pub fn finish(mut self, training: &TrainingSet, rest: FittedLaterStages) -> Result<FittedStages> {
        let weighted = |feature: usize| -> f64 {
            self.members
                .iter()
                .zip(&self.weights)
                .map(|(member, weight)| weight * member.fitted.importance[feature])
                .sum()
        };
        let mut importance = memory::collect((0..training.features.count()).map(weighted))?;
        let total = importance.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        importance.iter_mut().for_each(|share| *share /= total);

        let mut held_out = vec![std::mem::take(&mut self.members[0].held_out), self.blend, rest.held_out];
        let (network, of_network) = rest.network.unzip();
        held_out.extend(of_network);
        let binning = pruned(&self.binning, &rest.models)?;
        let later = LaterStages { corrects: rest.corrects, binning, models: rest.models, network };
        let members = self.members.into_iter().map(|member| member.fitted.ensemble).collect();
        let stages = stages_of(training, members, self.weights, Some(later))?;
        Ok(FittedStages { stages, importance, held_out, own: Vec::new(), judged: self.judged })
    }
}

/// A recipe's stages, as yet without the bells.
pub(super) fn stages_of(
    training: &TrainingSet,
    members: Vec<Ensemble>,
    weights: Vec<f64>,
    later: Option<LaterStages>,
) -> Result<Stages> {
    let (features, binning) = (training.features.try_clone()?, pruned(&training.binning, &members)?);
    Ok(Stages { features, binning, members, weights, bells: None, flag: None, later })
}

fn pruned(binning: &Binning, models: &[Ensemble]) -> Result<Binning> {
    let mut is_used = memory::filled(false, binning.features())?;
    models.iter().for_each(|model| model.mark_features(&mut is_used));
    binning.pruned(&is_used)
}

/// The second stage's held-out logits side by side, which are the third stage's inputs, and their mean.
pub(super) fn side_by_side(seconds: &[Member], outputs: usize) -> Result<(Vec<f64>, Vec<f64>)> {
    let mut mean = memory::filled(0.0, seconds[0].held_out.len())?;
    let mut inputs = memory::filled(0.0, seconds.len() * mean.len())?;
    for (index, second) in seconds.iter().enumerate() {
        stages::place(&second.held_out, outputs, &mut inputs, seconds.len() * outputs, index);
    }
    stages::average(&inputs, outputs, &mut mean);
    Ok((inputs, mean))
}
