//! The load of many sites, as mean kW over regular intervals, whichever way the file lays it out.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gridlens::base::resample::{self, Grid, Quantity, Stamp};
use gridlens::base::screen::Impossible;
use gridlens::base::time::HOUR_MS;

use super::metering::{self, MeterOptions, Trend};
use super::panel::Entry;
use super::resets::Resets;
use super::sites::{Series, Sites};
use super::stretches::Stretches;
use super::sum::{Part, Sum};
use super::survey::Spacings;
use crate::cell::datetime::DAY_MS;
use crate::cell::units::{self, KILOWATT, KILOWATT_HOUR, Unit};
use crate::layout::clock::Clock;
use crate::layout::options::duration_text;
use crate::layout::reader::Table;
use crate::shape::changes::{self, Hold, Steps};
use crate::shape::keys::Keys;
use crate::shape::load::Term;
use crate::shape::{repeats, weave};
use crate::terminal::{self, count, listed, note};

const MINUTE_MS: i64 = 60_000;
/// A meter with fewer readings is taken to share the interval of the file's longest series.
const READINGS_TO_TELL_AN_INTERVAL: usize = 24;
/// The interval that a log of changes is put on, unless its times suit a longer one.
const LOG_INTERVALS_MS: [i64; 3] = [15 * MINUTE_MS, 10 * MINUTE_MS, 5 * MINUTE_MS];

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

/// What one series' readings are.
#[derive(Clone, Copy)]
struct Meaning {
    unit: Unit,
    quantity: Quantity,
    is_log: bool,
    trend: Trend,
}

/// One series' readings in order of time, without repeats. Only a log of changes keeps those that are missing.
struct Readings {
    entries: Vec<Entry>,
    values: Vec<f64>,
    term: Term,
    meaning: Meaning,
    /// The time of its first row, whether that has a reading or not.
    first_ms: i64,
}

/// What holds for the whole file.
struct Conventions<'a> {
    options: &'a MeterOptions,
    stamp: Stamp,
    interval_ms: i64,
    /// The file's last time, until which a log of changes holds.
    last_ms: i64,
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
    let mut table = Table::open_meters(path, &options.table)?;
    let clock = Clock::find(&table)?;
    let sites = Sites::read(&mut table, &clock, options)?;
    let meanings = meanings(&table, &sites, options)?;
    let conventions = Conventions::settle(&table, &clock, &sites, &meanings, options)?;
    clock.note_rows(table.name(), conventions.stamp);
    let described = conventions.describe(&meanings);
    note(format_args!("{}: {}, read as {described}", table.name(), count(sites.all.len(), "site")));
    terminal::fact("readings", || described);
    clock.tell_zone(
        &table,
        all_series(&sites).all(|series| series.entries.first().is_none_or(|first| first.offset_s == 0)),
    );

    let mut meanings = meanings.into_iter();
    for site in sites.all {
        let place = || format!("{}, site {:?}", table.name(), site.id);
        let mut meters = Vec::new();
        for parts in site.meters {
            let of = |(series, meaning)| Readings::of(series, meaning, &table, &clock, &sites.keys, &place);
            let mut parts = parts.into_iter().zip(&mut meanings).map(of).collect::<Result<Vec<_>>>()?;
            // A part that never has a reading is not in use. Export alone is no load, though.
            let had_import = parts.iter().any(|part| !part.term.is_export);
            parts.retain(|part| part.values.iter().any(|value| !value.is_nan()));
            if parts.iter().any(|part| !had_import || !part.term.is_export) {
                meters.push(parts);
            }
        }
        match &meters[..] {
            [parts] if conventions.is_regular_kw(parts) => {
                take(conventions.as_it_is(site.id, meters.remove(0).remove(0)))?
            }
            _ => take(conventions.sum(site.id.clone(), meters, capacity_kw(&site.id)).with_context(place)?)?,
        }
    }
    Ok(())
}

fn all_series(sites: &Sites) -> impl Iterator<Item = &Series> + Clone {
    sites.all.iter().flat_map(|site| site.meters.iter().flatten())
}

