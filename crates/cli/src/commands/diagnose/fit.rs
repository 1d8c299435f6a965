//! `gridlens diagnose fit`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridlens::diagnosis::{Examples, Model, Options, Preset, Single};
use gridlens_table::{FeatureOptions, Features};

use super::classes::{self, ClassFinder};
use super::{report, summary};
use crate::context::Context;
use crate::output::{Summary, count, note};

/// A class with fewer rows than the most folds that fitting uses is absent from some of them.
const FEWEST_USEFUL_ROWS: u64 = 5;

/// Learn to tell faults apart from labelled rows
#[derive(Args)]
#[command(
    after_help = "Example:\n  gridlens diagnose fit demo/piles-train.csv --label state -o piles.model --report fit.html"
)]
pub struct Fit {
    /// A table with a row for each case: its signals and its class
    train: PathBuf,

    /// The column that holds each row's class
    #[arg(long, value_name = "COLUMN")]
    label: String,

    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// stack is the most accurate, single suits small devices, published is the recipe from the literature
    #[arg(long, default_value = "stack", value_parser = preset())]
    preset: Preset,

    /// The class that means healthy [default: the one called healthy, normal, ok, 0 or the like]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    healthy: Option<String>,

    /// Call a fault once all faults together are this probable [default: the most probable class]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,

    /// Count each row of a class this many times; may be repeated
    #[arg(long, value_name = "CLASS=WEIGHT", value_parser = class_weight, allow_hyphen_values = true)]
    class_weight: Vec<(String, f64)>,

    /// Seed of the random draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Write a page on the rows that fitting held out
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    /// Exactly this many rounds [default: as many as cross-validation finds best]
    #[arg(long, value_name = "N", help_heading = "With --preset single")]
    rounds: Option<usize>,

    /// Grow trees to this depth, with no other cap on leaves [default: 31 leaves]
    #[arg(long, value_name = "N", help_heading = "With --preset single")]
    max_depth: Option<usize>,

    /// Learning rate [default: 0.1]
    #[arg(long, value_name = "R", help_heading = "With --preset single")]
    rate: Option<f64>,

    #[command(flatten)]
    features: FeatureOptions,
}

impl Fit {
    pub fn run(self, context: &Context) -> Result<()> {
        let output = context.output(&self.output, [&self.train])?;
        let page = self.report.as_ref().map(|path| context.output(path, [&self.train])).transpose()?;
        let mut table = Features::pick(&self.train, &self.features, Some(&self.label))?;
        let file_order = table.sort_columns();
        let file = || self.train.display().to_string();
        let classes = classes::find(&table.labels, &self.label).with_context(file)?;
        let finder = ClassFinder::new(&classes);
        let (labels, class_names) = (finder.all(&table.labels)?, classes.to_vec());
        let mut class_weights = vec![1.0; classes.len()];
        for (class, weight) in &self.class_weight {
            class_weights[finder.class(class).context("--class-weight")? as usize] = *weight;
        }
        let healthy = self.healthy.map(|class| finder.class(&class)).transpose().context("--healthy")?;

        let examples = Examples {
            label_name: Some(&self.label),
            class_weights: Some(&class_weights),
            ..Examples::new(table.rows.view(), &table.names, &labels, &class_names)
        };
        let options = Options {
            preset: self.preset,
            single: Single { rounds: self.rounds, max_depth: self.max_depth, rate: self.rate },
            healthy: healthy.map(|class| class as usize),
            threshold: self.threshold,
            seed: self.seed,
        };
        let fit = |control: &_| Model::fit_evaluated(&examples, &options, control);
        let (model, held_out) = context.with_progress("fitting", fit).with_context(file)?;
        let model = model.bind(&file_order)?;
        write_notes(&model, labels.len());

        output.save(&model.save()?)?;
        if let Some(page) = page {
            report::write(page, &model, &held_out, &format!("{}, on the rows that fitting held out", file()))?;
        }
        context.print(&summary::of_model(&model, Summary::new()))
    }
}

fn write_notes(model: &Model, rows: usize) {
    let class_rows = model.class_rows();
    let left_out = rows - class_rows.iter().sum::<u64>() as usize;
    if left_out > 0 {
        note(format_args!("left out {} with no signal or no weight", count(left_out, "row")));
    }
    for (class, &rows) in model.classes().iter().zip(&class_rows).filter(|&(_, &rows)| rows < FEWEST_USEFUL_ROWS) {
        note(format_args!("class {class:?} has only {}, and will rarely be predicted", count(rows as usize, "row")));
    }
    if model.healthy().is_none() {
        note(format_args!("no class is known to be the healthy one; --healthy names it"));
    }
}

fn preset() -> impl TypedValueParser<Value = Preset> {
    let named = |name: String| Preset::ALL.into_iter().find(|preset| preset.name() == name).unwrap_or_default();
    PossibleValuesParser::new(Preset::ALL.map(Preset::name)).map(named)
}

fn class_weight(text: &str) -> Result<(String, f64), &'static str> {
    let pair = text.rsplit_once('=').and_then(|(class, weight)| Some((class.to_owned(), weight.parse().ok()?)));
    pair.ok_or("give a class and a number, as in overheating=3")
}
