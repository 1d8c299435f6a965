//! The columns that say whose reading a row holds, of what, in which unit, and whether it is good.

use std::collections::HashSet;

use anyhow::Result;

use crate::cell::units;
use crate::cell::words::{Flow, Meaning, Words};
use crate::layout::clock::Clock;
use crate::layout::column::{Column, Kind};
use crate::layout::names;
use crate::layout::quality::{Quality, Tally};
use crate::layout::reader::Table;

/// What historians call the column of tags, in the form of [`names::key`].
const TAG: [&str; 12] = [
    "tag",
    "tagname",
    "tagpath",
    "tagid",
    "entityid",
    "statisticid",
    "field",
    "varname",
    "variable",
    "pointname",
    "signal",
    "位号",
];
/// A column with one of these words in its name gives kinds, even if they hold unknown words.
const KIND: [&str; 11] =
    ["type", "typ", "tipo", "kind", "register", "direction", "richtung", "channel", "obis", "flow", "role"];

#[derive(Default)]
pub struct Keys {
    pub site: Option<usize>,
    pub meter: Option<usize>,
    pub tags: Vec<usize>,
    /// Columns whose cells each speak of import, export or something that is no load.
    pub kinds: Vec<usize>,
    pub units: Vec<usize>,
    /// The column of a tag's value.
    pub value: Option<usize>,
}

impl Keys {
    /// The keys of a table of features, which has only tags and what goes with them.
    pub fn of_tags(table: &Table, clock: &Clock) -> Result<Self> {
        let mut keys = Self { units: unit_columns(table), ..Self::default() };
        keys.site = table.find(names::SITE).ok().flatten().filter(|&at| names_rows(table, clock, at));
        keys.find_tags(table, clock)?;
        Ok(keys)
    }

    /// The keys of a table of meters. `site` and `load` are the columns that the user named.
    pub fn of_meters(table: &Table, clock: &Clock, site: Option<&str>, load: &[usize]) -> Result<Self> {
        let by_words = |fits: &dyn Fn(&Column) -> bool| {
            (0..table.columns().len()).find(|&at| fits(&table.columns()[at]) && holds_names(table, at))
        };
        let is_key = |at: &usize| !load.contains(at) && names_rows(table, clock, *at);
        let meter = table.find(names::METER)?.filter(is_key).or_else(|| {
            by_words(&|column| {
                column.words.is(&[Meaning::Meter], &[Meaning::Id])
                    && column.words.other_than(&[Meaning::Meter]).len() + 1 == column.words.iter().count()
            })
        });
        let site = match site {
            Some(name) => Some(table.column(&[name])?),
            None => (table.find(names::SITE)?.filter(is_key).or_else(|| by_words(&Column::names_a_supply)).or(meter))
                .or_else(|| by_words(&|column| column.is_one_of(&["accountnumber", "accountno", "accountid"]))),
        };
        // A file may call its supply point a meter, and name the device as well.
        let device = || {
            by_words(&|column| column.words.is(&[Meaning::Meter], &[Meaning::Id]) && column.words.has(&[Meaning::Id]))
        };
        let meter = meter.filter(|&at| Some(at) != site).or_else(device).filter(|&at| Some(at) != site);
        let mut keys = Self { site, meter, units: unit_columns(table), ..Self::default() };
        keys.find_tags(table, clock)?;
        // Beside a column of load, a tag is a remark.
        let has_load = |at: usize| {
            let column = &table.columns()[at];
            column.is_one_of(names::MAINS)
                || site.is_some() && column.metered().1.is_some() && !column.words.has(&[Meaning::Value])
        };
        if table.options.tag_column.is_none() && (0..table.columns().len()).any(has_load) {
            keys.tags.clear();
        }
        keys.value = load.first().copied().or(keys.value).filter(|_| !keys.tags.is_empty() && load.len() < 2);
        if keys.tags.is_empty() {
            keys.kinds = (0..table.columns().len())
                .filter(|&at| !keys.has(at) && !table.is_quality(at) && gives_kinds(table, at))
                .collect();
        }
        Ok(keys)
    }

