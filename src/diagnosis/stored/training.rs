//! The record of a model's training in a file.

use serde::{Deserialize, Serialize};

use super::super::categories::Vocabulary;
use super::super::engine::Engine;
use super::super::folds::{ClassRuns, Folds, FoldsBy};
use super::super::model::{Signal, Trained};
use super::super::options::Preset;
use crate::base::envelope::{Reader, Tag, Writer, list};
use crate::base::{Names, Result, ensure, fail, limits, memory};
use crate::learn::metrics::Scores;

pub(super) const TRAINING: Tag = *b"INFO";
const FOLDS: Tag = *b"FOLD";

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

#[derive(Serialize, Deserialize)]
struct StoredFolds {
    by: u8,
    count: u8,
    units: u64,
    /// Each class's runs, and whether it rests on one.
    #[serde(deserialize_with = "list")]
    classes: Vec<(u64, bool)>,
    /// One for each held-out score.
    #[serde(deserialize_with = "list")]
    accuracy_errors: Vec<f64>,
}

pub(super) fn write(trained: &Trained, held_out: &[Scores], file: &mut Writer) -> Result<()> {
    let training = StoredTraining {
        preset: trained.preset as u8,
        label_name: trained.label_name.as_deref(),
        signals: memory::collect(trained.signals.iter().map(|signal| (signal.importance, signal.typical)))?,
        class_rows: trained.class_rows.clone(),
        held_out: held_out.iter().map(|s| [s.accuracy, s.precision, s.recall, s.f1, s.log_loss]).collect(),
    };
    file.required(TRAINING, &training)?;
    let Some(Folds { by, count, units, classes }) = &trained.folds else { return Ok(()) };
    let folds = StoredFolds {
        by: *by as u8,
        count: *count as u8,
        units: *units,
        classes: classes.iter().map(|class| (class.runs, class.rests_on_one_run)).collect(),
        accuracy_errors: held_out.iter().filter_map(|scores| scores.accuracy_error).collect(),
    };
    file.optional(FOLDS, &folds)
}

/// The trained part of a model with this engine and these signals, and its held-out scores.
pub(super) fn read(
    file: &Reader,
    engine: Engine,
    vocabularies: Vec<Option<Vocabulary>>,
    classes: usize,
) -> Result<(Trained, Vec<Scores>)> {
    let (stored, folds) = (file.required::<StoredTraining>(TRAINING)?, file.optional::<StoredFolds>(FOLDS)?);
    let Some(&preset) = Preset::ALL.get(usize::from(stored.preset)) else {
        fail!(Unsupported, "the preset {} needs a later gridlens", stored.preset);
    };
    let folds_are_sound = |folds: &StoredFolds| {
        usize::from(folds.by) < FoldsBy::ALL.len()
            && folds.classes.len() == classes
            && folds.accuracy_errors.len() == stored.held_out.len()
            && folds.accuracy_errors.iter().all(|error| (0.0..=1.0).contains(error))
    };
    let sound = stored.signals.len() == vocabularies.len()
        && stored
            .signals
            .iter()
            .all(|(importance, typical)| (0.0..=1.0).contains(importance) && !typical.is_infinite())
        && stored.class_rows.len() == classes
        && stored.class_rows.iter().all(|&rows| limits::BOOST_SCORES.check(rows).is_ok())
        && [0, engine.stages().len()].contains(&stored.held_out.len())
        && stored.held_out.as_flattened().iter().all(|score| score.is_finite())
        && folds.as_ref().is_none_or(folds_are_sound);
    ensure!(sound, Corrupt, "the record of the model's training is damaged");
    Names::new(stored.label_name.as_slice(), "label")?;

    let scores = |(stage, &[accuracy, precision, recall, f1, log_loss]): (usize, &[f64; 5])| {
        let accuracy_error = folds.as_ref().map(|folds| folds.accuracy_errors[stage]);
        Scores { accuracy, accuracy_error, precision, recall, f1, log_loss }
    };
    let held_out = stored.held_out.iter().enumerate().map(scores).collect();
    let signal = |(importance, typical)| Signal { importance, typical };
    let class = |(runs, rests_on_one_run)| ClassRuns { runs, rests_on_one_run };
    let folds = folds.map(|StoredFolds { by, count, units, classes, .. }| Folds {
        by: FoldsBy::ALL[usize::from(by)],
        count: count.into(),
        units,
        classes: classes.into_iter().map(class).collect(),
    });
    let trained = Trained {
        preset,
        label_name: stored.label_name.map(String::from),
        engine,
        signals: memory::collect(stored.signals.into_iter().map(signal))?,
        vocabularies,
        class_rows: stored.class_rows,
        folds,
    };
    Ok((trained, held_out))
}
