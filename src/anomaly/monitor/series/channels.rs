//! Ten channels for each tag, which show a large fault at once and a small one after some rows.
//!
//! Each of the three residuals counts as it is, as its average of span 4, and as its average of span 16. The tenth
//! channel, *unrest*, is the root mean square of the surprise. A slow average may run only a little ahead of its quick
//! twin, so that an alarm ends soon after its cause.

use fearless_simd::{Level, f32x8, i32x8, mask32x8, prelude::*};

use super::residuals::{Group, LEVEL, RELATION, Residuals, SURPRISE, VIEWS};
use crate::anomaly::monitor::algebra::{LANES, PerTag, load};
use crate::base::{dispatch, limits};

/// A view's channels are at its own number plus one of these.
pub const INSTANT: usize = 0;
pub const QUICK: usize = VIEWS;
pub const SLOW: usize = 2 * VIEWS;
pub const UNREST: usize = 3 * VIEWS;
pub const CHANNELS: usize = UNREST + 1;

pub const QUICK_SPAN: f32 = 4.0;
const SLOW_SPAN: f32 = 16.0;
/// A residual counts in an average as at most this, so that one spike is not a lasting shift.
const CLIP: f32 = 6.0;
/// How far a slow average may exceed its quick twin, and how far the slow mean square may.
const SLOW_LEAD: f32 = 0.5;
const SLOW_SQUARE_LEAD: f32 = 2.0;
/// Unrest is measured from this, so that it stands about as far below its usual top as the other channels do.
const CALM: f32 = 0.5;

/// The averages of a tag: quick and slow for each view, quick for each unclipped view, and the two mean squares.
pub const AVERAGES: usize = 3 * VIEWS + 2;
const QUICK_AVERAGE: usize = 0;
const SLOW_AVERAGE: usize = VIEWS;
pub const UNCLIPPED_AVERAGE: usize = 2 * VIEWS;
const QUICK_SQUARE: usize = 3 * VIEWS;
const SLOW_SQUARE: usize = QUICK_SQUARE + 1;

/// The least that a channel's usual top can be: what independent normal residuals would exceed in 0.5 % of the rows.
pub fn least_top(channel: usize) -> f32 {
    let of_span = |span: f32| 2.8 / (2.0 * span - 1.0).sqrt();
    [of_span(1.0), of_span(QUICK_SPAN), of_span(SLOW_SPAN), 0.85][channel / VIEWS]
}

/// What brings every tag to one scale.
#[derive(Debug)]
pub struct Scales {
    /// 1 over each residual's root mean square on unseen rows.
    pub residuals: PerTag<VIEWS>,
    /// 1 over each channel's usual top.
    pub channels: PerTag<CHANNELS>,
}

/// The channels of a row, summed up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Peaks {
    /// The largest channel of a level or a relation, over its usual top.
    pub steady: f32,
    /// The largest of a surprise or of unrest.
    pub sudden: f32,
    /// The sum of the squares of all clipped relations and surprises.
    pub squares: f32,
}

/// What the channels of one row come to. Each lane stands for the signals that have that place in their group.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub struct Lanes {
    steady: [f32; LANES],
    sudden: [f32; LANES],
    squares: [f32; LANES],
    /// The largest sum of the squared averages of relation and surprise, as its bits. The lowest are [`TAG_BITS`] less
    /// the tag's number, so that one maximum finds the tag too.
    furthest: [i32; LANES],
}

/// No tag's number reaches this, so 0 stands for none.
const TAG_BITS: i32 = (limits::MONITOR_TAGS.most as u32 + 1).next_power_of_two() as i32 - 1;

impl Lanes {
    /// The watched tag with the largest relation and surprise. It is quick enough to name for every row that has no alarm.
    #[inline(always)]
    pub fn furthest<S: Simd>(&self, simd: S) -> Option<usize> {
        let most = i32x8::load_array_ref(simd, &self.furthest).reduce_max();
        (most > 0).then_some((!most & TAG_BITS) as usize)
    }

    #[inline(always)]
    pub fn peaks<S: Simd>(&self, simd: S) -> Peaks {
        let (steady, sudden) = (load(simd, &self.steady).reduce_max(), load(simd, &self.sudden).reduce_max());
        Peaks { steady, sudden, squares: load(simd, &self.squares).reduce_sum() }
    }
}

