//! The page of `gridlens iforest score`, gathered a row at a time in flat memory.

use std::path::Path;

use gridlens::anomaly::{Model, Reason, SCORE_BINS, Totals, Verdict};
use gridlens_table::FeatureStream;

use crate::output::{Cell, Listing, Summary, row};
use crate::report::{Axis, Bars, Chart, Color, Decimator, Page};

/// As many rows as a person will look through.
const LISTED_ROWS: usize = 200;
/// Enough of the carried columns to tell which row it is.
const LISTED_COLUMNS: usize = 4;

pub struct Report<'a> {
    model: &'a Model,
    by_line: Course,
    by_time: Course,
    header: Vec<String>,
    /// The strangest anomalies so far, each with its rank.
    strangest: Vec<(f64, Vec<Cell>)>,
}

/// Scores along one axis. Rows with a value out of range are kept apart, as their scores may be ordinary.
#[derive(Default)]
struct Course {
    scores: Decimator,
    out_of_range: Decimator,
}

impl Course {
    fn add(&mut self, x: f64, Verdict { score, reason }: Verdict) {
        self.scores.push(x, &[score]);
        if matches!(reason, Reason::OutOfRange { .. }) {
            self.out_of_range.push(x, &[score]);
        }
    }
}

impl<'a> Report<'a> {
    pub fn new(model: &'a Model, input: &FeatureStream) -> Self {
        let carried = input.carried_names().take(LISTED_COLUMNS);
        Self {
            model,
            by_line: Course::default(),
            by_time: Course::default(),
            header: ["line"].into_iter().chain(carried).chain(["score", "reason"]).map(String::from).collect(),
            strangest: Vec::new(),
        }
    }

    pub fn add(&mut self, input: &FeatureStream, row: usize, verdict: Verdict, reason: String) {
        let (line, score) = (input.line(row), verdict.score);
        if verdict.reason == Reason::Empty {
            return;
        }
        self.by_line.add(line as f64, verdict);
        input.time(row).into_iter().for_each(|time| self.by_time.add(time.wall_ms() as f64, verdict));
        if !verdict.is_anomaly() {
            return;
        }
        let rank = score + f64::from(u8::from(matches!(verdict.reason, Reason::OutOfRange { .. })));
        let place = self.strangest.partition_point(|(listed, _)| *listed >= rank);
        if place < LISTED_ROWS {
            let mut cells = row![line as usize];
            cells.extend(input.carried(row).take(LISTED_COLUMNS).map(Cell::from));
            cells.extend(row![Cell::number(score, 3), reason]);
            self.strangest.insert(place, (rank, cells));
            self.strangest.truncate(LISTED_ROWS);
        }
    }

    pub fn page(self, input: &Path, summary: &Summary, totals: &Totals) -> Page {
        let mut page = Page::new("Isolation forest", input.display());
        page.facts(summary).heading("Scores").figures([self.histogram(totals), self.course()]);
        if !self.strangest.is_empty() {
            page.heading("Anomalies").figure(self.causes(totals));
            page.text(format_args!("The strangest {}, with values that are out of range first.", self.strangest.len()));
            let mut listing = Listing::new(self.header);
            self.strangest.into_iter().for_each(|(_, cells)| listing.push(cells));
            page.table(&listing);
        }
        page
    }

    fn histogram(&self, totals: &Totals) -> Chart {
        let width = 1.0 / SCORE_BINS as f64;
        let bars = |counts: [u64; SCORE_BINS]| {
            (0..).zip(counts).map(move |(bin, rows)| ((f64::from(bin) + 0.5) * width, rows as f64))
        };
        Chart::new("Rows by score", Axis::new("Score (larger is stranger)").range(0.2, 1.0), Axis::whole("Rows"))
            .bars("ordinary", Color::SKY, width, bars(totals.ordinary_by_score))
            .bars("anomaly", Color::RED, width, bars(totals.anomalies_by_score))
            .mark_x("threshold", self.model.threshold())
    }

    /// The scores by the file's times or, if it has none, by its lines.
    fn course(&self) -> Chart {
        let (title, axis, Course { scores, out_of_range }) = match self.by_time.scores.series(0).next() {
            Some(_) => ("Scores over time", Axis::time("Time"), &self.by_time),
            None => ("Scores through the file", Axis::whole("Line of the file"), &self.by_line),
        };
        let threshold = self.model.threshold();
        let scores = |high: bool| scores.series(0).filter(move |(_, score)| (*score > threshold) == high);
        let chart = Chart::new(title, axis, Axis::new("Score"))
            .dots("under the threshold", Color::SKY, scores(false))
            .dots("over it", Color::RED, scores(true))
            .mark_y("threshold", threshold);
        match out_of_range.series(0).next() {
            Some(_) => chart.dots("a value is out of range", Color::INK, out_of_range.series(0)),
            None => chart,
        }
    }

    fn causes(&self, totals: &Totals) -> Bars {
        let mut columns: Vec<_> = self.model.columns().iter().zip(&totals.blame).collect();
        columns.sort_by_key(|(_, blame)| std::cmp::Reverse(blame.isolated + blame.out_of_range));
        Bars::new("The column most to blame", "Anomalies", columns.iter().map(|(name, _)| *name))
            .series("high score", Color::RED, columns.iter().map(|(_, blame)| blame.isolated as f64))
            .series("out of range", Color::INK, columns.iter().map(|(_, blame)| blame.out_of_range as f64))
    }
}
