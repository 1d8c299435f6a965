//! `gridlens fhmm adapt`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use gridlens_table::{Channels, MeterOptions};

use super::{describe, homes};
use crate::context::Context;
use crate::output::Summary;

#[derive(Args)]
pub struct Adapt {
    /// A model from `gridlens fhmm fit`
    model: PathBuf,

    /// A time and `mains`, for at least two days; two weeks are much better
    #[arg(value_name = "MAINS.csv")]
    mains: PathBuf,

    /// The adapted model to write
    #[arg(short, long, value_name = "MODEL2")]
    output: PathBuf,

    /// Also write only what differs from MODEL: a few kB, for a fleet that shares MODEL
    #[arg(long, value_name = "FILE")]
    adaptation: Option<PathBuf>,

    #[command(flatten)]
    meter: MeterOptions,
}

impl Adapt {
    pub fn run(self, context: &Context) -> Result<()> {
        let create = |path: &PathBuf| context.output(path, [&self.model, &self.mains]);
        let (output, difference) = (create(&self.output)?, self.adaptation.as_ref().map(create).transpose()?);
        let trained = homes::load_model(&self.model, &[])?;
        let period_ms = trained.period_ms();
        let mut meter = homes::open_for(&trained, &self.mains, &self.meter, Channels::Mains, &[])?;
        // The table is screened ahead of its resampling, and need not be again.
        let (mains, trained) = (meter.read(period_ms)?.mains, trained.keeping_readings());
        let adapted = context.with_progress("adapting", |control| trained.adapt(&mains, period_ms, control));
        let model = adapted.with_context(|| self.mains.display().to_string())?;

        if let (Some(difference), Some(adaptation)) = (difference, model.adaptation()?) {
            difference.save(&adaptation.save()?)?;
        }
        output.save(&model.save()?)?;
        let summary = describe::facts(&model, Summary::new()).fact("samples", mains.len());
        let summary = summary.fact("impossible_readings", meter.impossible_readings());
        context.print(&summary.listing("appliances", describe::adapted(&model)))
    }
}
