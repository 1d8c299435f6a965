//! Grows one tree from a round's gradients.
//!
//! A split divides its leaf's rows in two. Only the smaller side's histogram is built from its rows, and the larger
//! side's is found by subtraction. So a row is counted again only when its leaf has at least halved.

use std::ops::Range;

use fearless_simd::Level;

use super::bins::Binned;
use super::histogram::{self, Cell, FEATURES_PER_PASS, Feature, LANES, Octet, Rows, Slope, Sums, Table};
use super::options::{Options, Size};
use super::split::{Candidate, Judge};
use super::tree::{Split, Tree};
use crate::base::{Control, Result, Rng, dispatch, memory};

/// A histogram of this many values takes some 200 µs, which pays for waking threads.
const VALUES_WORTH_THREADS: usize = 400_000;

/// The leaves that wait to be split keep histograms of this size in all, or of the size of the binned rows if that is
/// more. Beyond it the smallest leaf gives its histogram up, and both of its children are counted from their rows.
const KEPT_HISTOGRAM_BYTES: usize = 2 << 20;

/// Buffers that one tree after another reuses.
pub(super) struct Grower {
    slopes: Vec<Slope>,
    /// The rows of each leaf lie together.
    rows: Vec<u32>,
    spare_rows: Vec<u32>,
    tables: Vec<[Cell; FEATURES_PER_PASS]>,
    spare_histograms: Vec<Vec<Octet>>,
}

/// What stays the same while one tree grows.
pub(super) struct Plot<'a> {
    pub level: Level,
    pub data: &'a Binned,
    /// The features that may be used.
    pub features: &'a [u16],
    pub options: &'a Options,
    pub judge: Judge,
    /// The bound on a leaf's value, either way.
    pub largest_step: f64,
    pub control: &'a Control,
}

struct Leaf {
    number: u16,
    depth: usize,
    rows: Range<usize>,
    sums: Sums,
}

/// A leaf that has a split worth making.
struct Bud {
    leaf: Leaf,
    candidate: Candidate,
    histogram: Option<Vec<Octet>>,
}

impl Grower {
    pub fn new(data: &Binned) -> Result<Self> {
        let (slopes, rows) = (memory::filled([0; 2], data.padded_rows())?, || memory::filled(0, data.padded_rows()));
        Ok(Self { slopes, rows: rows()?, spare_rows: rows()?, tables: Vec::new(), spare_histograms: Vec::new() })
    }

    /// Where the caller puts the slopes of all rows, and lists those of the root.
    pub fn root(&mut self) -> (&mut [Slope], &mut [u32]) {
        (&mut self.slopes, &mut self.rows)
    }

    /// Frees the histograms if they are large, so that models which take turns do not all hold theirs.
    pub fn rest(&mut self) {
        let octets: usize = self.spare_histograms.iter().map(Vec::capacity).sum();
        if octets > KEPT_HISTOGRAM_BYTES / size_of::<Octet>() {
            self.spare_histograms.clear();
        }
    }

    /// Grows a tree on the root's rows, whose sums are `root`, and adds each split's gain to that
    /// of its feature.
    pub fn grow(&mut self, plot: &Plot, root: Sums, rng: &mut Rng, gains: &mut [f64]) -> Result<Tree<f32>> {
        let (most_leaves, most_depth) = match plot.options.size {
            Size::Leaves(leaves) => (leaves, usize::MAX),
            Size::Depth(depth) => (usize::MAX, depth),
        };
        let features = draw_features(plot, rng)?;
        let histogram_bytes = features.last().map_or(1, |last| last.octets.end) * size_of::<Octet>();
        let most_kept = KEPT_HISTOGRAM_BYTES.max(plot.data.rows() * features.len()) / histogram_bytes;
        let value = |leaf: Sums| {
            (plot.options.rate * plot.judge.step(leaf)).clamp(-plot.largest_step, plot.largest_step) as f32
        };
        let mut tree = Tree { splits: Vec::new(), values: vec![value(root)] };
        let mut buds = Vec::new();
        if plot.judge.can_split(root) {
            let root = Leaf { number: 0, depth: 0, rows: 0..root.rows as usize, sums: root };
            let histogram = self.histogram(plot, &features, &root)?;
            buds.extend(self.bud(plot, &features, root, histogram, rng));
        }

        while let Some(Bud { leaf, candidate, histogram }) = next_bud(&mut buds, plot.options.size) {
            let [left, right] = leaf.children(candidate.left, tree.values.len() as u16);
            memory::push(&mut tree.splits, Split { leaf: leaf.number, test: candidate.test })?;
            tree.values[usize::from(left.number)] = value(left.sums);
            memory::push(&mut tree.values, value(right.sums))?;
            gains[usize::from(candidate.test.feature)] += candidate.gain;

            let is_full = tree.values.len() == most_leaves;
            if is_full || left.depth == most_depth || ![&left, &right].iter().any(|c| plot.judge.can_split(c.sums)) {
                self.spare_histograms.extend(histogram);
                if is_full {
                    break;
                }
                continue;
            }
            let (column, rows) = (plot.data.column(usize::from(candidate.test.feature)), &mut self.rows[leaf.rows]);
            let is_right_first = left.rows.len() < right.rows.len();
            dispatch!(plot.level, simd => histogram::part(simd, candidate.test, is_right_first, column, rows, &mut self.spare_rows));
            let (small, large) = if is_right_first { (left, right) } else { (right, left) };
            let of_small = self.histogram(plot, &features, &small)?;
            let of_large = match histogram {
                Some(mut of_both) => {
                    dispatch!(plot.level, simd => histogram::subtract(simd, &mut of_both, &of_small));
                    of_both
                }
                None => self.histogram(plot, &features, &large)?,
            };
            buds.extend(self.bud(plot, &features, large, of_large, rng));
            buds.extend(self.bud(plot, &features, small, of_small, rng));
            self.keep_histograms(&mut buds, most_kept.max(1));
        }
        self.spare_histograms.extend(buds.into_iter().filter_map(|bud| bud.histogram));
        Ok(tree)
    }

