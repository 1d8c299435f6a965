//! Fits the method for independent rows. The relations and the thresholds come from all rows, and the rest from a sample.

use ndarray::ArrayView2;

use super::distances::Distances;
use super::method::{Gauges, Measures, Method, Thresholds, Work, complete};
use crate::anomaly::monitor::algebra::{Gaps, Moments, Relations, padded};
use crate::anomaly::monitor::batch::{Batch, INDEPENDENT_ROWS};
use crate::anomaly::monitor::curves;
use crate::anomaly::monitor::history::History;
use crate::anomaly::monitor::options::Options;
use crate::base::stats::long_quantile;
use crate::base::{Control, Result, Rng, memory};
use crate::learn::isolation::Forest;

/// A reading counts as at most this many standard deviations from its mean. No row of a history comes near it.
pub const CLIP: f64 = 5000.0;
/// Enough for a core of 1,000 tags, and for the forest's trees to share few rows.
const SAMPLED_ROWS: usize = 1 << 14;
/// With gaps, the relations are fitted this often, each time to the rows as the last fit completes them.
const COMPLETING_ROUNDS: usize = 4;
/// The history is read in this many blocks, side by side.
const BLOCKS: usize = 4;
/// In a history whose rows are mostly alike, a distance has no spread, and a residual no size.
const LEAST_SPREAD: f32 = 1e-3;
const LEAST_THRESHOLD: f32 = 0.5;
/// With nearly as many tags as rows, the relations are loosened by no more than this.
const MOST_LOOSENING: f32 = 10.0;

/// `budget` is the rows in 1,000 to flag.
pub fn fit(history: &History, budget: f64, options: &Options, control: &Control) -> Result<Method> {
    let (tags, seed) = (history.tags.len(), options.seed);
    let (means, relations) = relate(history, &control.part(0.0, 0.2))?;
    let curves = match options.linear {
        true => Vec::new(),
        false => curves::fit(history, &relations, &means, seed, &control.part(0.2, 0.4))?.whole,
    };

    let mut rng = Rng::new(seed);
    let (mut sampled, width) = (rng.sample(history.len(), SAMPLED_ROWS)?, padded(tags));
    rng.shuffle(&mut sampled);
    let mut sample: Vec<f32> = memory::with_capacity(sampled.len() * width)?;
    let keep = &mut |rows: &[f32]| sample.extend_from_slice(rows);
    completed(history, &sampled, Some((&means, &relations)), &control.part(0.4, 0.45), keep)?;
    let cells =
        memory::collect(sample.chunks_exact(width).flat_map(|row| &row[..tags]).map(|&value| f64::from(value)))?;
    let table = ArrayView2::from_shape((cells.len() / tags, tags), &cells).expect("the rows are whole");
    let forest = Forest::fit(table, Forest::USUAL_TREES, Forest::USUAL_SAMPLE_ROWS, seed, &control.part(0.45, 0.5))?;
    let distances = Distances::fit(&sample, table, seed, &control.part(0.5, 0.8))?;

    let gauges = Gauges { tags, means, relations, curves, forest, distances };
    let measures = control.part(0.8, 0.98).map(0..BLOCKS, |block, control| {
        let (rows, mut work) = (history.block(block, BLOCKS), Work::new(&gauges, INDEPENDENT_ROWS)?);
        let mut measures: Vec<Measures> = memory::with_capacity(rows.len())?;
        history.batches(rows, INDEPENDENT_ROWS, control, |batch, _| {
            gauges.measure(batch, &mut work).map(|found| measures.extend_from_slice(found))
        })?;
        Ok(measures)
    })?;
    let thresholds = thresholds(&measures, history, budget, control)?;
    control.step(1, 1)?;
    Ok(Method { gauges, thresholds })
}

