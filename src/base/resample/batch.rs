//! Resamples a whole channel whose readings may be unsorted or repeated.

use super::cells::Run;
use super::options::{Options, Quantity, Stamp, check_period, check_reading, check_time};
use super::screening::{Fate, PowerSurvey, Reading, Screening, is_repeat};
use super::stream::Resampler;
use crate::base::screen::{Impossible, Screen};
use crate::base::{Result, ensure, limits, memory};

/// The median of this many spacings, taken evenly, is as good as that of a year's.
const MOST_SPACINGS: usize = 1 << 16;

/// Equal cells of time. Cell `i` starts at `start_ms + i * period_ms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Where the first cell starts, in Unix milliseconds.
    pub start_ms: i64,
    /// The length of a cell.
    pub period_ms: i64,
    /// The number of cells.
    pub len: usize,
}

impl Grid {
    /// The grid from the start of the first reading's interval to the cell that holds the last reading.
    pub fn covering(times_ms: &[i64], period_ms: i64, options: &Options) -> Result<Self> {
        check_period(period_ms)?;
        options.check()?;
        ensure!(!times_ms.is_empty(), BadData, "there are no readings");
        let (first, last) = times_ms.iter().fold((i64::MAX, i64::MIN), |(low, high), &t| (low.min(t), high.max(t)));
        check_time(first)?;
        check_time(last)?;
        let (start_ms, latest_ms) = match (options.quantity, options.stamp) {
            (Quantity::Register, _) => (first, (last - 1).max(first)),
            (_, Stamp::Start) => (first, last),
            (_, Stamp::End) => (first - interval_ms(times_ms, period_ms, options)?, last - 1),
        };
        Ok(Self { start_ms, period_ms, len: limits::GRID_SAMPLES.check((latest_ms - start_ms) / period_ms + 1)? })
    }

    /// Where a cell starts.
    pub fn time_ms(&self, cell: usize) -> i64 {
        self.start_ms + cell as i64 * self.period_ms
    }
}

/// The median spacing of distinct times, which may come in any order; `None` for fewer than two.
pub fn usual_interval_ms(times_ms: &[i64]) -> Result<Option<i64>> {
    if !times_ms.is_sorted() {
        let mut sorted = memory::collect(times_ms.iter().copied())?;
        sorted.sort_unstable();
        return usual_interval_ms(&sorted);
    }
    [times_ms.first(), times_ms.last()].into_iter().flatten().try_for_each(|&time| check_time(time))?;
    let all = times_ms.windows(2).map(|pair| pair[1] - pair[0]).filter(|&spacing| spacing > 0);
    let mut spacings = memory::collect(all.clone().step_by(all.count() / MOST_SPACINGS + 1).take(MOST_SPACINGS))?;
    Ok(spacings.len().checked_sub(1).map(|last| *spacings.select_nth_unstable(last / 2).1))
}

/// The mean power in each cell of `grid`, NaN where it is not known.
///
/// Identical repeats count once, and a repeat that is NaN yields to one that is not. Repeats that disagree are an
/// error. Readings that are [impossible](screen) are missing.
pub fn resample(times_ms: &[i64], values: &[f64], grid: Grid, options: &Options) -> Result<Vec<f64>> {
    let mut power = memory::filled(f64::NAN, limits::GRID_SAMPLES.check(grid.len)?)?;
    resample_into(times_ms, values, grid.start_ms, grid.period_ms, options, &mut power)?;
    Ok(power)
}

/// As [`resample`], on the grid that has a cell for each element of `power`. Returns what it found impossible.
pub fn resample_into(
    times_ms: &[i64],
    values: &[f64],
    start_ms: i64,
    period_ms: i64,
    options: &Options,
    power: &mut [f64],
) -> Result<Impossible> {
    check_period(period_ms)?;
    let channel = Channel::new(times_ms, values, period_ms, options)?;
    let mut resampler = Resampler::new(start_ms, period_ms, &channel.options)?.screened_by(channel.screen);
    power.fill(f64::NAN);
    let mut write = |run: Run| {
        let clamp = |cell: i64| cell.min(power.len() as i64) as usize;
        let cells = clamp(run.first)..clamp(run.first + run.count);
        power[cells].fill(run.power);
    };
    for row in channel.rows() {
        let pushed = resampler.push(times_ms[row], values[row], &mut write);
        pushed.map_err(|error| error.within(format_args!("row {row}")))?;
    }
    resampler.finish(write);
    Ok(resampler.impossible())
}

/// Gives `found` the row of each reading that [`resample`] takes for impossible, in order of time.
///
/// The readings are judged by their own span and the options' rating. Of identical repeats, the first stands for all.
pub fn screen(times_ms: &[i64], values: &[f64], options: &Options, mut found: impl FnMut(usize)) -> Result<Impossible> {
    // Only a lone reading has no interval of its own, and then any will do.
    let channel = Channel::new(times_ms, values, 1, options)?;
    let (mut screening, mut rows) = (Screening::default(), channel.rows());
    screening.screen = channel.screen;
    let mut note = |reading: Reading, fate| {
        if fate == Fate::Impossible {
            rows.find(|&row| times_ms[row] == reading.time).into_iter().for_each(&mut found);
        }
    };
    for row in channel.rows() {
        let (time, value, last) = (times_ms[row], values[row], screening.newest);
        let is_repeated = check_reading(time, value)
            .and_then(|()| last.map_or(Ok(false), |last| is_repeat(time, value, (last.time, last.value))));
        if !is_repeated.map_err(|error| error.within(format_args!("row {row}")))? {
            screening.push(Reading { time, value }, &channel.options, channel.interval_ms, &mut note);
        }
    }
    screening.finish(note);
    Ok(screening.impossible)
}

/// What a first look at a whole channel shows.
struct Channel {
    len: usize,
    /// The rows in order of time, unless they are so already.
    order: Option<Vec<usize>>,
    interval_ms: i64,
    /// With that interval.
    options: Options,
    screen: Screen,
}

impl Channel {
    fn new(times_ms: &[i64], values: &[f64], period_ms: i64, options: &Options) -> Result<Self> {
        let (len, n_values) = (times_ms.len(), values.len());
        ensure!(len == n_values, InvalidArgument, "there are {len} times and {n_values} values");
        options.check()?;
        let interval_ms = interval_ms(times_ms, period_ms, options)?;
        let options = Options { interval_ms: Some(interval_ms), ..*options };
        let mut channel = Self { len, order: None, interval_ms, options, screen: Screen::NONE };
        if !times_ms.is_sorted_by(|earlier, later| earlier < later) {
            let order = channel.order.insert(memory::collect(0..len)?);
            order.sort_unstable_by_key(|&row| (times_ms[row], values[row].is_nan(), row));
            order.dedup_by(|later, earlier| times_ms[*later] == times_ms[*earlier] && values[*later].is_nan());
            channel.len = order.len();
        }
        if !options.keep_readings {
            let mut survey = PowerSurvey::new(options.quantity)?;
            channel.rows().for_each(|row| survey.add(times_ms[row], values[row]));
            channel.screen = Screen::for_power(survey.span(interval_ms), options.rating);
        }
        Ok(channel)
    }

    fn rows(&self) -> impl Iterator<Item = usize> {
        (0..self.len).map(|place| self.order.as_ref().map_or(place, |order| order[place]))
    }
}

fn interval_ms(times_ms: &[i64], period_ms: i64, options: &Options) -> Result<i64> {
    match options.interval_ms {
        Some(stated) => Ok(stated),
        None => Ok(usual_interval_ms(times_ms)?.unwrap_or(period_ms)),
    }
}
