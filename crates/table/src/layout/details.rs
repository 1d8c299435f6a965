//! What the titles and details above a table say of its unit, its zone, its multiplier and its direction.

use jiff::tz::{Offset, TimeZone};

use super::names;
use crate::cell::units::{self, Unit};
use crate::cell::words::{Flow, Meaning, Words};
use crate::cell::{datetime, number};
use crate::source::records::Row;

/// Details are short, and a row that is wider is data.
const MOST_CELLS: usize = 64;
const AFTER_KEY: [char; 3] = [':', '：', '='];

#[derive(Clone, Default)]
pub struct Details {
    /// The unit that a key such as `UOM` gives, whatever it measures.
    pub keyed_unit: Option<String>,
    /// The one unit of power or energy that the titles mention.
    pub mentioned_unit: Option<Unit>,
    /// Whether they mention any, be it of the readings or not.
    pub mentions_units: bool,
    /// Whether each follows a figure, as in `Total: 5000 kWh`.
    pub gives_only_figures: bool,
    pub zone: Option<TimeZone>,
    /// A multiplier other than 1, as it is written. The readings may or may not have it applied.
    pub multiplier: Option<String>,
    /// The words by which they call the readings an export.
    pub export: Option<String>,
}

impl Details {
    pub fn of(rows: &[Row]) -> Self {
        let all: Vec<(Unit, bool)> = rows.iter().flat_map(Row::cells).flat_map(units::mentioned_in).collect();
        // `25 kW` is the size of a connection or of an array.
        let mut mentioned = all.iter().filter(|(unit, is_figure)| unit.is_energy || !is_figure).map(|&(unit, _)| unit);
        let mut keyed =
            values(rows, Meaning::Unit, &[Meaning::Value, Meaning::Energy, Meaning::Use]).filter_map(|value| {
                let other = Some(value)
                    .filter(|value| value.len() > 1 && units::is_known(value) && units::factor(value, "s").is_none());
                units::named(value)
                    .map(|unit| unit.symbol)
                    .or(other.filter(|&unit| unit != "min"))
                    .or(units::is_unconverted(value).then_some(value))
            });
        // "All times are in UTC" counts, and "Exported at 10:00 UTC" does not.
        let sentences = rows.iter().flat_map(Row::cells).filter(|cell| {
            let lower = cell.to_lowercase();
            (lower.contains("times ") || lower.contains("timestamps") || lower.contains("(utc)"))
                && !cell.contains(|digit: char| digit.is_ascii_digit())
        });
        Self {
            keyed_unit: keyed.next().filter(|first| keyed.all(|unit| unit == *first)).map(String::from),
            mentioned_unit: mentioned.next().filter(|first| mentioned.all(|unit| unit == *first)),
            mentions_units: !all.is_empty(),
            gives_only_figures: all.iter().all(|&(_, is_figure)| is_figure),
            // An offset here is often the zone's standard one, while the times follow summer time.
            zone: (values(rows, Meaning::Zone, &[Meaning::Time]).chain(sentences).filter_map(zone_in))
                .find(|zone| zone.iana_name().is_some()),
            multiplier: cells(rows).find_map(|(number, at)| multiplier_at(rows, number, at)).map(String::from),
            export: export(rows).map(String::from),
        }
    }

    pub fn unit(&self) -> Option<Unit> {
        self.keyed_unit.as_deref().map_or(self.mentioned_unit, units::named)
    }
}

/// What follows each key of this meaning: after its colon, in the next cell, or in the cell below.
fn values<'a>(rows: &'a [Row], key: Meaning, beside: &'a [Meaning]) -> impl Iterator<Item = &'a str> {
    rows.iter().enumerate().flat_map(move |(number, row)| {
        let keyed = row.cells().take(MOST_CELLS).enumerate().filter_map(move |(at, cell)| {
            let (name, own) = cell.split_once(AFTER_KEY).unwrap_or((cell, ""));
            let below = rows.get(number + 1).map_or("", |below| below.cell(at));
            Words::of(name).is(&[key], beside).then_some([own.trim(), row.cell(at + 1), below])
        });
        keyed.flatten()
    })
}

/// The row and the place of each cell.
fn cells(rows: &[Row]) -> impl Iterator<Item = (usize, usize)> {
    rows.iter().enumerate().flat_map(|(number, row)| (0..row.len().min(MOST_CELLS)).map(move |at| (number, at)))
}

