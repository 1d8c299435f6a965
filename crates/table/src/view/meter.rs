//! One home's table: a time, the mains and a column per appliance, put on a regular grid in watts.
//!
//! A first pass over the readings settles what they mean. Later ones find each channel's span, and resample it.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gridlens::base::resample::{self, Grid, Quantity, Resampler, Run, Stamp};
use gridlens::base::screen::{Screen, Span};
use ndarray::Array2;

use super::generation::Nights;
use super::mains::{self, Roles};
use super::metering::{self, MeterOptions};
use super::readings::Readings;
use super::screening::{self, note_impossible};
use super::stretches::Stretches;
use super::sum::{Adder, Part, Sum};
use super::survey::Survey;
use super::timestamps::Timestamps;
use crate::cell::units::{self, Unit, WATT};
use crate::layout::options::duration_text;
use crate::layout::woven::{self, Strands};
use crate::limits;
use crate::shape::candidates;
use crate::shape::changes::Hold;
use crate::shape::load::Term;
use crate::terminal::{self, note};

/// Enough readings to trust that a column has a slower clock of its own.
const READINGS_TO_TELL_A_CLOCK: usize = 20;
/// Samples handed over at a time by [`Meter::stream_mains`].
const CHUNK_SAMPLES: usize = 1 << 16;
/// Generation that peaks under this share of mains is no array worth metering, but one in kilowatts beside watts.
const LEAST_GENERATION_SHARE: f64 = 0.01;
/// One fridge draws more watts than this, and hardly any home as many kilowatts.
const LEAST_PEAK_WATTS: f64 = 50.0;
/// A week of hours has seen something switched on.
const READINGS_TO_TELL_A_UNIT: usize = 168;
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
    /// The mains, the appliances, any further parts of the mains, any generation behind the meter, and the inputs.
    channels: Vec<Channel>,
    appliances: Range<usize>,
    /// The parts of the mains, each with its channel.
    mains: Vec<Term>,
    generation: Range<usize>,
    inputs: Range<usize>,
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
    /// The same for each of [`Meter::inputs`], in its own unit.
    pub inputs: Array2<f64>,
}

struct Channel {
    name: String,
    unit: Unit,
    /// Whether its own header, the title or an option gave its unit.
    unit_is_stated: bool,
    options: resample::Options,
    /// Its empty cells belong to other channels' readings, and are no gap.
    has_own_clock: bool,
    /// It is written only when it changes.
    is_log: bool,
    stretches: Option<Stretches>,
}

impl Meter {
    /// Reads the table once, and says what it took the readings for.
    pub fn open(path: &Path, options: &MeterOptions, wanted: Channels) -> Result<Self> {
        Self::open_with_inputs(path, options, wanted, &[])
    }

    /// As [`Meter::open`], with the columns `inputs` for what else the meter knows. They are averaged as they stand.
    pub fn open_with_inputs(path: &Path, options: &MeterOptions, wanted: Channels, inputs: &[String]) -> Result<Self> {
        let (table, clock) = mains::open(path, options, inputs)?;
        let Roles { mut mains, generation, mut appliances, inputs, left_out, suspects } =
            Roles::find(&table, &clock, options, inputs)?;
        match wanted {
            Channels::Mains => appliances.clear(),
            Channels::MainsAndAppliances => candidates::note_left_out(&table, &left_out),
        }
        gridlens::base::limits::COLUMNS.check(appliances.len())?;
        if !generation.is_empty() {
            note(format_args!("{}: {} is added to the mains", table.name(), table.names_of(generation.clone())));
        }
        let mut columns = [&[mains[0].at], &appliances[..]].concat();
        let appliances = 1..columns.len();
        mains[0].at = 0;
        for part in &mut mains[1..] {
            let channel = columns.len();
            columns.push(std::mem::replace(&mut part.at, channel));
        }
        columns.extend(generation);
        let generation = appliances.end + mains.len() - 1..columns.len();
        columns.extend(inputs);
        let inputs = generation.end..columns.len();

        let mut readings = Readings::read(table, clock, columns, &suspects)?;
        let mut survey = Survey::new(readings.columns.len());
        readings.pass(|time_ms, line, values| {
            survey.add(time_ms, line, values);
            Ok(())
        })?;
        let channels = settle_channels(&mut readings, &survey, &mains, inputs.start, options)?;
        let may_reset = |at: &usize| {
            let Channel { options, is_log, .. } = channels[*at];
            options.quantity == Quantity::Register && !is_log && survey.channels[*at].trend.has_falls()
        };
        readings.join_days((0..channels.len()).filter(may_reset).collect())?;
        readings.clock.note_rows(readings.table.name(), channels[0].options.stamp);

        let mut meanings: Vec<_> =
            channels[..inputs.start].iter().map(|channel| metering::describe(channel.unit, &channel.options)).collect();
        meanings.dedup();
        let (spans, mains_screen, impossible_readings) = Default::default();
        let mut meter = Self {
            readings,
            survey,
            channels,
            appliances,
            mains,
            generation,
            inputs,
            spans,
            mains_screen,
            impossible_readings,
        };
        meter.check_mains(wanted)?;
        meter.generation.clone().try_for_each(|at| meter.check_generation(at))?;
        let described = format!("{}, every {}", meanings.join(" and "), duration_text(meter.interval_ms()));
        note(format_args!("{}: read as {described}", meter.readings.table.name()));
        terminal::fact("readings", || described);
        let Readings { clock, spelling, .. } = &meter.readings;
        terminal::fact("zone", || clock.zone_text(spelling.moment(meter.survey.times.span_ms().0).offset_s == 0));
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
        self.channels[self.appliances.clone()].iter().map(|channel| channel.name.clone()).collect()
    }

