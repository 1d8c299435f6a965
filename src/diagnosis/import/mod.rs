//! Imports a classifier that LightGBM or XGBoost trained, so that a program can score it without either library.

mod forest;
mod json;
mod lightgbm;
mod xgboost;

use std::sync::Arc;

use self::forest::Forest;
use super::categories::Vocabulary;
use super::engine::{Engine, Imported, Peer};
use super::model::{Model, Signal, Trained};
use super::options::Preset;
use super::rule::{VerdictRule, healthy_by_name};
use crate::base::{Columns, Control, Names, Result, ensure, fail, limits, memory, names};
use crate::learn::boost::foreign::{Coding, ForeignTrees};

/// What another library's file does not say.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions<'a> {
    /// The name of each column, in the order of training. By default they are the file's.
    pub columns: Option<Vec<&'a str>>,
    /// The name of each class, in the order of the other library's probabilities. By default they are `0`, `1` and so on.
    pub classes: Option<Vec<&'a str>>,
    /// As in [`Options`](super::Options).
    pub healthy: Option<usize>,
    /// As in [`Options`](super::Options).
    pub threshold: Option<f64>,
}

impl Model {
    /// Reads LightGBM's text or XGBoost's JSON, as their `save_model` writes it. The probabilities are within 0.00001 of
    /// the other library's. A model that cannot be scored so is refused as [`Unsupported`](crate::ErrorKind::Unsupported).
    pub fn import(file: &[u8], options: &ImportOptions, control: &Control) -> Result<Self> {
        limits::FILE_BYTES.check(file.len())?;
        let mut forest = read(file, &control.part(0.0, 0.8))?;
        let (columns, classes) = (column_names(&forest, options)?, class_names(&forest, options)?);
        let healthy = options.healthy.or_else(|| healthy_by_name(&classes, None));
        let rule = VerdictRule::new(classes.len(), healthy, options.threshold)?;

        let mut vocabularies = memory::filled(None, columns.len())?;
        for (column, values) in &forest.categories {
            let named = (0..).zip(values).filter(|(_, value)| !value.trim().is_empty());
            let vocabulary = Vocabulary::new(&memory::collect(named.map(|(code, value)| (code, &**value)))?, control);
            vocabularies[*column] = Some(vocabulary.map_err(|error| error.within(&columns[*column]))?);
        }
        let total_gain = forest.gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let signals = memory::try_collect((0..columns.len()).map(|column| {
            control.check()?;
            let typical = if vocabularies[column].is_some() { f64::NAN } else { forest.typical(column) };
            Ok(Signal { importance: forest.gains[column] / total_gain, typical })
        }))?;

        let coding = if forest.peer == Peer::XgBoost { Coding::Single } else { Coding::Truncated };
        let trees = ForeignTrees::new(columns.len(), coding, &forest.starts, &forest.trees, &control.part(0.8, 1.0))?;
        let trained = Trained {
            preset: Preset::Single,
            label_name: None,
            engine: Engine::Imported(trees, Imported { peer: forest.peer, unused_trees: forest.unused_trees }),
            signals,
            vocabularies,
            class_rows: vec![0; classes.len()],
            folds: None,
        };
        control.step(1, 1)?;
        Self::in_training_order(Arc::new(trained), Columns::new(columns), classes, rule)
    }
}

/// Tells the libraries apart by their first bytes, and their other ways of saving from what we read.
fn read(file: &[u8], control: &Control) -> Result<Forest> {
    let file = file.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(file).trim_ascii_start();
    let read = match file {
        [] => fail!(Corrupt, "the file is empty"),
        [b'{', b'L' | b'l' | b'I' | b'i' | b'U' | b'$' | b'#', ..] | [b'b', b'i', b'n', b'f', ..] => {
            fail!(Unsupported, "this is XGBoost's UBJSON or older binary form; save it under a name that ends in .json")
        }
        [b'{', ..] => xgboost::read,
        [b't', b'r', b'e', b'e', b'\n' | b'\r', ..] => lightgbm::read,
        [0x80, 2..=5, ..] => fail!(Unsupported, "this is a Python pickle; write the booster with its save_model"),
        _ => fail!(Corrupt, "this is neither LightGBM's text nor XGBoost's JSON, as their save_model writes them"),
    };
    match str::from_utf8(file) {
        Ok(text) => read(text, control),
        Err(error) if error.error_len().is_none() => Err(json::cut_short()),
        Err(error) => fail!(Corrupt, "the file is not UTF-8 at byte {}", error.valid_up_to()),
    }
}

fn column_names(forest: &Forest, options: &ImportOptions) -> Result<Names> {
    let Some(given) = &options.columns else { return Names::new(&forest.columns, "column") };
    let (named, width) = (given.len(), forest.columns.len());
    ensure!(named == width, InvalidArgument, "{named} columns are named, but the model has {width}");
    // The file's own names in another order would quietly feed each tree the wrong signals.
    let mut own = memory::collect(forest.columns.iter().map(|name| names::key(name)).zip(0..))?;
    own.sort_unstable();
    for (at, name) in given.iter().enumerate() {
        let key = names::key(name);
        if let Ok(found) = own.binary_search_by(|own| own.0.cmp(&key))
            && names::key(&forest.columns[at]) != key
        {
            let place = own[found].1 + 1;
            fail!(InvalidArgument, "{name:?} is the model's column {place}, not {}: name them in its order", at + 1);
        }
    }
    Names::new(given, "column")
}

fn class_names(forest: &Forest, options: &ImportOptions) -> Result<Names> {
    let count = forest.classes;
    let Some(given) = &options.classes else {
        return Names::new(&(0..count).map(|class| class.to_string()).collect::<Vec<_>>(), "class");
    };
    ensure!(given.len() == count, InvalidArgument, "{} classes are named, but the model has {count}", given.len());
    Names::new(given, "class")
}
