//! A diagnoser's file, as `docs/formats/diagnosis.md` lays it out, and the checks on reading it back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::logits;
use super::model::{Model, Signal, Trained};
use super::network::{Network, SECOND_MODELS, Scaler};
use super::options::Preset;
use super::rule::VerdictRule;
use super::stages::{LaterStages, MOST_MEMBERS, Stages, stacked_width};
use crate::base::envelope::{AtMost, Kind, Reader, Tag, Writer, list};
use crate::base::{Columns, Error, IGNORED_COLUMNS, Names, Result, ensure, fail, limits, memory};
use crate::learn::boost::{Binning, Ensemble, StoredBinning, StoredEnsemble};
use crate::learn::metrics::Scores;

const NAMES: Tag = *b"NAME";
const FIRST: Tag = *b"STG1";
const SECOND: Tag = *b"STG2";
const THIRD: Tag = *b"STG3";
const TRAINING: Tag = *b"INFO";

/// Far beyond any fitted weight of a member, and small enough that a blend is finite.
const LARGEST_BLEND_WEIGHT: f64 = 1e9;

#[derive(Serialize, Deserialize)]
struct StoredNames<'a> {
    #[serde(borrow)]
    columns: AtMost<&'a str, { limits::COLUMNS.most }>,
    #[serde(deserialize_with = "list")]
    positions: Vec<u16>,
    classes: AtMost<&'a str, { limits::CLASSES.most }>,
    #[serde(deserialize_with = "list")]
    places: Vec<u16>,
    healthy: Option<u16>,
    threshold: Option<f64>,
}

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

#[derive(Serialize, Deserialize)]
struct StoredTraining<'a> {
    preset: u8,
    label_name: Option<&'a str>,
    /// Importance and typical value.
    #[serde(deserialize_with = "list")]
    signals: Vec<(f64, f64)>,
    #[serde(deserialize_with = "list")]
    class_rows: Vec<u64>,
    /// Accuracy, precision, recall, F1 and log-loss.
    #[serde(deserialize_with = "list")]
    held_out: Vec<[f64; 5]>,
}

impl Model {
    /// The bytes of the model's file. It keeps the order of a bound model, and its threshold.
    pub fn save(&self) -> Result<Vec<u8>> {
        let Trained { preset, label_name, stages, signals, class_rows } = &*self.trained;
        let mut file = Writer::new(Kind::Diagnoser);
        let names = StoredNames {
            columns: AtMost(self.used_columns()),
            positions: self.positions.iter().map(|&column| self.columns.rank(column) as u16).collect(),
            classes: AtMost(self.classes.iter().collect()),
            places: self.places.iter().map(|&place| place as u16).collect(),
            healthy: self.rule.healthy.map(|class| class as u16),
            threshold: self.rule.threshold,
        };
        file.required(NAMES, &names)?;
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
        let training = StoredTraining {
            preset: *preset as u8,
            label_name: label_name.as_deref(),
            signals: memory::collect(signals.iter().map(|signal| (signal.importance, signal.typical)))?,
            class_rows: class_rows.clone(),
            held_out: self.held_out.iter().map(|s| [s.accuracy, s.precision, s.recall, s.f1, s.log_loss]).collect(),
        };
        file.required(TRAINING, &training)?;
        self.columns.save_ignored(&mut file)?;
        Ok(file.finish())
    }

    /// Reads a model's file, checking everything in it.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let file = Reader::open(bytes, Kind::Diagnoser, &[NAMES, FIRST, SECOND, THIRD, TRAINING, IGNORED_COLUMNS])?;
        Self::read(&file).map_err(Error::into_corrupt)
    }

    fn read(file: &Reader) -> Result<Self> {
        let names: StoredNames = file.required(NAMES)?;
        let (signals, classes) = (names.columns.0.len(), names.classes.0.len());
        ensure!(classes >= 2, Corrupt, "the model has fewer than two classes");
        let stages = read_stages(file, signals, logits::outputs(classes))?;
        let (trained, held_out) = file.required::<StoredTraining>(TRAINING)?.check(stages, classes)?;
        let columns = Columns::load(Names::new(&names.columns.0, "column")?, file)?;
        Ok(Self {
            trained: Arc::new(trained),
            held_out,
            positions: permutation(&names.positions, signals)?.into_iter().map(|rank| columns.used()[rank]).collect(),
            columns,
            classes: Names::new(&names.classes.0, "class")?,
            places: permutation(&names.places, classes)?,
            rule: VerdictRule::new(classes, names.healthy.map(usize::from), names.threshold)?,
        })
    }
}

