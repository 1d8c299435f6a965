//! A fitted model, and what can be asked of it without any data.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::adapt::Changes;
use super::engine::Engine;
use super::estimate::Estimate;
use super::home::check_mains;
use super::level::{Chain, LevelModel};
use super::options::Method;
use super::survey::{Appliance, Finding};
use super::unit::UnitWatch;
use crate::base::resample::check_period;
use crate::base::screen::{Impossible, Screen, Span};
use crate::base::{Columns, Control, Names, Result, ensure, limits};

/// Stands in a column for which the model has no appliance.
const NO_APPLIANCE: Appliance = Appliance { on_watts: f64::NAN, runs: 0, missing_share: 1.0, finding: Finding::Thin };

/// What a home's connection carries. A model that has stored no span of mains takes this for it.
const USUAL_SPAN_WATTS: f64 = 12_000.0;

/// Splits mains into appliances. It never changes, so any number of threads may use it, and a clone shares its tables.
#[derive(Clone)]
pub struct Model {
    pub(super) period_ms: i64,
    /// The name of each column of the output.
    pub(super) names: Arc<Columns>,
    /// The appliance in each column of the output, as an index into `appliances` and the engine's chains.
    /// A column that the model ignores has none.
    pub(super) columns: Arc<[Option<usize>]>,
    pub(super) appliances: Arc<[Appliance]>,
    pub(super) engine: Engine,
    /// Worked out when first asked for, since that takes a pass over the stored form.
    pub(super) id: Arc<OnceLock<u64>>,
    /// The same, and shared with every model that is bound or adapted from this one.
    pub(super) family: Arc<OnceLock<u64>>,
    pub(super) origin: Option<Arc<Origin>>,
    /// From the span of the training mains.
    pub(super) trained_screen: Option<Screen>,
    /// Neither of these two is saved.
    pub(super) keeps_readings: bool,
    pub(super) impossible: Impossible,
}

/// What an adapted model is made from.
pub(super) struct Origin {
    engine: Engine,
    appliances: Arc<[Appliance]>,
    changes: Arc<Changes>,
    /// From the span of the mains that it was adapted to.
    screen: Option<Screen>,
}

impl Model {
    pub(super) fn new(period_ms: i64, names: Names, appliances: &[Appliance], engine: Engine) -> Self {
        let columns = (0..appliances.len()).map(Some).collect();
        Self {
            period_ms,
            names: Columns::new(names).into(),
            columns,
            appliances: appliances.into(),
            engine,
            id: Arc::default(),
            family: Arc::default(),
            origin: None,
            trained_screen: None,
            keeps_readings: false,
            impossible: Impossible::default(),
        }
    }

    /// A level model from parameters that were trained elsewhere, with a chain for each name and perhaps one for the
    /// load that has no sub-meter. An appliance counts as on in every state above its lowest.
    pub fn from_chains<S: AsRef<str>>(
        names: &[S],
        chains: Vec<Chain>,
        unmetered: Option<Chain>,
        period_ms: i64,
    ) -> Result<Self> {
        check_period(period_ms)?;
        let (names, count) = (appliance_names(names)?, chains.len());
        ensure!(names.len() == count, InvalidArgument, "there are {} names for {count} chains", names.len());
        let model = LevelModel::from_chains(chains, unmetered)?;
        let describe = |chain: &Chain| {
            let lowest_above = |least: f64| chain.means.iter().copied().filter(|&mean| mean > least).reduce(f64::min);
            let off = lowest_above(f64::NEG_INFINITY).unwrap_or(0.0);
            let (on_watts, finding) =
                lowest_above(off).map_or((off.next_up(), Finding::Constant), |on| (off.midpoint(on), Finding::Sound));
            Appliance { on_watts, runs: 0, missing_share: 0.0, finding }
        };
        let appliances: Vec<_> = model.appliances().iter().map(describe).collect();
        Ok(Self::new(period_ms, names, &appliances, Engine::Levels(Arc::new(model))))
    }

