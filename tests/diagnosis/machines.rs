//! Simulated machines whose true probabilities are known, and models of them that the tests share.

use std::sync::LazyLock;

use gridlens::Control;
use gridlens::base::Rng;
use gridlens::diagnosis::{Examples, Model, Options, Preset, Single};
use ndarray::{Array2, ArrayView1};

pub const COLUMNS: [&str; 4] = ["heat", "drive", "supply", "noise"];
pub const CLASSES: [&str; 3] = ["healthy", "hot", "stuck"];

pub struct Machines {
    pub rows: Array2<f64>,
    pub labels: Vec<u32>,
    pub classes: usize,
}

/// Heat makes `hot` likely, a drive far from the supply makes `stuck` likely, and noise says nothing.
pub fn true_probabilities(row: ArrayView1<f64>, classes: usize) -> Vec<f64> {
    let logits = [0.0, 3.0 * row[0] - 2.0, 3.0 * (row[1] - row[2]).abs() - 5.0];
    let total: f64 = logits[..classes].iter().map(|&logit| libm::exp(logit)).sum();
    logits[..classes].iter().map(|&logit| libm::exp(logit) / total).collect()
}

impl Machines {
    pub fn new(count: usize, classes: usize, seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let rows = Array2::from_shape_simple_fn((count, COLUMNS.len()), || rng.normal());
        let label = |row| {
            let (dice, probabilities) = (rng.unit(), true_probabilities(row, classes));
            (1..classes).filter(|&class| probabilities[..class].iter().sum::<f64>() <= dice).count() as u32
        };
        Self { labels: rows.rows().into_iter().map(label).collect(), rows, classes }
    }

    pub fn examples(&self) -> Examples<'_> {
        Examples::new(self.rows.view(), &COLUMNS, &self.labels, &CLASSES[..self.classes])
    }

    pub fn fit(&self, options: Options) -> Model {
        Model::fit(&self.examples(), &options, Control::NONE).unwrap()
    }
}

pub fn preset(preset: Preset) -> Options {
    Options { preset, ..Options::default() }
}

/// A single model of exactly so many rounds.
pub fn rounds(rounds: usize) -> Options {
    Options { single: Single { rounds: Some(rounds), ..Single::default() }, ..preset(Preset::Single) }
}

/// A model of each preset, of three classes.
pub static MODELS: LazyLock<[Model; 3]> =
    LazyLock::new(|| Preset::ALL.map(|recipe| Machines::new(1000, 3, 1).fit(preset(recipe))));

pub fn predict(model: &Model, rows: &Array2<f64>) -> Array2<f64> {
    model.predict(rows.view(), Control::NONE).unwrap()
}