    /// Takes the histogram from the smallest bud that has one, if too many have. Sums are exact, so no tree changes.
    fn keep_histograms(&mut self, buds: &mut [Bud], most: usize) {
        while buds.len() > most && buds.iter().filter(|bud| bud.histogram.is_some()).count() > most {
            let smallest = buds.iter_mut().filter(|bud| bud.histogram.is_some()).min_by_key(|bud| bud.leaf.rows.len());
            self.spare_histograms.extend(smallest.and_then(|bud| bud.histogram.take()));
        }
    }

    fn bud(
        &mut self,
        plot: &Plot,
        features: &[Feature],
        leaf: Leaf,
        histogram: Vec<Octet>,
        rng: &mut Rng,
    ) -> Option<Bud> {
        if plot.judge.can_split(leaf.sums)
            && let Some(candidate) =
                dispatch!(plot.level, simd => plot.judge.choose(simd, features, &histogram, leaf.sums, rng))
        {
            return Some(Bud { leaf, candidate, histogram: Some(histogram) });
        }
        self.spare_histograms.push(histogram);
        None
    }

    fn histogram(&mut self, plot: &Plot, features: &[Feature], leaf: &Leaf) -> Result<Vec<Octet>> {
        let mut histogram = self.spare_histograms.pop().unwrap_or_default();
        memory::resize(&mut histogram, features.last().map_or(0, |last| last.octets.end), Octet::default())?;
        let rows = Rows { listed: &self.rows[leaf.rows.clone()], slopes: &self.slopes };
        let mut rest = histogram.as_mut_slice();
        let passes = features.chunks(FEATURES_PER_PASS).map(|pass| {
            let octets;
            (octets, rest) = std::mem::take(&mut rest).split_at_mut(pass.iter().map(|f| f.octets.len()).sum());
            (pass, octets)
        });
        let build = |(pass, octets): (&[Feature], &mut [Octet]), table: &mut Table| {
            dispatch!(plot.level, simd => histogram::build(simd, pass, rows, table, octets));
            plot.control.check()
        };

        let threaded =
            plot.control.threads() > 1 && rows.listed.len().saturating_mul(features.len()) >= VALUES_WORTH_THREADS;
        let bins = 256 * if threaded { passes.len() } else { 1 };
        if self.tables.len() < bins {
            self.tables = memory::filled(Default::default(), bins)?;
        }
        let tables = self.tables.as_chunks_mut().0;
        if threaded {
            plot.control.for_each(passes.zip(tables), |(pass, table), _| build(pass, table))?;
        } else {
            for pass in passes {
                build(pass, &mut tables[0])?;
            }
        }
        Ok(histogram)
    }
}

impl Leaf {
    /// The rows of the larger child come first.
    fn children(&self, left: Sums, right_number: u16) -> [Self; 2] {
        let (depth, right, Range { start, end }) = (self.depth + 1, self.sums - left, self.rows.clone());
        let middle = start + left.rows.max(right.rows) as usize;
        let [of_left, of_right] =
            if left.rows < right.rows { [middle..end, start..middle] } else { [start..middle, middle..end] };
        [
            Self { number: self.number, depth, rows: of_left, sums: left },
            Self { number: right_number, depth, rows: of_right, sums: right },
        ]
    }
}

/// Under a cap on leaves, the bud that gains most. Under a cap on depth every bud gets its turn, and
/// taking the newest keeps one histogram alive for each level and not for each leaf.
fn next_bud(buds: &mut Vec<Bud>, size: Size) -> Option<Bud> {
    match size {
        Size::Depth(_) => buds.pop(),
        Size::Leaves(_) => {
            // Gains are above 0, so their bits rank as they do.
            let best = (0..buds.len()).max_by_key(|&index| buds[index].candidate.gain.to_bits())?;
            Some(buds.swap_remove(best))
        }
    }
}

fn draw_features<'a>(plot: &Plot<'a>, rng: &mut Rng) -> Result<Vec<Feature<'a>>> {
    let all = plot.features.len();
    let mut wanted = (libm::round(all as f64 * plot.options.feature_share) as usize).max(1);
    let (mut features, mut used) = (memory::with_capacity(wanted)?, 0);
    for (passed, &index) in plot.features.iter().enumerate() {
        if rng.below(all - passed) < wanted {
            let octets = used..used + plot.data.bins(usize::from(index)).div_ceil(LANES);
            (used, wanted) = (octets.end, wanted - 1);
            features.push(Feature { index, column: plot.data.column(usize::from(index)), octets });
        }
    }
    Ok(features)
}
