//! `gridlens iforest fit`, and the description of a forest.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Args;
use gridlens::anomaly::{Model, Options};
use gridlens_table::{FeatureOptions, Features, note_impossible};

use crate::context::Context;
use crate::output::{Cell, Listing, Summary, row};

#[derive(Args)]
pub struct Arguments {
    /// A table with a row for each observation, most of them ordinary
    rows: PathBuf,

    /// Where to write the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// Share of these rows to call anomalies [default: the strangest 1 %, and any that are glaring]
    #[arg(long, value_name = "SHARE")]
    contamination: Option<f64>,

    /// Number of trees
    #[arg(long, value_name = "N", default_value_t = Options::default().trees)]
    trees: usize,

    /// Rows that each tree is grown on
    #[arg(long, value_name = "N", default_value_t = Options::default().sample_rows)]
    sample_rows: usize,

    /// Seed of the random splits
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,

    /// Take error codes such as 65535, and far values, for real readings
    #[arg(long)]
    keep_readings: bool,

    #[command(flatten)]
    features: FeatureOptions,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let output = context.output(&self.output, [&self.rows])?;
        let mut table = Features::pick(&self.rows, &self.features, None)?;
        let file_order = table.sort_columns();
        let Features { names, rows, .. } = table;
        let Self { trees, sample_rows, contamination, seed, keep_readings, .. } = self;
        let options = Options { trees, sample_rows, contamination, seed, keep_readings };
        let model = context.with_progress("fitting", |control| Model::fit(rows.view(), &names, &options, control));
        let model = model.with_context(|| format!("cannot fit a forest to {}", self.rows.display()))?;
        let model = model.bind(&file_order)?;
        output.save(&model.save()?)?;
        context.print(&describe_fit(&model, &self.rows, rows.nrows()))
    }
}

/// What a forest holds, after what it learned from. Impossible values are named on stderr.
pub fn describe_fit(model: &Model, table: &Path, rows: usize) -> Summary {
    let impossible = note_impossible(table.display(), "column", model.columns().iter().zip(model.impossible()));
    describe(model, Summary::new().fact("rows", rows).fact("impossible_readings", impossible))
}

/// Adds what a forest holds to `summary`.
pub fn describe(model: &Model, summary: Summary) -> Summary {
    let mut columns = Listing::new(["column", "least", "most"]);
    for (name, range) in model.columns().iter().zip(model.ranges()) {
        columns.push(row![name, range.map(|(least, _)| least), range.map(|(_, most)| most)]);
    }
    summary
        .fact("trees", model.trees())
        .fact("sample_rows", model.sample_rows())
        .fact("threshold", Cell::number(model.threshold(), 4))
        .listing("columns", columns)
}
