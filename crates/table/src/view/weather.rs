//! Outside temperatures: a time and a column for each station, or a station, a time and a temperature in each row.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use gridlens::base::units::split_brackets;

use crate::layout::clock::{Clock, Moment, Passage};
use crate::layout::column::{Column, Kind};
use crate::layout::options::TableOptions;
use crate::layout::reader::Table;
use crate::limits;

/// What a column that names a weather station is called.
pub const STATION: &[&str] = &["station", "weather station", "station id", "station name", "气象站", "氣象站"];
/// Words of which one is in the name of a column of temperatures.
const TEMPERATURE: [&str; 7] = ["temp", "tmp", "drybulb", "dry bulb", "气温", "温度", "溫度"];
/// Such a column may hold another temperature than that of the air.
const NOT_AIR: [&str; 8] = ["dew", "wet", "feel", "apparent", "soil", "min", "max", "flag"];

/// One station's reports that are present, in the file's order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StationWeather {
    /// Without its unit.
    pub name: String,
    /// Whether the name says that this is a temperature, and so is no name of a station.
    pub is_named_temperature: bool,
    /// Whether the file gave the unit. If not, °C is taken.
    pub has_unit: bool,
    pub times_ms: Vec<i64>,
    pub utc_offsets_s: Vec<i32>,
    pub celsius: Vec<f64>,
}

/// What a file of weather holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Weather {
    pub stations: Vec<StationWeather>,
    /// Whether the times are those of a wall clock that no offset or zone places.
    pub has_wall_times: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Celsius,
    Fahrenheit,
    Kelvin,
}

impl Scale {
    fn named(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let symbol = text
            .trim_start_matches("degrees")
            .trim_start_matches("deg")
            .trim_start_matches(['°', 'º', '˚', ' ', '.', '_']);
        match symbol {
            "c" | "℃" | "celsius" => Some(Self::Celsius),
            "f" | "℉" | "fahrenheit" => Some(Self::Fahrenheit),
            "k" | "kelvin" => Some(Self::Kelvin),
            _ => None,
        }
    }

    fn celsius(self, value: f64) -> f64 {
        match self {
            Self::Celsius => value,
            Self::Fahrenheit => (value - 32.0) / 1.8,
            Self::Kelvin => value - 273.15,
        }
    }

    /// A column's name without its scale, and that scale. `Block F` is a name, unless a lone letter is `trusted`.
    fn split(column: &Column, trusted: bool) -> (&str, Option<Self>) {
        let name = column.name.as_str();
        let in_brackets = split_brackets(name).and_then(|(before, inside)| Some((before, Self::named(inside)?)));
        let mut cuts = name.match_indices([' ', '_', '-', ',', '°', '℃', '℉']).map(|(at, _)| name.split_at(at));
        let at_end = cuts.find_map(|(before, after)| {
            let after = after.trim_start_matches([' ', '_', '-', ',']);
            let is_clear = after.len() > 1 || trusted || is_temperature(before);
            Some((before, Self::named(after).filter(|_| is_clear)?))
        });
        let joined = name.char_indices().next_back().map(|(at, _)| name.split_at(at)).and_then(|(before, last)| {
            let is_word = ["temp", "tmp", "temperature"].contains(&before.to_lowercase().as_str());
            Some((before, Self::named(last).filter(|_| is_word)?))
        });
        let alone = Self::named(name).filter(|_| name.len() > 1).map(|scale| ("temperature", scale));
        let elsewhere = column.unit.as_deref().and_then(Self::named).map(|scale| (column.bare.as_str(), scale));
        alone
            .or(in_brackets)
            .or(elsewhere)
            .or(at_end)
            .or(joined)
            .map_or((name, None), |(bare, scale)| (bare, Some(scale)))
    }
}

fn is_temperature(name: &str) -> bool {
    let name = name.to_lowercase();
    TEMPERATURE.iter().any(|word| name.contains(word)) && !NOT_AIR.iter().any(|word| name.contains(word))
}