fn thresholds(measures: &[Vec<Measures>], history: &History, budget: f64, control: &Control) -> Result<Thresholds> {
    let quantile = |share: f64, of: &dyn Fn(&Measures) -> f32| {
        let mut values = memory::collect(measures.iter().flatten().map(|measures| f64::from(of(measures))))?;
        long_quantile(&mut values, share, control).map(|value| value as f32)
    };
    let mut thresholds =
        Thresholds { medians: [0.0; 3], spreads: [0.0; 3], distance: 1.0, linear: 1.0, curved: 1.0, all: 1.0 };
    for at in 0..3 {
        let [low, middle, high] = [0.25, 0.5, 0.75].map(|share| quantile(share, &|measures| measures.distances[at]));
        (thresholds.medians[at], thresholds.spreads[at]) = (middle?, (high? - low?).max(LEAST_SPREAD));
    }
    // Of n rows, a new one exceeds the k-th highest with a chance of k in n + 1.
    let count: usize = measures.iter().map(Vec::len).sum();
    let exceeded_by = |share: f64, of: &dyn Fn(&Measures) -> f32| {
        let rank = share * (count + 1) as f64 - 1.0;
        quantile(1.0 - rank / (count as f64 - 1.0).max(1.0), of).map(|value| value.max(LEAST_THRESHOLD))
    };
    // A relation fits the rows that it learned from better than others, by this factor.
    let varying = history.tags.each.iter().filter(|tag| !tag.is_constant()).count();
    let loosening = (count as f32 / count.saturating_sub(varying) as f32).min(MOST_LOOSENING);
    // Each measure may flag half of the budget. With curves there are three, which flag many of the same rows.
    let (share, half) = (budget / 1000.0, budget / 2000.0);
    thresholds.distance = exceeded_by(half, &|measures| thresholds.joined(measures))?;
    thresholds.linear = exceeded_by(half, &|measures| measures.linear)? * loosening;
    thresholds.curved = exceeded_by(half, &|measures| measures.curved)?;
    thresholds.all = exceeded_by(share, &|measures| thresholds.scores(measures).into_iter().fold(1.0, f32::max))?;
    Ok(thresholds)
}

/// The means and the relations of the history's tags.
fn relate(history: &History, control: &Control) -> Result<(Vec<f32>, Relations)> {
    let tags = history.tags.len();
    let fit = |known: Option<(&[f32], &Relations)>, control: &Control| {
        let blocks = control.map(0..BLOCKS, |block, control| {
            let (mut moments, rows) = (Moments::<1>::new(tags)?, memory::collect(history.block(block, BLOCKS))?);
            completed(history, &rows, known, control, &mut |rows| moments.add([rows]))
                .map(|has_gaps| (moments, has_gaps))
        })?;
        let moments = Moments::total(tags, blocks.iter().map(|(moments, _)| moments))?;
        let relations = Relations::new(tags, |one, other| moments.covariance((0, one), (0, other)), control)?;
        Ok((moments.means()?, relations, blocks.iter().any(|&(_, has_gaps)| has_gaps)))
    };
    let (mut means, mut relations, has_gaps) = fit(None, &control.stage(0, COMPLETING_ROUNDS))?;
    for round in (1..COMPLETING_ROUNDS).filter(|_| has_gaps) {
        (means, relations, _) = fit(Some((&means, &relations)), &control.stage(round, COMPLETING_ROUNDS))?;
    }
    Ok((means, relations))
}

/// Gives `take` some rows, many at a time, with their gaps filled from known relations or else with the tags' means.
/// Returns whether there were any gaps.
fn completed(
    history: &History,
    rows: &[usize],
    known: Option<(&[f32], &Relations)>,
    control: &Control,
    take: &mut dyn FnMut(&[f32]),
) -> Result<bool> {
    let (width, mut gaps, mut has_gaps) = (padded(history.tags.len()), Gaps::new(history.tags.len())?, false);
    let (mut deviations, mut weighted) = (memory::filled(0.0, width)?, memory::filled(0.0, width)?);
    let mut waiting: Vec<f32> = memory::with_capacity(2 * INDEPENDENT_ROWS * width)?;
    history.batches(rows.iter().copied(), INDEPENDENT_ROWS, control, |batch: &Batch, _| {
        let start = waiting.len();
        waiting.extend(batch.standard().iter().map(|&value| if value.is_nan() { 0.0 } else { value }));
        has_gaps |= batch.missing().is_some();
        if let Some(known) = known.filter(|_| batch.missing().is_some()) {
            complete(known, batch, &mut gaps, [&mut deviations, &mut weighted, &mut waiting[start..]]);
        }
        if waiting.len() >= INDEPENDENT_ROWS * width {
            take(&waiting);
            waiting.clear();
        }
        Ok(())
    })?;
    take(&waiting);
    Ok(has_gaps)
}
