//! One home's table: a time, the mains and a column per appliance, put on a regular grid in watts.
//!
//! A first pass over the readings settles what they mean. Later ones find each channel's span, and resample it.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gridlens::base::resample::{self, Grid, Quantity, Resampler, Run, Stamp};
use gridlens::base::screen::{Screen, Span};
use ndarray::Array2;

use super::generation::{self, Nights, consumed};
use super::metering::{self, MeterOptions, Multiplier};
use super::readings::Readings;
use super::screening::{self, note_impossible};
use super::survey::Survey;
use super::timestamps::Timestamps;
use crate::cell::units::{Unit, WATT};
use crate::layout::clock::Clock;
use crate::layout::column::Kind;
use crate::layout::names;
use crate::layout::reader::Table;
use crate::limits;
use crate::terminal::note;

/// Enough readings to trust that a column has a slower clock of its own.
const READINGS_TO_TELL_A_CLOCK: usize = 20;
/// Samples handed over at a time by [`Meter::stream_mains`].
const CHUNK_SAMPLES: usize = 1 << 16;
/// Generation that peaks under this share of mains is no array worth metering, but one in kilowatts beside watts.
const LEAST_GENERATION_SHARE: f64 = 0.01;
/// An inverter whose readings cover less of the time than this gives none at night.
const SLEEPING_COVERAGE: f64 = 0.8;

/// Which columns to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    Mains,
    MainsAndAppliances,
}

/// A checked table, ready to be resampled.
pub struct Meter {
    readings: Readings,

    survey: Survey,
    /// The mains, the appliances, and then any generation behind the meter.
    channels: Vec<Channel>,
    generation: Option<usize>,
    /// The span of each channel in its own unit, once it is needed.
    spans: Vec<Span>,
    /// What the mains is judged by, if not by its own span.
    mains_screen: Option<Screen>,
    impossible_readings: usize,
}

/// A whole table on a grid, in watts. NaN is missing.
pub struct Gridded {
    pub timestamps: Timestamps,
    pub mains: Vec<f64>,
    /// A row for each sample and a column for each of [`Meter::appliances`].
    pub appliances: Array2<f64>,
}

struct Channel {
    name: String,
    unit: Unit,
    /// Whether its own header, the title or an option gave its unit.
    unit_is_stated: bool,
    options: resample::Options,
    /// Its empty cells belong to other channels' readings, and are no gap.
    has_own_clock: bool,
}

impl Meter {
    /// Reads the table once, and says what it took the readings for.
    pub fn open(path: &Path, options: &MeterOptions, wanted: Channels) -> Result<Self> {
        let table = Table::open(path, &options.table)?;
        ensure!(!table.layout.head.is_empty(), "{} has no rows", table.name());
        let (clock, multiplier) = (Clock::find(&table)?, Multiplier::find(&table)?);
        let mut columns = choose_columns(&table, &clock, &multiplier, options, wanted)?;
        let generation = generation::find(&table, columns[0])?.map(|at| {
            note(format_args!("{}: {} is added to the mains", table.name(), table.names_of([at])));
            columns.retain(|&other| other != at);
            columns.push(at);
            columns.len() - 1
        });
        let mut readings = Readings::read(table, clock, columns, &multiplier)?;
        let mut survey = Survey::new(readings.columns.len());
        readings.pass(|time_ms, line, values| {
            survey.add(time_ms, line, values);
            Ok(())
        })?;
        let channels = settle_channels(&mut readings, &survey, options)?;

        let mut meanings: Vec<_> =
            channels.iter().map(|channel| metering::describe(channel.unit, &channel.options)).collect();
        meanings.dedup();
        let (spans, mains_screen, impossible_readings) = Default::default();
        let mut meter = Self { readings, survey, channels, generation, spans, mains_screen, impossible_readings };
        meter.check_generation()?;
        let every = metering::duration_text(meter.interval_ms());
        note(format_args!("{}: read as {}, every {every}", meter.readings.table.name(), meanings.join(" and ")));
        Ok(meter)
    }

    /// Judges the mains by a model's screen, which is in watts, and not by its own span.
    pub fn screen_mains_by(&mut self, screen: Screen) {
        self.mains_screen = Some(screen);
    }

    /// The readings of all channels that the last resampling took for missing, since they were impossible.
    pub fn impossible_readings(&self) -> usize {
        self.impossible_readings
    }

    /// The appliances' names, without their units.
    pub fn appliances(&self) -> Vec<String> {
        self.channels[1..self.generation.unwrap_or(self.channels.len())]
            .iter()
            .map(|channel| channel.name.clone())
            .collect()
    }

