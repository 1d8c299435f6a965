//! Finds an export whose name is in unknown words, by the way in which it takes turns with an import.
//!
//! An export is idle for much of the time, and while it flows the import falls below it. Neither a second site nor a
//! circuit behind the meter does that. The finding only ever leads to a refusal.

use anyhow::{Error, Result};

use crate::layout::reader::Table;
use crate::source::records::Row;

/// A table with more columns than this is one of sites or of circuits.
const MOST_COLUMNS: usize = 6;
/// A year of quarter-hours holds a summer.
const MOST_ROWS: usize = 36_000;
/// Even in summer, an array is dark for this share of the time.
const LEAST_IDLE_SHARE: f64 = 0.25;
/// Fewer rows take turns by chance.
const FEWEST_ROWS: usize = 12;

/// What one column did while another was idle, and while it flowed.
#[derive(Clone, Copy, Default)]
struct Turns {
    n_rows: [usize; 2],
    sums: [f64; 2],
    n_exceeded: usize,
}

/// Refuses a table in which one of `others` may be the export of one of `imports`.
pub fn check(table: &Table, imports: &[usize], others: &[usize], other_remedy: &str) -> Result<()> {
    if table.woven.is_some() || imports.len().max(others.len()) > MOST_COLUMNS {
        return Ok(());
    }
    let is_energy = |at: usize| table.columns()[at].metered().1.map(|unit| unit.is_energy);
    let pairs = others.iter().filter(|&&at| is_often_idle(table, at)).flat_map(|&export| {
        let is_alike = move |&import: &usize| import != export && is_energy(import) == is_energy(export);
        imports.iter().copied().filter(is_alike).map(move |import| [import, export])
    });
    let mut pairs: Vec<([Flowing; 2], Turns)> =
        pairs.map(|pair| (pair.map(|at| Flowing::new(table, at)), Turns::default())).collect();
    let (mut again, mut n_rows) = (table.again(), 0);
    // Any fault comes up again when the table is read.
    while !pairs.is_empty() && n_rows < MOST_ROWS && again.advance().unwrap_or(false) {
        n_rows += 1;
        for ([import, export], turns) in &mut pairs {
            turns.add(import.read(&again), export.read(&again));
        }
    }
    let found = pairs.iter().find(|(_, turns)| turns.are_opposed());
    found.map_or(Ok(()), |([import, export], _)| Err(refusal(table, import.at, export.at, other_remedy)))
}

fn refusal(table: &Table, import: usize, export: usize, other_remedy: &str) -> Error {
    let [import, export] = [import, export].map(|at| &table.columns()[at].name);
    table.doubt(format_args!(
        "{}: {import:?} and {export:?} take turns, as an import and an export do; name the load with --power-column, and \
         any export with --export-column{other_remedy}",
        table.name()
    ))
}

/// Whether many of the first rows repeat the cell above, as zeros, blanks and a register at rest all do.
fn is_often_idle(table: &Table, at: usize) -> bool {
    let head = &table.layout.head;
    let n_same = head.array_windows().filter(|[one, next]| one.cell(at) == next.cell(at)).count();
    n_same as f64 >= LEAST_IDLE_SHARE * head.len() as f64
}

/// How much passed one column's meter in each row.
struct Flowing {
    at: usize,
    scale: f64,
    /// The last reading, if the column is a register.
    register: Option<f64>,
}

impl Flowing {
    fn new(table: &Table, at: usize) -> Self {
        let number = |row: &Row| row.cell(at).replace(',', ".").parse::<f64>().ok();
        let head: Vec<f64> = table.layout.head.iter().filter_map(number).collect();
        let is_register = head.iter().any(|&value| value > 0.0) && (head.is_sorted() || head.iter().rev().is_sorted());
        let scale = table.columns()[at].metered().1.map_or(1.0, |unit| unit.scale);
        Self { at, scale, register: is_register.then_some(f64::NAN) }
    }

    fn read(&mut self, table: &Table) -> f64 {
        let value = table.written_value(self.at).ok().flatten().unwrap_or(f64::NAN);
        let before = self.register.as_mut().map_or(0.0, |last| std::mem::replace(last, value));
        (value - before).abs() * self.scale
    }
}

impl Turns {
    fn add(&mut self, import: f64, export: f64) {
        if !import.is_nan() {
            let turn = usize::from(export > 0.0);
            self.n_rows[turn] += 1;
            self.sums[turn] += import;
            self.n_exceeded += usize::from(export > import);
        }
    }

    fn are_opposed(&self) -> bool {
        let [while_idle, while_flowing] = [0, 1].map(|turn| self.sums[turn] / self.n_rows[turn] as f64);
        self.n_rows.iter().all(|&n_rows| n_rows >= FEWEST_ROWS)
            && 2 * self.n_exceeded > self.n_rows[1]
            && 2.0 * while_flowing < while_idle
    }
}
