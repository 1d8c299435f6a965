//! Streams a table of features through a model, in flat memory, with a row out for every row in.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use gridlens::base::Names;
use gridlens::diagnosis::Vocabulary;
use ndarray::ArrayView2;

use super::binding::Binding;
use super::features::CHUNK_VALUES;
use super::times::{self, RowTimes, Span, Timing};
use crate::layout::clock::Moment;
use crate::layout::options::TableOptions;
use crate::layout::reader::Table;
use crate::layout::sweep::Sweep;
use crate::terminal::note;

/// A chunk holds as much carried text as it does values.
const CHUNK_TEXT_BYTES: usize = 2 << 20;

/// The rows of a table, a chunk at a time. Columns that the model does not use are carried to the output:
///
/// ```text
/// let mut input = FeatureStream::open(path, options, model.columns())?;
/// let mut csv = CsvWriter::new(output, input.header(["score"]));
/// while input.next_chunk()? {
///     for (row, score) in model.score(input.rows(), control)?.into_iter().enumerate() {
///         csv.texts(input.carried(row)).number(score, 6).end_row()?;
///     }
/// }
/// ```
pub struct FeatureStream {
    table: Table,
    sweep: Option<Sweep<'static>>,
    binding: Binding,
    /// The columns that are read as numbers.
    columns: Vec<usize>,
    carried: Vec<usize>,
    values: Vec<f64>,
    lines: Vec<u64>,
    text: String,
    text_ends: Vec<usize>,
    /// Rows with nothing in them that are due before the table's current row.
    empty_rows_due: usize,
    row_is_due: bool,
    any_rows: bool,
    times: Option<RowTimes>,
}

impl FeatureStream {
    /// Opens a table and finds a model's columns in it.
    pub fn open(path: &Path, options: &TableOptions, names: &Names) -> Result<Self> {
        Self::with_categories(path, options, names, &[])
    }

    /// `vocabularies` has an entry for each column that is a category. Those are both scored and carried.
    pub fn with_categories(
        path: &Path,
        options: &TableOptions,
        names: &Names,
        vocabularies: &[Option<&Vocabulary>],
    ) -> Result<Self> {
        let mut table = Table::open_for(path, options, &names.to_vec(), None)?;
        table.keeps_rows_without_values = true;
        let binding = Binding::new(&table, names, vocabularies)?;
        let (columns, categories) = (binding.numbers(), binding.categories());
        let scored: HashSet<usize> = columns.iter().copied().collect();
        let carried: Vec<usize> = (0..table.columns().len()).filter(|at| !scored.contains(at)).collect();
        let unscored: Vec<usize> = carried.iter().copied().filter(|at| !categories.contains(at)).collect();
        if !unscored.is_empty() {
            note(format_args!("{}: carried to the output, not scored: {}", table.name(), table.names_of(unscored)));
        }
        let (values, lines, text, text_ends) = Default::default();
        let (empty_rows_due, row_is_due, any_rows) = (0, false, false);
        let sweep = Sweep::new(&table, None, None).filter(|_| carried.is_empty() && columns.len() == names.len());
        Ok(Self {
            table,
            sweep,
            binding,
            columns,
            carried,
            values,
            lines,
            text,
            text_ends,
            empty_rows_due,
            row_is_due,
            any_rows,
            times: None,
        })
    }

    /// Also reads the time of each row, if the table has a column of times that is not scored.
    pub fn with_times(self, timing: Timing) -> Result<Self> {
        let is_carried = |times: &RowTimes| times.columns().all(|at| self.carried.contains(&at));
        Ok(Self { times: RowTimes::find(&self.table, timing)?.filter(is_carried), ..self })
    }

    pub fn has_times(&self) -> bool {
        self.times.is_some()
    }

    /// The time of the chunk's `row`, if it has one.
    pub fn time(&self, row: usize) -> Option<Moment> {
        self.times.as_ref()?.moments[row]
    }

