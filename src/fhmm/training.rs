//! Fits each method, and tests them on held-out days to choose between them.

use std::sync::Arc;

use super::correct::{Networks, Scales, Syllabus};
use super::edge::{self, EdgeModel};
use super::engine::Engine;
use super::folds::{self, FOLDS, Stretch};
use super::home::Home;
use super::level::LevelModel;
use super::opinion::Mix;
use super::options::Options;
use super::readout::Corrections;
use super::refine::{Examples, Refiner};
use super::trial::{EXACT_SHARE, Ground, Ledger, Trial};
use crate::base::{Control, ErrorKind, Names, Result};

/// With over this share of the refined model's error, the level model must also win with more base load.
const CLEARLY_BETTER: f64 = 0.5;
/// A level model that trails by this factor after some folds will not catch up in the rest.
const HOPELESS: f64 = 1.25;
/// What a freezer or a server adds to a home.
const TRIAL_BASE_WATTS: f64 = 100.0;

/// What every method is fitted with.
#[derive(Clone, Copy)]
pub(super) struct Training<'a, 'home, 'inputs> {
    pub ground: Ground<'a, 'home, 'inputs>,
    pub input_names: &'a Names,
    /// Multiplies the data's power to give that of a usual home.
    pub scale: f64,
    /// Whether there are enough days to train networks, and to learn a day's misses.
    pub has_trial_days: bool,
    pub options: &'a Options,
}

/// A model, with what it did in its trial.
pub(super) struct Fitted {
    pub engine: Engine,
    pub trial: Option<Trial>,
}

/// An edge model that has not seen the stretches `trial`, and what it made of them.
struct Fold {
    trial: Vec<Stretch>,
    kept: Vec<Stretch>,
    model: EdgeModel,
    examples: Examples,
}

/// The level model's trial so far. It goes a fold at a time, since in a real home the first settles the matter.
#[derive(Default)]
struct LevelTrial {
    engines: Vec<Engine>,
    ledgers: Vec<Ledger>,
    /// The level model cannot take this data.
    is_out: bool,
}

