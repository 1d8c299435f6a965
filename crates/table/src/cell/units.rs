//! Units in cells, in titles and at the ends of names. The library knows how each is spelled.

pub use gridlens::base::units::{Unit, are_same, is_unit, split_brackets, split_unit};

pub const WATT: Unit = Unit { symbol: "W", scale: 1.0, is_energy: false };
pub const KILOWATT: Unit = Unit { symbol: "kW", scale: 1e3, is_energy: false };
pub const KILOWATT_HOUR: Unit = Unit { symbol: "kWh", scale: 1e3, is_energy: true };

/// What a meter's export may hold beside power and energy. These do not count in the names of a model's columns.
const OTHER_UNITS: [&str; 17] = [
    "therms", "therm", "ccf", "cf", "m³", "gal", "gallons", "l", "gj", "mj", "varh", "mvarh", "kvah", "€", "$", "£",
    "lx",
];

/// As [`Unit::named`], with the spellings of energy monitors, such as `kWhs` and `kWatts`.
pub fn named(name: &str) -> Option<Unit> {
    const SPELLINGS: [(&str, &str); 6] =
        [("kwhs", "kWh"), ("whs", "Wh"), ("kwatts", "kW"), ("kwatt", "kW"), ("wattage", "W"), ("kwhr", "kWh")];
    let spelling = SPELLINGS.iter().find(|(spelling, _)| name.eq_ignore_ascii_case(spelling));
    Unit::named(spelling.map_or(name, |&(_, symbol)| symbol))
}

/// Whether `text` is a unit of anything that an export holds.
pub fn is_known(text: &str) -> bool {
    is_unit(text) || named(text).is_some() || OTHER_UNITS.contains(&text.to_lowercase().as_str())
}

/// Splits `1.25 kW` into its figure and its unit. `1A` and `4K` are names, and a percentage is a number already.
pub fn split_figure(cell: &str) -> Option<(&str, &str)> {
    let end = cell.find(|letter: char| letter.is_alphabetic() || matches!(letter, '°' | '℃'))?;
    let (figure, unit) = (cell[..end].trim_end(), &cell[end..]);
    let is_apart = figure.len() < end || unit.len() > 1 || matches!(unit, "W" | "V");
    (is_apart && figure.ends_with(|last: char| last.is_ascii_digit()) && is_known(unit)).then_some((figure, unit))
}

/// What a number in the unit `from` must be multiplied by to be in `to`, if they measure the same.
pub fn factor(from: &str, to: &str) -> Option<f64> {
    const PREFIXES: [(&str, f64); 4] = [("", 1.0), ("m", 1e-3), ("k", 1e3), ("M", 1e6)];
    const BASES: [&str; 7] = ["V", "A", "var", "varh", "Hz", "Pa", "s"];

    let scaled = |unit: &str| {
        let mut all = PREFIXES.iter().flat_map(|prefix| BASES.map(|base| (prefix, base)));
        all.find(|((prefix, _), base)| unit.strip_prefix(prefix).is_some_and(|rest| rest.eq_ignore_ascii_case(base)))
    };
    match (named(from), named(to)) {
        (Some(from), Some(to)) => {
            (from.is_energy == to.is_energy && is_apparent(from) == is_apparent(to)).then(|| from.scale / to.scale)
        }
        _ if are_same(from, to) => Some(1.0),
        _ => scaled(from).zip(scaled(to)).filter(|(from, to)| from.1 == to.1).map(|(from, to)| from.0.1 / to.0.1),
    }
}

pub fn is_apparent(unit: Unit) -> bool {
    unit.symbol.ends_with("VA")
}

/// Changes a reading's unit without the noise by which 1.001 kW would be 1000.9999999999999 W.
#[inline]
pub fn rescale(value: f64, factor: f64) -> f64 {
    if factor == 1.0 { value } else { (value * factor * 1e9).round() / 1e9 }
}

/// The units that a title such as "Load report, unit: kWh" mentions.
pub fn mentioned_in(title: &str) -> impl Iterator<Item = Unit> {
    let words = title.split(|c: char| !c.is_alphanumeric() && c != '·');
    // A lone W is more often an initial or a compass point. VA is a state, and kVA the size of a connection.
    let states_unit = title.to_lowercase().contains("unit") || title.contains(['单', '單']);
    let units = words.filter(move |word| word.len() > 1 || states_unit).filter_map(named);
    units.filter(move |&unit| states_unit || !is_apparent(unit))
}

/// Splits `mains_kw`, `mains kW` and `mains/kW`; `kw` alone is a unit with an empty name.
pub fn split_suffix(text: &str) -> Option<(&str, Unit)> {
    let last = text.rsplit([' ', '_', '/', '-', '.']).next()?;
    let unit = named(last)?;
    let before = text[..text.len() - last.len()].trim_end_matches([' ', '_', '/', '-', '.', ',']);
    Some((before.strip_suffix(" in").unwrap_or(before), unit))
}
