//! A fitted model's stages in a file.

use serde::{Deserialize, Serialize};

use super::super::features::Features;
use super::super::logits;
use super::super::network::{Network, SECOND_MODELS, Scaler};
use super::super::stages::{LaterStages, MOST_MEMBERS, Stages, stacked_width};
use super::bells::StoredBells;
use crate::base::envelope::{AtMost, Reader, Tag, Writer, list};
use crate::base::{Result, ensure, memory};
use crate::learn::boost::{Binning, Ensemble, StoredBinning, StoredEnsemble};

pub(super) const FIRST: Tag = *b"STG1";
pub(super) const SECOND: Tag = *b"STG2";
pub(super) const THIRD: Tag = *b"STG3";
pub(super) const BELLS: Tag = *b"BELL";

/// Far beyond any fitted weight of a member, and small enough that a blend is finite.
const LARGEST_BLEND_WEIGHT: f64 = 1e9;

#[derive(Serialize, Deserialize)]
struct StoredFirst {
    binning: StoredBinning,
    members: AtMost<(f64, StoredEnsemble), MOST_MEMBERS>,
}

#[derive(Serialize, Deserialize)]
struct StoredSecond {
    corrects: bool,
    binning: StoredBinning,
    models: [StoredEnsemble; SECOND_MODELS],
}

#[derive(Serialize, Deserialize)]
struct StoredThird {
    #[serde(deserialize_with = "list")]
    means: Vec<f64>,
    #[serde(deserialize_with = "list")]
    gains: Vec<f64>,
    #[serde(deserialize_with = "list")]
    weights: Vec<f32>,
}

pub(super) fn write(stages: &Stages, file: &mut Writer) -> Result<()> {
    let members = stages.weights.iter().copied().zip(stored_models(&stages.members)?).collect();
    file.required(FIRST, &StoredFirst { binning: stages.binning.to_stored()?, members: AtMost(members) })?;
    if let Some(LaterStages { corrects, binning, models, network }) = &stages.later {
        let models = stored_models(models)?.try_into().expect("the second stage has all its models");
        file.required(SECOND, &StoredSecond { corrects: *corrects, binning: binning.to_stored()?, models })?;
        if let Some(Network { scaler, layers }) = network {
            let Scaler { means, gains } = scaler.clone();
            file.required(THIRD, &StoredThird { means, gains, weights: layers.weights().to_vec() })?;
        }
    }
    let Some(bells) = &stages.bells else { return Ok(()) };
    // Bells that serve only the flag change no probability, so an earlier release may pass them over.
    let stored = StoredBells::of(stages, bells)?;
    if stored.weight.is_some() { file.required(BELLS, &stored) } else { file.optional(BELLS, &stored) }
}

fn stored_models(models: &[Ensemble]) -> Result<Vec<StoredEnsemble>> {
    memory::try_collect(models.iter().map(Ensemble::to_stored))
}

pub(super) fn read(file: &Reader, features: Features, classes: usize) -> Result<Stages> {
    let (signals, outputs) = (features.count(), logits::outputs(classes));
    let first: StoredFirst = file.required(FIRST)?;
    let (second, third) = (file.optional::<StoredSecond>(SECOND)?, file.optional::<StoredThird>(THIRD)?);
    let (mut weights, members): (Vec<f64>, Vec<_>) = first.members.0.into_iter().unzip();
    let bells = file.optional::<StoredBells>(BELLS)?;
    weights.extend(bells.as_ref().and_then(|bells| bells.weight));
    let (bells, flag) = bells.map(|bells| bells.check(features.measurements().len(), classes)).transpose()?.unzip();
    let most_members = if second.is_some() { MOST_MEMBERS } else { 1 };
    let fits =
        (1..=most_members).contains(&members.len()) && (second.is_some() || third.is_none() && weights.len() == 1);
    ensure!(fits, Corrupt, "the model's stages do not fit together");
    let sound = weights.iter().all(|weight| (0.0..=LARGEST_BLEND_WEIGHT).contains(weight));
    ensure!(sound, Corrupt, "a weight of the blend is out of range");

    let check = |models: Vec<StoredEnsemble>, features: usize| -> Result<Vec<Ensemble>> {
        models.into_iter().map(|model| Ensemble::from_stored(model, features, outputs)).collect()
    };
    let network =
        |StoredThird { means, gains, weights }| Network::from_parts(outputs, Scaler { means, gains }, weights);
    let width = stacked_width(weights.len(), outputs, signals);
    let later = |second: StoredSecond| -> Result<LaterStages> {
        Ok(LaterStages {
            corrects: second.corrects,
            binning: Binning::from_stored(second.binning, width)?,
            models: check(second.models.into(), width)?,
            network: third.map(network).transpose()?,
        })
    };
    Ok(Stages {
        features,
        binning: Binning::from_stored(first.binning, signals)?,
        members: check(members, signals)?,
        weights,
        bells,
        flag: flag.flatten(),
        later: second.map(later).transpose()?,
    })
}