/// What the readings of each series are.
fn meanings(table: &Table, sites: &Sites, options: &MeterOptions) -> Result<Vec<Meaning>> {
    let has_tags = !sites.keys.tags.is_empty();
    let trend_of = |series: &Series| {
        let (mut trend, mut last) = (Trend::default(), None);
        if series.unit.is_none_or(|unit| unit.is_energy) || series.term.is_export || has_tags {
            for (entry, &value) in series.entries.iter().zip(&series.values).filter(|(_, value)| !value.is_nan()) {
                let (last_ms, before) = last.replace((entry.unix_ms, value)).unwrap_or((entry.unix_ms, value));
                if last_ms <= entry.unix_ms { trend.count(before, value) } else { trend.count(value, before) }
            }
        }
        trend
    };
    let trends: Vec<Trend> = all_series(sites).map(trend_of).collect();
    // A dead or a steady meter shows no trend of its own, so it goes by all that have its unit.
    let mut pooled: Vec<(Option<Unit>, Trend)> = Vec::new();
    for (series, &trend) in all_series(sites).zip(&trends) {
        match pooled.iter_mut().find(|(unit, _)| *unit == series.unit) {
            Some((_, all)) => *all = all.pooled(trend),
            None => pooled.push((series.unit, trend.pooled(Trend::default()))),
        }
    }
    let are_logs = changes::logs(all_series(sites).map(|series| {
        let (mut steps, mut times_ms) = (Steps::default(), Vec::new());
        times_ms.extend(series.entries.iter().filter(|_| has_tags).map(|entry| entry.unix_ms));
        times_ms.sort_unstable();
        times_ms.into_iter().for_each(|time_ms| steps.add(time_ms));
        steps.are_irregular()
    }));

    let mut meanings = Vec::new();
    for ((series, trend), is_log) in all_series(sites).zip(trends).zip(are_logs) {
        let what = format!("{}: {:?}", table.name(), series.name);
        let all = pooled.iter().find(|(unit, _)| *unit == series.unit).expect("every unit was pooled").1;
        // Without a unit, one site's register must not hide among the others' power.
        let is_own = trend.is_clear() || series.unit.is_none() && trend.mostly_rises();
        let quantity = options.quantity(&what, &series.name, series.unit, if is_own { trend } else { all })?;
        ensure!(
            !has_tags || quantity != Quantity::Power || !trend.only_rises() || options.reading.is_some(),
            "{what} only rises, as a register does; keep tags of one unit with --where, or give --reading power"
        );
        let unit = series.unit.unwrap_or(if quantity == Quantity::Power { KILOWATT } else { KILOWATT_HOUR });
        meanings.push(Meaning { unit, quantity, is_log: is_log && quantity != Quantity::Energy, trend });
    }
    let is_register = |meaning: &Meaning| meaning.quantity == Quantity::Register;
    if sites.are_guessed && meanings.iter().any(is_register) && !meanings.iter().all(is_register) {
        let names = listed(all_series(sites).map(|series| &*series.name));
        bail!(
            "{}: some of {names} are registers and some are not; name the load with --power-column, or give --site-per-column",
            table.name()
        );
    }
    weave::note_logs(
        table,
        all_series(sites).zip(&meanings).filter(|(_, meaning)| meaning.is_log).map(|(series, _)| &*series.name),
    );
    Ok(meanings)
}

impl Readings {
    fn of(
        series: Series,
        meaning: Meaning,
        table: &Table,
        clock: &Clock,
        keys: &Keys,
        place: &dyn Fn() -> String,
    ) -> Result<Self> {
        let first_ms = series.entries.iter().map(|entry| entry.unix_ms).min().unwrap_or_default();
        let mut readings: Vec<(Entry, f64)> = series.entries.iter().copied().zip(series.values).collect();
        readings.retain(|(_, value)| !value.is_nan() || meaning.is_log);
        readings.sort_by_key(|(entry, value)| (entry.unix_ms, value.is_nan()));
        for [(one, first), (other, second)] in readings.array_windows() {
            let has_moved = || [one, other].iter().any(|entry| clock.has_moved(entry.line.into(), entry.unix_ms));
            if one.unix_ms == other.unix_ms && !second.is_nan() && (first != second || has_moved()) {
                let readings = [(one.line.into(), *first), (other.line.into(), *second)];
                return Err(repeats::disagreement(table, clock, keys, &place(), one.unix_ms, readings));
            }
        }
        readings.dedup_by_key(|(entry, _)| entry.unix_ms);
        if meaning.quantity == Quantity::Register && !meaning.is_log && meaning.trend.has_falls() {
            let [mut seen, mut resets] = [Resets::default(); 2];
            readings.iter().for_each(|(entry, value)| _ = seen.join(entry.wall_ms(), *value));
            if seen.are_daily() {
                readings.iter_mut().for_each(|(entry, value)| *value = resets.join(entry.wall_ms(), *value));
            }
        }
        let (entries, values) = readings.into_iter().unzip();
        Ok(Self { entries, values, term: series.term, meaning, first_ms })
    }

