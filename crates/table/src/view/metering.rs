//! What a meter's numbers mean: their unit, whether they are power, energy or a register, and what their times mark.

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use gridlens::base::resample::{self, Quantity, Stamp};
use jiff::SignedDuration;

use crate::cell::datetime::DAY_MS;
use crate::cell::units::Unit;
use crate::layout::clock::Clock;
use crate::layout::names;
use crate::layout::options::TableOptions;
use crate::layout::reader::Table;

/// A grid this much longer than its readings comes from a stray time, such as a clock reset to 1970.
const MOST_CELLS_PER_READING: usize = 200;
const SMALL_GRID_CELLS: usize = 1 << 17;

/// How to read a table of meter readings.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None)]
pub struct MeterOptions {
    #[command(flatten)]
    pub table: TableOptions,

    /// Column that holds the mains, or the sites' load
    #[arg(long, value_name = "NAME")]
    pub power_column: Option<String>,

    /// Unit of the columns whose header gives none: W, kW, MW, Wh, kWh or MWh
    #[arg(long, value_parser = unit)]
    pub unit: Option<Unit>,

    /// What a reading measures
    #[arg(long, value_name = "KIND")]
    pub reading: Option<Reading>,

    /// Which end of its interval a reading's time marks
    #[arg(long, value_name = "END")]
    pub stamp: Option<StampedAt>,

    /// Longest time for which a reading holds, such as 15m [default: 5m, or 1.5 intervals]
    #[arg(long, value_name = "DURATION", value_parser = duration_ms)]
    pub longest_gap: Option<i64>,

    /// Take error codes such as 65535, and spikes, for real readings
    #[arg(long)]
    pub keep_readings: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Reading {
    Power,
    Energy,
    Register,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum StampedAt {
    Start,
    End,
}

fn unit(name: &str) -> Result<Unit, &'static str> {
    Unit::named(name).ok_or("give W, kW, MW, Wh, kWh or MWh")
}

/// Reads an option such as `60s`, `15m`, `1h` or a bare number of seconds, as milliseconds.
pub fn duration_ms(text: &str) -> Result<i64> {
    let with_unit = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.to_owned() };
    let Ok(duration) = with_unit.parse::<SignedDuration>() else {
        bail!("give a duration such as 500ms, 60s, 15m or 1h")
    };
    let ms = duration.as_millis().try_into()?;
    resample::check_period(ms)?;
    Ok(ms)
}

/// A duration as [`duration_ms`] reads it: `4s`, `15m`, `1h 30m`.
pub fn duration_text(ms: i64) -> String {
    format!("{:#}", SignedDuration::from_millis(ms))
}

/// How often readings rose and fell from one time to the next. A register falls only when it is reset.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trend {
    rises: u64,
    falls: u64,
}

impl Trend {
    /// Counts a step, unless either end is NaN.
    pub fn count(&mut self, before: f64, after: f64) {
        self.rises += u64::from(after > before);
        self.falls += u64::from(after < before);
    }

    /// Whether there were too few steps to judge by.
    pub fn is_faint(self) -> bool {
        self.rises + self.falls < 20
    }
}

impl MeterOptions {
    /// What the readings of `what` measure. `stated` is their unit, if the file or `--unit` gives one.
    pub(super) fn quantity(&self, what: &str, stated: Option<Unit>, trend: Trend) -> Result<Quantity> {
        let Trend { rises, falls } = trend;
        if let (Some(reading), Some(unit)) = (self.reading, stated) {
            let fits = unit.is_energy == (reading != Reading::Power);
            ensure!(fits, "{what} is in {}, which contradicts --reading", unit.symbol);
        }
        Ok(match (self.reading, stated) {
            (Some(Reading::Power), _) => Quantity::Power,
            (Some(Reading::Energy), _) => Quantity::Energy,
            (Some(Reading::Register), _) => Quantity::Register,
            (None, None) if rises >= 50 && falls * 100 < rises => bail!(
                "{what} only rises, as a register does; give its unit, such as --unit kWh, or else --reading power"
            ),
            (None, None | Some(Unit { is_energy: false, .. })) => Quantity::Power,
            (None, Some(_)) if falls * 2 >= rises => Quantity::Energy,
            (None, Some(_)) if rises >= 3 && falls * 10 <= rises => Quantity::Register,
            (None, Some(_)) => bail!(
                "{what} may be energy per interval or a running register; give --reading energy or --reading register"
            ),
        })
    }