    fn find_tags(&mut self, table: &Table, clock: &Clock) -> Result<()> {
        let (columns, options) = (table.columns(), &table.options);
        self.tags = match &options.tag_column {
            Some(name) => vec![table.column(&[name])?],
            None => tag_columns(table).collect(),
        };
        if self.site.is_some_and(|site| self.tags.contains(&site)) {
            self.site.take_if(|_| options.tag_column.is_some());
            self.tags.retain(|&at| Some(at) != self.site);
        }
        if self.tags.is_empty() {
            return Ok(());
        } else if let Some(name) = &options.value_column {
            self.value = Some(table.column(&[name])?);
            return Ok(());
        }
        let free: Vec<usize> = (0..columns.len())
            .filter(|&at| !self.has(at) && !clock.is_time(table, at) && !is_named_for_quality(&columns[at]))
            .collect();
        let matching =
            |fits: &dyn Fn(usize) -> bool| -> Vec<usize> { free.iter().copied().filter(|&at| fits(at)).collect() };
        let varies = |at: usize| table.layout.head.array_windows().any(|[one, other]| one.cell(at) != other.cell(at));
        let numbers = matching(&|at| columns[at].kind == Kind::Number && !names::is_identifier(&columns[at].name));
        let varying = matching(&|at| numbers.contains(&at) && varies(at));
        let candidates = [
            matching(&|at| is_named_for_value(&columns[at])),
            matching(&|at| numbers.contains(&at) && columns[at].words.has(&[Meaning::Value])),
            matching(&|at| {
                columns[at].key == "state"
                    && varying.iter().all(|&other| other == at)
                    && (columns[at].kind != Kind::Text || varying.is_empty())
            }),
            varying.clone(),
            numbers.clone(),
        ];
        self.value = candidates
            .into_iter()
            .find(|found| !found.is_empty())
            .filter(|found| found.len() == 1)
            .map(|found| found[0]);
        Ok(())
    }

    pub fn has(&self, at: usize) -> bool {
        self.columns().any(|key| key == at)
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.site.into_iter().chain(self.meter).chain(self.labels()).chain(self.units.iter().copied())
    }

    /// The columns that say what a row's reading is of.
    pub fn labels(&self) -> impl Iterator<Item = usize> {
        self.tags.iter().chain(&self.kinds).copied()
    }

    /// The column that gives the unit of column `at`. Of several, it is the next on its right.
    pub fn unit_of(&self, table: &Table, at: usize) -> Option<usize> {
        let unit = match self.units[..] {
            [only] => Some(only),
            _ => self.units.iter().copied().find(|&unit| unit > at),
        };
        unit.filter(|_| table.columns()[at].flow() != Flow::NotLoad)
    }
}

/// The columns that are named as tags are, and are always filled.
pub fn tag_columns(table: &Table) -> impl Iterator<Item = usize> {
    let is_tag = |at: &usize| {
        let column = &table.columns()[*at];
        column.is_one_of(&TAG)
            && (column.kind == Kind::Text || column.key.starts_with("tag") && holds_names(table, *at))
    };
    (0..table.columns().len()).filter(is_tag).filter(|&at| table.layout.head.iter().all(|row| !row.cell(at).is_empty()))
}

pub fn is_named_for_value(column: &Column) -> bool {
    column.words.is(&[Meaning::Value], &[])
}

pub fn is_named_for_kind(column: &Column) -> bool {
    column.words.iter().any(|word| KIND.contains(&word))
}

fn is_named_for_quality(column: &Column) -> bool {
    column.words.is(&[Meaning::Quality], &[Meaning::Value, Meaning::Id, Meaning::Meter])
        || column.is_one_of(&["valid", "isvalid", "good", "isgood"])
}

/// Whether the first cells of a column are words or whole numbers.
pub fn holds_names(table: &Table, at: usize) -> bool {
    let is_digits = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_digit());
    match table.columns()[at].kind {
        Kind::Number => table.layout.head.iter().all(|row| is_digits(row.cell(at))),
        kind => kind == Kind::Text,
    }
}

/// Whether a column with the name of a site's or a meter's can be one. An `id` may also just number the rows.
fn names_rows(table: &Table, clock: &Clock, at: usize) -> bool {
    let head = &table.layout.head;
    let is_new = |columns: &[usize]| {
        let mut seen = HashSet::new();
        head.iter().all(|row| seen.insert(columns.iter().map(|&at| row.cell(at)).collect::<Vec<_>>()))
    };
    let times: Vec<usize> = clock.columns().collect();
    let numbers_rows = table.columns()[at].key == "id" && head.len() > 8 && is_new(&[at]) && is_new(&times);
    !numbers_rows
}

