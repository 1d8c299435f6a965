//! Reads a model, and meters' tables on its grid and in its order.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use gridlens::base::{Names, memory, names};
use gridlens::fhmm::{self, Home, Inputs, Model};
use gridlens_table::{Channels, Gridded, Meter, MeterOptions};
use ndarray::Array2;

use crate::context;

/// Loads a model, with only the `chosen` appliances as its columns if there are any.
pub fn load_model(path: &Path, chosen: &[String]) -> Result<Model> {
    context::load(path, |bytes| {
        let model = Model::load(bytes)?;
        if chosen.is_empty() {
            return model.bind(&model.used_names());
        }
        // Binding would take an unknown name after all the known ones as an extra column, but here it is a mistake.
        Names::new(chosen, "appliance")?.positions_in(&model.used_names(), "appliance")?;
        model.bind(chosen)
    })
}

/// Opens a table to decode, whose mains `model` judges. The table is screened ahead of its resampling, so the model
/// that comes with it keeps every sample.
pub fn open_to_decode(model: &Model, path: &Path, options: &MeterOptions, wanted: Channels) -> Result<(Model, Meter)> {
    let mut meter = open_for(model, path, options, wanted, &model.input_names().to_vec())?;
    meter.screen_mains_by(model.screen());
    Ok((model.keeping_readings(), meter))
}

/// Opens a table whose readings are fine enough for `model`.
pub fn open_for(
    model: &Model,
    path: &Path,
    options: &MeterOptions,
    wanted: Channels,
    inputs: &[String],
) -> Result<Meter> {
    let mut meter = Meter::open_with_inputs(path, options, wanted, inputs)?;
    fhmm::check_interval(meter.interval_ms(), model.period_ms()).with_context(|| path.display().to_string())?;
    check_scale(model, &mut meter).with_context(|| path.display().to_string())?;
    Ok(meter)
}

/// Refuses a table that is in watts where the model's was in unlabelled kilowatts, or the reverse.
///
/// This asks for less evidence than the library does, since it knows whether the file stated its unit.
fn check_scale(model: &Model, meter: &mut Meter) -> Result<()> {
    /// No home averages less than this many watts, and hardly any more than this many kilowatts.
    const BETWEEN_UNITS: f64 = 15.0;
    /// A home's mean load and its largest appliance are closer than this.
    const IMPLAUSIBLE_RATIO: f64 = 50.0;

    let Some((mean, unit_is_stated)) = meter.mains_level()? else { return Ok(()) };
    let largest = (0..model.names().len()).flat_map(|column| model.state_watts(column)).fold(0.0, f64::max);
    let far_below = |small: f64, large: f64| small > 0.0 && small < BETWEEN_UNITS && small * IMPLAUSIBLE_RATIO < large;
    ensure!(
        unit_is_stated || !far_below(mean, largest),
        "mains averages {mean:.2}, far too little for appliances of {largest:.0} W; give its unit, such as --unit kW"
    );
    ensure!(
        !far_below(largest, mean),
        "mains averages {mean:.0} W, and the model's appliances reach {largest:.2} W; if they were in kW, fit with --unit kW"
    );
    Ok(())
}

/// Resamples a table, with a column for each of `names`: NaN for one that it lacks.
pub fn read(meter: &mut Meter, path: &Path, names: &[String], period_ms: i64) -> Result<Gridded> {
    let (own, mut gridded) = (meter.appliances(), meter.read(period_ms)?);
    let positions: Vec<_> = names.iter().map(|name| names::find(name, &own)).collect();
    ensure!(positions.iter().any(Option::is_some), "{} has no appliance column to learn from", path.display());
    if own != names {
        let shape = (gridded.mains.len(), names.len());
        let mut ordered = Array2::from_shape_vec(shape, memory::filled(f64::NAN, shape.0.saturating_mul(shape.1))?)?;
        for (mut column, position) in ordered.columns_mut().into_iter().zip(positions) {
            position.into_iter().for_each(|position| column.assign(&gridded.appliances.column(position)));
        }
        gridded.appliances = ordered;
    }
    Ok(gridded)
}

pub fn inputs(gridded: &Gridded) -> Inputs<'_> {
    Inputs { start_ms: Some(gridded.timestamps.grid.start_ms), values: gridded.inputs.view() }
}

pub fn home(gridded: &Gridded) -> Home<'_> {
    Home { mains: &gridded.mains, appliances: gridded.appliances.view() }
}
