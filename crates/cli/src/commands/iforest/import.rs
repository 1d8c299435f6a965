//! `gridlens iforest import`: a table of scikit-learn's nodes becomes a model.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use gridlens::anomaly::{Model, TreeArrays};
use gridlens::base::{Names, limits};
use gridlens_table::{Features, Table, TableOptions};

use super::fit::describe_fit;
use crate::context::Context;
use crate::output::note;

#[derive(Args)]
pub struct Arguments {
    /// A row for each node, in order: tree, left, right, column (its name), threshold, rows, missing_left
    trees: PathBuf,

    /// The rows that the trees were fitted to, from which the threshold and the ranges are taken
    rows: PathBuf,

    /// Where to write the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// The model's columns in order, with any that no tree uses [default: those that trees use, in the order of ROWS]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Vec<String>,

    /// Share of those rows to call anomalies [default: the strangest 1 %, and any that are glaring]
    #[arg(long, value_name = "SHARE")]
    contamination: Option<f64>,

    /// The forest's max_samples_, needed if it was fitted with bootstrap [default: the rows at each root]
    #[arg(long, value_name = "N")]
    sample_rows: Option<u32>,

    #[command(flatten)]
    table: TableOptions,
}

/// The columns of a table of nodes.
#[derive(Default)]
struct Nodes {
    names: Vec<String>,
    tree_sizes: Vec<i64>,
    left: Vec<i64>,
    right: Vec<i64>,
    column: Vec<i64>,
    threshold: Vec<f64>,
    rows: Vec<i64>,
    missing_left: Vec<u8>,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let output = context.output(&self.output, [&self.trees, &self.rows])?;
        let mut nodes = Nodes::read(&self.trees)?;
        if !self.columns.is_empty() {
            nodes.name_columns(&self.columns).context("--columns")?;
        }
        let mut uncalibrated = nodes.model(self.sample_rows).with_context(|| self.trees.display().to_string())?;
        let rows = if self.columns.is_empty() {
            let (table, others) = Features::in_own_order(&self.rows, &self.table, uncalibrated.columns())?;
            if !others.is_empty() {
                note(format_args!(
                    "no tree uses {}, so the model leaves them out; --columns keeps them",
                    others.join(", ")
                ));
            }
            uncalibrated = uncalibrated.bind(&table.names)?;
            table.rows
        } else {
            Features::named(&self.rows, &self.table, uncalibrated.columns(), None)?.rows
        };
        let model = context
            .with_progress("scoring", |control| uncalibrated.calibrate(rows.view(), self.contamination, control))?;
        output.save(&model.save()?)?;
        context.print(&describe_fit(&model, &self.rows, rows.nrows()))
    }
}

impl Nodes {
    fn read(path: &Path) -> Result<Self> {
        let mut table = Table::open(path, &TableOptions::default())?;
        let at = |name: &str| table.column(&[name]);
        let (tree, left, right, column) = (at("tree")?, at("left")?, at("right")?, at("column")?);
        let (threshold, rows, missing_left) = (at("threshold")?, at("rows")?, table.find(&["missing_left"])?);
        let (mut nodes, mut current) = (Self::default(), None);
        while table.advance()? {
            limits::ISOLATION_NODES.check(nodes.left.len() + 1)?;
            let number = whole(&table, tree)?;
            match nodes.tree_sizes.last_mut() {
                Some(size) if current == Some(number) => *size += 1,
                _ => nodes.tree_sizes.push(1),
            }
            current = Some(number);
            let is_leaf = whole(&table, left)? < 0;
            nodes.left.push(whole(&table, left)?);
            nodes.right.push(whole(&table, right)?);
            nodes.rows.push(whole(&table, rows)?);
            let position = if is_leaf { -1 } else { nodes.position(table.required_text(column)?)? };
            nodes.column.push(position);
            nodes.threshold.push(match table.cell(threshold) {
                _ if is_leaf => 0.0,
                // scikit-learn splits there to set missing values apart.
                "inf" => f64::INFINITY,
                _ => table.number(threshold)?,
            });
            if let Some(missing_left) = missing_left {
                nodes.missing_left.push(u8::from(whole(&table, missing_left)? != 0));
            }
        }
        Ok(nodes)
    }

    fn position(&mut self, name: &str) -> Result<i64> {
        let position = self.names.iter().position(|known| known == name).unwrap_or(self.names.len());
        if position == self.names.len() {
            limits::COLUMNS.check(position + 1)?;
            self.names.push(name.to_owned());
        }
        Ok(position as i64)
    }

    /// Numbers the columns as `names` does, which must hold all that the trees use.
    fn name_columns(&mut self, names: &[String]) -> Result<()> {
        let moves = Names::new(&self.names, "column")?.positions_in(names, "column")?;
        self.column
            .iter_mut()
            .filter(|column| **column >= 0)
            .for_each(|column| *column = moves[*column as usize] as i64);
        self.names = names.to_vec();
        Ok(())
    }

    fn model(&self, sample_rows: Option<u32>) -> Result<Model> {
        let Self { tree_sizes, left, right, column, threshold, rows, missing_left, .. } = self;
        let at_first_root = rows.first().copied().unwrap_or(0);
        let mut roots = tree_sizes.iter().scan(0, |next, size| Some(std::mem::replace(next, *next + size)));
        ensure!(
            sample_rows.is_some() || roots.all(|root| rows[root as usize] == at_first_root),
            "the trees' roots hold different numbers of rows; give the forest's max_samples_ with --sample-rows"
        );
        let sample_rows = sample_rows.unwrap_or(at_first_root.try_into().unwrap_or(0));
        let trees = TreeArrays {
            tree_sizes,
            left,
            right,
            column,
            threshold,
            rows,
            missing_left,
            sample_rows,
            single_precision: true,
        };
        Ok(Model::from_trees(trees, &self.names, 1.0)?)
    }
}

fn whole(table: &Table, column: usize) -> Result<i64> {
    let number = table.number(column)?;
    if number.fract() == 0.0 { Ok(number as i64) } else { Err(table.error(column, "is not a whole number")) }
}