    /// The mean size of the mains in watts, if it was read as power, and whether its unit was stated or assumed.
    pub fn mains_level(&mut self) -> Result<Option<(f64, bool)>> {
        let mains = &self.channels[0];
        if mains.options.quantity != Quantity::Power {
            return Ok(None);
        }
        Ok(Some((screening::plain_means(&mut self.readings)?[0] * mains.unit.scale, mains.unit_is_stated)))
    }

    /// The usual time between readings of the mains.
    pub fn interval_ms(&self) -> i64 {
        self.channels[0].options.interval_ms.expect("every channel has its interval")
    }

    /// The grid from the first time to the last, with the file's way of writing it.
    pub fn timestamps(&self, period_ms: i64) -> Result<Timestamps> {
        let (name, options, times) = (self.readings.table.name(), &self.channels[0].options, &self.survey.times);
        let (first_ms, last_ms) = times.span_ms();
        if metering::is_stray_grid((last_ms - first_ms) / period_ms.max(self.interval_ms()), times.count) {
            let (gap_ms, line, end_ms) = self.survey.longest_gap;
            let (from, to) = (self.readings.spelling.text(end_ms - gap_ms), self.readings.spelling.text(end_ms));
            bail!(
                "{name}, line {line}: the time jumps from {from} to {to}, far beyond the other readings; is one wrong?"
            );
        }
        let grid = Grid::covering(&[first_ms, last_ms], period_ms, options).with_context(|| name.to_owned())?;
        let at_ends = options.stamp == Stamp::End && options.quantity != Quantity::Register;
        Ok(Timestamps::new(grid, self.readings.spelling.clone(), at_ends))
    }

    /// Resamples every channel, in memory.
    pub fn read(&mut self, period_ms: i64) -> Result<Gridded> {
        let timestamps = self.timestamps(period_ms)?;
        let (samples, width) = (timestamps.grid.len, self.appliances().len());
        let [mut mains, mut appliances, mut generated] = [Vec::new(), Vec::new(), Vec::new()];
        let lens = [samples, samples.saturating_mul(width), self.generation.map_or(0, |_| samples)];
        for (values, len) in [&mut mains, &mut appliances, &mut generated].into_iter().zip(lens) {
            limits::reserve(values, len)?;
            values.resize(len, f64::NAN);
        }
        self.resample(timestamps.grid, |channel, cells, watts| {
            match channel.checked_sub(1) {
                None => mains[cells].fill(watts),
                Some(past) if past == width => generated[cells].fill(watts),
                Some(appliance) => cells.for_each(|cell| appliances[cell * width + appliance] = watts),
            }
            Ok(())
        })?;
        mains.iter_mut().zip(generated).for_each(|(mains, generated)| *mains = consumed(*mains, generated));
        let appliances = Array2::from_shape_vec((samples, width), appliances).expect("rows are whole");
        Ok(Gridded { timestamps, mains, appliances })
    }

    /// Hands the mains to `take` a chunk at a time, a sample for every cell of [`Meter::timestamps`].
    pub fn stream_mains(&mut self, period_ms: i64, mut take: impl FnMut(&[f64]) -> Result<()>) -> Result<()> {
        let grid = self.timestamps(period_ms)?.grid;
        let (mut chunk, mut next_cell) = (Vec::with_capacity(CHUNK_SAMPLES), 0);
        let mut fill_until = |end: usize, watts: f64| -> Result<()> {
            while next_cell < end {
                chunk.push(watts);
                next_cell += 1;
                if chunk.len() == CHUNK_SAMPLES || next_cell == grid.len {
                    take(&chunk)?;
                    chunk.clear();
                }
            }
            Ok(())
        };
        // The two channels finish their cells at slightly different times.
        let (generation, mut waiting, mut paired) = (self.generation, [VecDeque::new(), VecDeque::new()], 0);
        self.resample(grid, |channel, cells, watts| {
            if channel == 0 && generation.is_none() {
                return fill_until(cells.end, watts);
            } else if channel == 0 || Some(channel) == generation {
                waiting[usize::from(channel != 0)].extend(cells.map(|_| watts));
            }
            let [mains, generated] = &mut waiting;
            let both = mains.len().min(generated.len());
            mains.drain(..both).zip(generated.drain(..both)).try_for_each(|(mains, generated)| {
                paired += 1;
                fill_until(paired, consumed(mains, generated))
            })
        })?;
        fill_until(grid.len, f64::NAN)
    }

