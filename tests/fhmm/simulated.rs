//! Simulated homes and circuits, and models of them that the tests share.

use std::sync::LazyLock;

use gridlens::base::Rng;
use gridlens::fhmm::{Home, Method, Model, Options};
use gridlens::{Control, Error, ErrorKind, Result};
use ndarray::Array2;

pub const MINUTE_MS: i64 = 60_000;
pub const NAMES: [&str; 3] = ["fridge", "kettle", "dishwasher"];
/// Enough for the networks to run, and too few to teach them much.
pub const FEW_STEPS: usize = 10;

#[derive(Clone)]
pub struct Meters {
    pub mains: Vec<f64>,
    pub appliances: Array2<f64>,
}

impl Meters {
    pub fn home(&self) -> Home<'_> {
        Home { mains: &self.mains, appliances: self.appliances.view() }
    }

    pub fn times(&self, factor: f64) -> Self {
        Self { mains: self.mains.iter().map(|watts| watts * factor).collect(), appliances: &self.appliances * factor }
    }

    /// The means of every so many samples.
    pub fn averaged(&self, samples: usize) -> Self {
        let mains: Vec<f64> =
            self.mains.chunks_exact(samples).map(|own| own.iter().sum::<f64>() / samples as f64).collect();
        let mean = |(row, column)| {
            (0..samples).map(|at| self.appliances[(row * samples + at, column)]).sum::<f64>() / samples as f64
        };
        Self { appliances: Array2::from_shape_fn((mains.len(), self.appliances.ncols()), mean), mains }
    }

    /// With `watts` more in mains from a row on.
    pub fn with_base_load(mut self, from: usize, watts: f64) -> Self {
        self.mains[from..].iter_mut().for_each(|mains| *mains += watts);
        self
    }

    pub fn fit(&self, method: Method) -> Result<Model> {
        let names = (0..self.appliances.ncols()).map(|n| NAMES.get(n).map_or(format!("load {n}"), |&name| name.into()));
        let options = Options { method, steps: FEW_STEPS, ..Options::default() };
        Model::fit(&[self.home()], &names.collect::<Vec<_>>(), MINUTE_MS, &options, Control::NONE)
    }

    /// The NMAE of each appliance, worked out here rather than by the library.
    pub fn errors(&self, model: &Model) -> Vec<f64> {
        let watts = model.decode(&self.mains, MINUTE_MS, Control::NONE).unwrap().watts;
        let columns = watts.columns().into_iter().zip(self.appliances.columns());
        columns.map(|(said, truth)| (&said - &truth).abs().sum() / truth.sum()).collect()
    }
}

/// A load that rests for about `rest` samples, and then goes through its phases of watts and samples.
pub fn load(rng: &mut Rng, samples: usize, rest: usize, phases: &[(f64, usize)]) -> Vec<f64> {
    let mut watts = Vec::new();
    while watts.len() < samples {
        watts.extend(std::iter::repeat_n(0.0, rest / 2 + rng.below(rest)));
        for &(level, length) in phases {
            let length = length + rng.below(length / 3 + 1);
            watts.extend((0..length).map(|_| level * (1.0 + 0.01 * rng.normal())));
        }
    }
    watts.truncate(samples);
    watts
}

/// Puts metered loads on top of a base load, noise, and other loads of every size that have no sub-meter.
pub fn house(rng: &mut Rng, loads: &[Vec<f64>]) -> Meters {
    let samples = loads[0].len();
    let appliances = Array2::from_shape_fn((samples, loads.len()), |(row, column)| loads[column][row]);
    let mut others = vec![90.0; samples];
    for (rest, length, most_watts) in [(60, 50, 400.0), (100, 200, 250.0), (400, 30, 1700.0)] {
        let mut start = 0;
        while let Some(later) = others.get_mut(start + rng.below(2 * rest)..) {
            let (watts, length) = (rng.between(0.1, 1.0) * most_watts, 1 + rng.below(2 * length));
            later.iter_mut().take(length).for_each(|other| *other += watts);
            start = samples - later.len() + length;
        }
    }
    let mains = |row: usize| others[row] + 2.0 * rng.normal() + appliances.row(row).sum();
    Meters { mains: (0..samples).map(mains).collect(), appliances }
}

pub fn home(seed: u64, samples: usize) -> Meters {
    let rng = &mut Rng::new(seed);
    let loads = [
        load(rng, samples, 40, &[(130.0, 20)]),
        load(rng, samples, 150, &[(2700.0, 3)]),
        load(rng, samples, 200, &[(80.0, 10), (1900.0, 15), (80.0, 20)]),
    ];
    house(rng, &loads)
}

/// Three exact loads and nothing else. Each switches at a tick of one timer, so they often switch together.
pub fn circuit(seed: u64, samples: usize) -> Meters {
    let (mut rng, mut on) = (Rng::new(seed), [false; 3]);
    let appliances = Array2::from_shape_fn((samples, 3), |(row, column)| {
        on[column] ^= row % 15 == 0 && rng.below(2) == 0;
        if on[column] { [400.0, 1000.0, 2300.0][column] } else { 0.0 }
    });
    Meters { mains: appliances.rows().into_iter().map(|row| row.sum()).collect(), appliances }
}

pub static TRAINING: LazyLock<Meters> = LazyLock::new(|| home(1, 9000));
pub static EDGES: LazyLock<Model> = LazyLock::new(|| TRAINING.fit(Method::Edges).unwrap());
pub static REFINED: LazyLock<Model> = LazyLock::new(|| TRAINING.fit(Method::Auto).unwrap());
pub static LEVELS: LazyLock<Model> = LazyLock::new(|| circuit(1, 3000).fit(Method::Auto).unwrap());

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, kind: ErrorKind, cause: &str) {
    let error: Error = result.err().expect("it was accepted");
    assert!(error.kind() == kind && error.message().contains(cause), "{error:?}");
}

pub fn bits<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<u64> {
    values.into_iter().map(|value| value.to_bits()).collect()
}
