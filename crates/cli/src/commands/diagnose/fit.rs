//! `gridlens diagnose fit`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gridlens::diagnosis::{Category, Examples, FoldsBy, Model, Options, Preset, Single};
use gridlens_table::{CaseColumns, Cases, FeatureOptions};

use super::classes::{self, ClassFinder};
use super::{notes, report, summary};
use crate::context::Context;
use crate::output::Summary;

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

    /// Hold out together the rows with one value in this column, such as a machine or a day; it is not learned from
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,

    /// Hold out random rows, or whole runs in the file's order [default: by the time column, or by order if rows are in runs]
    #[arg(long, value_name = "HOW", value_parser = folds(), conflicts_with = "group")]
    folds: Option<FoldsBy>,

    /// Columns whose numbers are names, such as a firmware version [default: only columns of text]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    categories: Vec<String>,

    /// Share of the rows of known classes to flag as unknown; 0 for no flag
    #[arg(long, value_name = "SHARE", default_value_t = Options::default().false_flags)]
    false_flags: f64,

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
        let parts = CaseColumns { label: &self.label, group: self.group.as_deref(), categories: &self.categories };
        let Cases { features: mut table, categories, groups, times } = Cases::pick(&self.train, &self.features, parts)?;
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

        let category = |(column, name): (usize, &String)| {
            Some(Category { column, values: categories.get(name)?.iter().map(String::as_str).collect() })
        };
        let examples = Examples {
            groups: groups.as_deref(),
            times_ms: times.as_ref().map(|(_, times_ms)| &times_ms[..]),
            categories: table.names.iter().enumerate().filter_map(category).collect(),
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
            folds: self.folds,
            false_flags: self.false_flags,
            keeps_categories: !self.features.columns.is_empty(),
        };
        let fit = |control: &_| Model::fit_evaluated(&examples, &options, control);
        let (model, held_out) = context.with_progress("fitting", fit).with_context(file)?;
        notes::of_fitting(&model, &examples, self.group.as_deref().or(times.as_ref().map(|(column, _)| &**column)));
        let used = model.used_columns();
        let model = model.bind(&file_order.iter().filter(|name| used.contains(&name.as_str())).collect::<Vec<_>>())?;

        output.save(&model.save()?)?;
        if let Some(page) = page {
            report::write(page, &model, &held_out, &format!("{}, on the rows that fitting held out", file()))?;
        }
        context.print(&summary::of_model(&model, Summary::new()))
    }
}

fn preset() -> impl TypedValueParser<Value = Preset> {
    let named = |name: String| Preset::ALL.into_iter().find(|preset| preset.name() == name).unwrap_or_default();
    PossibleValuesParser::new(Preset::ALL.map(Preset::name)).map(named)
}

fn folds() -> impl TypedValueParser<Value = FoldsBy> {
    let named = |name: String| if name == FoldsBy::Random.name() { FoldsBy::Random } else { FoldsBy::Order };
    PossibleValuesParser::new([FoldsBy::Random.name(), FoldsBy::Order.name()]).map(named)
}

fn class_weight(text: &str) -> Result<(String, f64), &'static str> {
    let pair = text.rsplit_once('=').and_then(|(class, weight)| Some((class.to_owned(), weight.parse().ok()?)));
    pair.ok_or("give a class and a number, as in overheating=3")
}
