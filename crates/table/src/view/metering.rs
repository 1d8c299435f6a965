//! What a meter's numbers mean: their unit, whether they are power, energy or a register, and what their times mark.

use anyhow::{Error, Result, anyhow, bail, ensure};
use clap::{Args, ValueEnum};
use gridlens::base::resample::{self, Quantity, Stamp};

use crate::cell::number;
use crate::cell::units::{KILOWATT_HOUR, Unit};
use crate::cell::words::{Flow, Meaning, Words};
use crate::layout::clock::Clock;
use crate::layout::column::{Column, Kind};
use crate::layout::options::TableOptions;
use crate::layout::reader::Table;
use crate::shape::keys::Keys;
use crate::shape::load::Term;
use crate::shape::multiplier::Multiplier;
use crate::shape::repeats;

/// A grid this much longer than its readings comes from a stray time, such as a clock reset to 1970.
const MOST_CELLS_PER_READING: usize = 200;
const SMALL_GRID_CELLS: usize = 1 << 17;

/// How to read a table of meter readings.
#[derive(Args, Clone, Debug, Default)]
#[command(about = None)]
pub struct MeterOptions {
    #[command(flatten)]
    pub table: TableOptions,

    /// Column or tag that holds the mains, or the sites' load; several are summed
    #[arg(long, value_name = "NAME")]
    pub power_column: Vec<String>,

    /// Column or tag that is subtracted from those of --power-column; may be repeated
    #[arg(long, value_name = "NAME", requires = "power_column")]
    pub export_column: Vec<String>,

    /// Column that names each row's site
    #[arg(long, value_name = "NAME")]
    pub site_column: Option<String>,

    /// Take each column of numbers for a site, whatever it is called
    #[arg(long, conflicts_with_all = ["power_column", "site_column"])]
    pub site_per_column: bool,

    /// Unit of the columns whose header gives none: W, kW, MW, Wh, kWh or MWh
    #[arg(long, value_parser = unit)]
    pub unit: Option<Unit>,

    /// Number by which every reading is multiplied; 1 if the file's own multiplier is applied already
    #[arg(long, value_name = "FACTOR", value_parser = multiplier)]
    pub multiplier: Option<f64>,

    /// Read the file as load, though its titles call it an export
    #[arg(long)]
    pub as_load: bool,

    /// What a reading measures
    #[arg(long, value_name = "KIND")]
    pub reading: Option<Reading>,

    /// Which end of its interval a reading's time marks
    #[arg(long, value_name = "END")]
    pub stamp: Option<StampedAt>,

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

fn multiplier(text: &str) -> Result<f64, &'static str> {
    number::ratio(text).ok_or("give a number above 0, or a ratio such as 200/5")
}

/// How a channel's readings move from one time to the next. A register falls only when it is reset.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trend {
    rises: u64,
    falls: u64,
    zeros: u64,
    /// The sum of the readings, of the sizes of their steps, and of the steps with their signs.
    total: f64,
    travel: f64,
    drift: f64,
    /// The furthest that the drift has been from zero.
    reach: f64,
}

impl Trend {
    /// Counts a step to a reading that is present. The first is a step from itself.
    #[inline]
    pub fn count(&mut self, before: f64, after: f64) {
        self.rises += u64::from(after > before);
        self.falls += u64::from(after < before);
        self.zeros += u64::from(after == 0.0);
        self.total += after;
        self.travel += (after - before).abs();
        self.drift += after - before;
        self.reach = if self.drift.abs() > self.reach { self.drift.abs() } else { self.reach };
    }

    /// The rises and falls of two channels together.
    #[must_use]
    pub fn pooled(self, other: Self) -> Self {
        Self { rises: self.rises + other.rises, falls: self.falls + other.falls, ..Self::default() }
    }

    /// Whether there were too few steps to judge by.
    pub fn is_faint(self) -> bool {
        self.rises + self.falls < 20
    }

    /// Whether its own steps show what it is, whatever other channels do.
    pub fn is_clear(self) -> bool {
        self.only_rises() || self.falls >= 10 && self.falls * 2 >= self.rises
    }

    pub fn only_rises(self) -> bool {
        self.rises >= 50 && self.falls * 100 < self.rises
    }

    /// Whether it falls as seldom as a register that is reset each day, or is short.
    pub fn mostly_rises(self) -> bool {
        !self.is_faint() && self.falls * 10 <= self.rises
    }

