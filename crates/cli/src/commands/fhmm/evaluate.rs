//! `gridlens fhmm evaluate`, and the scoring that `fit --holdout` shares with it.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use gridlens::base::names;
use gridlens::fhmm::{MeanScores, Model, Score};
use gridlens_table::{Channels, Gridded, MeterOptions};

use super::report::Figures;
use super::{describe, homes};
use crate::context::Context;
use crate::output::{Cell, Listing, Summary, row};
use crate::report::Page;

#[derive(Args)]
pub struct Evaluate {
    /// A model from `gridlens fhmm fit`
    model: PathBuf,

    /// A time, `mains`, and the sub-meter of each appliance
    #[arg(value_name = "TEST.csv")]
    test: PathBuf,

    /// Score only these appliances
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    appliances: Vec<String>,

    /// Draw the estimate against the truth, in a web page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    meter: MeterOptions,
}

impl Evaluate {
    pub fn run(self, context: &Context) -> Result<()> {
        let report = self.report.as_ref().map(|path| context.output(path, [&self.model, &self.test])).transpose()?;
        let model = homes::load_model(&self.model, &self.appliances)?;
        let (model, mut meter) = homes::open_to_decode(&model, &self.test, &self.meter, Channels::MainsAndAppliances)?;
        let own = meter.appliances();
        if let Some(name) = model.names().iter().find(|name| names::find(name, &own).is_none()) {
            bail!("{} has no column {name:?}, only {own:?} (--appliances scores only some)", self.test.display());
        }
        let table = homes::read(&mut meter, &self.test, &model.names().to_vec(), model.period_ms())?;

        let mut evaluation = Evaluation::new(&model, report.is_some());
        evaluation.add(context, &self.test, &table, 0)?;
        let summary = describe::facts(&model, Summary::new()).fact("samples", table.mains.len());
        let summary = evaluation.means(summary.fact("impossible_readings", meter.impossible_readings()));
        if let Some(report) = report {
            let mut page = Page::new("Disaggregation against sub-meters", self.test.display());
            evaluation.draw(page.facts(&summary));
            page.save(report)?;
        }
        context.print(&summary.listing("appliances", evaluation.listing()))
    }
}

/// A model's scores in one or more homes, and a picture of the first.
pub struct Evaluation<'a> {
    model: &'a Model,
    homes: Vec<(String, Vec<Score>)>,
    figures: Option<Figures<'a>>,
}

impl<'a> Evaluation<'a> {
    pub fn new(model: &'a Model, drawn: bool) -> Self {
        Self { model, homes: Vec::new(), figures: drawn.then(|| Figures::new(model)) }
    }

    /// Scores a table from the row `first` on.
    pub fn add(&mut self, context: &Context, path: &Path, table: &Gridded, first: usize) -> Result<()> {
        let home = homes::home(table).rows(first..table.mains.len());
        let known = home.mains.iter().any(|watts| !watts.is_nan());
        ensure!(known, "{}: no usable rows: mains is missing wherever it is to be scored", path.display());
        let period_ms = self.model.period_ms();
        let inputs = homes::inputs(table).rows(first..table.mains.len(), period_ms);
        let decode = |control: &_| self.model.decode_with_inputs(home.mains, &inputs, period_ms, control);
        let watts = context.with_progress("decoding", decode).with_context(|| path.display().to_string())?.watts;
        if let Some(figures) = self.figures.as_mut().filter(|_| self.homes.is_empty()) {
            for (row, &mains) in home.mains.iter().enumerate() {
                let wall_ms = table.timestamps.wall_ms(first + row);
                figures.add(wall_ms, mains, watts.row(row).iter().copied(), Some(home.appliances.row(row)));
            }
        }
        self.homes.push((path.display().to_string(), self.model.score(home.appliances, watts.view())?));
        Ok(())
    }

    /// Adds the means over the appliances that ran.
    pub fn means(&self, summary: Summary) -> Summary {
        let scores = self.homes.iter().flat_map(|home| &home.1).copied();
        let MeanScores { nmae, f1, .. } = MeanScores::new(scores, self.model.period_ms());
        summary.fact("mean_nmae", Cell::number(nmae, 3)).fact("mean_f1", Cell::number(f1, 3))
    }

    pub fn listing(&self) -> Listing {
        let columns = ["home", "appliance", "nmae", "on_nmae", "f1", "energy_error", "true_kwh", "estimated_kwh"];
        let skipped = usize::from(self.homes.len() == 1);
        let mut listing = Listing::new(columns[skipped..].iter().copied());
        for (home, scores) in &self.homes {
            for (name, score) in self.model.names().iter().zip(scores) {
                let mut cells = row![home, name].split_off(skipped);
                cells.extend(
                    [score.nmae, score.on_nmae, score.f1, score.energy_error].map(|ratio| Cell::number(ratio, 3)),
                );
                cells.extend(row![score.true_kwh, score.estimated_kwh]);
                listing.push(cells);
            }
        }
        listing
    }

    pub fn draw(&self, page: &mut Page) {
        page.heading("Scores")
            .text("NMAE is the absolute error over the true energy: 0 is exact, and always saying zero scores 1.");
        page.table(&self.listing());
        self.figures.iter().for_each(|figures| figures.draw(page));
    }
}
