//! A model as a file, as `docs/formats/fhmm.md` lays it out.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::correct::Networks;
use super::edge::{EdgeModel, Parameters};
use super::engine::Engine;
use super::experience::Experience;
use super::level::LevelModel;
use super::model::{Model, appliance_names};
use super::readout::Corrections;
use super::refine::Refiner;
use super::survey::Appliance;
use super::trial::Trial;
use crate::base::envelope::{self, Kind, Reader, Tag, Writer, at_most};
use crate::base::resample::check_period;
use crate::base::screen::Screen;
use crate::base::{Columns, Error, IGNORED_COLUMNS, Result, ensure, fail, limits};

const HEAD: Tag = *b"head";
const EDGES: Tag = *b"edge";
const TREES: Tag = *b"tree";
const NETWORKS: Tag = *b"nets";
const TRIAL: Tag = *b"tril";
const EXPERIENCE: Tag = *b"home";
const LEVELS: Tag = *b"levl";
const CHANGES: Tag = *b"adpt";
const DAILY_LOW: Tag = *b"dlow";
const SCREEN: Tag = *b"span";
const ADAPTED_SCREEN: Tag = *b"aspn";

#[derive(Serialize, Deserialize)]
struct Head<'a> {
    period_ms: i64,
    #[serde(deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most }>")]
    appliances: Vec<Appliance>,
    /// The name and the appliance of each column of the output.
    #[serde(borrow, deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most }>")]
    columns: Vec<(&'a str, u8)>,
}

impl Model {
    /// The model as bytes that any platform and any later release can load.
    pub fn save(&self) -> Result<Vec<u8>> {
        let columns = self.names().iter().zip(&*self.columns);
        let columns = columns.filter_map(|(name, &index)| Some((name, index? as u8))).collect();
        let mut file = self.trained_sections(columns)?;
        self.changes().into_iter().try_for_each(|changes| file.required(CHANGES, &**changes))?;
        self.trained_screen.iter().try_for_each(|screen| file.optional(SCREEN, screen))?;
        self.adapted_screen().iter().try_for_each(|screen| file.optional(ADAPTED_SCREEN, screen))?;
        if let Engine::Levels(model) = self.trained().0 {
            model.daily_low().iter().try_for_each(|(watts, _)| file.optional(DAILY_LOW, watts))?;
        }
        self.experience.iter().try_for_each(|experience| file.optional(EXPERIENCE, &**experience))?;
        self.names.save_ignored(&mut file)?;
        Ok(file.finish())
    }

    fn trained_sections(&self, columns: Vec<(&str, u8)>) -> Result<Writer> {
        let (engine, appliances) = self.trained();
        let mut file = Writer::new(Kind::Fhmm);
        file.required(HEAD, &Head { period_ms: self.period_ms, appliances: appliances.to_vec(), columns })?;
        match engine {
            Engine::Edges(model, Corrections { trees, networks }) => {
                file.required(EDGES, &*model.parameters)?;
                trees.iter().try_for_each(|trees| file.required(TREES, &trees.to_stored()?))?;
                networks.iter().try_for_each(|networks| file.required(NETWORKS, &networks.to_stored()?))?;
            }
            Engine::Levels(model) => file.required(LEVELS, &model.to_stored())?,
        }
        self.trial.iter().try_for_each(|trial| file.required(TRIAL, &**trial))?;
        Ok(file)
    }

    /// Loads what [`save`](Self::save) gave. Damaged or hostile bytes give an error.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let file =
            Reader::open(bytes, Kind::Fhmm, &[HEAD, EDGES, TREES, NETWORKS, TRIAL, LEVELS, CHANGES, IGNORED_COLUMNS])?;
        let Head { period_ms, appliances, columns } = file.required(HEAD)?;
        check_period(period_ms).map_err(Error::into_corrupt)?;
        let count = limits::APPLIANCES.check(appliances.len())?;
        let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().map(|(name, n)| (name, usize::from(n))).unzip();
        let names = appliance_names(&names).map_err(Error::into_corrupt)?;
        let fits =
            |appliance: &Appliance| appliance.on_watts.is_finite() && (0.0..=1.0).contains(&appliance.missing_share);
        let sound = appliances.iter().all(fits) && columns.iter().all(|&index| index < count);
        ensure!(sound, Corrupt, "the list of appliances is damaged");

        let networks = file.optional(NETWORKS)?.map(|stored| Networks::from_stored(stored, count)).transpose()?;
        let input_names = networks.as_ref().map(|networks| networks.input_names.clone()).unwrap_or_default();
        let (trial, experience) = (file.optional::<Trial>(TRIAL)?, file.optional::<Experience>(EXPERIENCE)?);
        ensure!(
            trial.as_ref().map_or(networks.is_none(), |trial| trial.is_sound(count)),
            Corrupt,
            "the trial is damaged"
        );
        let fits = experience.as_ref().is_none_or(|experience| experience.homes_with.len() == count);
        ensure!(fits, Corrupt, "the record of the training homes is damaged");
        let engine = match (file.optional::<Parameters>(EDGES)?, file.optional(TREES)?, file.optional(LEVELS)?) {
            (Some(parameters), trees, None) => {
                ensure!(
                    parameters.is_sound() && parameters.chains.len() == count,
                    Corrupt,
                    "the edge model is damaged"
                );
                let trees = trees.map(|trees| Refiner::from_stored(trees, count)).transpose()?.map(Arc::new);
                Engine::Edges(
                    EdgeModel::new(parameters, period_ms)?,
                    Corrections { trees, networks: networks.map(Arc::new) },
                )
            }
            (None, None, Some(levels)) if networks.is_none() => {
                let mut model = LevelModel::from_stored(levels)?;
                if let Some(watts) = file.optional(DAILY_LOW)? {
                    model = model.with_daily_low(watts, period_ms).map_err(Error::into_corrupt)?;
                }
                ensure!(model.appliances().len() == count, Corrupt, "the level model is not for {count} appliances");
                Engine::Levels(Arc::new(model))
            }
            _ => fail!(Corrupt, "the file does not hold exactly one method"),
        };
        let row = Columns::load(names.clone(), &file).map_err(Error::into_corrupt)?;
        let columns =
            (0..limits::APPLIANCES.check(row.width())?).map(|at| row.is_used(at).then(|| columns[row.rank(at)]));
        let screen = |tag| file.optional(tag)?.map(Screen::checked).transpose();
        let trained = Self {
            columns: columns.collect(),
            names: row.into(),
            trained_screen: screen(SCREEN)?,
            input_names,
            trial: trial.map(Arc::new),
            experience: experience.map(Arc::new),
            ..Self::new(period_ms, names, &appliances, engine)
        };
        match file.optional(CHANGES)? {
            Some(changes) => trained.with_changes(Arc::new(changes), screen(ADAPTED_SCREEN)?),
            None => Ok(trained),
        }
    }

    /// The hash of what was trained, which binding and adapting leave as it is. An adaptation names its model by it.
    pub fn family(&self) -> Result<u64> {
        match self.family.get() {
            Some(&family) => Ok(family),
            None => {
                self.trained_sections(Vec::new()).map(|file| *self.family.get_or_init(|| envelope::id(&file.finish())))
            }
        }
    }

    /// The hash of the saved model, by which saved streams name it.
    pub fn id(&self) -> Result<u64> {
        match self.id.get() {
            Some(&id) => Ok(id),
            None => self.save().map(|bytes| *self.id.get_or_init(|| envelope::id(&bytes))),
        }
    }
}