fn stored_models(models: &[Ensemble]) -> Result<Vec<StoredEnsemble>> {
    memory::try_collect(models.iter().map(Ensemble::to_stored))
}

fn read_stages(file: &Reader, signals: usize, outputs: usize) -> Result<Stages> {
    let first: StoredFirst = file.required(FIRST)?;
    let (second, third) = (file.optional::<StoredSecond>(SECOND)?, file.optional::<StoredThird>(THIRD)?);
    let (weights, members): (Vec<f64>, Vec<_>) = first.members.0.into_iter().unzip();
    let most_members = if second.is_some() { MOST_MEMBERS } else { 1 };
    let fits = (1..=most_members).contains(&members.len()) && (second.is_some() || third.is_none());
    ensure!(fits, Corrupt, "the model's stages do not fit together");
    let sound = weights.iter().all(|weight| (0.0..=LARGEST_BLEND_WEIGHT).contains(weight));
    ensure!(sound, Corrupt, "a weight of the blend is out of range");

    let check = |models: Vec<StoredEnsemble>, features: usize| -> Result<Vec<Ensemble>> {
        models.into_iter().map(|model| Ensemble::from_stored(model, features, outputs)).collect()
    };
    let network =
        |StoredThird { means, gains, weights }| Network::from_parts(outputs, Scaler { means, gains }, weights);
    let width = stacked_width(members.len(), outputs, signals);
    let later = |second: StoredSecond| -> Result<LaterStages> {
        Ok(LaterStages {
            corrects: second.corrects,
            binning: Binning::from_stored(second.binning, width)?,
            models: check(second.models.into(), width)?,
            network: third.map(network).transpose()?,
        })
    };
    Ok(Stages {
        binning: Binning::from_stored(first.binning, signals)?,
        members: check(members, signals)?,
        weights,
        later: second.map(later).transpose()?,
    })
}

impl StoredTraining<'_> {
    fn check(self, stages: Stages, classes: usize) -> Result<(Trained, Vec<Scores>)> {
        let Some(&preset) = Preset::ALL.get(usize::from(self.preset)) else {
            fail!(Unsupported, "the preset {} needs a later gridlens", self.preset);
        };
        let sound = self.signals.len() == stages.binning.features()
            && self
                .signals
                .iter()
                .all(|(importance, typical)| (0.0..=1.0).contains(importance) && !typical.is_infinite())
            && self.class_rows.len() == classes
            && self.class_rows.iter().all(|&rows| limits::BOOST_SCORES.check(rows).is_ok())
            && [0, stages.present().len()].contains(&self.held_out.len())
            && self.held_out.as_flattened().iter().all(|score| score.is_finite());
        ensure!(sound, Corrupt, "the record of the model's training is damaged");
        let scores = |[accuracy, precision, recall, f1, log_loss]: [f64; 5]| Scores {
            accuracy,
            precision,
            recall,
            f1,
            log_loss,
        };
        let signals =
            memory::collect(self.signals.into_iter().map(|(importance, typical)| Signal { importance, typical }))?;
        Names::new(self.label_name.as_slice(), "label")?;
        let trained = Trained {
            preset,
            label_name: self.label_name.map(String::from),
            stages,
            signals,
            class_rows: self.class_rows,
        };
        Ok((trained, self.held_out.into_iter().map(scores).collect()))
    }
}

fn permutation(stored: &[u16], len: usize) -> Result<Vec<usize>> {
    let moves = memory::collect(stored.iter().copied().map(usize::from))?;
    let mut sorted = memory::copy(&moves)?;
    sorted.sort_unstable();
    ensure!(sorted.into_iter().eq(0..len), Corrupt, "the order of the columns or the classes is damaged");
    Ok(moves)
}
