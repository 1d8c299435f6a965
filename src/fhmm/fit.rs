//! Fits a model, and chooses its method.

use super::engine::{Engine, Training};
use super::home::{Home, LARGEST_WATTS};
use super::model::{Model, appliance_names};
use super::options::{Method, Options};
use super::screening::ScreenedHome;
use super::survey::Survey;
use crate::base::resample::check_period;
use crate::base::screen::{Impossible, Screen};
use crate::base::{Control, ErrorKind, Names, Result, ensure, memory};

/// The end of each home that the methods are tried on.
const TRIAL_SHARE: f64 = 0.3;
/// Errors this close are rounding. The level model wins a tie, since trees would only blur an exact answer.
const TIE: f64 = 1e-9;
/// With over this share of the edge model's error, the level model must also win with more base load.
const CLEARLY_BETTER: f64 = 0.5;
/// What a freezer or a server adds to a home.
const TRIAL_BASE_WATTS: f64 = 100.0;

impl Model {
    /// Learns the appliances in `names`, one for each column of every home, from samples `period_ms` apart.
    ///
    /// Impossible readings are left out, and [counted](Model::impossible).
    pub fn fit<S: AsRef<str>>(
        homes: &[Home],
        names: &[S],
        period_ms: i64,
        options: &Options,
        control: &Control,
    ) -> Result<Self> {
        let control = &control.pooled();
        let names = appliance_names(names)?;
        check_period(period_ms)?;
        options.check(names.len())?;
        ensure!(!homes.is_empty(), InvalidArgument, "there are no homes");
        let mut screened = memory::with_capacity(homes.len())?;
        for (index, home) in homes.iter().enumerate() {
            let checked = home.check(names.len(), control);
            checked
                .map_err(|error| if homes.len() > 1 { error.within(format_args!("home {index}")) } else { error })?;
            screened.push(ScreenedHome::new(home, options.keep_readings, control)?);
        }
        let homes = &memory::collect(screened.iter().map(ScreenedHome::home))?;
        let survey = Survey::new(homes, &names, period_ms, &options.on_watts, &control.part(0.0, 0.02))?;
        let training = Training { homes, survey: &survey, period_ms, options };
        let control = &control.part(0.02, 1.0);
        let engine = match options.method {
            Method::Edges => training.edges(control),
            Method::Levels => training.levels(control),
            Method::Refined => training.refined(control),
            Method::Auto => best(training, &names, control),
        }?;
        control.step(1, 1)?;
        Ok(Self {
            trained_screen: screened.iter().filter_map(|home| home.mains.learned).reduce(Screen::or),
            impossible: screened.iter().map(|home| home.impossible).fold(Impossible::default(), Impossible::and),
            ..Self::new(period_ms, names, &survey.appliances, engine)
        })
    }
}

fn best(training: Training, names: &Names, control: &Control) -> Result<Engine> {
    let parts = || training.homes.iter().map(|home| home.split(TRIAL_SHARE, training.period_ms));
    let (starts, ends) =
        (memory::collect(parts().map(|parts| parts.0))?, memory::collect(parts().map(|parts| parts.1))?);
    let trial = Training { homes: &starts, ..training };
    let try_out = |fit: fn(&_, &_) -> Result<Engine>, control: &Control| {
        let engine = fit(&trial, &control.part(0.0, 0.7))?;
        let model =
            Model::new(training.period_ms, names.clone(), &training.survey.appliances, engine).keeping_readings();
        Ok((error(&model, &ends, 0.0, &control.part(0.7, 1.0))?, model))
    };
    let tried = control
        .part(0.0, 0.35)
        .map([Training::levels, Training::edges], |fit, control| unless_unfit(try_out(fit, control)))?;
    let suits_levels = match &tried[..] {
        [Some((levels, _)), Some((edges, _))] if *levels <= CLEARLY_BETTER * edges + TIE => true,
        // A narrow win means that other load wanders, and the level model cannot tell a new base load from that.
        [Some((levels, model)), Some((edges, _))] if levels <= edges => {
            error(model, &ends, TRIAL_BASE_WATTS / training.survey.scale, &control.part(0.35, 0.4))? <= *edges
        }
        _ => false,
    };
    let control = &control.part(0.4, 1.0);
    if suits_levels && let Some(engine) = unless_unfit(training.levels(control))? {
        return Ok(engine);
    }
    training.refined(control)
}

/// The absolute error over the true energy, all appliances together, with `added_watts` more base load.
fn error(model: &Model, homes: &[Home], added_watts: f64, control: &Control) -> Result<f64> {
    let scores = control.map(homes, |home, control| {
        let mains =
            memory::collect(home.mains.iter().map(|watts| (watts + added_watts).clamp(-LARGEST_WATTS, LARGEST_WATTS)))?;
        model.evaluate(&Home { mains: &mains, appliances: home.appliances.view() }, model.period_ms, control)
    })?;
    let sums = scores.iter().flatten().map(|score| (score.error_kwh, score.true_kwh.abs()));
    let (error, truth) = sums.fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    Ok(error / truth)
}

/// `None` when a method cannot take this data, as the level model cannot past its limit of joint states.
fn unless_unfit<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::LimitExceeded | ErrorKind::BadData) => Ok(None),
        other => other.map(Some),
    }
}
