//! Columns of names, such as a firmware version: gathered to learn from, and turned into a model's codes.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use gridlens::base::limits::{CATEGORY_VALUES, NAME_BYTES};
use gridlens::diagnosis::{Vocabulary, category_key};

use crate::cell::number;
use crate::layout::column::Kind;
use crate::layout::reader::Table;
use crate::limits;
use crate::terminal::{count, note};

/// A column with more spellings than this is free text or a serial number.
const MOST_SPELLINGS: usize = 1 << 16;
/// In place of a spelling's number: the cell was missing.
const MISSING: u32 = u32::MAX;

/// What a cell holds where a name belongs. `None` and `Bad` are names like any other.
enum Named<'a> {
    Name(&'a str),
    Missing,
    SpreadsheetError,
}

impl<'a> Named<'a> {
    fn of(table: &'a Table, at: usize) -> Self {
        match table.text(Some(at)) {
            None => Self::Missing,
            Some(cell) if cell.starts_with('#') && number::is_fault(cell) => Self::SpreadsheetError,
            Some(cell) => Self::Name(cell),
        }
    }
}

fn note_errors(table: &Table, at: usize, n_errors: usize) {
    if n_errors > 0 {
        let (name, cells) = (&table.columns()[at].name, count(n_errors, "cell"));
        note(format_args!(
            "{}: column {name:?} has {cells} with a spreadsheet's error, taken as missing",
            table.name()
        ));
    }
}

/// The spellings of one column so far, and each row's.
#[derive(Default)]
pub(super) struct Spellings {
    numbers: HashMap<String, u32>,
    rows: Vec<u32>,
    n_errors: usize,
}

impl Spellings {
    pub fn add(&mut self, row: usize, spelling: &str) -> Result<()> {
        let next = self.numbers.len() as u32;
        let number = match self.numbers.get(spelling) {
            Some(&number) => number,
            None => *self.numbers.entry(spelling.to_owned()).or_insert(next),
        };
        let more = (row + 1).saturating_sub(self.rows.len());
        limits::reserve(&mut self.rows, more)?;
        self.rows.resize(self.rows.len() + more, MISSING);
        self.rows[row] = number;
        Ok(())
    }

    /// The values in the order of their keys, each under its commonest spelling, and each row's position among them.
    pub fn into_values(self) -> (Vec<String>, impl Iterator<Item = Option<u32>>) {
        let mut counts = vec![0usize; self.numbers.len()];
        self.rows.iter().filter(|&&number| number != MISSING).for_each(|&number| counts[number as usize] += 1);
        // Shorter first, so that `2` stays before `10`.
        let mut by_key: BTreeMap<(usize, String), Vec<(String, u32)>> = BTreeMap::new();
        for (spelling, number) in self.numbers {
            let key = category_key(&spelling);
            by_key.entry((key.len(), key)).or_default().push((spelling, number));
        }
        let (mut values, mut codes) = (Vec::new(), vec![0; counts.len()]);
        for alike in by_key.into_values() {
            alike.iter().for_each(|&(_, number)| codes[number as usize] = values.len() as u32);
            let usual = alike.into_iter().max_by_key(|(spelling, number)| (counts[*number as usize], spelling.clone()));
            values.extend(usual.map(|(spelling, _)| spelling));
        }
        (values, self.rows.into_iter().map(move |number| codes.get(number as usize).copied()))
    }
}

/// Gathers the names in every column that may turn out to hold names.
pub(super) struct Texts {
    /// The columns that hold names whatever they look like.
    pub marked: Vec<usize>,
    /// By column. One with too many spellings has `None`.
    gathered: HashMap<usize, Option<Spellings>>,
    n_spellings: usize,
    /// The values of each column that was taken, by its name.
    pub taken: HashMap<String, Vec<String>>,
}

impl Texts {
    pub fn new(marked: Vec<usize>) -> Self {
        Self { marked, gathered: HashMap::new(), n_spellings: 0, taken: HashMap::new() }
    }

