//! `gridlens diagnose predict`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gridlens::diagnosis::{Model, Signal, is_unknown};
use gridlens_table::{FeatureStream, TableOptions};
use ndarray::ArrayView1;

use super::summary;
use crate::context::Context;
use crate::output::{Cell, CsvWriter, Listing, Summary, row};

/// Enough places to tell a fault of one in a million from one in a billion.
const PROBABILITY_DECIMALS: u8 = 9;

/// A reason names at most this many signals, and after the first only those that added this much probability.
const SIGNALS_IN_A_REASON: usize = 3;
const LEAST_EFFECT: f64 = 0.05;

/// Give each row a class and the probability of every class, and flag rows that are unlike their class
#[derive(Args)]
#[command(
    after_help = "Example:\n  gridlens diagnose predict piles.model demo/piles-test.csv -o verdicts.csv --explain"
)]
pub struct Predict {
    /// A model from `diagnose fit` or `diagnose import`
    model: PathBuf,

    /// A table with the model's columns, in any order; other columns are copied to the output
    rows: PathBuf,

    /// The table to write: class, p_<class> for each class, and unknown
    #[arg(short, long, value_name = "OUT.csv", default_value = "-")]
    output: PathBuf,

    /// Call a fault once all faults together are this probable [default: as the model was fitted]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,

    /// Add a reason to each fault: the signals that raised its probability most
    #[arg(long)]
    explain: bool,

    #[command(flatten)]
    table: TableOptions,
}

impl Predict {
    pub fn run(self, context: &Context) -> Result<()> {
        let model = summary::load(&self.model, self.threshold)?;
        let output = context.output(&self.output, [&self.model, &self.rows])?;
        let mut input =
            FeatureStream::with_categories(&self.rows, &self.table, model.columns(), &summary::vocabularies(&model))?;
        let (classes, signals, control) = (model.classes(), model.signals(), context.control());
        let results = ["class".to_owned()].into_iter().chain(classes.iter().map(|class| format!("p_{class}")));
        let results = results.chain(self.explain.then(|| "reason".to_owned())).chain(["unknown".to_owned()]);
        let mut csv = CsvWriter::new(output, input.header(results));

        let (mut counts, mut blank_rows, mut effects) = (vec![0u64; classes.len()], 0u64, Vec::new());
        let mut unknown_rows = 0u64;
        while input.next_chunk()? {
            let (rows, probabilities) = (input.rows(), model.predict(input.rows(), &control)?);
            let probabilities = probabilities.as_slice().unwrap_or_default();
            let strangeness = model.strangeness(rows, probabilities, &control)?;
            let by_row = || probabilities.chunks_exact(classes.len());
            let verdicts = by_row().map(|row| model.decide(row)).collect::<Result<Vec<_>, _>>()?;
            let faults: Vec<_> = verdicts.iter().map(|&class| class.filter(|_| class != model.healthy())).collect();
            if self.explain {
                effects.resize(rows.len(), 0.0);
                model.explain_into(rows, &faults, &mut effects, &control)?;
            }
            for (index, (probabilities, &verdict)) in by_row().zip(&verdicts).enumerate() {
                *verdict.map_or(&mut blank_rows, |class| &mut counts[class]) += 1;
                csv.texts(input.carried(index)).text(verdict.map_or("", |class| &classes[class]));
                for &probability in probabilities {
                    csv.number(probability, PROBABILITY_DECIMALS);
                }
                if self.explain {
                    csv.text(&reason(&model, &signals, rows.row(index), &effects[index * signals.len()..]));
                }
                let unknown = is_unknown(strangeness[index]);
                unknown_rows += u64::from(unknown == Some(true));
                match unknown {
                    Some(unknown) => csv.integer(unknown.into()).end_row()?,
                    None => csv.empty().end_row()?,
                }
            }
        }
        csv.finish()?;

        let mut listing = Listing::new(["class", "rows"]);
        classes.iter().zip(&counts).for_each(|(class, &rows)| listing.push(row![class, rows]));
        let summary = Summary::new().fact("rows", counts.iter().sum::<u64>() + blank_rows);
        let summary = summary.fact("rows_without_a_verdict", blank_rows);
        context.print(
            &summary.fact("unknown_rows", model.false_flags().map(|_| unknown_rows)).listing("verdicts", listing),
        )
    }
}

/// Such as `thdi_pct 41.20 (typically 12.10): +0.62; door_v missing (typically 12.05): +0.18`.
fn reason(model: &Model, signals: &[Signal], row: ArrayView1<f64>, effects: &[f64]) -> String {
    let mut raising: Vec<usize> = (0..row.len()).filter(|&column| effects[column] > 0.0).collect();
    raising.sort_by(|&one, &other| effects[other].total_cmp(&effects[one]));
    let shown = |column: usize, value: f64| match summary::value(model, column, value) {
        Cell::Empty => "missing".to_owned(),
        cell => cell.to_string(),
    };
    let named = raising.into_iter().enumerate().take(SIGNALS_IN_A_REASON);
    let phrases = named.filter(|&(rank, column)| rank == 0 || effects[column] >= LEAST_EFFECT).map(|(_, column)| {
        let (value, typical) = (shown(column, row[column]), shown(column, signals[column].typical));
        format!("{} {value} (typically {typical}): {:+.2}", &model.columns()[column], effects[column])
    });
    phrases.collect::<Vec<_>>().join("; ")
}