impl Weather {
    /// Reads a file, with °F and kelvin turned into °C where a header says so.
    pub fn read(path: &Path, options: &TableOptions) -> Result<Self> {
        let mut table = Table::open(path, options)?;
        ensure!(!table.layout.head.is_empty(), "{} has no rows", table.name());
        let (clock, named_by) = (Clock::find(&table)?, table.find(STATION)?);
        let holds_degrees = |&at: &usize| {
            let column = &table.columns()[at];
            let has_other_unit = column.unit.is_some() && Scale::split(column, false).1.is_none();
            let is_number = column.kind != Kind::Text && !column.has_blank_header;
            is_number && !has_other_unit && !clock.is_time(&table, at) && Some(at) != named_by
        };
        let mut columns: Vec<usize> = (0..table.columns().len()).filter(holds_degrees).collect();
        if named_by.is_some() && columns.len() > 1 {
            let all = columns.clone();
            columns.retain(|&at| is_temperature(Scale::split(&table.columns()[at], false).0));
            if columns.len() != 1 {
                bail!(
                    "{}: the temperature may be in any of {}; call one \"temperature\"",
                    table.name(),
                    table.names_of(all)
                );
            }
        }
        if columns.is_empty() {
            return Err(table.lacks("column of temperatures"));
        }
        let trusted = columns.iter().all(|&at| Scale::split(&table.columns()[at], true).1.is_some());
        let (mut stations, mut scales) = (Vec::<StationWeather>::new(), Vec::new());
        for (name, scale) in columns.iter().map(|&at| Scale::split(&table.columns()[at], trusted)) {
            let (is_named_temperature, has_unit) = (is_temperature(name), scale.is_some());
            stations.push(StationWeather {
                name: name.to_owned(),
                is_named_temperature,
                has_unit,
                ..Default::default()
            });
            scales.push(scale.unwrap_or(Scale::Celsius));
        }

        let blank = named_by.and_then(|_| stations.pop());
        let (mut numbers, mut passages, mut n_values) = (HashMap::new(), vec![Passage::default()], 0);
        while table.advance()? {
            let mut first = 0;
            if let (Some(named_by), Some(blank)) = (named_by, &blank) {
                let name = table.required_text(named_by)?;
                if !numbers.contains_key(name) {
                    numbers.insert(name.to_owned(), stations.len());
                    stations.push(StationWeather {
                        name: name.to_owned(),
                        is_named_temperature: false,
                        ..blank.clone()
                    });
                    passages.push(Passage::default());
                }
                first = numbers[name];
            }
            let moment = clock.read(&table, &mut passages[first])?;
            for ((station, &at), scale) in stations[first..].iter_mut().zip(&columns).zip(&scales) {
                station.push(moment, scale.celsius(table.value(at)?))?;
            }
            n_values += columns.len();
            limits::check(n_values)?;
        }
        Ok(Self { stations, has_wall_times: clock.is_unplaced() })
    }
}

impl StationWeather {
    fn push(&mut self, moment: Moment, celsius: f64) -> Result<()> {
        if !celsius.is_nan() {
            limits::reserve(&mut self.times_ms, 1)?;
            limits::reserve(&mut self.utc_offsets_s, 1)?;
            limits::reserve(&mut self.celsius, 1)?;
            self.times_ms.push(moment.unix_ms);
            self.utc_offsets_s.push(moment.offset_s);
            self.celsius.push(celsius);
        }
        Ok(())
    }
}

/// Whether a table's times are those of a wall clock that no offset or zone places.
pub fn has_wall_times(path: &Path, options: &TableOptions) -> Result<bool> {
    let mut table = Table::open_meters(path, options)?;
    let clock = Clock::find(&table)?;
    if table.advance()? {
        clock.read(&table, &mut Passage::default())?;
    }
    Ok(clock.is_unplaced())
}