    /// Looks at the table's row number `row`, whose `columns` were read as `values`.
    pub fn see(&mut self, table: &Table, row: usize, columns: &[usize], values: &[f64]) -> Result<()> {
        for (&at, value) in columns.iter().zip(values) {
            let may_be_name = self.marked.contains(&at)
                || match table.columns()[at].kind {
                    Kind::Text => true,
                    Kind::Empty => value.is_nan(),
                    Kind::Number => value.is_nan() && !number::is_missing_number(table.cell(at)),
                    _ => false,
                };
            if !may_be_name {
                continue;
            }
            let place = self.gathered.entry(at).or_insert_with(|| Some(Spellings::default()));
            let Some(spellings) = place else { continue };
            let before = spellings.numbers.len();
            match Named::of(table, at) {
                Named::Name(name) if name.len() <= NAME_BYTES.most && !name.contains('\0') => {
                    spellings.add(row, name)?
                }
                Named::SpreadsheetError => spellings.n_errors += 1,
                _ => {}
            }
            self.n_spellings += spellings.numbers.len() - before;
            if spellings.numbers.len() > MOST_SPELLINGS || self.n_spellings > CATEGORY_VALUES.most / 2 {
                self.n_spellings -= spellings.numbers.len();
                *place = None;
            }
        }
        Ok(())
    }

    /// Replaces the `values` of a column of names with their codes. It fails, with the reason, for one of free text.
    pub fn take<'a>(
        &mut self,
        table: &Table,
        at: usize,
        values: impl Iterator<Item = &'a mut f64>,
    ) -> Result<Result<(), &'static str>> {
        let name = &table.columns()[at].name;
        if table.columns().iter().filter(|column| column.name == *name).count() > 1 {
            return Ok(Err("text under a repeated name"));
        }
        let Some(mut spellings) = self.gathered.remove(&at).flatten() else { return Ok(Err("text")) };
        let mut values: Vec<_> = values.collect();
        // Where the first rows looked like numbers, later numbers were not kept as they were typed.
        for (row, value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            if spellings.rows.get(row).is_none_or(|&number| number == MISSING) {
                spellings.add(row, &value.to_string())?;
            }
        }
        if spellings.numbers.len() > MOST_SPELLINGS {
            return Ok(Err("text"));
        }
        note_errors(table, at, spellings.n_errors);
        let (names, mut codes) = spellings.into_values();
        values.iter_mut().for_each(|value| **value = codes.next().flatten().map_or(f64::NAN, f64::from));
        self.taken.insert(name.clone(), names);
        Ok(Ok(()))
    }
}

/// One of a model's categories in a table.
pub(super) struct Coder {
    vocabulary: Vocabulary,
    /// `None` if the table lacks the column.
    pub at: Option<usize>,
    n_errors: usize,
    /// How many cells had a value that the model did not learn, and the first such value.
    unlearned: Option<(usize, String)>,
}

impl Coder {
    pub fn new(vocabulary: &Vocabulary, at: Option<usize>) -> Self {
        Self { vocabulary: vocabulary.clone(), at, n_errors: 0, unlearned: None }
    }

    /// The code of the table's current row, or NaN.
    pub fn read(&mut self, table: &Table) -> f64 {
        let Some(at) = self.at else { return f64::NAN };
        // An imported model may have learned a value such as `NA`.
        let code = self.vocabulary.code(table.cell(at));
        match Named::of(table, at) {
            _ if !code.is_nan() => {}
            Named::Name(name) => self.unlearned.get_or_insert_with(|| (0, name.to_owned())).0 += 1,
            Named::SpreadsheetError => self.n_errors += 1,
            Named::Missing => {}
        }
        code
    }

    /// Tells of the cells that were taken as missing.
    pub fn finish(&mut self, table: &Table) {
        let Some(at) = self.at else { return };
        note_errors(table, at, std::mem::take(&mut self.n_errors));
        if let Some((n_cells, first)) = self.unlearned.take() {
            let (name, cells) = (&table.columns()[at].name, count(n_cells, "cell"));
            note(format_args!(
                "{}: column {name:?} has {cells} with a value that the model did not learn, such as {:?}, taken as missing",
                table.name(),
                first.chars().take(60).collect::<String>(),
            ));
        }
    }
}
