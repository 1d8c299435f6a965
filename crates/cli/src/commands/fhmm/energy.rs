//! `gridlens fhmm energy`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use gridlens::base::names;
use gridlens::fhmm::{Bill, Model};
use gridlens_table::terminal::{count, note};
use gridlens_table::{Channels, MeterOptions};

use super::periods::{self, Days, Per};
use super::{describe, homes, statement};
use crate::context::Context;
use crate::output::{Cell, CsvWriter, Listing, Summary, row};

/// The name of the row for the load that has no sub-meter.
const OTHER: &str = "other";
/// A tenth of a watt-hour, so that rounded days still add up to their month.
const KWH_DECIMALS: u8 = 4;

#[derive(Args)]
pub struct Energy {
    /// A model from `gridlens fhmm fit` or `adapt`
    model: PathBuf,

    /// A time, `mains` and the model's inputs. A column of generation, such as `solar` or `pv_power`, is added to mains
    #[arg(value_name = "MAINS.csv")]
    mains: PathBuf,

    /// The table to write: `from,appliance,kwh,low_kwh,high_kwh,coverage`
    #[arg(short, long, value_name = "OUT.csv", default_value = "-")]
    output: PathBuf,

    /// Sum by the days or the months of the meter's clock; see --timezone
    #[arg(long, value_name = "PERIOD", default_value = "month")]
    per: Per,

    /// Sum by billing periods instead: a table of dates with the columns `from,to` or `first_day,last_day`
    #[arg(long, value_name = "PERIODS.csv", conflicts_with = "per")]
    periods: Option<PathBuf>,

    /// Add a row `other` for the rest of mains
    #[arg(long)]
    other: bool,

    /// Write only these appliances, in this order
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    appliances: Vec<String>,

    /// Write a statement for the customer, as a web page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    meter: MeterOptions,
}

impl Energy {
    pub fn run(self, context: &Context) -> Result<()> {
        let create = |path: &PathBuf| context.output(path, [&self.model, &self.mains].into_iter().chain(&self.periods));
        let (output, report) = (create(&self.output)?, self.report.as_ref().map(create).transpose()?);
        let listed = self.periods.as_ref().map(|path| periods::read(path, &self.meter.table)).transpose()?;
        let model = homes::load_model(&self.model, &self.appliances)?;
        self.check(&model).with_context(|| self.model.display().to_string())?;
        let (model, mut meter) = homes::open_to_decode(&model, &self.mains, &self.meter, Channels::Mains)?;
        let mut table = meter.read(model.period_ms())?;
        let days = listed.map_or_else(|| periods::of_calendar(self.per, &table.timestamps), Ok)?;
        let start_of = |date| table.timestamps.start_of(date);
        // A zone may skip a whole day.
        let (days, periods_ms): (Vec<Days>, Vec<_>) = days
            .into_iter()
            .map(|days| (days.clone(), start_of(days.start)..start_of(days.end)))
            .filter(|own| !own.1.is_empty())
            .unzip();
        let energy =
            |control: &_| model.energy(&table.mains, &homes::inputs(&table), model.period_ms(), &periods_ms, control);
        let bills = context.with_progress("decoding", energy).with_context(|| self.mains.display().to_string())?;
        let bills: Vec<(Days, Bill)> = days.into_iter().zip(bills).filter(|(_, bill)| bill.coverage > 0.0).collect();
        ensure!(!bills.is_empty(), "{}: no usable rows: mains has no reading in any period", self.mains.display());
        if self.periods.is_some() && bills.len() < periods_ms.len() {
            note(format_args!("left out for lack of readings: {}", count(periods_ms.len() - bills.len(), "period")));
        }
        if model.trial_days() == 0.0 {
            note(format_args!("the model held no trial in this home, so its intervals are wide"));
        }

        let mut csv = CsvWriter::new(output, ["from", "appliance", "kwh", "low_kwh", "high_kwh", "coverage"]);
        for (_, bill) in &bills {
            for (name, energy) in
                model.names().iter().zip(&bill.appliances).chain(self.other.then_some((OTHER, &bill.other)))
            {
                csv.time(table.timestamps.spell_time(bill.period_ms.start)).text(name);
                [energy.kwh, energy.low_kwh, energy.high_kwh]
                    .into_iter()
                    .for_each(|kwh| _ = csv.number(kwh, KWH_DECIMALS));
                csv.number(bill.coverage, 4).end_row()?;
            }
        }
        if let Some(report) = report {
            statement::page(&model, &bills).save(report)?;
        }
        csv.finish()?;
        context.print(&summary(&model, &bills, meter.impossible_readings()))
    }

    fn check(&self, model: &Model) -> Result<()> {
        model.check_billing()?;
        if self.other {
            ensure!(!model.exports(), "--other needs the whole load, and this model's mains exports");
            ensure!(
                names::find(OTHER, &model.used_names()).is_none(),
                "--other would clash with the appliance {OTHER:?}"
            );
        }
        Ok(())
    }
}

fn summary(model: &Model, bills: &[(Days, Bill)], impossible_readings: usize) -> Summary {
    let mains_kwh: f64 = bills.iter().map(|(_, bill)| bill.mains_kwh).sum();
    let mut listing = Listing::new(["appliance", "kwh", "share_of_mains"]);
    for (column, name) in model.names().iter().enumerate() {
        let kwh: f64 = bills.iter().map(|(_, bill)| bill.appliances[column].kwh).sum();
        listing.push(row![name, kwh, Cell::number(if model.exports() { f64::NAN } else { kwh / mains_kwh }, 3)]);
    }
    let summary = describe::facts(model, Summary::new()).fact("periods", bills.len());
    summary.fact("impossible_readings", impossible_readings).fact("mains_kwh", mains_kwh).listing("appliances", listing)
}