    fn times_ms(&self) -> Vec<i64> {
        self.entries.iter().map(|entry| entry.unix_ms).collect()
    }

    /// Puts in the readings that the file only implies: the parts of a coarser interval, or the ends of a log's holds.
    fn complete(&mut self, options: &mut resample::Options, last_ms: i64) {
        let mut all = Vec::new();
        let readings = self.entries.iter().zip(self.values.iter().copied());
        if self.meaning.is_log {
            let mut hold = Hold::new(options.longest_gap_ms, options.quantity == Quantity::Register);
            options.longest_gap_ms = Some(hold.limit_ms);
            for (&entry, value) in readings {
                all.extend(
                    hold.before(entry.unix_ms, value).map(|(unix_ms, value)| (Entry { unix_ms, ..entry }, value)),
                );
                all.push((entry, value));
            }
            let entry = self.entries[self.entries.len() - 1];
            all.extend(hold.finish(last_ms).map(|(unix_ms, value)| (Entry { unix_ms, ..entry }, value)));
        } else {
            let mut times = Spacings::default();
            self.entries.iter().for_each(|entry| _ = times.add(entry.unix_ms));
            let Some(stretches) = Stretches::find(&times, options) else { return };
            for (&entry, value) in readings {
                let Ok(()) = stretches.cut(entry.unix_ms, value, |unix_ms, value| {
                    // A stray reading within a coarse interval has had its turn.
                    all.extend(
                        all.last()
                            .is_none_or(|(last, _): &(Entry, f64)| last.unix_ms < unix_ms)
                            .then_some((Entry { unix_ms, ..entry }, value)),
                    );
                    Ok::<(), std::convert::Infallible>(())
                });
            }
        }
        (self.entries, self.values) = all.into_iter().unzip();
    }
}

impl<'a> Conventions<'a> {
    fn settle(
        table: &Table,
        clock: &Clock,
        sites: &Sites,
        meanings: &[Meaning],
        options: &'a MeterOptions,
    ) -> Result<Self> {
        let entries = || all_series(sites).flat_map(|series| series.entries.iter());
        let last_ms = sites.last_ms;
        let clocked = all_series(sites).zip(meanings).filter(|(_, meaning)| !meaning.is_log);
        let Some((longest, _)) = clocked.max_by_key(|(series, _)| series.entries.len()) else {
            return Ok(Self { options, stamp: Stamp::Start, interval_ms: log_interval_ms(entries()), last_ms });
        };
        let times_ms: Vec<i64> = longest.entries.iter().map(|entry| entry.unix_ms).collect();
        let Some(spacing_ms) = resample::usual_interval_ms(&times_ms)? else {
            bail!("{} has readings at only one time, so their interval is unknown", table.name());
        };
        let Some(interval_ms) = whole_minutes(spacing_ms) else {
            let (time, spacing) = (table.names_of(clock.columns()), duration_text(spacing_ms));
            bail!(
                "{} has a reading every {spacing}; load must be hourly or finer (the time was read from {time})",
                table.name()
            );
        };
        // Tariffs take turns, so none of them need cover the days alone.
        let walls_ms = || {
            let all = entries().take(if sites.keys.kinds.is_empty() { 0 } else { usize::MAX });
            all.chain(longest.entries.iter()).map(|entry| entry.wall_ms())
        };
        let span_ms = walls_ms().min().zip(walls_ms().max()).unwrap_or_default();
        Ok(Self { options, stamp: options.stamp(clock, span_ms, interval_ms), interval_ms, last_ms })
    }

    fn resampling(&self, meaning: &Meaning, interval_ms: i64) -> resample::Options {
        self.options.resampling(meaning.quantity, if meaning.is_log { Stamp::Start } else { self.stamp }, interval_ms)
    }

    fn describe(&self, meanings: &[Meaning]) -> String {
        let mut distinct: Vec<&Meaning> = Vec::new();
        for meaning in meanings {
            let is_new = distinct.iter().all(|other| (other.unit, other.quantity) != (meaning.unit, meaning.quantity));
            distinct.extend(is_new.then_some(meaning));
        }
        let texts = distinct
            .iter()
            .map(|meaning| metering::describe(meaning.unit, &self.resampling(meaning, self.interval_ms)));
        format!("{}, every {}", texts.collect::<Vec<_>>().join(" and "), duration_text(self.interval_ms))
    }

