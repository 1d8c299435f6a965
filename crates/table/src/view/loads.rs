//! The load of many sites, as mean kW over regular intervals, whichever way the file lays it out.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gridlens::base::resample::{self, Grid, Quantity, Stamp};
use gridlens::base::screen::Impossible;
use gridlens::base::time::HOUR_MS;

use super::metering::{self, MeterOptions, Trend};
use super::panel::{Entry, Panel, Series};
use crate::cell::datetime::DAY_MS;
use crate::cell::units::{KILOWATT, KILOWATT_HOUR, Unit};
use crate::layout::clock::Clock;
use crate::layout::reader::Table;
use crate::terminal::{count, note};

const MINUTE_MS: i64 = 60_000;
/// A meter with fewer readings is taken to share the interval of the file's longest series.
const READINGS_TO_TELL_AN_INTERVAL: usize = 24;

/// One site's load, its meters summed.
#[derive(Clone, Debug, PartialEq)]
pub struct SiteLoad {
    pub id: String,
    /// The start of each interval, in order. There are none if every reading was missing.
    pub times_ms: Vec<i64>,
    pub utc_offsets_s: Vec<i32>,
    /// NaN is missing.
    pub kw: Vec<f64>,
    /// A whole number of minutes that divides an hour.
    pub interval_ms: i64,
    /// The readings that were taken for missing before they could be averaged, converted or summed.
    pub impossible: Impossible,
}

/// One meter's readings that are present, in order of time.
struct PresentReadings {
    entries: Vec<Entry>,
    times_ms: Vec<i64>,
    values: Vec<f64>,
    unit: Option<Unit>,
}

/// What holds for the whole file.
struct Conventions<'a> {
    options: &'a MeterOptions,
    /// What the readings in each stated unit measure.
    quantities: Vec<(Option<Unit>, Quantity)>,
    stamp: Stamp,
    interval_ms: i64,
}

/// Reads a file and hands each site to `take`, in the file's order, freeing its readings as it goes.
///
/// `capacity_kw` gives the capacity of a site, if it is known, for judging its readings.
pub fn read_loads(
    path: &Path,
    options: &MeterOptions,
    capacity_kw: impl Fn(&str) -> Option<f64>,
    mut take: impl FnMut(SiteLoad) -> Result<()>,
) -> Result<()> {
    let mut table = Table::open(path, &options.table)?;
    ensure!(!table.layout.head.is_empty(), "{} has no rows", table.name());
    let clock = Clock::find(&table)?;
    let mut panel = Panel::read(&mut table, &clock, options)?;
    for series in &mut panel.series {
        series.unit = series.unit.or(options.unit).or(table.layout.title_unit);
    }
    let conventions = Conventions::settle(&panel, &table, &clock, options)?;

    let (mut sites, mut numbers) = (Vec::<Vec<Series>>::new(), HashMap::new());
    for series in panel.series {
        let number = *numbers.entry(series.site.clone()).or_insert(sites.len());
        sites.resize_with(sites.len().max(number + 1), Vec::new);
        sites[number].push(series);
    }
    note(format_args!("{}: {}, read as {}", table.name(), count(sites.len(), "site"), conventions.describe()));
    if options.table.timezone.is_none()
        && !clock.is_unplaced()
        && panel.entries.iter().flatten().all(|entry| entry.offset_s == 0)
    {
        note(format_args!("{}: the times are in UTC, and so are the days unless --timezone is given", table.name()));
    }
    let shares_entries = panel.entries.len() == 1;
    for meters in sites {
        let id = meters[0].site.clone();
        let place = || format!("{}, site {id:?}", table.name());
        let mut present = Vec::new();
        for series in meters {
            present.push(PresentReadings::of(&series, &panel.entries[series.entries], &clock).with_context(place)?);
            if !shares_entries {
                panel.entries[series.entries] = Vec::new();
            }
        }
        present.retain(|meter| !meter.values.is_empty());
        match &present[..] {
            [only] if conventions.is_regular_kw(only) => take(conventions.as_it_is(id, present.remove(0)))?,
            meters => take(conventions.sum(id.clone(), meters, capacity_kw(&id)).with_context(place)?)?,
        }
    }
    Ok(())
}

impl PresentReadings {
    fn of(series: &Series, entries: &[Entry], clock: &Clock) -> Result<Self> {
        let mut readings: Vec<(Entry, f64)> = entries.iter().copied().zip(series.values.iter().copied()).collect();
        readings.retain(|(_, value)| !value.is_nan());
        readings.sort_by_key(|(entry, _)| entry.unix_ms);
        for [(one, first), (other, second)] in readings.array_windows() {
            if one.unix_ms == other.unix_ms && first != second {
                bail!(metering::disagreement(clock, [one.line.into(), other.line.into()], [*first, *second]));
            }
        }
        readings.dedup_by_key(|(entry, _)| entry.unix_ms);
        let (entries, values): (Vec<Entry>, _) = readings.into_iter().unzip();
        Ok(Self { times_ms: entries.iter().map(|entry| entry.unix_ms).collect(), entries, values, unit: series.unit })
    }

