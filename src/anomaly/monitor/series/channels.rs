//! Ten channels for each tag, which show a large fault at once and a small one after some rows.
//!
//! Each of the three residuals counts as it is, as its average of span 4, and as its average of span 16. The tenth
//! channel, *unrest*, is the root mean square of the surprise. A slow average may run only a little ahead of its quick
//! twin, so that an alarm ends soon after its cause.

use fearless_simd::{Level, f32x8, f32x16, i32x8, mask32x8, prelude::*};

use super::residuals::{Group, LEVEL, RELATION, Residuals, SURPRISE, VIEWS};
use crate::anomaly::monitor::algebra::{Groups, LANES, PerTag, load};
use crate::base::{dispatch, is_512_bits_wide, limits};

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
/// Each loop takes one or two groups through all rows, so that their few averages stay in registers.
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
    let mut group = 0;
    while group < averages.groups.len() {
        let run = Run { simd, group, residuals, first, scales, averages, shares: channels.as_deref_mut() };
        // Tests take two groups at a time on every CPU.
        let is_pair = (is_512_bits_wide(simd) || cfg!(test)) && group + 1 < run.averages.groups.len();
        group += if is_pair { run.take::<f32x16<S>>(&watched, lanes) } else { run.take::<f32x8<S>>(&watched, lanes) };
    }
}

/// One or two groups of signals on their way through some rows.
struct Run<'a, S: Simd> {
    simd: S,
    group: usize,
    residuals: &'a Residuals,
    first: usize,
    scales: &'a Scales,
    averages: &'a mut PerTag<AVERAGES>,
    shares: Option<&'a mut PerTag<CHANNELS>>,
}

