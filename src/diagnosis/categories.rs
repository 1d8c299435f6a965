//! Columns whose values are names, such as a firmware version. A row holds the code of its value.

use std::collections::HashMap;

use crate::base::names::label_key;
use crate::base::{Control, Names, Result, ensure, memory};

/// Marks a column of the examples as one of names.
#[derive(Clone, Debug)]
pub struct Category<'a> {
    /// The column. Each row holds a position in `values` there, or NaN.
    pub column: usize,
    /// The name of each value.
    pub values: Vec<&'a str>,
}

/// What the spellings of one value have in common. They are matched as labels are, and `22.0` is `22`.
pub fn category_key(value: &str) -> String {
    let value = value.trim();
    label_key(match value.split_once(['.', ',']) {
        Some((whole, "0" | "00")) if whole.parse::<i64>().is_ok() => whole,
        _ => value,
    })
}

/// The values of a category that a model knows.
#[derive(Clone, Debug, PartialEq)]
pub struct Vocabulary {
    values: Names,
    codes: Vec<u32>,
    /// The position of each value by its name, and by its key. A key that several values share has none.
    by_name: HashMap<String, usize>,
    by_key: HashMap<String, Option<usize>>,
}

impl Vocabulary {
    /// Checks a list of codes, rising, with their names.
    pub(super) fn new(named: &[(u32, &str)], control: &Control) -> Result<Self> {
        ensure!(named.is_sorted_by(|one, next| one.0 < next.0), Corrupt, "a category's codes are out of order");
        let values = Names::new(&memory::collect(named.iter().map(|value| value.1))?, "value")?;
        let (mut by_name, mut by_key) = (HashMap::new(), HashMap::new());
        memory::reserve(&mut by_name, named.len())?;
        memory::reserve(&mut by_key, named.len())?;
        for (position, value) in values.iter().enumerate() {
            control.check()?;
            by_name.insert(memory::text(&[value])?, position);
            by_key.entry(category_key(value)).and_modify(|shared| *shared = None).or_insert(Some(position));
        }
        Ok(Self { values, codes: memory::collect(named.iter().map(|value| value.0))?, by_name, by_key })
    }

    /// The names of the values.
    pub fn values(&self) -> &Names {
        &self.values
    }

    /// The code of each of [`Vocabulary::values`], rising.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// What a row holds for a value: its code, or NaN if the model did not learn it. A value is found by its exact
    /// name, which allocates nothing, or else by its [`category_key`].
    pub fn code(&self, value: &str) -> f64 {
        let position = self.by_name.get(value).copied().or_else(|| *self.by_key.get(&category_key(value))?);
        position.map_or(f64::NAN, |position| f64::from(self.codes[position]))
    }

    /// The name of the value that a row holds, if the model knows it.
    pub fn value(&self, code: f64) -> Option<&str> {
        position_of(&self.codes, code).map(|position| &self.values[position])
    }
}

/// Where some rising codes have the one that a row holds.
#[inline]
pub(super) fn position_of(codes: &[u32], held: f64) -> Option<usize> {
    codes.binary_search(&(held as u32)).ok().filter(|&position| f64::from(codes[position]) == held)
}
