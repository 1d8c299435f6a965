//! What a model holds, for `fit`, `adapt` and `inspect`.

use gridlens::fhmm::{Adaptation, Model};
use gridlens_table::duration_text;

use crate::output::{Cell, Listing, Summary, row};

pub fn describe(bytes: &[u8], summary: Summary) -> gridlens::Result<Summary> {
    let model = Model::load(bytes)?;
    let summary = facts(&model, summary).fact("family", format!("{:016x}", model.family()?));
    let summary = summary.listing("appliances", appliances(&model));
    Ok(if model.adaptation()?.is_some() { summary.listing("adapted", adapted(&model)) } else { summary })
}

pub fn describe_adaptation(bytes: &[u8], summary: Summary) -> gridlens::Result<Summary> {
    Ok(summary.fact("family", format!("{:016x}", Adaptation::load(bytes)?.family())))
}

pub fn facts(model: &Model, summary: Summary) -> Summary {
    summary.fact("method", model.method().name()).fact("period", duration_text(model.period_ms()))
}

/// The training report.
pub fn appliances(model: &Model) -> Listing {
    let mut listing = Listing::new(["appliance", "runs", "missing_share", "finding", "on_watts", "state_watts"]);
    for (column, (name, appliance)) in model.names().iter().zip(model.appliances()).enumerate() {
        let states = model.state_watts(column);
        let decimals = decimals(&states, 3);
        let [missing, on] = [Cell::number(appliance.missing_share, 3), Cell::number(appliance.on_watts, decimals)];
        let states: Vec<Cell> = states.iter().map(|&watts| Cell::number(watts, decimals)).collect();
        listing.push(row![name, appliance.runs, missing, appliance.finding.describe(), on, states]);
    }
    listing
}

/// What adaptation found of each appliance.
pub fn adapted(model: &Model) -> Listing {
    let mut listing = Listing::new(["appliance", "finding", "scale"]);
    for (name, scale) in model.names().iter().zip(model.scales()) {
        listing.push(row![name, if scale > 0.0 { "present" } else { "not found" }, Cell::number(scale, 2)]);
    }
    listing
}

/// The places that show the largest of `watts` to so many digits, so that a model in kW loses nothing.
pub fn decimals(watts: &[f64], digits: u8) -> u8 {
    let largest = watts.iter().fold(0.0, |largest, watts| watts.abs().max(largest));
    if largest > 0.0 { (f64::from(digits) - 1.0 - largest.log10().floor()).clamp(0.0, 12.0) as u8 } else { 0 }
}