    /// A series' own spacing, and the interval of the grid that suits it.
    fn intervals_ms(&self, part: &Readings) -> Result<(i64, i64)> {
        if part.meaning.is_log {
            return Ok([log_interval_ms(part.entries.iter()); 2].into());
        }
        let own = resample::usual_interval_ms(&part.times_ms())?
            .filter(|_| part.values.len() >= READINGS_TO_TELL_AN_INTERVAL);
        Ok(own
            .and_then(|own_ms| Some((own_ms, whole_minutes(own_ms)?)))
            .unwrap_or((self.interval_ms, self.interval_ms)))
    }

    /// Whether resampling would change nothing, as in most files.
    fn is_regular_kw(&self, parts: &[Readings]) -> bool {
        let [Readings { entries, term, meaning, .. }] = parts else { return false };
        meaning.unit == KILOWATT
            && !(term.is_export || meaning.is_log)
            && self.stamp == Stamp::Start
            && entries[0].wall_ms() % self.interval_ms == 0
            && entries.array_windows().all(|[earlier, later]| later.unix_ms - earlier.unix_ms == self.interval_ms)
    }

    fn as_it_is(&self, id: String, only: Readings) -> SiteLoad {
        let utc_offsets_s = only.entries.iter().map(|entry| entry.offset_s).collect();
        let (interval_ms, impossible) = (self.interval_ms, Impossible::default());
        SiteLoad { id, times_ms: only.times_ms(), utc_offsets_s, kw: only.values, interval_ms, impossible }
    }

