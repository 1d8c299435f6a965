//! What a model holds, for `fit`, `adapt` and `inspect`.

use gridlens::fhmm::{Adaptation, Model, Visibility};
use gridlens_table::duration_text;
use gridlens_table::terminal::note;

use crate::output::{Cell, Listing, Summary, row};

pub fn describe(bytes: &[u8], summary: Summary) -> gridlens::Result<Summary> {
    let model = Model::load(bytes)?;
    let summary = facts(&model, summary).fact("family", format!("{:016x}", model.family()?));
    let summary = with_trial(&model, summary.listing("appliances", appliances(&model)));
    Ok(if model.adaptation()?.is_some() { summary.listing("adapted", adapted(&model)) } else { summary })
}

pub fn describe_adaptation(bytes: &[u8], summary: Summary) -> gridlens::Result<Summary> {
    Ok(summary.fact("family", format!("{:016x}", Adaptation::load(bytes)?.family())))
}

pub fn facts(model: &Model, summary: Summary) -> Summary {
    let summary = summary.fact("method", model.method().name()).fact("period", duration_text(model.period_ms()));
    if model.input_names().is_empty() { summary } else { summary.fact("inputs", model.input_names().to_vec()) }
}

/// How the model did on training days that it had not seen, if it held such a trial.
pub fn trial(model: &Model) -> Option<Listing> {
    let mut listing = Listing::new(["appliance", "nmae", "day_error", "seen"]);
    for (column, name) in model.names().iter().enumerate() {
        let Some(score) = model.trial_score(column) else { continue };
        listing.push(row![
            name,
            Cell::number(score.nmae, 3),
            Cell::number(score.day_error, 3),
            score.visibility.describe()
        ]);
    }
    (!listing.rows().is_empty()).then_some(listing)
}

pub fn with_trial(model: &Model, summary: Summary) -> Summary {
    match trial(model) {
        Some(trial) => summary.fact("trial_days", Cell::number(model.trial_days(), 1)).listing("trial", trial),
        None => summary,
    }
}

/// The appliances that mains does not show at the model's period.
pub fn unseen(model: &Model) -> Vec<&str> {
    let is_unseen =
        |column: usize| model.trial_score(column).is_some_and(|score| score.visibility == Visibility::Unseen);
    model.names().iter().enumerate().filter(|&(column, _)| is_unseen(column)).map(|(_, name)| name).collect()
}

/// Says what a model that was just fitted cannot do.
pub fn note_limits(model: &Model) {
    if let Err(error) = model.check_trial_days() {
        note(format_args!("{error}; this model can decode, but `energy` will refuse it"));
    }
    if model.exports() {
        note(format_args!("mains exports, so the model learned to allow for generation that has no column"));
    }
    for name in unseen(model) {
        let period = duration_text(model.period_ms());
        note(format_args!(
            "{name:?} cannot be seen in mains at a period of {period}: its estimate is little better than a guess"
        ));
    }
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