    /// Whether it wanders far in steps that are small beside its level, as a register does that counts both ways.
    fn creeps(self) -> bool {
        let n_steps = (self.rises + self.falls) as f64;
        n_steps >= 50.0 && self.travel * 100.0 < self.total.abs() && self.reach * n_steps > 20.0 * self.travel
    }

    /// The sum of the readings.
    pub fn total(self) -> f64 {
        self.total
    }

    pub fn has_falls(self) -> bool {
        self.falls > 0
    }

    pub fn has_zeros(self) -> bool {
        self.zeros > 0
    }

    pub fn is_negative(self) -> bool {
        self.total < 0.0
    }
}

impl MeterOptions {
    /// What the readings of `what`, under the heading `name`, measure. `stated` is their unit, if anything gives one.
    pub(super) fn quantity(&self, what: &str, name: &str, stated: Option<Unit>, trend: Trend) -> Result<Quantity> {
        let Trend { rises, falls, .. } = trend;
        if let (Some(reading), Some(unit)) = (self.reading, stated) {
            let fits = unit.is_energy == (reading != Reading::Power);
            ensure!(fits, "{what} is in {}, which contradicts --reading", unit.symbol);
        }
        Ok(match (self.reading, stated) {
            (Some(Reading::Power), _) => Quantity::Power,
            (Some(Reading::Energy), _) => Quantity::Energy,
            (Some(Reading::Register), _) => Quantity::Register,
            (None, None) if trend.only_rises() => bail!(
                "{what} only rises, as a register does; give its unit, such as --unit kWh, or else --reading power"
            ),
            (None, None) if trend.mostly_rises() && is_bare_value(name) => bail!(
                "{what} hardly ever falls, like a register; give its unit, such as --unit kWh, or else --reading power"
            ),
            (None, None | Some(Unit { is_energy: false, .. })) => Quantity::Power,
            (None, Some(_)) if falls * 2 >= rises && !trend.creeps() => Quantity::Energy,
            (None, Some(_)) if rises >= 3 && falls * 10 <= rises => Quantity::Register,
            (None, Some(_)) => bail!(
                "{what} may be energy per interval or a running register; give --reading energy or --reading register"
            ),
        })
    }

    /// Gives the table the user's multiplier, and refuses it if what stands above or beside its readings leaves a doubt.
    pub(super) fn prepare(&self, table: &mut Table, clock: &Clock, keys: &Keys) -> Result<()> {
        table.multiplier = self.multiplier.unwrap_or(1.0);
        let (table, details) = (&*table, &table.layout.details);
        if let (Some(stated), None) = (&details.multiplier, self.multiplier) {
            ensure!(
                !Multiplier::find(table)?.is_none(),
                "{}: the titles give a multiplier of {stated}; give --multiplier 1 if the readings have it applied, or else --multiplier with the whole factor",
                table.name()
            );
        }
        if let Some(words) = details.export.as_ref().filter(|_| !self.as_load && self.power_column.is_empty()) {
            let has_direction = |column: &Column| matches!(column.flow(), Flow::Import | Flow::Export | Flow::Net);
            ensure!(
                !keys.kinds.is_empty()
                    || table.columns().iter().any(|column| column.kind == Kind::Number && has_direction(column)),
                "{}: the titles say {words:?}, so the readings may be what the site gave to the grid; use the file of its import, or give --as-load",
                table.name()
            );
        }
        clock.check_offsets(table)?;
        repeats::check_phases(table, clock, keys)
    }

    /// Which end the times mark, given the first and the last by the local clock.
    pub(super) fn stamp(&self, clock: &Clock, span_ms: (i64, i64), interval_ms: i64) -> Stamp {
        match self.stamp {
            Some(StampedAt::End) => Stamp::End,
            Some(StampedAt::Start) => Stamp::Start,
            None => clock.stamp(span_ms, interval_ms).unwrap_or_default(),
        }
    }

    /// The columns that the user named for the load, unless a name is none of the table's and so may be a tag's.
    pub(super) fn named_columns(&self, table: &Table) -> Result<Option<Vec<Term>>> {
        let mut terms: Vec<Term> = Vec::new();
        for (name, is_export) in self.load_names() {
            let Some(at) = table.find(&[name])? else { return Ok(None) };
            ensure!(terms.iter().all(|term| term.at != at), "{}: column {name:?} is named twice", table.name());
            terms.push(Term::of(at, is_export));
        }
        Ok(Some(terms))
    }