    /// The inputs' names, with any units, so that a table in another unit is not taken for the same.
    pub fn inputs(&self) -> Vec<String> {
        self.channels[self.inputs.clone()].iter().map(|channel| channel.name.clone()).collect()
    }

    /// The mean size of the mains in watts, if it was read as power, and whether its unit was stated or assumed.
    pub fn mains_level(&mut self) -> Result<Option<(f64, bool)>> {
        let mains = &self.channels[0];
        if mains.options.quantity != Quantity::Power {
            return Ok(None);
        }
        let means = screening::plain_means(&mut self.readings)?;
        let watts = self.mains.iter().map(|part| means[part.at] * self.channels[part.at].unit.scale);
        Ok(Some((watts.sum(), mains.unit_is_stated)))
    }

    /// The usual time between readings of the mains.
    pub fn interval_ms(&self) -> i64 {
        self.channels[0].options.interval_ms.expect("every channel has its interval")
    }

    /// The grid from the first time to the last, with the file's way of writing it.
    pub fn timestamps(&self, period_ms: i64) -> Result<Timestamps> {
        let (name, options, times) = (self.readings.table.name(), &self.channels[0].options, &self.survey.times);
        let (first_ms, last_ms) = times.span_ms();
        let held_ms = options.longest_gap_ms.filter(|_| self.channels[0].is_log).map_or(0, |limit_ms| limit_ms / 100);
        if metering::is_stray_grid((last_ms - first_ms) / period_ms.max(self.interval_ms()).max(held_ms), times.count) {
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
        let ([mut mains, mut appliances, mut inputs], of_inputs) = (<[Vec<f64>; 3]>::default(), self.inputs.clone());
        for (values, columns) in [(&mut mains, 1), (&mut appliances, width), (&mut inputs, of_inputs.len())] {
            let len = samples.saturating_mul(columns);
            limits::reserve(values, len)?;
            values.resize(len, f64::NAN);
        }
        self.resample(timestamps.grid, |channel, cells, watts| {
            match channel.checked_sub(1) {
                None => mains[cells].fill(watts),
                _ if of_inputs.contains(&channel) => {
                    cells.for_each(|cell| inputs[cell * of_inputs.len() + channel - of_inputs.start] = watts);
                }
                Some(appliance) => cells.for_each(|cell| appliances[cell * width + appliance] = watts),
            }
            Ok(())
        })?;
        let appliances = Array2::from_shape_vec((samples, width), appliances).expect("rows are whole");
        let inputs = Array2::from_shape_vec((samples, of_inputs.len()), inputs).expect("rows are whole");
        Ok(Gridded { timestamps, mains, appliances, inputs })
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
        self.resample(grid, |channel, cells, watts| if channel == 0 { fill_until(cells.end, watts) } else { Ok(()) })?;
        fill_until(grid.len, f64::NAN)
    }

    /// Gives the cells of each appliance to `emit`, in order, as runs that share one value. Those of channel 0 are what
    /// the home drew: the sum of the parts of its mains, and its generation.
    fn resample(&mut self, grid: Grid, mut emit: impl FnMut(usize, Range<usize>, f64) -> Result<()>) -> Result<()> {
        let (mut resamplers, mut nights, mut holds) = (Vec::new(), Vec::new(), Vec::new());
        for at in 0..self.channels.len() {
            let Channel { options, is_log, .. } = self.channels[at];
            resamplers.push(Resampler::new(grid.start_ms, grid.period_ms, &options)?.screened_by(self.screen(at)?));
            nights.push(self.nights(at, grid.period_ms)?);
            holds.push(is_log.then(|| Hold::new(options.longest_gap_ms, options.quantity == Quantity::Register)));
        }
        let (name, mut adder) = (self.readings.table.name().to_owned(), self.adder(grid));
        let is_drawn = |at: usize| !self.appliances.contains(&at) && !self.inputs.contains(&at);
        let mut hand_on = |at: usize, cells: Range<usize>, watts: f64| match &mut adder {
            Some(adder) if is_drawn(at) => {
                let part = if at == 0 { 0 } else { at + 1 - self.appliances.end };
                adder.push(part, cells.end, watts, |cells, watts| emit(0, cells, watts))
            }
            _ => emit(at, cells, watts),
        };
        let mut runs = Vec::new();
        let mut drain = |at: usize, runs: &mut Vec<Run>, is_last: bool| {
            let clamp = |cell: i64| cell.min(grid.len as i64) as usize;
            let mut hand_on = |cells, watts| hand_on(at, cells, watts);
            for run in runs.drain(..) {
                let cells = clamp(run.first)..clamp(run.first + run.count);
                let watts = units::rescale(run.power, self.channels[at].unit.scale);
                match &mut nights[at] {
                    Some(nights) => nights.push(cells, watts, &mut hand_on)?,
                    None => hand_on(cells, watts)?,
                }
            }
            if is_last {
                nights[at].iter_mut().try_for_each(|nights| nights.finish(grid.len, &mut hand_on))?;
                // A part whose readings have ended is missing from there on.
                if is_drawn(at) {
                    hand_on(grid.len..grid.len, f64::NAN)?;
                }
            }
            Ok::<(), anyhow::Error>(())
        };
        // Readings are resampled in their own unit, in which a code can still be known.
        let mut pushed_ms = vec![i64::MIN; self.channels.len()];
        self.readings.pass(|time_ms, line, values| {
            for (at, (channel, &value)) in self.channels.iter().zip(values).enumerate() {
                if value.is_nan() && (channel.has_own_clock || woven::is_absent(value)) {
                    continue;
                }
                let mut push = |time_ms, value| resamplers[at].push(time_ms, value, |run| runs.push(run));
                let pushed = match (&channel.stretches, &mut holds[at]) {
                    (None, None) => push(time_ms, value),
                    (_, Some(hold)) => hold
                        .before(time_ms, value)
                        .into_iter()
                        .chain([(time_ms, value)])
                        .try_for_each(|(ms, value)| push(ms, value)),
                    // A stray reading within a coarse interval has had its turn.
                    (Some(stretches), _) => stretches.cut(time_ms, value, |ms, value| {
                        let is_new = ms > pushed_ms[at];
                        pushed_ms[at] = pushed_ms[at].max(ms);
                        if is_new { push(ms, value) } else { Ok(()) }
                    }),
                };
                pushed.with_context(|| format!("{name}, line {line}, column {:?}", channel.name))?;
                if !runs.is_empty() {
                    drain(at, &mut runs, false)?;
                }
            }
            Ok(())
        })?;

        for (at, resampler) in resamplers.iter_mut().enumerate() {
            if let Some((time_ms, value)) =
                holds[at].as_mut().and_then(|hold| hold.finish(self.survey.times.span_ms().1))
            {
                resampler.push(time_ms, value, |run| runs.push(run))?;
            }
            resampler.finish(|run| runs.push(run));
            drain(at, &mut runs, true)?;
        }
        let found = self.channels.iter().zip(&resamplers).map(|(channel, grid)| (&*channel.name, grid.impossible()));
        self.impossible_readings = note_impossible(name, "column", found);
        Ok(())
    }

    /// What adds up the mains, unless it is one channel.
    fn adder(&self, grid: Grid) -> Option<Adder> {
        let parts = self.mains.iter().map(|term| {
            let at = term.at;
            let (options, own) = (&self.channels[at].options, &self.survey.channels[at]);
            let before_ms = options.interval_ms.filter(|_| options.stamp == Stamp::End).unwrap_or(0);
            let (is_register, first_ms) =
                (options.quantity == Quantity::Register, own.first_ms.map_or(i64::MAX, |ms| ms - before_ms));
            Part { term, trend: own.trend, is_register, first_ms, coverage: self.coverage(at) }
        });
        let parts: Vec<Part> = parts.collect();
        (parts.len() + self.generation.len() > 1).then(|| Adder::new(Sum::new(&parts), self.generation.len(), grid))
    }

    /// The share of the table's time that a channel's readings cover.
    fn coverage(&self, at: usize) -> f64 {
        let (first_ms, last_ms) = self.survey.times.span_ms();
        let covered_ms =
            self.survey.channels[at].times.count as f64 * self.channels[at].options.interval_ms.unwrap_or(0) as f64;
        if self.channels[at].is_log { 1.0 } else { covered_ms / (last_ms - first_ms) as f64 }
    }

    /// The span of a channel, in its own unit.
    fn span(&mut self, at: usize) -> Result<Span> {
        if self.spans.is_empty() {
            let meanings: Vec<_> = self.channels.iter().map(|channel| channel.options).collect();
            self.spans = screening::spans(&mut self.readings, &meanings)?;
        }
        Ok(self.spans[at])
    }

    /// The most that really passes some channels together, either way.
    fn peak_watts(&mut self, channels: impl IntoIterator<Item = usize>) -> Result<f64> {
        channels.into_iter().try_fold(0.0, |sum, at| {
            let Span { below, above, .. } = self.span(at)?;
            Ok(sum + below.max(above) * self.channels[at].unit.scale)
        })
    }

    fn mains_peak_watts(&mut self) -> Result<f64> {
        self.peak_watts(self.mains.iter().map(|part| part.at).collect::<Vec<_>>())
    }

    /// What a channel's readings are judged by, in their own unit.
    fn screen(&mut self, at: usize) -> Result<Screen> {
        let scale = self.channels[at].unit.scale;
        if self.channels[at].options.keep_readings {
            return Ok(Screen::NONE);
        } else if self.inputs.contains(&at) {
            return Ok(Screen::for_power(self.span(at)?, None));
        }
        let generated_watts = self.peak_watts(self.generation.clone())?;
        let is_import = self.mains.iter().any(|part| part.at == at && !part.is_export);
        Ok(match self.mains_screen {
            // A model knows what the home draws. Its meter may also export all that it generates.
            Some(screen) if is_import => {
                let export = Span { below: generated_watts, above: 0.0, is_known: true };
                screen.or(Screen::for_power(export, None)).in_unit(scale)
            }
            None if is_import => Screen::for_power(self.span(at)?, None),
            _ => Screen::for_power(self.span(at)?, Some((self.mains_peak_watts()? + generated_watts) / scale)),
        })
    }

    /// Refuses mains that has no unit, and is far too small to be in watts.
    fn check_mains(&mut self, wanted: Channels) -> Result<()> {
        let (mains, own) = (&self.channels[0], &self.survey.channels[0]);
        // Decoding needs no span, so the mean says first whether one is worth a pass.
        let is_large =
            wanted == Channels::Mains && own.trend.total().abs() >= LEAST_PEAK_WATTS * own.times.count as f64;
        if mains.unit_is_stated || own.times.count < READINGS_TO_TELL_A_UNIT || is_large {
            return Ok(());
        }
        let peak = self.mains_peak_watts()?;
        ensure!(
            peak == 0.0 || peak >= LEAST_PEAK_WATTS,
            "{}: the mains peaks at {peak:.2}, which is far too little for watts; give its unit, such as --unit kW",
            self.readings.table.name()
        );
        Ok(())
    }

    /// Refuses generation that has no unit, and is far too small for that of mains.
    fn check_generation(&mut self, at: usize) -> Result<()> {
        if self.channels[at].unit_is_stated {
            return Ok(());
        }
        let (peak, mains_peak) = (self.peak_watts([at])?, self.mains_peak_watts()?);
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

    /// What fills a channel's nights, if it is an inverter that gives no readings in them.
    fn nights(&mut self, at: usize, period_ms: i64) -> Result<Option<Nights>> {
        if !self.generation.contains(&at) || self.coverage(at) >= SLEEPING_COVERAGE {
            return Ok(None);
        }
        let name = &self.channels[at].name;
        note(format_args!("{}: where {name} is empty from dusk to dawn, it counts as 0", self.readings.table.name()));
        Ok(Some(Nights::new(self.peak_watts([at])?, period_ms)))
    }
}

fn settle_channels(
    readings: &mut Readings,
    survey: &Survey,
    mains: &[Term],
    first_input: usize,
    options: &MeterOptions,
) -> Result<Vec<Channel>> {
    let table = &readings.table;
    let is_mains = |place: usize| mains.iter().any(|part| part.at == place);
    let stated = |(place, &at): (usize, &usize)| match &table.columns()[at] {
        column if is_mains(place) => options.unit_under(table, &[column]),
        column
            if options.unit.is_none()
                && column.metered().1.is_none()
                && units::states_unconverted(&column.name, false) =>
        {
            Err(metering::unit_in_doubt(table, column))
        }
        column => Ok(column.metered().1.or(options.unit).or(table.layout.details.unit())),
    };
    let units =
        readings.columns[..first_input].iter().enumerate().map(stated).collect::<Result<Vec<Option<Unit>>>>()?;
    let (first, strands) = (&table.columns()[readings.columns[0]], table.woven.as_ref().map(|woven| woven.strands));
    let needs_unit = strands == Some(Strands::Days) || strands != Some(Strands::Tags) && metering::needs_unit(&[first]);
    if units[0].is_none() && needs_unit && options.reading.is_none() {
        return Err(table.doubt(format_args!(
            "{}: nothing gives the unit of {:?}; give it, such as --unit kWh or --unit W",
            table.name(),
            first.name
        )));
    }
    let may_inherit = units[0].is_some_and(|unit| !unit.is_energy) && units.contains(&None);
    let means = if may_inherit { screening::plain_means(readings)? } else { Vec::new() };
    let Readings { table, spelling, .. } = &*readings;
    let Some(row_interval_ms) = survey.times.usual_ms() else {
        bail!("{} has readings at only one time, so their interval is unknown", table.name());
    };
    let (first_ms, last_ms) = survey.times.span_ms();
    let wall_span = (spelling.moment(first_ms).wall_ms(), spelling.moment(last_ms).wall_ms());
    let stamp = options.stamp(&readings.clock, wall_span, row_interval_ms);
    let (mains_unit, mains_trend) = (units[0], survey.channels[0].trend);

    let mut channels = Vec::new();
    for (place, (&at, own)) in readings.columns.iter().zip(&survey.channels).enumerate() {
        let what = format!("{}: column {:?}", table.name(), table.columns()[at].name);
        let own_interval_ms =
            own.times.usual_ms().filter(|&ms| ms > row_interval_ms && own.times.count >= READINGS_TO_TELL_A_CLOCK);
        let is_input = place >= first_input;
        // An appliance shares the unit of its mains, unless it would then draw more than the whole home.
        let shared = || mains_unit.filter(|unit| unit.is_energy || is_mains(place) || means[place] <= 2.0 * means[0]);
        let stated = units.get(place).and_then(|unit| unit.or_else(shared));
        // An appliance that seldom ran shows little trend of its own.
        let is_alike = stated.map(|unit| unit.is_energy) == mains_unit.map(|unit| unit.is_energy);
        let trend = if is_alike && own.trend.is_faint() { mains_trend } else { own.trend };
        let name = &table.columns()[at].name;
        let quantity = if is_input { Quantity::Power } else { options.quantity(&what, name, stated, trend)? };
        ensure!(stated.is_some() || quantity == Quantity::Power, "{what} has no unit of energy; give one with --unit");
        let is_log = quantity != Quantity::Energy && table.woven.as_ref().is_some_and(|woven| woven.is_log[at]);
        let mut resampling = options.resampling(quantity, stamp, own_interval_ms.unwrap_or(row_interval_ms));
        if is_log {
            let longest_gap_ms = Some(Hold::new(resampling.longest_gap_ms, false).limit_ms);
            resampling =
                resample::Options { longest_gap_ms, ..options.resampling(quantity, Stamp::Start, row_interval_ms) };
        }
        channels.push(Channel {
            name: if is_input { &table.columns()[at].name } else { table.columns()[at].metered().0 }.to_owned(),
            unit: stated.unwrap_or(WATT),
            unit_is_stated: units.get(place).is_some_and(Option::is_some),
            stretches: (!is_log).then(|| Stretches::find(&own.times, &mut resampling)).flatten(),
            options: resampling,
            // A woven table tells a cell that is absent from one that is missing.
            has_own_clock: own_interval_ms.is_some() && table.woven.is_none(),
            is_log,
        });
    }
    Ok(channels)
}