    /// The same model with `names` as its columns, which are matched by [the rule for columns](crate::base::names).
    ///
    /// They may be some of its appliances; the others are still inferred, and left out. Or they may be all of them and
    /// more. The extra columns are then ignored in a table of sub-meters, and missing (NaN) in every result. A list
    /// that both lacks an appliance and has an unknown name is an error, since one is probably a misspelling of the
    /// other.
    pub fn bind<S: AsRef<str>>(&self, names: &[S]) -> Result<Self> {
        limits::APPLIANCES.check(names.len())?;
        let own: Vec<usize> = self.columns.iter().copied().flatten().collect();
        let mut columns = vec![None; names.len()];
        let names = if names.len() > own.len() {
            let positions = self.names.positions_in(names, "appliance")?;
            positions.iter().zip(own).for_each(|(&column, index)| columns[column] = Some(index));
            Columns::among(names, &positions)?
        } else {
            let names = appliance_names(names)?;
            let ranks = names.positions_in(&self.used_names(), "appliance")?;
            columns.iter_mut().zip(ranks).for_each(|(column, rank)| *column = Some(own[rank]));
            Columns::new(names)
        };
        Ok(Self { names: names.into(), columns: columns.into(), id: Arc::default(), ..self.clone() })
    }

    /// The same model, taking error codes and spikes for real readings in decoding, streams and adapting. It does not
    /// doubt the unit of mains either. This is not saved.
    #[must_use]
    pub fn keeping_readings(&self) -> Self {
        Self { keeps_readings: true, ..self.clone() }
    }

    /// What it judges mains by: the span of its training or adaptation. A model from given chains or from release 1.0
    /// has none, and takes 12 kW, or its appliances' total if that is more.
    pub fn screen(&self) -> Screen {
        let usual = || {
            let above = self.top_watts().sum::<f64>().max(USUAL_SPAN_WATTS);
            Screen::for_power(Span { below: 0.0, above, is_known: true }, None)
        };
        if self.keeps_readings {
            Screen::NONE
        } else {
            self.adapted_screen().or(self.trained_screen).unwrap_or_else(usual)
        }
    }

    /// Gives `found` the position of each sample of `mains` that decoding takes for impossible.
    pub fn find_impossible(&self, mains: &[f64], control: &Control, found: impl FnMut(usize)) -> Result<Impossible> {
        check_mains(mains, control)?;
        self.screen().find(mains.into(), control, found)
    }

    /// The impossible readings that fitting or adapting left out. A model that was loaded counts none.
    pub fn impossible(&self) -> Impossible {
        self.impossible
    }

    /// The method in use; never [`Method::Auto`].
    pub fn method(&self) -> Method {
        match self.engine {
            Engine::Edges(_, None) => Method::Edges,
            Engine::Edges(_, Some(_)) => Method::Refined,
            Engine::Levels(_) => Method::Levels,
        }
    }

    /// The time from one sample to the next.
    pub fn period_ms(&self) -> i64 {
        self.period_ms
    }

    /// The name of the appliance in each column of the output.
    pub fn names(&self) -> &Names {
        self.names.names()
    }

    /// The names of the columns that the model has an appliance for: all, unless it is [bound](Model::bind) to more.
    pub fn used_names(&self) -> Vec<&str> {
        self.names.used_names()
    }

    /// The appliance in each column of the output. An ignored column has one that never ran, with no threshold.
    pub fn appliances(&self) -> impl ExactSizeIterator<Item = &Appliance> {
        self.columns.iter().map(|index| index.map_or(&NO_APPLIANCE, |index| &self.appliances[index]))
    }

    /// The power of each state of the appliance in a column; empty for an ignored column, and past the last.
    ///
    /// An appliance that pauses within its runs has a state for that, after off and of about the same power.
    pub fn state_watts(&self, column: usize) -> Vec<f64> {
        self.columns.get(column).copied().flatten().map_or_else(Vec::new, |index| self.engine.state_watts(index))
    }