fn unit_columns(table: &Table) -> Vec<usize> {
    let gives_units = |&at: &usize| {
        let column = &table.columns()[at];
        let cells = || table.layout.head.iter().map(|row| row.cell(at)).filter(|cell| !cell.is_empty());
        if column.kind > Kind::Text {
            return false;
        } else if column.words.has(&[Meaning::Unit]) && !column.words.has(&[Meaning::NotLoad])
            || column.is_one_of(&["measurement"])
        {
            // A unit may also be a machine or a flat.
            let is_unit = |cell: &str| cell.len() > 1 && units::is_known(cell) || units::is_unconverted(cell);
            return cells().any(|cell| is_unit(cell) || Words::of(cell).unit.is_some())
                || column.is_one_of(names::UNIT) && cells().next().is_none();
        }
        cells().all(units::is_known)
            && cells().any(|cell| cell.len() > 1 && units::named(cell).is_some_and(|unit| unit.symbol != "VA"))
    };
    (0..table.columns().len()).filter(gives_units).collect()
}

fn gives_kinds(table: &Table, at: usize) -> bool {
    let column = &table.columns()[at];
    if column.kind != Kind::Text || column.words.has(&[Meaning::Description]) {
        return false;
    }
    let cells: HashSet<&str> = table.layout.head.iter().map(|row| row.cell(at)).collect();
    let kinds: Vec<Words> = cells.into_iter().map(Words::of).collect();
    let is_kind = |words: &Words| match words.flow() {
        // `Light Load` describes its row, and is not what the row measures.
        Flow::Load => {
            words.unit.is_some() || words.has(&[Meaning::Power, Meaning::Electricity]) && words.stem().is_empty()
        }
        flow => flow != Flow::Unknown,
    };
    kinds.iter().all(is_kind)
        && (is_named_for_kind(column) || kinds.iter().any(|words| words.meaning() != Flow::Unknown))
}

/// Lets the table's columns of quality screen its readings. Only a table of meters or tags has any without being told.
pub fn judge_quality(table: &mut Table, looks: bool) -> Result<()> {
    let tally = |at: usize| {
        let mut tally = Tally::default();
        table.layout.head.iter().for_each(|row| tally.add(row.cell(at)));
        tally
    };
    let qualities = match table.options.quality_column.as_deref() {
        Some(name) if name.eq_ignore_ascii_case("none") => Vec::new(),
        Some(name) => {
            let at = table.column(&[name])?;
            vec![Quality::new(at, judged_by(table, at), true, tally(at))]
        }
        None => {
            let holds_codes =
                |at: &usize| table.columns()[*at].kind == Kind::Empty || holds_names(table, *at) || is_flag(table, *at);
            let found = (0..table.columns().len()).filter(|&at| {
                looks
                    && (table.columns()[at].words.has(&[Meaning::Quality])
                        || is_named_for_quality(&table.columns()[at]))
            });
            let found = found.filter(holds_codes).filter_map(|at| {
                let (judged, head) = (judged_by(table, at), tally(at));
                // `kettle_status` may say whether the kettle is on.
                let is_clear =
                    judged.is_some() && table.layout.head.iter().all(|row| head.verdict(row.cell(at)).is_some());
                (is_clear || is_named_for_quality(&table.columns()[at])).then(|| Quality::new(at, judged, false, head))
            });
            found.collect()
        }
    };
    table.judge_by(qualities);
    Ok(())
}

fn is_flag(table: &Table, at: usize) -> bool {
    table.layout.head.iter().all(|row| {
        ["true", "false"].iter().any(|flag| row.cell(at).eq_ignore_ascii_case(flag)) || row.cell(at).ends_with(".0")
    })
}

/// The one column that a column of quality is about: the one whose name it shares, or else the one before it if each
/// has a quality of the same name.
fn judged_by(table: &Table, at: usize) -> Option<usize> {
    let (columns, own) = (table.columns(), &table.columns()[at]);
    let name = own.words.other_than(&[Meaning::Quality]);
    let is_reading =
        |other: &usize| columns[*other].kind == Kind::Number && !columns[*other].words.has(&[Meaning::Quality]);
    let mut near = (at.saturating_sub(2)..columns.len().min(at + 2)).chain(0..columns.len()).filter(is_reading);
    match is_named_for_quality(own) {
        false => near.find(|&other| columns[other].words.other_than(&[]) == name),
        true if columns.iter().filter(|other| other.key == own.key).nth(1).is_some() => (0..at).rfind(is_reading),
        true => None,
    }
}
