//! Results stated once, and shown as aligned text, as JSON or in a report.
//!
//! ```text
//! let mut scores = Listing::new(["appliance", "nmae"]);
//! scores.push(row![name, Cell::number(nmae, 3)]);
//! context.print(&Summary::new().fact("rows", n_rows).listing("appliances", scores))
//! ```

use std::fmt;

use gridlens_table::terminal::printable;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

/// One value. Text, integers, `bool`, `f64`, `Option` and `Vec` convert with `into`.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Empty,
    Text(String),
    Integer(i128),
    /// Shown to `decimals` places; JSON has every digit.
    Number {
        value: f64,
        decimals: u8,
    },
    Flag(bool),
    List(Vec<Cell>),
}

/// A `Vec<Cell>` from values of any convertible types.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::output::Cell::from($value)),*] };
}
pub(crate) use row;

impl Cell {
    /// A number shown to `decimals` places; empty if it is NaN.
    pub fn number(value: f64, decimals: u8) -> Self {
        if value.is_nan() { Self::Empty } else { Self::Number { value, decimals } }
    }

    fn json(&self) -> Value {
        match self {
            Self::Empty => Value::Null,
            Self::Text(text) => text.as_str().into(),
            Self::Integer(value) => serde_json::Number::from_i128(*value).into(),
            Self::Number { value, .. } => (*value).into(),
            Self::Flag(flag) => (*flag).into(),
            Self::List(cells) => cells.iter().map(Self::json).collect(),
        }
    }

