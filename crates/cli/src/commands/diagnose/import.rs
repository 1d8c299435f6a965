//! `gridlens diagnose import`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use gridlens::base::{Names, limits};
use gridlens::diagnosis::{ImportOptions, Model};

use super::classes::ClassFinder;
use super::{notes, summary};
use crate::context::{self, Context};
use crate::output::{Summary, count, note};

/// Make a model from a classifier that LightGBM or XGBoost trained
#[derive(Args)]
#[command(after_help = "Example:\n  gridlens diagnose import booster.json --classes healthy,worn,stuck -o piles.model")]
pub struct Import {
    /// LightGBM's text or XGBoost's JSON, as save_model writes it
    file: PathBuf,

    /// The model to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// The name of each column, in the order of training [default: the file's names]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Vec<String>,

    /// The name of each class, in the order of the other library's probabilities [default: 0, 1 and so on]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', allow_hyphen_values = true)]
    classes: Vec<String>,

    /// The class that means healthy [default: the one called healthy, normal, ok, 0 or the like]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    healthy: Option<String>,

    /// Call a fault once all faults together are this probable [default: the most probable class]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<()> {
        let output = context.output(&self.output, [&self.file])?;
        let [columns, classes] = [&self.columns, &self.classes]
            .map(|names| (!names.is_empty()).then(|| names.iter().map(|name| name.trim()).collect::<Vec<_>>()));
        let healthy = self.healthy.as_deref().map(|class| position(class, classes.as_deref())).transpose();
        let options =
            ImportOptions { columns, classes, healthy: healthy.context("--healthy")?, threshold: self.threshold };
        let import = |file: &[u8]| context.with_progress("importing", |control| Model::import(file, &options, control));
        let model = context::load(&self.file, import)?;

        if let Some(imported) = model.imported().filter(|imported| imported.unused_trees > 0) {
            let trees = count(imported.unused_trees, "tree");
            note(format_args!("left out {trees} past best_iteration, as XGBoost's classifier does"));
        }
        notes::of_health(&model);
        output.save(&model.save()?)?;
        context.print(&summary::of_model(&model, Summary::new()))
    }
}

/// A class's position among the given names, or else among the numbers that then name the classes.
fn position(class: &str, names: Option<&[&str]>) -> Result<usize> {
    match names {
        Some(names) => Ok(ClassFinder::new(&Names::new(names, "class")?).class(class)? as usize),
        None => {
            class.parse().ok().filter(|&class| class < limits::CLASSES.most).context("without --classes, give a number")
        }
    }
}