    /// The same, as typed. A date and a time of day from two columns are joined by a space.
    pub fn time_text(&self, row: usize) -> Option<String> {
        let cell = |at| self.carried(row).nth(self.carried.partition_point(|&carried| carried < at));
        Some(self.times.as_ref()?.columns().filter_map(cell).collect::<Vec<_>>().join(" "))
    }

    /// Reads a list of spans, `from` and `to`, that are times like this table's, or else numbers of its rows.
    pub fn read_spans(&self, path: &Path) -> Result<Vec<Span>> {
        times::read_spans(path, &self.table, self.times.as_ref().map(|times| &times.clock))
    }

    /// The table's own names for the model's columns.
    pub fn scored_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|&at| self.table.columns()[at].name.as_str())
    }

    /// The output's header: the carried columns, then `results`. A carried name that clashes gets `input_` before it.
    pub fn header(&self, results: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
        let results: Vec<String> = results.into_iter().map(Into::into).collect();
        let carried = self.carried_names().map(|name| {
            let clashes = results.iter().any(|result| result.eq_ignore_ascii_case(name));
            if clashes { format!("input_{name}") } else { name.to_owned() }
        });
        carried.chain(results.iter().cloned()).collect()
    }

    pub fn carried_names(&self) -> impl Iterator<Item = &str> {
        self.carried.iter().map(|&at| self.table.columns()[at].name.as_str())
    }

    /// Reads the next chunk, or returns false at the end. A table without rows is an error.
    pub fn next_chunk(&mut self) -> Result<bool> {
        self.values.clear();
        self.lines.clear();
        self.text.clear();
        self.text_ends.clear();
        self.times.iter_mut().for_each(|times| times.moments.clear());
        while self.values.len() + self.text_ends.len() < CHUNK_VALUES && self.text.len() < CHUNK_TEXT_BYTES {
            if self.empty_rows_due > 0 {
                self.lines.push(self.table.line().saturating_sub(self.empty_rows_due as u64));
                self.values.resize(self.values.len() + self.binding.width(), f64::NAN);
                self.empty_rows_due -= 1;
            } else if std::mem::take(&mut self.row_is_due) {
                self.push_row()?;
            } else if let Some(row) = self.sweep.as_mut().and_then(|sweep| sweep.next(&mut self.table)) {
                self.values.extend(self.columns.iter().map(|&at| row.values[at]));
                self.lines.push(self.table.line());
                self.any_rows = true;
            } else if !self.advance()? {
                self.binding.finish(&self.table);
                break;
            }
        }
        ensure!(self.any_rows, "{} has no rows", self.table.name());
        Ok(!self.lines.is_empty())
    }

    /// The chunk's features, in the model's order and in standard layout. NaN is missing.
    pub fn rows(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.lines.len(), self.binding.width()), &self.values).expect("rows are whole")
    }

    /// The line of the file that holds the chunk's `row`.
    pub fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    /// The carried cells of the chunk's `row`, as typed.
    pub fn carried(&self, row: usize) -> impl Iterator<Item = &str> {
        (row * self.carried.len()..(row + 1) * self.carried.len()).map(|cell| {
            let start = cell.checked_sub(1).map_or(0, |before| self.text_ends[before]);
            &self.text[start..self.text_ends[cell]]
        })
    }

    fn advance(&mut self) -> Result<bool> {
        self.row_is_due = self.table.advance()?;
        // With nothing carried, only its position ties a result to its row, so an empty row keeps its place.
        if self.carried.is_empty() && (self.row_is_due || !self.any_rows) {
            self.empty_rows_due = self.table.empty_rows_before();
        }
        let more = self.row_is_due || self.empty_rows_due > 0;
        self.any_rows |= more;
        Ok(more)
    }

    fn push_row(&mut self) -> Result<()> {
        self.times.as_mut().map_or(Ok(()), |times| times.take(&self.table))?;
        for place in 0..self.binding.width() {
            self.values.push(self.binding.read(&self.table, place)?);
        }
        for &at in &self.carried {
            self.text.push_str(self.table.cell(at));
            self.text_ends.push(self.text.len());
        }
        self.lines.push(self.table.line());
        Ok(())
    }
}
