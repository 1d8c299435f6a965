//! A diagnoser's file, as `docs/formats/diagnosis.md` lays it out, and the checks on reading it back.

mod bells;
mod stages;
mod training;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::stages::{BELLS, FIRST, SECOND, THIRD};
use self::training::TRAINING;
use super::categories::Vocabulary;
use super::engine::{Engine, Imported, Peer};
use super::features::Features;
use super::logits;
use super::model::Model;
use super::rule::VerdictRule;
use crate::base::envelope::{AtMost, Kind, Reader, Tag, Writer, list};
use crate::base::{Columns, Control, Error, IGNORED_COLUMNS, Names, Result, ensure, fail, limits, memory};
use crate::learn::boost::foreign::{ForeignTrees, StoredForeignTrees};

const NAMES: Tag = *b"NAME";
const CATEGORIES: Tag = *b"CATS";
const IMPORTED: Tag = *b"IMPT";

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

/// Each category's signal, with its codes and their names.
type StoredCategories<'a> = AtMost<(u16, StoredValues<'a>), { limits::COLUMNS.most }>;
type StoredValues<'a> = AtMost<(u32, &'a str), { limits::CATEGORY_VALUES.most }>;

#[derive(Serialize, Deserialize)]
struct StoredImport {
    peer: u8,
    unused_trees: u32,
    trees: StoredForeignTrees,
}

impl Model {
    /// The bytes of the model's file. It keeps the order of a bound model, and its threshold.
    pub fn save(&self) -> Result<Vec<u8>> {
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
        write_categories(&self.trained.vocabularies, &mut file)?;
        match &self.trained.engine {
            Engine::Fitted(fitted) => stages::write(fitted, &mut file)?,
            Engine::Imported(trees, Imported { peer, unused_trees }) => {
                let (peer, unused_trees, trees) = (*peer as u8, *unused_trees as u32, trees.to_stored()?);
                file.required(IMPORTED, &StoredImport { peer, unused_trees, trees })?;
            }
        }
        training::write(&self.trained, &self.held_out, &mut file)?;
        self.columns.save_ignored(&mut file)?;
        Ok(file.finish())
    }

    /// Reads a model's file, checking everything in it.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let known = [NAMES, CATEGORIES, FIRST, SECOND, THIRD, BELLS, IMPORTED, TRAINING, IGNORED_COLUMNS];
        Self::read(&Reader::open(bytes, Kind::Diagnoser, &known)?).map_err(Error::into_corrupt)
    }

    fn read(file: &Reader) -> Result<Self> {
        let names: StoredNames = file.required(NAMES)?;
        let (signals, classes) = (names.columns.0.len(), names.classes.0.len());
        ensure!(classes >= 2, Corrupt, "the model has fewer than two classes");
        let vocabularies = read_categories(file, signals)?;
        let engine = match file.optional::<StoredImport>(IMPORTED)? {
            None => Engine::Fitted(stages::read(file, Features::new(&vocabularies)?, classes)?),
            Some(StoredImport { peer, unused_trees, trees }) => {
                let Some(&peer) = Peer::ALL.get(usize::from(peer)) else {
                    fail!(Unsupported, "a model from the library {peer} needs a later gridlens");
                };
                let trees = ForeignTrees::from_stored(trees, signals, logits::outputs(classes))?;
                Engine::Imported(trees, Imported { peer, unused_trees: unused_trees as usize })
            }
        };
        let (trained, held_out) = training::read(file, engine, vocabularies, classes)?;
        let columns = Columns::load(Names::new(&names.columns.0, "column")?, file)?;
        Ok(Self {
            trained: Arc::new(trained),
            held_out,
            left_out: Vec::new(),
            positions: permutation(&names.positions, signals)?.into_iter().map(|rank| columns.used()[rank]).collect(),
            columns,
            classes: Names::new(&names.classes.0, "class")?,
            places: permutation(&names.places, classes)?,
            rule: VerdictRule::new(classes, names.healthy.map(usize::from), names.threshold)?,
        })
    }
}

fn write_categories(vocabularies: &[Option<Vocabulary>], file: &mut Writer) -> Result<()> {
    let categories = (0..).zip(vocabularies).filter_map(|(signal, vocabulary)| Some((signal, vocabulary.as_ref()?)));
    let stored: StoredCategories = AtMost(memory::try_collect(categories.map(|(signal, vocabulary)| {
        Ok((signal, AtMost(memory::collect(vocabulary.codes().iter().copied().zip(vocabulary.values().iter()))?)))
    }))?);
    if stored.0.is_empty() { Ok(()) } else { file.required(CATEGORIES, &stored) }
}

fn read_categories(file: &Reader, signals: usize) -> Result<Vec<Option<Vocabulary>>> {
    let categories = file.optional::<StoredCategories>(CATEGORIES)?.map_or_else(Vec::new, |stored| stored.0);
    limits::CATEGORY_VALUES.check(categories.iter().map(|(_, values)| values.0.len()).sum::<usize>())?;
    let mut vocabularies = memory::filled(None, signals)?;
    for (signal, AtMost(values)) in categories {
        let Some(place @ None) = vocabularies.get_mut(usize::from(signal)) else {
            fail!(Corrupt, "a category belongs to no column of its own");
        };
        *place = Some(Vocabulary::new(&values, Control::NONE)?);
    }
    Ok(vocabularies)
}

fn permutation(stored: &[u16], len: usize) -> Result<Vec<usize>> {
    let moves = memory::collect(stored.iter().copied().map(usize::from))?;
    let mut sorted = memory::copy(&moves)?;
    sorted.sort_unstable();
    ensure!(sorted.into_iter().eq(0..len), Corrupt, "the order of the columns or the classes is damaged");
    Ok(moves)
}