    fn span_ms(&self) -> (i64, i64) {
        (self.times_ms[0], self.times_ms[self.times_ms.len() - 1])
    }
}

impl<'a> Conventions<'a> {
    fn settle(panel: &Panel, table: &Table, clock: &Clock, options: &'a MeterOptions) -> Result<Self> {
        let longest = panel.entries.iter().max_by_key(|entries| entries.len()).map_or(&[][..], Vec::as_slice);
        let times_ms: Vec<i64> = longest.iter().map(|entry| entry.unix_ms).collect();
        let Some(spacing_ms) = resample::usual_interval_ms(&times_ms)? else {
            bail!("{} has readings at only one time, so their interval is unknown", table.name());
        };
        let Some(interval_ms) = whole_minutes(spacing_ms) else {
            bail!(
                "{} has a reading every {}; load must be hourly or finer",
                table.name(),
                metering::duration_text(spacing_ms)
            );
        };
        let walls_ms = || longest.iter().map(|entry| entry.wall_ms());
        let span_ms = walls_ms().min().zip(walls_ms().max()).unwrap_or_default();
        let stamp = panel.stamp.unwrap_or_else(|| options.stamp(table, clock, span_ms, interval_ms));

        // Pooled, since a dead or a steady meter shows no trend of its own.
        let mut trends: Vec<(Option<Unit>, Trend)> = Vec::new();
        for series in &panel.series {
            let at = trends.iter().position(|(unit, _)| *unit == series.unit).unwrap_or_else(|| {
                trends.push((series.unit, Trend::default()));
                trends.len() - 1
            });
            for ([one, other], &[first, second]) in
                panel.entries[series.entries].array_windows().zip(series.values.array_windows())
            {
                let (before, after) = if one.unix_ms < other.unix_ms { (first, second) } else { (second, first) };
                trends[at].1.count(before, after);
            }
        }
        let what = format!("{}: the load", table.name());
        let quantities = trends.into_iter().map(|(unit, trend)| Ok((unit, options.quantity(&what, unit, trend)?)));
        Ok(Self { options, quantities: quantities.collect::<Result<_>>()?, stamp, interval_ms })
    }

    fn meaning(&self, stated: Option<Unit>, interval_ms: i64) -> (Unit, resample::Options) {
        let &(_, quantity) = self.quantities.iter().find(|(unit, _)| *unit == stated).expect("every unit was settled");
        let unit = stated.unwrap_or(if quantity == Quantity::Power { KILOWATT } else { KILOWATT_HOUR });
        (unit, self.options.resampling(quantity, self.stamp, interval_ms))
    }

    fn describe(&self) -> String {
        let meanings = self.quantities.iter().map(|&(unit, _)| self.meaning(unit, self.interval_ms));
        let meanings: Vec<String> = meanings.map(|(unit, options)| metering::describe(unit, &options)).collect();
        format!("{}, every {}", meanings.join(" and "), metering::duration_text(self.interval_ms))
    }

    /// A meter's own spacing, and the interval of the grid that suits it.
    fn intervals_ms(&self, meter: &PresentReadings) -> Result<(i64, i64)> {
        let own = resample::usual_interval_ms(&meter.times_ms)?
            .filter(|_| meter.values.len() >= READINGS_TO_TELL_AN_INTERVAL);
        Ok(own
            .and_then(|own_ms| Some((own_ms, whole_minutes(own_ms)?)))
            .unwrap_or((self.interval_ms, self.interval_ms)))
    }

    /// Whether resampling would change nothing, as in most files.
    fn is_regular_kw(&self, meter: &PresentReadings) -> bool {
        self.meaning(meter.unit, self.interval_ms).0 == KILOWATT
            && self.stamp == Stamp::Start
            && meter.entries[0].wall_ms() % self.interval_ms == 0
            && meter.times_ms.array_windows().all(|[earlier, later]| later - earlier == self.interval_ms)
    }

    fn as_it_is(&self, id: String, meter: PresentReadings) -> SiteLoad {
        let utc_offsets_s = meter.entries.iter().map(|entry| entry.offset_s).collect();
        let (interval_ms, impossible) = (self.interval_ms, Impossible::default());
        SiteLoad { id, times_ms: meter.times_ms, utc_offsets_s, kw: meter.values, interval_ms, impossible }
    }

