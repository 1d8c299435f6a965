//! Units in titles and at the ends of names. The library knows how each is spelled.

pub use gridlens::base::units::{Unit, are_same, is_unit, split_brackets, split_unit};

pub const WATT: Unit = Unit { symbol: "W", scale: 1.0, is_energy: false };
pub const KILOWATT: Unit = Unit { symbol: "kW", scale: 1e3, is_energy: false };
pub const KILOWATT_HOUR: Unit = Unit { symbol: "kWh", scale: 1e3, is_energy: true };

/// The units that a title such as "Load report, unit: kWh" mentions.
pub fn mentioned_in(title: &str) -> impl Iterator<Item = Unit> {
    let words = title.split(|c: char| !c.is_alphanumeric() && c != '·');
    // A lone W is more often an initial or a compass point.
    let states_unit = title.to_lowercase().contains("unit") || title.contains(['单', '單']);
    words.filter(move |word| word.len() > 1 || states_unit).filter_map(Unit::named)
}

/// Splits `mains_kw`, `mains kW` and `mains/kW`; `kw` alone is a unit with an empty name.
pub fn split_suffix(text: &str) -> Option<(&str, Unit)> {
    let last = text.rsplit([' ', '_', '/', '-', '.']).next()?;
    let unit = Unit::named(last)?;
    let before = text[..text.len() - last.len()].trim_end_matches([' ', '_', '/', '-', '.', ',']);
    Some((before.strip_suffix(" in").unwrap_or(before), unit))
}