    fn sum(&self, id: String, mut meters: Vec<Vec<Readings>>, capacity_kw: Option<f64>) -> Result<SiteLoad> {
        let (mut resamplings, mut grids_ms) = (Vec::new(), Vec::new());
        for part in meters.iter_mut().flatten() {
            let (own_ms, grid_ms) = self.intervals_ms(part)?;
            let mut options = self.resampling(&part.meaning, own_ms);
            part.complete(&mut options, self.last_ms);
            resamplings.push(options);
            grids_ms.push(grid_ms);
        }
        let interval_ms = grids_ms.into_iter().max().unwrap_or(self.interval_ms);
        let mut entries: Vec<Entry> = meters.iter().flatten().flat_map(|part| &part.entries).copied().collect();
        entries.sort_by_key(|entry| entry.unix_ms);
        let mut impossible = Impossible::default();
        let ends = || meters.iter().flatten().map(|part| span_ms(std::slice::from_ref(part))).zip(&resamplings);
        let Some(((_, first), (_, last))) =
            ends().min_by_key(|(span, _)| span.0).zip(ends().max_by_key(|(span, _)| span.1))
        else {
            let (times_ms, utc_offsets_s, kw) = Default::default();
            return Ok(SiteLoad { id, times_ms, utc_offsets_s, kw, interval_ms, impossible });
        };
        let grid = grid(&entries, interval_ms, [first, last])?;
        let times_ms: Vec<i64> = (0..grid.len).map(|cell| grid.time_ms(cell)).collect();

        let spans_ms: Vec<(i64, i64)> = meters.iter().map(|parts| span_ms(parts)).collect();
        let (is_alone, mut resamplings) = (resamplings.len() == 1, resamplings.iter().copied());
        let (mut kw, mut is_metered) = (vec![0.0; grid.len], vec![false; grid.len]);
        for (parts, &(first_ms, last_ms)) in meters.iter().zip(&spans_ms) {
            let (mut powers, mut described) = (Vec::new(), Vec::new());
            for (part, options) in parts.iter().zip(&mut resamplings) {
                let (power, found) = in_kw(part, options, grid, capacity_kw, is_alone)?;
                impossible = impossible.and(found);
                described.push(Part {
                    term: &part.term,
                    trend: part.meaning.trend,
                    is_register: options.quantity == Quantity::Register,
                    first_ms: part.first_ms - interval_ms * i64::from(options.stamp == Stamp::End),
                    coverage: power.iter().filter(|power| !power.is_nan()).count() as f64 * interval_ms as f64
                        / (last_ms - first_ms + interval_ms) as f64,
                });
                powers.push(power);
            }
            // A meter that falls silent leaves the sum unknown, or it would pass for a cut. One that was replaced does
            // not.
            let takes_over = |&(other_ms, _): &(i64, i64)| other_ms > first_ms && (other_ms - last_ms).abs() <= DAY_MS;
            let (sum, retired_ms) =
                (Sum::new(&described), if spans_ms.iter().any(takes_over) { last_ms } else { i64::MAX });
            for (cell, &time_ms) in times_ms.iter().enumerate() {
                let power = sum.at(time_ms, |part| powers[part][cell]);
                if time_ms + interval_ms > first_ms && time_ms < retired_ms || !power.is_nan() {
                    kw[cell] += power;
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
}

/// The first time and the last of a meter's parts.
fn span_ms(parts: &[Readings]) -> (i64, i64) {
    let ends = parts.iter().map(|part| (part.entries[0].unix_ms, part.entries[part.entries.len() - 1].unix_ms));
    ends.fold((i64::MAX, i64::MIN), |(first, last), (from, to)| (first.min(from), last.max(to)))
}

/// One part's kW in each cell of the grid. Each day's readings are screened by the days up to it.
fn in_kw(
    part: &Readings,
    mut options: resample::Options,
    grid: Grid,
    capacity_kw: Option<f64>,
    is_alone: bool,
) -> Result<(Vec<f64>, Impossible)> {
    let (scale, own_ms) = (part.meaning.unit.scale / KILOWATT.scale, options.interval_ms.unwrap_or(grid.period_ms));
    options.rating = capacity_kw.map(|kw| kw / scale);
    // A reading that keeps a cell to itself is judged later, by the panel. Only its conversion to kW could hide a code.
    let is_on_grid = own_ms == grid.period_ms && part.entries.iter().all(|entry| entry.wall_ms() % own_ms == 0);
    if is_alone && is_on_grid && options.quantity != Quantity::Register && !part.meaning.is_log {
        options.rating = Some(f64::INFINITY);
        options.keep_readings |= scale == 1.0 && (options.quantity == Quantity::Power || own_ms == HOUR_MS);
    }
    let ends_day = i64::from(options.stamp == Stamp::End || options.quantity == Quantity::Register);
    let days: Vec<i32> =
        part.entries.iter().map(|entry| (entry.wall_ms() - ends_day).div_euclid(DAY_MS) as i32).collect();
    let (mut power, impossible) = resample::resample_by_days(&part.times_ms(), &part.values, &days, grid, &options)?;
    power.iter_mut().for_each(|power| *power = units::rescale(*power, scale));
    Ok((power, impossible))
}

/// The intervals of the local clock that a site's sorted readings cover. The options are those of the first and the last.
fn grid(entries: &[Entry], period_ms: i64, [options, at_end]: [&resample::Options; 2]) -> Result<Grid> {
    let (first, last) = (entries[0], entries[entries.len() - 1]);
    let stray = metering::is_stray_grid(
        (last.unix_ms - first.unix_ms) / period_ms.max(options.longest_gap_ms.unwrap_or(0) / 100),
        entries.len(),
    );
    ensure!(
        !stray,
        "lines {} and {} lie far further apart in time than its readings reach; is one wrong?",
        first.line,
        last.line
    );
    let Grid { start_ms, .. } = Grid::covering(&[first.unix_ms], period_ms, options)?;
    // To the nearest interval, since a meter's clock may run a few seconds early or late.
    let past_ms = (start_ms + i64::from(first.offset_s) * 1000 + period_ms / 2).rem_euclid(period_ms) - period_ms / 2;
    let start_ms = start_ms - past_ms;
    let at_start = at_end.stamp == Stamp::Start && at_end.quantity != Quantity::Register;
    let end_ms = last.unix_ms + if at_start { at_end.interval_ms.unwrap_or(period_ms) } else { 0 };
    let len = gridlens::base::limits::GRID_SAMPLES.check((end_ms - start_ms + period_ms / 2).max(0) / period_ms)?;
    Ok(Grid { start_ms, period_ms, len })
}

/// The longest interval on which all of a log's changes fall, or else the shortest.
fn log_interval_ms<'a>(entries: impl Iterator<Item = &'a Entry> + Clone) -> i64 {
    let fits = |interval_ms: &i64| entries.clone().all(|entry| entry.wall_ms() % interval_ms == 0);
    LOG_INTERVALS_MS.into_iter().find(fits).unwrap_or(LOG_INTERVALS_MS[2])
}

/// The interval that divides an hour and is no finer than `spacing_ms`, give or take a clock's jitter.
fn whole_minutes(spacing_ms: i64) -> Option<i64> {
    let minutes = [1, 2, 3, 5, 10, 15, 20, 30, 60].into_iter();
    minutes.map(|minutes| minutes * MINUTE_MS).find(|&ms| spacing_ms <= ms + ms / 10)
}