/// Moves the averages on by a row, and writes its channels, each over its usual top.
pub fn advance_row(
    residuals: &Residuals,
    row: usize,
    scales: &Scales,
    averages: &mut PerTag<AVERAGES>,
    channels: &mut PerTag<CHANNELS>,
) -> Lanes {
    let mut lanes = [Lanes::default()];
    dispatch!(large Level::new(), simd => advance(simd, (residuals, row), scales, averages, |_| 0, &mut lanes, Some(channels)));
    lanes[0]
}

/// Moves the averages on by as many rows from `first` on as there are `lanes`. `watched` gives a bit for each signal of
/// a group that may be the furthest. `channels` gets those of the last row.
///
/// Each loop takes one group through all rows, so that its few averages stay in registers.
#[inline(always)]
pub fn advance<S: Simd>(
    simd: S,
    (residuals, first): (&Residuals, usize),
    scales: &Scales,
    averages: &mut PerTag<AVERAGES>,
    watched: impl Fn(usize) -> u64,
    lanes: &mut [Lanes],
    mut channels: Option<&mut PerTag<CHANNELS>>,
) {
    lanes.fill(Lanes::default());
    let inputs = residuals.groups().zip(&scales.residuals.groups).zip(&scales.channels.groups);
    for (at, (((rows, sizes), tops), averages)) in inputs.zip(&mut averages.groups).enumerate() {
        let shares = channels.as_mut().map(|channels| &mut channels.groups[at]);
        let mut run = Run { simd, rows: &rows[first..][..lanes.len()], sizes, tops, averages, shares };
        run.views(lanes);
        run.squares(at, watched(at), lanes);
    }
}

/// A group of signals on its way through some rows.
struct Run<'a, S: Simd> {
    simd: S,
    rows: &'a [Group],
    sizes: &'a [[f32; LANES]; VIEWS],
    tops: &'a [[f32; LANES]; CHANNELS],
    averages: &'a mut [[f32; LANES]; AVERAGES],
    shares: Option<&'a mut [[f32; LANES]; CHANNELS]>,
}

