//! Checks the training data, and fits a model to it.

use std::sync::Arc;

use super::experience::Experience;
use super::home::Home;
use super::inputs::Inputs;
use super::model::{Model, appliance_names};
use super::options::{Method, Options};
use super::screening::{ScreenedHome, screened_inputs};
use super::survey::Survey;
use super::training::{Fitted, Training};
use super::trial::Ground;
use crate::base::resample::check_period;
use crate::base::screen::{Impossible, Screen};
use crate::base::{Control, Names, Result, ensure, limits, memory, names, values};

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
        let inputs = memory::filled(Inputs::default(), homes.len())?;
        Self::fit_with_inputs(homes, names, &inputs, &[] as &[&str], period_ms, options, control)
    }

    /// As [`fit`](Self::fit), with what each home's meter knows: its time, and a column for each of `input_names`.
    ///
    /// Only the networks use these, so named inputs need the method `Auto` or `Refined`, and four days of data. The model
    /// then needs them in every batch and stream.
    pub fn fit_with_inputs<S: AsRef<str>, T: AsRef<str>>(
        homes: &[Home],
        names: &[S],
        inputs: &[Inputs],
        input_names: &[T],
        period_ms: i64,
        options: &Options,
        control: &Control,
    ) -> Result<Self> {
        limits::INPUTS.check(input_names.len())?;
        let names = [appliance_names(names)?, Names::new(input_names, "input")?];
        fit(homes, inputs, names, period_ms, options, &control.pooled())
    }
}

fn fit(
    homes: &[Home],
    inputs: &[Inputs],
    [names, input_names]: [Names; 2],
    period_ms: i64,
    options: &Options,
    control: &Control,
) -> Result<Model> {
    check_period(period_ms)?;
    options.check(names.len())?;
    ensure!(!homes.is_empty(), InvalidArgument, "there are no homes");
    ensure!(
        inputs.len() == homes.len(),
        InvalidArgument,
        "there are inputs for {} of {} homes",
        inputs.len(),
        homes.len()
    );
    let (mut screened, mut input_values) = (memory::with_capacity(homes.len())?, memory::with_capacity(homes.len())?);
    for (index, (home, own)) in homes.iter().zip(inputs).enumerate() {
        let checked = home
            .check(names.len(), control)
            .and_then(|()| own.check(&input_names, home.mains.len(), period_ms, control));
        checked.map_err(|error| if homes.len() > 1 { error.within(format_args!("home {index}")) } else { error })?;
        screened.push(ScreenedHome::new(home, options.keep_readings, control)?);
        input_values.push(screened_inputs(own.values, control)?);
    }
    let homes = &memory::collect(screened.iter().map(ScreenedHome::home))?;
    let cleaned =
        inputs.iter().zip(&input_values).map(|(own, values)| Inputs { start_ms: own.start_ms, values: values.view() });
    let inputs = &memory::collect(cleaned)?;
    let survey = Survey::new(homes, &names, period_ms, &options.on_watts, &control.part(0.0, 0.02))?;
    let trained_screen = screened.iter().filter_map(|home| home.mains.learned).reduce(Screen::or);
    let experience = Experience::new(homes, &survey.appliances, trained_screen, period_ms, control)?;
    check_inputs(inputs, [&names, &input_names], &experience, options)?;

    let appliances: Arc<[_]> = survey.appliances.into();
    let (usual_watts, exports) = (&survey.usual_watts, experience.exports);
    let ground = Ground { homes, inputs, appliances: &appliances, usual_watts, period_ms, exports };
    let has_trial_days = experience.check_days().is_ok();
    let training = Training { ground, input_names: &input_names, scale: survey.scale, has_trial_days, options };
    let control = &control.part(0.02, 1.0);
    let Fitted { engine, trial } = match options.method {
        Method::Edges => training.edges(control),
        Method::Levels => training.levels(control),
        Method::Refined => training.refined(control),
        Method::Auto => training.best(control),
    }?;
    control.step(1, 1)?;
    Ok(Model {
        trained_screen,
        experience: Some(Arc::new(experience)),
        trial: trial.map(Arc::new),
        input_names: input_names.clone(),
        impossible: screened.iter().map(|home| home.impossible).fold(Impossible::default(), Impossible::and),
        ..Model::new(period_ms, names, &appliances, engine)
    })
}

/// Refuses inputs that the model could not learn from.
fn check_inputs(
    inputs: &[Inputs],
    [names, input_names]: [&Names; 2],
    experience: &Experience,
    options: &Options,
) -> Result<()> {
    for (index, name) in input_names.iter().enumerate() {
        let method = options.method;
        let has_networks = matches!(method, Method::Auto | Method::Refined);
        ensure!(has_networks, InvalidArgument, "the method {} cannot use the input {name:?}", method.name());
        experience.check_days().map_err(|error| error.within(format_args!("the input {name:?} cannot be used")))?;
        let is_appliance = names::find(name, &names.iter().collect::<Vec<_>>()).is_some();
        ensure!(!is_appliance, InvalidArgument, "{name:?} is both an appliance and an input");
        let mut known = inputs.iter().flat_map(|own| values(own.values.column(index))).filter(|value| !value.is_nan());
        let first = known.next();
        ensure!(known.any(|value| Some(value) != first), BadData, "the input {name:?} is empty or never changes");
    }
    Ok(())
}