/// The multiplier that a cell names, unless that is 1. It follows its key, in that cell, the next, or the one below.
fn multiplier_at(rows: &[Row], number: usize, at: usize) -> Option<&str> {
    const ENDINGS: [&str; 10] = [
        "multiplier",
        "ctratio",
        "ptratio",
        "vtratio",
        "scalefactor",
        "scalingfactor",
        "multiplicationfactor",
        "wandlerfaktor",
        "倍率",
        "变比",
    ];

    let is_gap = |letter: char| letter.is_whitespace() || AFTER_KEY.contains(&letter) || "();，".contains(letter);
    let tokens: Vec<&str> =
        rows[number].cell(at).split(is_gap).filter(|token| !token.is_empty()).take(MOST_CELLS).collect();
    (0..tokens.len()).find_map(|place| {
        let key = names::key(&tokens[place.saturating_sub(1)..=place].concat());
        let is_sure = ENDINGS.iter().any(|ending| key.ends_with(ending));
        // `CT` is also a state, before its postal code.
        if !is_sure && !names::is_one_of(tokens[place], &["ct", "pt", "vt"]) {
            return None;
        }
        let beside = [rows[number].cell(at + 1), rows.get(number + 1).map_or("", |below| below.cell(at))];
        let values = tokens.get(place + 1).map_or(beside, |&own| [own, ""]);
        let (value, ratio) = values.into_iter().find_map(|value| {
            let figure = value.trim_start_matches(['x', '×']).trim_end_matches([',', '.']).replace(',', ".");
            Some((value, number::ratio(&figure.replace('A', ""))?))
        })?;
        (ratio != 1.0 && (is_sure || value.contains('/'))).then_some(value)
    })
}

/// The words that call the readings an export, unless others speak of an import too.
fn export(rows: &[Row]) -> Option<&str> {
    /// Keys whose value says what was metered.
    const KEYS: [&str; 9] =
        ["direction", "richtung", "richting", "flow", "register", "channel", "obis", "metier", "方向"];
    /// These are also said of a file, as in `Data export` or `Received`, or are words of other languages.
    const VAGUE: [&str; 6] = ["exp", "eksport", "as", "re", "sold", "surplus"];

    let found = cells(rows).find_map(|(number, at)| {
        let (row, cell) = (&rows[number], rows[number].cell(at));
        let (own_key, value) = cell
            .split_once(AFTER_KEY)
            .filter(|(key, _)| !key.ends_with(|last: char| last.is_ascii_digit()))
            .unwrap_or(("", cell));
        let (value, words) = (value.trim(), Words::of(value));
        let is_known = words.stem().iter().all(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        let before = at.checked_sub(1).map_or("", |before| row.cell(before));
        let above = number.checked_sub(1).map_or("", |above| rows[above].cell(at));
        let is_keyed =
            || [own_key, before, above].map(names::key).iter().any(|key| KEYS.iter().any(|word| key.contains(word)));
        // `Feed-in, 12 kWh` is a total beside the readings.
        let is_title = !row.cell(at + 1).starts_with(|first: char| first.is_ascii_digit());
        let is_sure = |word: &&str| !VAGUE.iter().any(|vague| word.starts_with(vague));
        let is_export = match words.flow() {
            Flow::Export
                if is_title && ["to grid", "to the grid"].iter().any(|end| value.to_lowercase().contains(end)) =>
            {
                true
            }
            Flow::Export => is_known && is_title && (is_keyed() || words.with(&[Meaning::Export]).iter().any(is_sure)),
            Flow::Generation => is_known && is_title && is_keyed(),
            _ => false,
        };
        is_export.then_some(value)
    })?;
    let has_import =
        cells(rows).any(|(number, at)| Words::of(rows[number].cell(at)).has(&[Meaning::Import, Meaning::Net]));
    (!has_import).then_some(found)
}

/// The zone that a name such as `Time (UTC)`, `time_utc+1` or `Time Bucket (America/New_York)` holds.
pub fn zone_in(name: &str) -> Option<TimeZone> {
    let mut parts = name.split(|letter: char| letter.is_whitespace() || "()[],".contains(letter));
    if let Some(zone) = parts.find_map(|part| TimeZone::get(Some(part).filter(|part| part.contains('/'))?).ok()) {
        return Some(zone);
    }
    let words = Words::of(name);
    let word = words.iter().find(|word| ["utc", "gmt", "zulu"].contains(word))?;
    let after = name.to_lowercase().split_once(word)?.1.replace('−', "-");
    let offset: String = after.chars().filter(|&c| c != ' ').take_while(|c| "+-:0123456789".contains(*c)).collect();
    match datetime::offset_s(&offset) {
        // `GMT/BST` is the local time of Britain.
        _ if after.starts_with('/') => None,
        None | Some(0) => Some(TimeZone::UTC),
        Some(seconds) => Offset::from_seconds(seconds).ok().map(TimeZone::fixed),
    }
}

pub fn zone_name(zone: &TimeZone) -> String {
    match (zone.iana_name(), zone.to_fixed_offset()) {
        (Some(name), _) => name.to_owned(),
        (None, Ok(offset)) => format!("UTC{offset}"),
        _ => "a zone without a name".to_owned(),
    }
}