    fn sum(&self, id: String, meters: &[PresentReadings], capacity_kw: Option<f64>) -> Result<SiteLoad> {
        let intervals = meters.iter().map(|meter| self.intervals_ms(meter)).collect::<Result<Vec<_>>>()?;
        let interval_ms = intervals.iter().map(|&(_, grid_ms)| grid_ms).max().unwrap_or(self.interval_ms);
        let mut entries: Vec<Entry> = meters.iter().flat_map(|meter| &meter.entries).copied().collect();
        entries.sort_by_key(|entry| entry.unix_ms);
        let mut impossible = Impossible::default();
        let Some(grid) = self.grid(&entries, interval_ms, meters)? else {
            let (times_ms, utc_offsets_s, kw) = Default::default();
            return Ok(SiteLoad { id, times_ms, utc_offsets_s, kw, interval_ms, impossible });
        };
        let times_ms: Vec<i64> = (0..grid.len).map(|cell| grid.time_ms(cell)).collect();

        let (mut kw, mut is_metered) = (vec![0.0; grid.len], vec![false; grid.len]);
        for (meter, &(own_ms, _)) in meters.iter().zip(&intervals) {
            let (unit, mut options) = self.meaning(meter.unit, own_ms);
            let scale = unit.scale / KILOWATT.scale;
            options.rating = capacity_kw.map(|kw| kw / scale);
            // A reading that keeps a cell to itself is judged later, by the days up to its own. Only its conversion to
            // kW could hide a code.
            let is_on_grid = own_ms == interval_ms && meter.entries.iter().all(|entry| entry.wall_ms() % own_ms == 0);
            if meters.len() == 1 && is_on_grid && options.quantity != Quantity::Register {
                options.rating = Some(f64::INFINITY);
                options.keep_readings |= scale == 1.0 && (options.quantity == Quantity::Power || own_ms == HOUR_MS);
            }
            let mut power = vec![0.0; grid.len];
            let found = resample::resample_into(
                &meter.times_ms,
                &meter.values,
                grid.start_ms,
                interval_ms,
                &options,
                &mut power,
            )?;
            impossible = impossible.and(found);
            // A meter that falls silent leaves the sum unknown, or it would pass for a cut. One that was replaced does
            // not.
            let (first_ms, last_ms) = meter.span_ms();
            let takes_over =
                |other: &PresentReadings| other.span_ms().0 > first_ms && (other.span_ms().0 - last_ms).abs() <= DAY_MS;
            let retired_ms = if meters.iter().any(takes_over) { last_ms } else { i64::MAX };
            for (cell, power) in power.into_iter().enumerate() {
                let in_service = times_ms[cell] + interval_ms > first_ms && times_ms[cell] < retired_ms;
                if in_service || !power.is_nan() {
                    kw[cell] += metering::rescale(power, scale);
                    is_metered[cell] = true;
                }
            }
        }
        kw.iter_mut().zip(is_metered).filter(|(_, is_metered)| !is_metered).for_each(|(kw, _)| *kw = f64::NAN);

        let mut latest = 0;
        let utc_offsets_s = times_ms.iter().map(|&time_ms| {
            while entries.get(latest + 1).is_some_and(|next| next.unix_ms < time_ms + interval_ms / 2) {
                latest += 1;
            }
            entries[latest].offset_s
        });
        Ok(SiteLoad { id, utc_offsets_s: utc_offsets_s.collect(), times_ms, kw, interval_ms, impossible })
    }

    /// The intervals of the local clock that a site's sorted readings cover.
    fn grid(&self, entries: &[Entry], period_ms: i64, meters: &[PresentReadings]) -> Result<Option<Grid>> {
        let (Some(first), Some(last)) = (entries.first(), entries.last()) else { return Ok(None) };
        let stray = metering::is_stray_grid((last.unix_ms - first.unix_ms) / period_ms, entries.len());
        ensure!(
            !stray,
            "lines {} and {} lie far further apart in time than its readings reach; is one wrong?",
            first.line,
            last.line
        );
        let (_, options) = self.meaning(meters[0].unit, self.intervals_ms(&meters[0])?.0);
        let Grid { start_ms, .. } = Grid::covering(&[first.unix_ms], period_ms, &options)?;
        // To the nearest interval, since a meter's clock may run a few seconds early or late.
        let past_ms =
            (start_ms + i64::from(first.offset_s) * 1000 + period_ms / 2).rem_euclid(period_ms) - period_ms / 2;
        let start_ms = start_ms - past_ms;
        let at_start = options.stamp == Stamp::Start && options.quantity != Quantity::Register;
        let end_ms = last.unix_ms + if at_start { options.interval_ms.unwrap_or(period_ms) } else { 0 };
        let len = gridlens::base::limits::GRID_SAMPLES.check((end_ms - start_ms + period_ms / 2).max(0) / period_ms)?;
        Ok(Some(Grid { start_ms, period_ms, len }))
    }
}

/// The interval that divides an hour and is no finer than `spacing_ms`, give or take a clock's jitter.
fn whole_minutes(spacing_ms: i64) -> Option<i64> {
    let minutes = [1, 2, 3, 5, 10, 15, 20, 30, 60].into_iter();
    minutes.map(|minutes| minutes * MINUTE_MS).find(|&ms| spacing_ms <= ms + ms / 10)
}
