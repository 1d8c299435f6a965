//! `gridlens diagnose evaluate`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use gridlens::diagnosis::Evaluation;
use gridlens_table::{Features, TableOptions};

use super::classes::ClassFinder;
use super::{report, summary};
use crate::context::Context;

/// Score a model, and each of its stages, on labelled rows that it has not seen
#[derive(Args)]
#[command(after_help = "Example:\n  gridlens diagnose evaluate piles.model demo/piles-test.csv --report piles.html")]
pub struct Evaluate {
    /// A model from `diagnose fit` or `diagnose import`
    model: PathBuf,

    /// A table with the model's columns and each row's true class
    test: PathBuf,

    /// The column that holds each row's class [default: the one that the model was fitted to, or `label`]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,

    /// Call a fault once all faults together are this probable [default: as the model was fitted]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,

    /// Write the results as a page with pictures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    table: TableOptions,
}

impl Evaluate {
    pub fn run(self, context: &Context) -> Result<()> {
        let model = summary::load(&self.model, self.threshold)?;
        let page = self.report.as_ref().map(|path| context.output(path, [&self.model, &self.test])).transpose()?;
        let label = self.label.as_deref().or(model.label_name()).unwrap_or("label");
        let (file, finder, control) =
            (self.test.display().to_string(), ClassFinder::new(model.classes()), context.control());
        let mut evaluation = Evaluation::new(&model)?;
        Features::labelled_chunks(
            &self.test,
            &self.table,
            model.columns(),
            &summary::vocabularies(&model),
            label,
            |chunk| {
                let labels = finder.all(&chunk.labels).with_context(|| format!("{file}, column {label:?}"))?;
                Ok(evaluation.add(chunk.rows.view(), &labels, &control)?)
            },
        )?;
        ensure!(evaluation.confusion().rows() > 0, "{file}: no row has a value in any of the model's columns");
        if let Some(page) = page {
            report::write(page, &model, &evaluation, &file)?;
        }
        context.print(&summary::of_evaluation(&model, &evaluation))
    }
}