    fn for_terminal(&self) -> String {
        if *self == Self::Empty { "-".to_owned() } else { printable(&self.to_string()) }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Text(text) => f.write_str(text),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Number { value, .. } if value.abs() >= 1e15 => write!(f, "{value:.3e}"),
            Self::Number { value, decimals } => {
                let shown = format!("{value:.0$}", usize::from(*decimals));
                f.write_str(if shown.parse() == Ok(0.0) { shown.trim_start_matches('-') } else { &shown })
            }
            Self::Flag(flag) => f.write_str(if *flag { "yes" } else { "no" }),
            Self::List(cells) => f.write_str(&cells.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}

macro_rules! cells_from {
    ($($source:ty),* => $convert:expr) => {$(
        impl From<$source> for Cell {
            fn from(value: $source) -> Self {
                ($convert)(value)
            }
        }
    )*};
}
cells_from!(&str, &String => |text| Cell::Text(String::from(text)));
cells_from!(String => Cell::Text);
cells_from!(u8, u16, u32, u64, usize, i32, i64 => |value| Cell::Integer(value as i128));
cells_from!(bool => Cell::Flag);

impl From<f64> for Cell {
    /// Shows four significant digits, and a whole number as one.
    fn from(value: f64) -> Self {
        let decimals = if value.fract() == 0.0 { 0.0 } else { 3.0 - value.abs().log10().floor() };
        Self::number(value, decimals.clamp(0.0, 12.0) as u8)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

impl<T: Into<Cell>> From<Vec<T>> for Cell {
    fn from(values: Vec<T>) -> Self {
        Self::List(values.into_iter().map(Into::into).collect())
    }
}

/// Rows under column names. In JSON it is an array of objects.
#[derive(Clone, Debug)]
pub struct Listing {
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Listing {
    pub fn new(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row, which has a cell for each column.
    pub fn push(&mut self, row: Vec<Cell>) {
        assert_eq!(row.len(), self.columns.len(), "a row has a cell for each column");
        self.rows.push(row);
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    pub fn rows(&self) -> &[Vec<Cell>] {
        &self.rows
    }

    /// For each column, whether it holds numbers, which are set flush right.
    pub fn numeric_columns(&self) -> Vec<bool> {
        let is_number = |cell: &Cell| matches!(cell, Cell::Integer(_) | Cell::Number { .. });
        (0..self.columns.len()).map(|at| self.rows.iter().any(|row| is_number(&row[at]))).collect()
    }

    fn json(&self) -> Value {
        let object = |row: &Vec<Cell>| -> Value {
            self.columns.iter().zip(row).map(|(name, cell)| (name.as_str(), cell.json())).collect()
        };
        self.rows.iter().map(object).collect()
    }

    fn text(&self) -> String {
        let mut lines = vec![self.columns.iter().map(|name| printable(name)).collect()];
        lines.extend(self.rows.iter().map(|row| row.iter().map(Cell::for_terminal).collect()));
        align(&lines, &self.numeric_columns())
    }
}

/// What a command has to say: facts, then listings, each under a `snake_case` key.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    facts: Vec<(&'static str, Cell)>,
    listings: Vec<(&'static str, Listing)>,
}

impl Summary {
    pub fn new() -> Self {
        Self::default()
    }

    #[must_use]
    pub fn fact(mut self, key: &'static str, value: impl Into<Cell>) -> Self {
        self.facts.push((key, value.into()));
        self
    }

    #[must_use]
    pub fn listing(mut self, key: &'static str, listing: Listing) -> Self {
        self.listings.push((key, listing));
        self
    }

    /// The facts, with their keys as words.
    pub fn facts(&self) -> impl Iterator<Item = (String, &Cell)> {
        self.facts.iter().map(|(key, cell)| (words(key), cell))
    }

    /// One JSON object.
    pub fn json(&self) -> String {
        let facts = self.facts.iter().map(|(key, cell)| (*key, cell.json()));
        let listings = self.listings.iter().map(|(key, listing)| (*key, listing.json()));
        format!("{:#}\n", facts.chain(listings).collect::<Value>())
    }

    /// Aligned columns for a person to read.
    pub fn text(&self) -> String {
        let facts: Vec<_> = self.facts().map(|(key, cell)| vec![key, cell.for_terminal()]).collect();
        let mut blocks = vec![align(&facts, &[false, false])];
        for (key, listing) in self.listings.iter().filter(|(_, listing)| !listing.rows.is_empty()) {
            blocks.push(format!("{}:\n{}", words(key), listing.text()));
        }
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n")
    }
}

/// A key as a person reads it: `baseline_kw` is `baseline (kW)`.
pub fn words(key: &str) -> String {
    const UNITS: [&str; 8] = ["W", "kW", "Wh", "kWh", "MWh", "dB", "s", "ms"];
    let unit = key.rsplit_once('_').and_then(|(name, last)| {
        UNITS.iter().find(|unit| unit.to_lowercase() == last).map(|unit| format!("{name} ({unit})"))
    });
    unit.as_deref().unwrap_or(key).replace('_', " ")
}

fn align(lines: &[Vec<String>], flush_right: &[bool]) -> String {
    let widest = |at: usize| lines.iter().map(|line| line[at].width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..flush_right.len()).map(widest).collect();
    let mut text = String::new();
    for line in lines {
        for ((cell, width), &right) in line.iter().zip(&widths).zip(flush_right) {
            let padding = " ".repeat(width - cell.width());
            text.extend(if right { [&padding, cell, "  "] } else { [cell, &padding, "  "] });
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary() -> Summary {
        let mut sites = Listing::new(["site", "cut"]);
        sites.push(row!["水泥厂", Cell::number(0.12345, 2)]);
        sites.push(row!["a\x1b", f64::NAN]);
        Summary::new().fact("failed_days", 3).listing("sites", sites)
    }

    #[test]
    fn text_lines_up_wide_characters_and_disarms_control_codes() {
        let expected = "failed days  3\n\nsites:\nsite      cut\n水泥厂   0.12\na\\u{1b}     -\n";
        assert_eq!(summary().text(), expected);
    }

    #[test]
    fn json_keeps_every_digit_and_has_null_for_missing() {
        let expected = serde_json::json!({
            "failed_days": 3,
            "sites": [{"site": "水泥厂", "cut": 0.12345}, {"site": "a\x1b", "cut": null}],
        });
        assert_eq!(serde_json::from_str::<Value>(&summary().json()).unwrap(), expected);
    }
}
