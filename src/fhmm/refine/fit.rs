//! Fits the trees. What they see of the edge model comes from one that was fitted to the rest of the data, so they
//! learn how far to trust it on days that it has not seen.

use ndarray::{Array2, s};

use super::features::{Features, MAINS_FEATURES, width};
use super::refiner::Refiner;
use crate::base::{Control, Result, memory, values};
use crate::fhmm::edge::{EdgeModel, Readings};
use crate::fhmm::home::Home;
use crate::fhmm::survey::Appliance;
use crate::learn::boost::{self, Binned, Binning, Ensemble, Size, Target, Task};

/// Rows are thinned to between this many and twice as many; neighbouring samples say much the same.
const ENOUGH_ROWS: usize = 55_000;
const FEATURE_BINS: usize = 63;

/// The training rows of one fold, one after another.
#[derive(Default)]
pub struct Examples {
    features: Vec<f32>,
    /// Each appliance's scaled watts, or NaN.
    truth: Vec<f64>,
}

impl Refiner {
    /// Fits trees that correct `model`.
    pub fn fit(model: &EdgeModel, folds: &[&Examples], seed: u64, control: &Control) -> Result<Self> {
        let count = model.parameters.chains.len();
        let rows = folds.iter().map(|fold| fold.truth.len() / count).sum();
        let mut features = memory::with_capacity(rows * width(count))?;
        folds.iter().for_each(|fold| features.extend_from_slice(&fold.features));
        let mut features = Array2::from_shape_vec((rows, width(count)), features).expect("each row is whole");
        let binning = Binning::fit(features.view(), FEATURE_BINS, &control.part(0.0, 0.07))?;
        let stacked = binning.bin(features.view(), control)?;
        // No tree splits on a constant, so both ensembles can later score the same binned rows.
        features.slice_mut(s![.., MAINS_FEATURES..]).fill(0.0);
        let plain = binning.bin(features.view(), control)?;

        let mut fitted = control.part(0.07, 1.0).map(0..2 * count, |job, control| {
            let truth = folds.iter().flat_map(|fold| fold.truth.iter().skip(job / 2).step_by(count));
            let states = &model.parameters.chains[job / 2].states;
            let root = |watts: f64| if watts < states[0].watts { 0.0 } else { (watts - states[0].watts).sqrt() };
            let truth = memory::collect(truth.map(|&watts| if job % 2 == 0 { watts } else { root(watts) }))?;
            if states.len() == 1 || truth.iter().all(|watts| watts.is_nan()) {
                return Ok(None);
            }
            grow([&plain, &stacked][job % 2], &truth, seed.wrapping_add(job as u64), control).map(Some)
        })?;
        let pairs = fitted.as_chunks_mut().0.iter_mut();
        Ok(Self { binning, trees: pairs.map(|[plain, stacked]| Some([plain.take()?, stacked.take()?])).collect() })
    }
}

impl Examples {
    /// Decodes `held_out`, which `model` was not fitted to. `samples` is the number that all folds have together.
    pub fn new(
        model: &EdgeModel,
        appliances: &[Appliance],
        held_out: &[Home],
        samples: usize,
        control: &Control,
    ) -> Result<Self> {
        let (mut examples, mut features) = (Self::default(), Features::new(appliances.len())?);
        let mut readings = Readings::new(appliances.len())?;
        let (stride, mut passed) = ((samples / ENOUGH_ROWS).max(1), 0usize);
        for (index, home) in held_out.iter().enumerate() {
            let most = home.mains.iter().filter(|watts| !watts.is_nan()).count() / stride + 1;
            memory::reserve(&mut examples.features, most * features.width)?;
            memory::reserve(&mut examples.truth, most * appliances.len())?;
            model.smooth(home.mains, 0..home.mains.len(), &control.stage(index, held_out.len()), |block| {
                readings.read(model, block, appliances);
                features.fill(model, block, &readings);
                for row in block.present() {
                    if passed.is_multiple_of(stride) {
                        let truth = home.appliances.row(block.first as usize + row);
                        examples.truth.extend(values(truth).map(|watts| watts * model.tables.scale));
                        examples.features.extend_from_slice(&features.rows[row * features.width..][..features.width]);
                    }
                    passed += 1;
                }
            })?;
        }
        Ok(examples)
    }
}

fn grow(data: &Binned, truth: &[f64], seed: u64, control: &Control) -> Result<Ensemble> {
    let known = memory::collect(truth.iter().map(|watts| if watts.is_nan() { 0.0 } else { 1.0 }))?;
    let task = Task { weights: Some(&known), ..Task::new(data, Target::Values(truth)) };
    let options = boost::Options {
        rounds: 80,
        rate: 0.12,
        size: Size::Leaves(31),
        row_share: 1.0,
        feature_share: 0.5,
        seed,
        ..boost::Options::default()
    };
    Ok(boost::fit(&task, &options, control)?.ensemble)
}
