//! The page of `gridlens iforest score`, gathered a row at a time in flat memory.

use std::path::Path;

use gridlens::anomaly::{Model, Reason, Verdict};
use gridlens_table::FeatureStream;

use crate::output::{Cell, Listing, Summary, row};
use crate::report::{Axis, Bars, Chart, Color, Decimator, Page};

const BINS: usize = 100;
/// As many rows as a person will look through.
const LISTED_ROWS: usize = 200;
/// Enough of the carried columns to tell which row it is.
const LISTED_COLUMNS: usize = 4;

pub struct Report<'a> {
    model: &'a Model,
    /// Ordinary rows and anomalies in each bin of the score.
    bins: [[usize; 2]; BINS],
    by_line: Decimator,
    /// For each column, the anomalies that it isolated and those in which it was out of range.
    blamed: Vec<[usize; 2]>,
    header: Vec<String>,
    /// The strangest anomalies so far, each with its rank.
    strangest: Vec<(f64, Vec<Cell>)>,
}

impl<'a> Report<'a> {
    pub fn new(model: &'a Model, input: &FeatureStream) -> Self {
        let carried = input.carried_names().take(LISTED_COLUMNS);
        Self {
            model,
            bins: [[0; 2]; BINS],
            by_line: Decimator::default(),
            blamed: vec![[0; 2]; model.columns().len()],
            header: ["line"].into_iter().chain(carried).chain(["score", "reason"]).map(String::from).collect(),
            strangest: Vec::new(),
        }
    }

    pub fn add(&mut self, input: &FeatureStream, row: usize, verdict: Verdict, reason: String) {
        let (line, score) = (input.line(row), verdict.score);
        if verdict.reason == Reason::Empty {
            return;
        }
        self.by_line.push(line as f64, &[score]);
        self.bins[((score * BINS as f64) as usize).min(BINS - 1)][usize::from(verdict.is_anomaly())] += 1;
        let (column, out_of_range) = match verdict.reason {
            Reason::Isolated { column } => (column, false),
            Reason::OutOfRange { column } => (column, true),
            Reason::Ordinary | Reason::Empty => return,
        };
        self.blamed[column][usize::from(out_of_range)] += 1;
        let rank = score + f64::from(u8::from(out_of_range));
        let place = self.strangest.partition_point(|(listed, _)| *listed >= rank);
        if place < LISTED_ROWS {
            let mut cells = row![line as usize];
            cells.extend(input.carried(row).take(LISTED_COLUMNS).map(Cell::from));
            cells.extend(row![Cell::number(score, 3), reason]);
            self.strangest.insert(place, (rank, cells));
            self.strangest.truncate(LISTED_ROWS);
        }
    }

    pub fn page(self, input: &Path, summary: &Summary) -> Page {
        let mut page = Page::new("Isolation forest", input.display());
        page.facts(summary).heading("Scores").figures([self.histogram(), self.course()]);
        if !self.strangest.is_empty() {
            page.heading("Anomalies").figure(self.causes());
            page.text(format_args!("The strangest {}, with values that are out of range first.", self.strangest.len()));
            let mut listing = Listing::new(self.header);
            self.strangest.into_iter().for_each(|(_, cells)| listing.push(cells));
            page.table(&listing);
        }
        page
    }

    fn histogram(&self) -> Chart {
        let width = 1.0 / BINS as f64;
        let counts = |kind: usize| {
            self.bins.iter().enumerate().map(move |(bin, counts)| ((bin as f64 + 0.5) * width, counts[kind] as f64))
        };
        Chart::new("Rows by score", Axis::new("Score (larger is stranger)").range(0.2, 1.0), Axis::whole("Rows"))
            .bars("ordinary", Color::SKY, width, counts(0))
            .bars("anomaly", Color::RED, width, counts(1))
            .mark_x("threshold", self.model.threshold())
    }

    fn course(&self) -> Chart {
        let scores =
            |high: bool| self.by_line.series(0).filter(move |(_, score)| (*score > self.model.threshold()) == high);
        Chart::new("Scores through the file", Axis::whole("Line of the file"), Axis::new("Score"))
            .dots("under the threshold", Color::SKY, scores(false))
            .dots("over it", Color::RED, scores(true))
            .mark_y("threshold", self.model.threshold())
    }

    fn causes(&self) -> Bars {
        let mut columns: Vec<_> = self.model.columns().iter().zip(&self.blamed).collect();
        columns.sort_by_key(|(_, counts)| std::cmp::Reverse(counts[0] + counts[1]));
        let counts = |kind: usize| columns.iter().map(move |(_, counts)| counts[kind] as f64);
        Bars::new("The column most to blame", "Anomalies", columns.iter().map(|(name, _)| *name))
            .series("high score", Color::RED, counts(0))
            .series("out of range", Color::ORANGE, counts(1))
    }
}