    /// The engine and the appliances as they were before any adaptation.
    pub(super) fn trained(&self) -> (&Engine, &Arc<[Appliance]>) {
        self.origin.as_ref().map_or((&self.engine, &self.appliances), |origin| (&origin.engine, &origin.appliances))
    }

    /// What adaptation changed, if the model is adapted.
    pub(super) fn changes(&self) -> Option<&Arc<Changes>> {
        self.origin.as_ref().map(|origin| &origin.changes)
    }

    pub(super) fn adapted_screen(&self) -> Option<Screen> {
        self.origin.as_ref()?.screen
    }

    /// Mains with NaN for each impossible sample.
    pub(super) fn screened<'a>(&self, mains: &'a [f64], control: &Control) -> Result<Cow<'a, [f64]>> {
        check_mains(mains, control)?;
        Ok(self.screen().cleaned(mains, control)?.0)
    }

    pub(super) fn unit_watch(&self) -> UnitWatch {
        let largest = self.top_watts().fold(0.0, f64::max);
        if self.keeps_readings { UnitWatch::default() } else { UnitWatch::new(self.screen().reach(), largest) }
    }

    /// Refuses screened mains that is clearly in another unit than the model's.
    pub(super) fn check_unit(&self, mains: &[f64], control: &Control) -> Result<()> {
        /// Mains in the right unit shows it within a few samples, and the rest need not be read.
        const SAMPLES_PER_LOOK: usize = 256;
        let mut watch = self.unit_watch();
        for part in mains.chunks(SAMPLES_PER_LOOK) {
            if !watch.is_watching() {
                break;
            }
            control.walk(part, |&watts| watch.add(watts))?;
        }
        watch.check()
    }

    fn top_watts(&self) -> impl Iterator<Item = f64> {
        (0..self.appliances.len()).map(|index| self.engine.top_watts(index))
    }

    /// The trained model with these changes, and this screen of the home's mains, in place of any others.
    pub(super) fn with_changes(&self, changes: Arc<Changes>, screen: Option<Screen>) -> Result<Self> {
        let (engine, appliances) = self.trained();
        let origin = Origin { engine: engine.clone(), appliances: appliances.clone(), changes, screen };
        let (engine, appliances) = origin.changes.apply(engine, appliances)?;
        Ok(Self {
            engine,
            appliances: appliances.into(),
            origin: Some(origin.into()),
            impossible: Impossible::default(),
            id: Arc::default(),
            ..self.clone()
        })
    }

    /// Puts the estimates of all appliances in the order of the output.
    pub(super) fn in_columns(&self, estimates: &[Estimate]) -> impl ExactSizeIterator<Item = Estimate> {
        self.columns.iter().map(|index| index.map_or(Estimate::MISSING, |index| estimates[index]))
    }

    pub(super) fn check_period(&self, period_ms: i64) -> Result<()> {
        let own = self.period_ms;
        ensure!(period_ms == own, InvalidArgument, "the data's period is {period_ms} ms and the model's is {own} ms");
        Ok(())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut model = f.debug_struct("Model");
        model.field("method", &self.method()).field("period_ms", &self.period_ms);
        model.field("names", &self.names().to_vec()).finish_non_exhaustive()
    }
}

/// Refuses readings that are usually further apart than a model's period, beyond the jitter of a meter's clock. Held
/// over several samples, they would make loads look as if they all switched at once.
pub fn check_interval(interval_ms: i64, period_ms: i64) -> Result<()> {
    ensure!(
        interval_ms <= period_ms.saturating_add(period_ms / 4),
        BadData,
        "the readings are {interval_ms} ms apart, too coarse for the model's period of {period_ms} ms"
    );
    Ok(())
}

pub(super) fn appliance_names<S: AsRef<str>>(names: &[S]) -> Result<Names> {
    ensure!(!names.is_empty(), InvalidArgument, "there are no appliances");
    limits::APPLIANCES.check(names.len())?;
    Names::new(names, "appliance")
}