    /// Gives each channel's cells to `emit`, in order, as runs that share one value.
    fn resample(&mut self, grid: Grid, mut emit: impl FnMut(usize, Range<usize>, f64) -> Result<()>) -> Result<()> {
        let mut resamplers = Vec::new();
        for at in 0..self.channels.len() {
            let resampler = Resampler::new(grid.start_ms, grid.period_ms, &self.channels[at].options)?;
            resamplers.push(resampler.screened_by(self.screen(at)?));
        }
        let (name, mut nights) = (self.readings.table.name().to_owned(), self.nights(grid.period_ms)?);
        let mut runs = Vec::new();
        let mut drain = |at: usize, runs: &mut Vec<Run>| {
            let clamp = |cell: i64| cell.min(grid.len as i64) as usize;
            runs.drain(..).try_for_each(|run| {
                let cells = clamp(run.first)..clamp(run.first + run.count);
                let watts = metering::rescale(run.power, self.channels[at].unit.scale);
                match nights.as_mut().filter(|_| Some(at) == self.generation) {
                    Some(nights) => nights.push(cells, watts, |cells, watts| emit(at, cells, watts)),
                    None => emit(at, cells, watts),
                }
            })
        };
        // Readings are resampled in their own unit, in which a code can still be known.
        self.readings.pass(|time_ms, line, values| {
            for (at, (channel, &value)) in self.channels.iter().zip(values).enumerate() {
                if !(value.is_nan() && channel.has_own_clock) {
                    let pushed = resamplers[at].push(time_ms, value, |run| runs.push(run));
                    pushed.with_context(|| format!("{name}, line {line}, column {:?}", channel.name))?;
                    if !runs.is_empty() {
                        drain(at, &mut runs)?;
                    }
                }
            }
            Ok(())
        })?;

        for (at, resampler) in resamplers.iter_mut().enumerate() {
            resampler.finish(|run| runs.push(run));
            drain(at, &mut runs)?;
        }
        if let Some((mut nights, at)) = nights.zip(self.generation) {
            nights.finish(grid.len, |cells, watts| emit(at, cells, watts))?;
        }
        let found = self.channels.iter().zip(&resamplers).map(|(channel, grid)| (&*channel.name, grid.impossible()));
        self.impossible_readings = note_impossible(name, "column", found);
        Ok(())
    }

    /// The span of a channel, in its own unit.
    fn span(&mut self, at: usize) -> Result<Span> {
        if self.spans.is_empty() {
            let meanings: Vec<_> = self.channels.iter().map(|channel| channel.options).collect();
            self.spans = screening::spans(&mut self.readings, &meanings)?;
        }
        Ok(self.spans[at])
    }

    /// The most that really passes a channel either way; 0 for one that the table lacks.
    fn peak_watts(&mut self, at: Option<usize>) -> Result<f64> {
        let Some(at) = at else { return Ok(0.0) };
        let Span { below, above, .. } = self.span(at)?;
        Ok(below.max(above) * self.channels[at].unit.scale)
    }

    /// What a channel's readings are judged by, in their own unit.
    fn screen(&mut self, at: usize) -> Result<Screen> {
        let scale = self.channels[at].unit.scale;
        if self.channels[at].options.keep_readings {
            return Ok(Screen::NONE);
        }
        let generated_watts = self.peak_watts(self.generation)?;
        Ok(match (at, self.mains_screen) {
            // A model knows what the home draws. Its meter may also export all that it generates.
            (0, Some(screen)) => {
                let export = Span { below: generated_watts, above: 0.0, is_known: true };
                screen.or(Screen::for_power(export, None)).in_unit(scale)
            }
            (0, None) => Screen::for_power(self.span(0)?, None),
            _ => Screen::for_power(self.span(at)?, Some((self.peak_watts(Some(0))? + generated_watts) / scale)),
        })
    }

    /// Refuses generation that has no unit, and is far too small for that of mains.
    fn check_generation(&mut self) -> Result<()> {
        let Some(at) = self.generation.filter(|&at| !self.channels[at].unit_is_stated) else { return Ok(()) };
        let (peak, mains_peak) = (self.peak_watts(Some(at))?, self.peak_watts(Some(0))?);
        let Channel { name, unit, .. } = &self.channels[at];
        ensure!(
            peak == 0.0 || peak >= LEAST_GENERATION_SHARE * mains_peak,
            "{}: column {name:?} peaks at {peak:.2} W if it is in {}, and mains at {mains_peak:.0} W; \
             give its unit in the header, such as \"{name} (kW)\"",
            self.readings.table.name(),
            unit.symbol
        );
        Ok(())
    }

    /// What fills the nights, if there is an inverter that gives no readings in them.
    fn nights(&mut self, period_ms: i64) -> Result<Option<Nights>> {
        let Some(at) = self.generation else { return Ok(None) };
        let (first_ms, last_ms) = self.survey.times.span_ms();
        let interval_ms = self.channels[at].options.interval_ms.unwrap_or(period_ms);
        let coverage = self.survey.channels[at].times.count as f64 * interval_ms as f64 / (last_ms - first_ms) as f64;
        if coverage >= SLEEPING_COVERAGE {
            return Ok(None);
        }
        let name = &self.channels[at].name;
        note(format_args!("{}: where {name} is empty from dusk to dawn, it counts as 0", self.readings.table.name()));
        Ok(Some(Nights::new(self.peak_watts(Some(at))?, period_ms)))
    }
}

