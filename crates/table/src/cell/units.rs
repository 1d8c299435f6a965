//! Units as headers spell them.

/// A unit of power or energy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub symbol: &'static str,
    /// Watts, or watt-hours, in one of it.
    pub scale: f64,
    pub is_energy: bool,
}

pub const WATT: Unit = Unit { symbol: "W", scale: 1.0, is_energy: false };
pub const KILOWATT: Unit = Unit { symbol: "kW", scale: 1e3, is_energy: false };
pub const KILOWATT_HOUR: Unit = Unit { symbol: "kWh", scale: 1e3, is_energy: true };

/// Each symbol with its scale and its other spellings. Some mains meters give apparent power alone.
const UNITS: [(&str, f64, &[&str]); 10] = [
    ("W", 1.0, &["watt", "watts", "瓦"]),
    ("kW", 1e3, &["kilowatt", "kilowatts", "千瓦", "瓩"]),
    ("MW", 1e6, &["megawatt", "megawatts", "兆瓦"]),
    ("mW", 1e-3, &[]),
    ("万kW", 1e7, &["万千瓦", "萬千瓦"]),
    ("VA", 1.0, &[]),
    ("kVA", 1e3, &["千伏安"]),
    ("Wh", 1.0, &["瓦时", "瓦時"]),
    ("kWh", 1e3, &["kw·h", "kw.h", "kw h", "千瓦时", "千瓦時", "度"]),
    ("MWh", 1e6, &["兆瓦时", "兆瓦時"]),
];

const OTHER_UNITS: [&str; 39] = [
    "v", "kv", "mv", "a", "ka", "ma", "var", "kvar", "mvar", "kvarh", "hz", "%", "°c", "℃", "°f", "degc", "k", "ppm",
    "µl/l", "μl/l", "ul/l", "rpm", "nm", "s", "ms", "min", "h", "m", "mm", "m/s", "kg", "pa", "kpa", "mpa", "bar",
    "db", "pu", "m3", "eur",
];

impl Unit {
    pub fn named(name: &str) -> Option<Self> {
        let lower = name.to_lowercase();
        // Only mW and MW differ by case alone, and `mw` in a header means the large one.
        let exact = UNITS.iter().find(|(symbol, ..)| *symbol == name);
        let &(symbol, scale, _) = exact.or_else(|| {
            UNITS
                .iter()
                .find(|(symbol, _, spellings)| symbol.eq_ignore_ascii_case(name) || spellings.contains(&lower.as_str()))
        })?;
        Some(Self { symbol, scale, is_energy: symbol.ends_with('h') })
    }

    /// The units that a title such as "Load report, unit: kWh" mentions.
    pub fn mentioned_in(title: &str) -> impl Iterator<Item = Self> {
        let words = title.split(|c: char| !c.is_alphanumeric() && c != '·');
        // A lone W is more often an initial or a compass point.
        let states_unit = title.to_lowercase().contains("unit") || title.contains(['单', '單']);
        words.filter(move |word| word.len() > 1 || states_unit).filter_map(Self::named)
    }
}

/// Whether `text` is a unit of anything that such tables hold.
pub fn is_unit(text: &str) -> bool {
    Unit::named(text).is_some() || OTHER_UNITS.contains(&text.to_lowercase().as_str())
}

/// Splits `mains (kW)` into `mains` and `kW`, whichever the brackets.
pub fn split_brackets(text: &str) -> Option<(&str, &str)> {
    let (before, inside) = text.strip_suffix([')', ']', '）', '】'])?.rsplit_once(['(', '[', '（', '【'])?;
    Some((before.trim_end(), inside.trim()))
}

/// Splits `mains_kw`, `mains kW` and `mains/kW`; `kw` alone is a unit with an empty name.
pub fn split_suffix(text: &str) -> Option<(&str, Unit)> {
    let last = text.rsplit([' ', '_', '/', '-', '.']).next()?;
    let unit = Unit::named(last)?;
    let before = text[..text.len() - last.len()].trim_end_matches([' ', '_', '/', '-', '.', ',']);
    Some((before.strip_suffix(" in").unwrap_or(before), unit))
}