impl<S: Simd> Run<'_, S> {
    /// The three channels of each view.
    #[inline(always)]
    fn views(&mut self, lanes: &mut [Lanes]) {
        let (simd, zero) = (self.simd, f32x8::splat(self.simd, 0.0));
        let (mut quick, mut slow, mut tops) = ([zero; VIEWS], [zero; VIEWS], [[zero; 3]; VIEWS]);
        for view in 0..VIEWS {
            (quick[view], slow[view]) =
                (self.sum(QUICK_AVERAGE + view, QUICK_SPAN), self.sum(SLOW_AVERAGE + view, SLOW_SPAN));
            tops[view] =
                [self.top(INSTANT + view), self.top(QUICK + view) / QUICK_SPAN, self.top(SLOW + view) / SLOW_SPAN];
        }
        for (row, lanes) in self.rows.iter().zip(lanes) {
            let mut largest = [zero; VIEWS];
            for view in 0..VIEWS {
                let (residual, [of_instant, of_quick, of_slow]) = (self.scaled(view, row), tops[view]);
                let clipped = residual.min(CLIP).max(-CLIP);
                quick[view] = moved(quick[view], clipped, QUICK_SPAN);
                let reach = quick[view].abs() * (SLOW_SPAN / QUICK_SPAN) + SLOW_SPAN * SLOW_LEAD;
                slow[view] = moved(slow[view], clipped, SLOW_SPAN).min(reach).max(-reach);
                let instant = self.keep(INSTANT + view, residual.abs() * of_instant);
                let early = larger(instant, self.keep(QUICK + view, quick[view].abs() * of_quick));
                largest[view] = larger(early, self.keep(SLOW + view, slow[view].abs() * of_slow));
            }
            larger(larger(largest[LEVEL], load(simd, &lanes.steady)), largest[RELATION]).store_array(&mut lanes.steady);
            larger(largest[SURPRISE], load(simd, &lanes.sudden)).store_array(&mut lanes.sudden);
        }
        for view in 0..VIEWS {
            self.set(QUICK_AVERAGE + view, quick[view], QUICK_SPAN);
            self.set(SLOW_AVERAGE + view, slow[view], SLOW_SPAN);
        }
    }

    /// Unrest, the squares of the clipped residuals, and the averages of the unclipped ones.
    #[inline(always)]
    fn squares(&mut self, group: usize, watched: u64, lanes: &mut [Lanes]) {
        let (simd, is_watched) = (self.simd, mask32x8::from_bitmask(self.simd, watched).to_vector());
        let tags = i32x8::from_fn(simd, |lane| TAG_BITS - (group * LANES + lane) as i32) & is_watched;
        let (mut quick, mut slow) = (self.sum(QUICK_SQUARE, QUICK_SPAN), self.sum(SLOW_SQUARE, SLOW_SPAN));
        let (mut sums, top) = ([quick; VIEWS], self.top(UNREST) / SLOW_SPAN.sqrt());
        for (view, sum) in sums.iter_mut().enumerate() {
            *sum = self.sum(UNCLIPPED_AVERAGE + view, QUICK_SPAN);
        }
        for (row, lanes) in self.rows.iter().zip(lanes) {
            let (relation, surprise) = (self.scaled(RELATION, row), self.scaled(SURPRISE, row));
            let square = (surprise * surprise).min(CLIP * CLIP);
            quick = moved(quick, square, QUICK_SPAN);
            slow = moved(slow, square, SLOW_SPAN).min(quick * (SLOW_SPAN / QUICK_SPAN) + SLOW_SPAN * SLOW_SQUARE_LEAD);
            let share = self.keep(UNREST, (slow.max(SLOW_SPAN * CALM * CALM).sqrt() - SLOW_SPAN.sqrt() * CALM) * top);
            larger(share, load(simd, &lanes.sudden)).store_array(&mut lanes.sudden);
            let squares = square + (relation * relation).min(CLIP * CLIP);
            (load(simd, &lanes.squares) + squares).store_array(&mut lanes.squares);

            for (sum, residuals) in sums.iter_mut().zip(row) {
                *sum = moved(*sum, load(simd, residuals), QUICK_SPAN);
            }
            let weight = sums[RELATION] * sums[RELATION] + sums[SURPRISE] * sums[SURPRISE];
            let weight = weight.bitcast::<i32x8<S>>() & (is_watched & !TAG_BITS) | tags;
            weight.max(i32x8::load_array_ref(simd, &lanes.furthest)).store_array(&mut lanes.furthest);
        }
        self.set(QUICK_SQUARE, quick, QUICK_SPAN);
        self.set(SLOW_SQUARE, slow, SLOW_SPAN);
        for (view, sum) in sums.into_iter().enumerate() {
            self.set(UNCLIPPED_AVERAGE + view, sum, QUICK_SPAN);
        }
    }

    #[inline(always)]
    fn scaled(&self, view: usize, row: &Group) -> f32x8<S> {
        load(self.simd, &row[view]) * load(self.simd, &self.sizes[view])
    }

    /// An average times its span, which saves a multiplication in each row. The spans are powers of two, so it is exact.
    #[inline(always)]
    fn sum(&self, average: usize, span: f32) -> f32x8<S> {
        load(self.simd, &self.averages[average]) * span
    }

    #[inline(always)]
    fn set(&mut self, average: usize, sum: f32x8<S>, span: f32) {
        (sum / span).store_array(&mut self.averages[average]);
    }

    #[inline(always)]
    fn top(&self, channel: usize) -> f32x8<S> {
        load(self.simd, &self.tops[channel])
    }

    /// Writes a channel if those are wanted, and passes it on.
    #[inline(always)]
    fn keep(&mut self, channel: usize, share: f32x8<S>) -> f32x8<S> {
        if let Some(shares) = &mut self.shares {
            share.store_array(&mut shares[channel]);
        }
        share
    }
}

/// An average times its span, after one more value.
#[inline(always)]
fn moved<S: Simd>(sum: f32x8<S>, value: f32x8<S>, span: f32) -> f32x8<S> {
    sum * (1.0 - 1.0 / span) + value
}

/// For lanes that are not negative, which order as their bits do. More of the CPU's units can compare integers.
#[inline(always)]
fn larger<S: Simd>(one: f32x8<S>, other: f32x8<S>) -> f32x8<S> {
    one.bitcast::<i32x8<S>>().max(other.bitcast::<i32x8<S>>()).bitcast()
}