/// The mains column, then the appliances'.
fn choose_columns(
    table: &Table,
    clock: &Clock,
    multiplier: &Multiplier,
    options: &MeterOptions,
    wanted: Channels,
) -> Result<Vec<usize>> {
    let others =
        (0..table.columns().len()).filter(|&at| !clock.is_time(table, at) && !multiplier.columns.contains(&at));
    let (mut metered, mut left_out): (Vec<usize>, Vec<usize>) = others.partition(|&at| {
        let column = &table.columns()[at];
        let other_unit = column.unit.is_some() && column.metered().1.is_none();
        column.kind != Kind::Text && !other_unit && !column.has_blank_header && !names::is_identifier(&column.name)
    });
    let mains = match (&options.power_column, table.find(names::MAINS)?, &metered[..]) {
        (Some(name), ..) => table.column(&[name])?,
        (None, Some(at), _) => at,
        (None, None, &[only]) if table.layout.header.is_none() || is_named_for_power(table, only) => only,
        (None, None, _) => return Err(table.lacks("column \"mains\" (--power-column names another)")),
    };
    let column = &table.columns()[mains];
    if let (Some(unit), (_, None)) = (&column.unit, column.metered()) {
        bail!("{}: column {:?} is in {unit}, which is neither power nor energy", table.name(), column.name);
    }
    metered.retain(|&at| at != mains && wanted == Channels::MainsAndAppliances);
    left_out.retain(|&at| at != mains && wanted == Channels::MainsAndAppliances);
    if !left_out.is_empty() {
        note(format_args!("{}: not taken for appliances: {}", table.name(), table.names_of(left_out)));
    }
    gridlens::base::limits::COLUMNS.check(metered.len())?;
    Ok([vec![mains], metered].concat())
}

fn is_named_for_power(table: &Table, at: usize) -> bool {
    let (bare, _) = table.columns()[at].metered();
    Unit::named(bare).is_some() || names::is_one_of(bare, names::LOAD) || names::is_one_of(bare, names::ENERGY)
}

fn settle_channels(readings: &mut Readings, survey: &Survey, options: &MeterOptions) -> Result<Vec<Channel>> {
    let table = &readings.table;
    let stated = |&at: &usize| table.columns()[at].metered().1.or(options.unit).or(table.layout.title_unit);
    let units: Vec<Option<Unit>> = readings.columns.iter().map(stated).collect();
    let may_inherit = units[0].is_some_and(|unit| !unit.is_energy) && units.contains(&None);
    let means = if may_inherit { screening::plain_means(readings)? } else { Vec::new() };
    let Readings { table, spelling, .. } = &*readings;
    let Some(row_interval_ms) = survey.times.usual_ms() else {
        bail!("{} has readings at only one time, so their interval is unknown", table.name());
    };
    let (first_ms, last_ms) = survey.times.span_ms();
    let wall_span = (spelling.moment(first_ms).wall_ms(), spelling.moment(last_ms).wall_ms());
    let stamp = options.stamp(table, &readings.clock, wall_span, row_interval_ms);
    let (mains_unit, mains) = (units[0], &survey.channels[0]);

    let mut channels = Vec::new();
    for (place, (&at, own)) in readings.columns.iter().zip(&survey.channels).enumerate() {
        let what = format!("{}: column {:?}", table.name(), table.columns()[at].name);
        // An appliance shares the unit of its mains, unless it would then draw more than the whole home.
        let stated =
            units[place].or_else(|| mains_unit.filter(|unit| unit.is_energy || means[place] <= 2.0 * means[0]));
        // An appliance that seldom ran shows little trend of its own.
        let trend = if stated == mains_unit && own.trend.is_faint() { mains.trend } else { own.trend };
        let quantity = options.quantity(&what, stated, trend)?;
        ensure!(stated.is_some() || quantity == Quantity::Power, "{what} has no unit of energy; give one with --unit");
        let own_interval_ms =
            own.times.usual_ms().filter(|&ms| ms > row_interval_ms && own.times.count >= READINGS_TO_TELL_A_CLOCK);
        channels.push(Channel {
            name: table.columns()[at].metered().0.to_owned(),
            unit: stated.unwrap_or(WATT),
            unit_is_stated: units[place].is_some(),
            options: options.resampling(quantity, stamp, own_interval_ms.unwrap_or(row_interval_ms)),
            has_own_clock: own_interval_ms.is_some(),
        });
    }
    Ok(channels)
}
