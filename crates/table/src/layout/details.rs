//! What the titles and details above a table say of its unit and its zone.

use jiff::tz::{Offset, TimeZone};

use crate::cell::datetime;
use crate::cell::units::{self, Unit};
use crate::cell::words::{Meaning, Words};
use crate::source::records::Row;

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
                units::named(value).map(|unit| unit.symbol).or(other.filter(|&unit| unit != "min"))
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
        }
    }

    pub fn unit(&self) -> Option<Unit> {
        self.keyed_unit.as_deref().map_or(self.mentioned_unit, units::named)
    }
}

/// What follows each key of this meaning: after its colon, in the next cell, or in the cell below.
fn values<'a>(rows: &'a [Row], key: Meaning, beside: &'a [Meaning]) -> impl Iterator<Item = &'a str> {
    /// Details are short, and a row that is wider is data.
    const MOST_CELLS: usize = 64;

    rows.iter().enumerate().flat_map(move |(number, row)| {
        let keyed = row.cells().take(MOST_CELLS).enumerate().filter_map(move |(at, cell)| {
            let (name, own) = cell.split_once([':', '：', '=']).unwrap_or((cell, ""));
            let below = rows.get(number + 1).map_or("", |below| below.cell(at));
            Words::of(name).is(&[key], beside).then_some([own.trim(), row.cell(at + 1), below])
        });
        keyed.flatten()
    })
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
