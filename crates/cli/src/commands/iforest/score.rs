//! `gridlens iforest score`, which streams in flat memory.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gridlens::anomaly::{Model, Reason, Totals};
use gridlens_table::{FeatureStream, TableOptions, Timing};
use ndarray::ArrayView1;

use super::report::Report;
use crate::context::{self, Context};
use crate::output::{Cell, CsvWriter, Summary};

/// Enough to rank a million rows, and to compare with another implementation.
const SCORE_DECIMALS: u8 = 8;

#[derive(Args)]
pub struct Arguments {
    /// A model from `gridlens iforest fit`
    model: PathBuf,

    /// A table with the model's columns, in any order; its other columns are carried to the output
    rows: PathBuf,

    /// Where to write score, anomaly and reason for each row
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Add each column's share in isolating the row
    #[arg(long)]
    explain: bool,

    /// Write a page with the scores, the threshold and the strangest rows
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    table: TableOptions,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let inputs = [&self.model, &self.rows];
        let output = context.output(&self.output, inputs)?;
        let page = self.report.as_ref().map(|path| context.output(path, inputs)).transpose()?;
        let mut model = context::load(&self.model, Model::load)?;
        // The table need not have the columns that a bound forest ignores.
        if model.used_columns().len() < model.columns().len() {
            model = model.bind(&model.used_columns())?;
        }
        let mut input = FeatureStream::open(&self.rows, &self.table, model.columns())?;
        if page.is_some() {
            input = input.with_times(Timing::Labels)?;
        }
        let n_shares = if self.explain { model.columns().len() } else { 0 };
        let share_names = model.columns().iter().take(n_shares).map(|name| format!("share_{name}"));
        let header = input.header(["score", "anomaly", "reason"].map(String::from).into_iter().chain(share_names));
        let mut csv = CsvWriter::new(output, header);
        let mut report = page.is_some().then(|| Report::new(&model, &input));

        let (control, mut shares) = (context.control(), Vec::new());
        let mut totals = Totals::new(&model);
        while input.next_chunk()? {
            let rows = input.rows();
            shares.resize(rows.nrows() * n_shares, 0.0);
            if self.explain {
                model.explain_into(rows, &mut shares, &control)?;
            }
            for (row, verdict) in model.judge(rows, &control)?.into_iter().enumerate() {
                totals.add(verdict)?;
                let reason = words(&model, verdict.reason, rows.row(row));
                csv.texts(input.carried(row)).number(verdict.score, SCORE_DECIMALS);
                if verdict.reason == Reason::Empty {
                    csv.empty();
                } else {
                    csv.integer(verdict.is_anomaly().into());
                }
                let shares = &shares[row * n_shares..][..n_shares];
                shares.iter().fold(csv.text(&reason), |csv, &share| csv.number(share, 3)).end_row()?;
                if let Some(report) = &mut report {
                    report.add(&input, row, verdict, reason);
                }
            }
        }

        let summary = Summary::new()
            .fact("rows", totals.rows)
            .fact("anomalies", totals.anomalies)
            .fact("empty_rows", totals.empty_rows)
            .fact("threshold", Cell::number(model.threshold(), 4));
        csv.finish()?;
        if let Some((report, page)) = report.zip(page) {
            report.page(&self.rows, &summary, &totals).save(page)?;
        }
        context.print(&summary)
    }
}

fn words(model: &Model, reason: Reason, row: ArrayView1<f64>) -> String {
    match reason {
        Reason::Ordinary => String::new(),
        Reason::Empty => "every value is missing".to_owned(),
        Reason::Isolated { column } => format!("unusual, mostly in {}", &model.columns()[column]),
        Reason::OutOfRange { column } => {
            let (least, most) = model.ranges()[column].unwrap_or_default();
            let [value, least, most] = [row[column], least, most].map(Cell::from);
            format!("{} is {value}, far outside its training range of {least} to {most}", &model.columns()[column])
        }
    }
}