    /// What the user named for the load, each with whether it is subtracted.
    pub(super) fn load_names(&self) -> impl Iterator<Item = (&str, bool)> {
        let named = self.power_column.iter().map(|name| (name.as_str(), false));
        named.chain(self.export_column.iter().map(|name| (name.as_str(), true)))
    }

    /// The unit of readings that stand under these headings, the nearest first, if anything states or implies it.
    pub(super) fn unit_under(&self, table: &Table, headings: &[&Column]) -> Result<Option<Unit>> {
        if let Some(heading) = headings.iter().find(|heading| heading.has_other_unit() || heading.metered().1.is_some())
        {
            let unit = heading.unit.as_deref().map_or("a unit".to_owned(), str::to_owned);
            ensure!(
                !heading.has_other_unit(),
                "{}: {:?} is in {unit}, which is neither power nor energy",
                table.name(),
                heading.name
            );
            return Ok(heading.metered().1);
        }
        let details = &table.layout.details;
        if let (None, None, Some(other)) = (self.unit, details.unit(), &details.keyed_unit) {
            bail!("{}: the readings are in {other}, which is neither power nor energy", table.name());
        }
        let is_unsure = |heading: &&&Column| {
            let is_open = match details.unit() {
                None => heading.flow() == Flow::Load && !says_power(heading),
                // A total in kWh may stand over readings of power.
                Some(_) => details.keyed_unit.is_none() && details.gives_only_figures && says_power(heading),
            };
            heading.words.has(&[Meaning::UnsureUnit]) || details.mentions_units && is_open
        };
        if let Some(heading) = headings.iter().find(is_unsure).filter(|_| self.unit.is_none()) {
            return Err(unit_in_doubt(table, heading));
        }
        let means_energy = |heading: &&Column| {
            let words = &heading.words;
            // Monitors that meter each phase count in Wh as often as in kWh.
            let is_unsure = words.has(&[Meaning::Power, Meaning::Demand, Meaning::Phase]) || !words.stem().is_empty();
            words.has(&[Meaning::Use, Meaning::Energy]) && !is_unsure && self.reading != Some(Reading::Power)
        };
        let implied = headings.iter().any(means_energy).then_some(KILOWATT_HOUR);
        // A title may mention the size of the connection.
        let titled = details.unit().filter(|unit| details.keyed_unit.is_some() || unit.is_energy || implied.is_none());
        Ok(self.unit.or(titled).or(implied))
    }

    pub(super) fn resampling(&self, quantity: Quantity, stamp: Stamp, interval_ms: i64) -> resample::Options {
        let (longest_gap_ms, keep_readings) = (self.table.longest_gap, self.keep_readings);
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

/// The error for a heading whose unit cannot be taken at its word.
pub fn unit_in_doubt(table: &Table, heading: &Column) -> Error {
    anyhow!(
        "{}: the unit of {:?} is in doubt; give it, such as --unit kWh, with --multiplier if the readings must be scaled to it",
        table.name(),
        heading.name
    )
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

/// Whether readings with no unit under these headings may as well be energy as power, so that no default will do.
pub fn needs_unit(headings: &[&Column]) -> bool {
    let is_doubtful = |heading: &&Column| {
        let is_directed = matches!(heading.flow(), Flow::Import | Flow::Export | Flow::Net | Flow::Use);
        is_directed
            || heading.words.has(&[Meaning::Use])
            || heading.flow() == Flow::Load && heading.words.has(&[Meaning::Amount, Meaning::Electricity])
    };
    !headings.iter().copied().any(says_power) && headings.iter().any(is_doubtful)
}

/// Whether a name such as `reading` or `Meter value` says nothing of what was read.
fn is_bare_value(name: &str) -> bool {
    Words::of(name).is(&[Meaning::Value], &[Meaning::Meter, Meaning::Total])
}

pub fn says_power(heading: &Column) -> bool {
    heading.words.has(&[Meaning::Power, Meaning::Demand, Meaning::Mains])
}

/// How parts make up a load, for a note: `Import T1 + Import T2 - Export`.
pub fn sum_text<'a>(parts: impl Iterator<Item = (&'a str, &'a Term)>) -> String {
    let signed = parts.map(|(name, term)| format!(" {} {name}", if term.is_export { '-' } else { '+' }));
    signed.collect::<String>().trim_start_matches(" +").trim_start().to_owned()
}

pub fn is_stray_grid(cells: i64, readings: usize) -> bool {
    cells > SMALL_GRID_CELLS.max(readings.saturating_mul(MOST_CELLS_PER_READING)) as i64
}
