//! A model's columns, found in a table by name.

use anyhow::Result;
use gridlens::base::Names;
use gridlens::base::names::{self, Heading};
use gridlens::diagnosis::Vocabulary;

use super::texts::Coder;
use crate::layout::reader::Table;
use crate::terminal::note;

enum Input {
    Number(usize),
    Category(Box<Coder>),
}

/// How each of a model's columns is read from a table's rows.
pub(super) struct Binding(Vec<Input>);

impl Binding {
    /// `vocabularies` has an entry for each column that is a category, or is empty. A table may lack such a column.
    pub fn new(table: &Table, names: &Names, vocabularies: &[Option<&Vocabulary>]) -> Result<Self> {
        let vocabulary = |column: usize| vocabularies.get(column).copied().flatten();
        let given: Vec<&str> = table.columns().iter().map(|column| &*column.name).collect();
        let is_there = |column: usize| vocabulary(column).is_none() || names::find(&names[column], &given).is_some();
        let present: Vec<bool> = (0..names.len()).map(is_there).collect();
        let wanted: Vec<&str> = names.iter().zip(&present).filter(|pair| *pair.1).map(|pair| pair.0).collect();
        // With none of its columns, the table is surely the wrong one.
        let wanted = if wanted.is_empty() { names.clone() } else { Names::new(&wanted, "column")? };
        let mut positions = bind(table, &wanted)?.into_iter();
        let input = |column: usize| match (vocabulary(column), present[column].then(|| positions.next()).flatten()) {
            (Some(vocabulary), at) => {
                if at.is_none() {
                    note(format_args!("{}: no column {:?}, so it counts as missing", table.name(), &names[column]));
                }
                Input::Category(Box::new(Coder::new(vocabulary, at)))
            }
            (None, at) => Input::Number(at.expect("every measurement was found")),
        };
        Ok(Self((0..names.len()).map(input).collect()))
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// The table's columns that are read as numbers.
    pub fn numbers(&self) -> Vec<usize> {
        self.0.iter().filter_map(|input| if let Input::Number(at) = input { Some(*at) } else { None }).collect()
    }

    /// The table's columns that are read as categories.
    pub fn categories(&self) -> Vec<usize> {
        self.0.iter().filter_map(|input| if let Input::Category(coder) = input { coder.at } else { None }).collect()
    }

    /// The current row's value of the model's column `place`.
    #[inline]
    pub fn read(&mut self, table: &Table, place: usize) -> Result<f64> {
        match &mut self.0[place] {
            Input::Number(at) => table.value(*at),
            Input::Category(coder) => Ok(coder.read(table)),
        }
    }

    /// Tells of the cells that were taken as missing, at the table's end.
    pub fn finish(&mut self, table: &Table) {
        for input in &mut self.0 {
            if let Input::Category(coder) = input {
                coder.finish(table);
            }
        }
    }
}

/// Where each of a model's columns is in the table.
pub(super) fn bind(table: &Table, names: &Names) -> Result<Vec<usize>> {
    let headings = table.columns().iter().map(|column| Heading { name: &column.name, unit: column.unit.as_deref() });
    names
        .positions_among(&headings.collect::<Vec<_>>(), "column")
        .map_err(|error| table.doubt(error.within(table.name())))
}