    /// Which end the times mark, given the first and the last by the wall clock.
    pub(super) fn stamp(
        &self,
        table: &Table,
        clock: &Clock,
        (first_ms, last_ms): (i64, i64),
        interval_ms: i64,
    ) -> Stamp {
        // Times from 00:15 to 24:00 cover whole days only as the ends of their intervals.
        let whole_days = first_ms.rem_euclid(DAY_MS) == interval_ms && last_ms.rem_euclid(DAY_MS) == 0;
        let named = [Some(clock.column), clock.time_of_day].into_iter().flatten();
        let named = named.map(|at| &table.columns()[at]).any(|column| column.is_one_of(names::INTERVAL_END));
        match self.stamp {
            Some(StampedAt::End) => Stamp::End,
            None if named || whole_days => Stamp::End,
            _ => Stamp::Start,
        }
    }

    pub(super) fn resampling(&self, quantity: Quantity, stamp: Stamp, interval_ms: i64) -> resample::Options {
        let (longest_gap_ms, keep_readings) = (self.longest_gap, self.keep_readings);
        resample::Options {
            quantity,
            stamp,
            interval_ms: Some(interval_ms),
            longest_gap_ms,
            rating: None,
            keep_readings,
        }
    }
}

/// How readings were taken, for a note: `kWh per interval, stamped at the end`.
pub fn describe(unit: Unit, options: &resample::Options) -> String {
    let end = if options.stamp == Stamp::End { ", stamped at the end" } else { "" };
    match options.quantity {
        Quantity::Power => format!("power in {}{end}", unit.symbol),
        Quantity::Energy => format!("{} per interval{end}", unit.symbol),
        Quantity::Register => format!("a register in {}", unit.symbol),
    }
}

/// Changes a reading's unit without the noise by which 1.001 kW would be 1000.9999999999999 W.
#[inline]
pub fn rescale(value: f64, factor: f64) -> f64 {
    if factor == 1.0 { value } else { (value * factor * 1e9).round() / 1e9 }
}

pub fn is_stray_grid(cells: i64, readings: usize) -> bool {
    cells > SMALL_GRID_CELLS.max(readings.saturating_mul(MOST_CELLS_PER_READING)) as i64
}

/// The end of a message about two rows that give one time different values.
pub fn disagreement(clock: &Clock, lines: [u64; 2], values: [f64; 2]) -> String {
    let ([one, other], [first, second]) = (lines, values);
    let remedy = if clock.is_unplaced() { ", or give --timezone if the clocks went back then" } else { "" };
    format!("lines {one} and {other} give {first} and {second} for the same time; remove one{remedy}")
}

/// The columns whose product turns a meter's reading into the primary side's.
pub struct Multiplier {
    pub columns: Vec<usize>,
}

impl Multiplier {
    pub fn find(table: &Table) -> Result<Self> {
        let columns = match table.find(names::MULTIPLIER)? {
            Some(whole) => vec![whole],
            None => names::TRANSFORMER_RATIOS
                .iter()
                .filter_map(|names| table.find(names).transpose())
                .collect::<Result<_>>()?,
        };
        Ok(Self { columns })
    }

    /// Reads some cells of the current row, times its multiplier. A row without values needs none.
    #[inline]
    pub fn read_values(&self, table: &Table, columns: &[usize], values: &mut [f64]) -> Result<()> {
        for (value, &at) in values.iter_mut().zip(columns) {
            *value = table.value(at)?;
        }
        if !self.columns.is_empty() && values.iter().any(|value| !value.is_nan()) {
            let factor = self.read(table)?;
            values.iter_mut().for_each(|value| *value = rescale(*value, factor));
        }
        Ok(())
    }

    /// The current row's multiplier. A ratio may be written `200/5`.
    fn read(&self, table: &Table) -> Result<f64> {
        self.columns.iter().try_fold(1.0, |product, &at| {
            let ratio = match table
                .cell(at)
                .split_once(['/', ':'])
                .map(|(one, other)| [one, other].map(|n| n.trim().parse::<f64>()))
            {
                Some([Ok(primary), Ok(secondary)]) => primary / secondary,
                _ => table.value(at)?,
            };
            let sound = ratio.is_finite() && ratio > 0.0;
            if sound { Ok(product * ratio) } else { Err(table.error(at, "is not a multiplier; a direct meter's is 1")) }
        })
    }
}