impl Training<'_, '_, '_> {
    pub fn edges(&self, control: &Control) -> Result<Fitted> {
        let engine = Engine::Edges(self.edge_model(self.ground.homes, control)?, Corrections::default());
        Ok(Fitted { engine, trial: None })
    }

    pub fn levels(&self, control: &Control) -> Result<Fitted> {
        Ok(Fitted { engine: self.level_engine(self.ground.homes, control)?, trial: None })
    }

    pub fn refined(&self, control: &Control) -> Result<Fitted> {
        self.tried_refined(self.has_trial_days, control).map(|(fitted, _)| fitted)
    }

    /// The level model if it beats the refined one on the days that neither has seen, and otherwise the refined one.
    pub fn best(&self, control: &Control) -> Result<Fitted> {
        // The level model has no use for inputs, and one who gives them expects them to be used.
        let mut levels = LevelTrial { is_out: !self.input_names.is_empty(), ..LevelTrial::default() };
        let is_exact = |levels: &LevelTrial| levels.error() <= EXACT_SHARE;
        while levels.goes_on() && (levels.ledgers.is_empty() || is_exact(&levels)) {
            self.try_levels(&mut levels, &control.part(0.0, 0.05))?;
        }
        if !levels.is_out
            && is_exact(&levels)
            && let Some(fitted) = self.tried_levels(&levels, &control.part(0.05, 1.0))?
        {
            return Ok(fitted);
        }

        let (refined, errors) = self.tried_refined(self.has_trial_days || !levels.is_out, &control.part(0.05, 0.9))?;
        let error_of = |folds: usize| share(errors.iter().take(folds).copied());
        while levels.goes_on() && levels.error() <= HOPELESS * error_of(levels.ledgers.len()) {
            self.try_levels(&mut levels, &control.part(0.9, 0.95))?;
        }
        let wins = !levels.is_out && levels.ledgers.len() == FOLDS && levels.error() <= error_of(FOLDS);
        // A narrow win means that other load wanders, and the level model cannot tell a new base load from that.
        let suits = wins
            && (levels.error() <= CLEARLY_BETTER * error_of(FOLDS)
                || self.error_with_more_base_load(&levels, &control.part(0.95, 0.97))? <= error_of(FOLDS));
        let chosen = if suits { self.tried_levels(&levels, &control.part(0.97, 1.0))? } else { None };
        Ok(chosen.unwrap_or(refined))
    }

    /// The refined model. If it `is_tried`, the error and the true energy of each fold come with it.
    fn tried_refined(&self, is_tried: bool, control: &Control) -> Result<(Fitted, Vec<[f64; 2]>)> {
        let Ground { homes, inputs, appliances, period_ms, .. } = self.ground;
        let split = if self.has_trial_days { 0.1 } else { 0.3 };
        let samples = homes.iter().flat_map(|home| home.mains).filter(|watts| !watts.is_nan()).count();
        let model = self.edge_model(homes, &control.part(0.0, 0.01))?;
        let folds = control.part(0.01, split / 2.0).map(0..FOLDS, |fold, control| {
            let [trial, kept] = folds::split(homes, fold, period_ms)?;
            let model = self.edge_model(&folds::as_homes(homes, &kept)?, &control.part(0.0, 0.3))?;
            let held_out = folds::as_homes(homes, &trial)?;
            let examples = Examples::new(&model, appliances, &held_out, samples, &control.part(0.3, 1.0))?;
            Ok(Fold { trial, kept, model, examples })
        })?;
        let trees_without = |left_out: usize, model: &EdgeModel, control: &Control| {
            let examples =
                folds.iter().enumerate().filter(|(fold, _)| *fold != left_out).map(|(_, fold)| &fold.examples);
            Refiner::fit(model, &examples.collect::<Vec<_>>(), self.options.seed, control).map(Arc::new).map(Some)
        };
        let trees = trees_without(FOLDS, &model, &control.part(split / 2.0, if is_tried { split } else { 1.0 }))?;
        if !is_tried {
            return Ok((
                Fitted { engine: Engine::Edges(model, Corrections { trees, networks: None }), trial: None },
                Vec::new(),
            ));
        }

        let scales =
            self.has_trial_days.then(|| Scales::new(homes, inputs, period_ms, &control.quiet())).transpose()?;
        let syllabus = |scales| Syllabus::new(scales, (homes, inputs), appliances, self.options, &control.quiet());
        let syllabus = scales.as_ref().map(syllabus).transpose()?;
        let networks = |members| {
            let new = |scales| Networks::new(scales, self.input_names.clone(), members).map(Arc::new);
            scales.clone().map(new).transpose()
        };
        let priors: Arc<[Mix]> =
            (0..appliances.len()).map(|index| Mix::prior(scales.as_ref(), index, period_ms)).collect();
        let tried = control.part(split, 1.0).map(folds.iter().enumerate(), |(number, fold), control| {
            let train = |syllabus: &Syllabus| syllabus.train(number, &fold.model, &fold.kept, &control.part(0.0, 0.75));
            let member = syllabus.as_ref().map(train).transpose()?;
            let trees = trees_without(number, &fold.model, &control.part(0.75, 0.9))?;
            let engine = Engine::Edges(
                fold.model.clone(),
                Corrections { trees, networks: networks(member.iter().cloned().collect())? },
            );
            Ok((self.ground.try_out(&engine, &priors, &fold.trial, 0.0, &control.part(0.9, 1.0))?, member))
        })?;
        let (ledgers, members): (Vec<_>, Vec<_>) = tried.into_iter().unzip();
        let trial = self.ground.conclude(&ledgers, &priors, self.has_trial_days)?;
        let errors = ledgers.iter().map(|ledger| ledger.error(trial.outcomes.iter().map(|own| own.mix))).collect();
        let engine =
            Engine::Edges(model, Corrections { trees, networks: networks(members.into_iter().flatten().collect())? });
        Ok((Fitted { engine, trial: self.has_trial_days.then_some(trial) }, errors))
    }

    /// Tries the level model on the next fold.
    fn try_levels(&self, levels: &mut LevelTrial, control: &Control) -> Result<()> {
        let (homes, fold) = (self.ground.homes, levels.ledgers.len());
        let control = control.stage(fold, FOLDS);
        let [trial, kept] = folds::split(homes, fold, self.ground.period_ms)?;
        match unless_unfit(self.level_engine(&folds::as_homes(homes, &kept)?, &control.part(0.0, 0.7)))? {
            Some(engine) => {
                levels.ledgers.push(self.ground.try_out(
                    &engine,
                    &self.plain_mixes(),
                    &trial,
                    0.0,
                    &control.part(0.7, 1.0),
                )?);
                levels.engines.push(engine);
            }
            None => levels.is_out = true,
        }
        Ok(())
    }

    fn error_with_more_base_load(&self, levels: &LevelTrial, control: &Control) -> Result<f64> {
        let errors = control.map(levels.engines.iter().enumerate(), |(fold, engine), control| {
            let ([trial, _], mixes) =
                (folds::split(self.ground.homes, fold, self.ground.period_ms)?, self.plain_mixes());
            let ledger = self.ground.try_out(engine, &mixes, &trial, TRIAL_BASE_WATTS / self.scale, control)?;
            Ok(ledger.error(mixes.iter().copied()))
        })?;
        Ok(share(errors.into_iter()))
    }

    /// The level model of all the data with its trial, unless it cannot take that data.
    fn tried_levels(&self, levels: &LevelTrial, control: &Control) -> Result<Option<Fitted>> {
        let trial = self
            .has_trial_days
            .then(|| self.ground.conclude(&levels.ledgers, &self.plain_mixes(), false))
            .transpose()?;
        Ok(unless_unfit(self.levels(control))?.map(|fitted| Fitted { trial, ..fitted }))
    }

    fn plain_mixes(&self) -> Arc<[Mix]> {
        self.ground.appliances.iter().map(|_| Mix::UNTRIED).collect()
    }

    fn level_engine(&self, homes: &[Home], control: &Control) -> Result<Engine> {
        let model = LevelModel::fit(homes, &self.options.states, control)?;
        Ok(Engine::Levels(Arc::new(model.learning_daily_low(homes, self.ground.period_ms, control)?)))
    }

    fn edge_model(&self, homes: &[Home], control: &Control) -> Result<EdgeModel> {
        let parameters = edge::fit(homes, &self.options.states, self.scale, self.ground.period_ms, control)?;
        EdgeModel::new(parameters, self.ground.period_ms)
    }
}

impl LevelTrial {
    fn goes_on(&self) -> bool {
        !self.is_out && self.ledgers.len() < FOLDS
    }

    fn error(&self) -> f64 {
        share(self.ledgers.iter().map(|ledger| ledger.error(std::iter::repeat(Mix::UNTRIED))))
    }
}

/// The sum of some errors over the sum of their true energies; 0 if there is no error.
fn share(errors: impl Iterator<Item = [f64; 2]>) -> f64 {
    let [error, truth] = errors.fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
    if error > 0.0 { error / truth } else { 0.0 }
}

/// `None` when a method cannot take this data, as the level model cannot past its limit of joint states.
fn unless_unfit<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::LimitExceeded | ErrorKind::BadData) => Ok(None),
        other => other.map(Some),
    }
}