impl<S: Simd> Run<'_, S> {
    /// Takes as many groups as a `V` holds, and gives that number.
    #[inline(always)]
    fn take<V: Groups<S>>(mut self, watched: impl Fn(usize) -> u64, lanes: &mut [Lanes]) -> usize {
        let (first, last) = (self.residuals.group(self.group), self.residuals.group(self.group + V::COUNT - 1));
        let rows = first[self.first..].iter().zip(&last[self.first..]).map(|(first, last)| [first, last]);
        let mut sizes = [V::splat(self.simd, 0.0); VIEWS];
        (0..VIEWS).for_each(
            #[inline(always)]
            |view| sizes[view] = self.load(&self.scales.residuals, view),
        );
        self.views(rows.clone(), sizes, lanes);
        self.squares(rows, sizes, watched, lanes);
        V::COUNT
    }

    /// The three channels of each view.
    #[inline(always)]
    fn views<'r, V: Groups<S>>(
        &mut self,
        rows: impl Iterator<Item = [&'r Group; 2]>,
        sizes: [V; VIEWS],
        lanes: &mut [Lanes],
    ) {
        let (simd, zero) = (self.simd, V::splat(self.simd, 0.0));
        let (mut quick, mut slow, mut tops) = ([zero; VIEWS], [zero; VIEWS], [[zero; 3]; VIEWS]);
        for view in 0..VIEWS {
            (quick[view], slow[view]) =
                (self.sum(QUICK_AVERAGE + view, QUICK_SPAN), self.sum(SLOW_AVERAGE + view, SLOW_SPAN));
            tops[view] = [
                self.top(INSTANT + view),
                self.top::<V>(QUICK + view) / QUICK_SPAN,
                self.top::<V>(SLOW + view) / SLOW_SPAN,
            ];
        }
        for (row, lanes) in rows.zip(lanes) {
            let mut largest = [zero; VIEWS];
            for view in 0..VIEWS {
                let (residual, [of_instant, of_quick, of_slow]) =
                    (V::join(simd, |index| &row[index][view]) * sizes[view], tops[view]);
                let clipped = residual.min(CLIP).max(-CLIP);
                quick[view] = moved(quick[view], clipped, QUICK_SPAN);
                let reach = quick[view].abs() * (SLOW_SPAN / QUICK_SPAN) + SLOW_SPAN * SLOW_LEAD;
                slow[view] = moved(slow[view], clipped, SLOW_SPAN).min(reach).max(-reach);
                let instant = self.keep(INSTANT + view, residual.abs() * of_instant);
                let early = larger(instant, self.keep(QUICK + view, quick[view].abs() * of_quick));
                largest[view] = larger(early, self.keep(SLOW + view, slow[view].abs() * of_slow));
            }
            raise(&mut lanes.steady, larger(largest[LEVEL], largest[RELATION]));
            raise(&mut lanes.sudden, largest[SURPRISE]);
        }
        for view in 0..VIEWS {
            self.set(QUICK_AVERAGE + view, quick[view], QUICK_SPAN);
            self.set(SLOW_AVERAGE + view, slow[view], SLOW_SPAN);
        }
    }

    /// Unrest, the squares of the clipped residuals, and the averages of the unclipped ones.
    #[inline(always)]
    fn squares<'r, V: Groups<S>>(
        &mut self,
        rows: impl Iterator<Item = [&'r Group; 2]>,
        sizes: [V; VIEWS],
        watched: impl Fn(usize) -> u64,
        lanes: &mut [Lanes],
    ) {
        let (simd, mut marks) = (self.simd, [[i32x8::splat(self.simd, 0); 2]; 2]);
        for (group, marks) in (self.group..).zip(&mut marks[..V::COUNT]) {
            let is_watched = mask32x8::from_bitmask(simd, watched(group)).to_vector();
            *marks = [
                is_watched & !TAG_BITS,
                i32x8::from_fn(simd, |lane| TAG_BITS - (group * LANES + lane) as i32) & is_watched,
            ];
        }
        let (mut quick, mut slow): (V, V) = (self.sum(QUICK_SQUARE, QUICK_SPAN), self.sum(SLOW_SQUARE, SLOW_SPAN));
        let (mut sums, top) = ([quick; VIEWS], self.top::<V>(UNREST) / SLOW_SPAN.sqrt());
        for (view, sum) in sums.iter_mut().enumerate() {
            *sum = self.sum(UNCLIPPED_AVERAGE + view, QUICK_SPAN);
        }
        for (row, lanes) in rows.zip(lanes) {
            let mut residuals = sizes;
            for view in 0..VIEWS {
                residuals[view] = V::join(simd, |index| &row[index][view]);
                sums[view] = moved(sums[view], residuals[view], QUICK_SPAN);
            }
            let (relation, surprise) = (residuals[RELATION] * sizes[RELATION], residuals[SURPRISE] * sizes[SURPRISE]);
            let square = (surprise * surprise).min(CLIP * CLIP);
            quick = moved(quick, square, QUICK_SPAN);
            slow = moved(slow, square, SLOW_SPAN).min(quick * (SLOW_SPAN / QUICK_SPAN) + SLOW_SPAN * SLOW_SQUARE_LEAD);
            let share = self.keep(UNREST, (slow.max(SLOW_SPAN * CALM * CALM).sqrt() - SLOW_SPAN.sqrt() * CALM) * top);
            raise(&mut lanes.sudden, share);
            let squares = square + (relation * relation).min(CLIP * CLIP);
            let weight = sums[RELATION] * sums[RELATION] + sums[SURPRISE] * sums[SURPRISE];
            for (index, &[kept_bits, tags]) in marks[..V::COUNT].iter().enumerate() {
                (load(simd, &lanes.squares) + squares.group(index)).store_array(&mut lanes.squares);
                let weight = weight.group(index).bitcast::<i32x8<S>>() & kept_bits | tags;
                weight.max(i32x8::load_array_ref(simd, &lanes.furthest)).store_array(&mut lanes.furthest);
            }
        }
        self.set(QUICK_SQUARE, quick, QUICK_SPAN);
        self.set(SLOW_SQUARE, slow, SLOW_SPAN);
        for (view, sum) in sums.into_iter().enumerate() {
            self.set(UNCLIPPED_AVERAGE + view, sum, QUICK_SPAN);
        }
    }

    #[inline(always)]
    fn load<V: Groups<S>, const N: usize>(&self, numbers: &PerTag<N>, kind: usize) -> V {
        V::join(self.simd, |index| &numbers.groups[self.group + index][kind])
    }

    /// An average times its span, which saves a multiplication in each row. The spans are powers of two, so it is exact.
    #[inline(always)]
    fn sum<V: Groups<S>>(&self, average: usize, span: f32) -> V {
        self.load::<V, _>(self.averages, average) * span
    }

    #[inline(always)]
    fn set<V: Groups<S>>(&mut self, average: usize, sum: V, span: f32) {
        store(sum / span, &mut self.averages.groups[self.group..], average);
    }

    #[inline(always)]
    fn top<V: Groups<S>>(&self, channel: usize) -> V {
        self.load(&self.scales.channels, channel)
    }

    /// Writes a channel if those are wanted, and passes it on.
    #[inline(always)]
    fn keep<V: Groups<S>>(&mut self, channel: usize, share: V) -> V {
        if let Some(shares) = &mut self.shares {
            store(share, &mut shares.groups[self.group..], channel);
        }
        share
    }
}

#[inline(always)]
fn store<S: Simd, V: Groups<S>, const N: usize>(vector: V, groups: &mut [[[f32; LANES]; N]], kind: usize) {
    for (index, group) in groups[..V::COUNT].iter_mut().enumerate() {
        vector.group(index).store_array(&mut group[kind]);
    }
}

/// An average times its span, after one more value.
#[inline(always)]
fn moved<S: Simd, V: Groups<S>>(sum: V, value: V, span: f32) -> V {
    sum * (1.0 - 1.0 / span) + value
}

/// For lanes that are not negative, which order as their bits do. More of the CPU's units can compare integers.
#[inline(always)]
fn larger<S: Simd, V: Groups<S>>(one: V, other: V) -> V {
    V::from_bits(one.to_bits().max(other.to_bits()))
}

/// Raises each of the `peaks` to the values in its place of each group.
#[inline(always)]
fn raise<S: Simd, V: Groups<S>>(peaks: &mut [f32; LANES], values: V) {
    let mut highest = load(values.token(), peaks);
    for index in 0..V::COUNT {
        highest = larger(highest, values.group(index));
    }
    highest.store_array(peaks);
}
