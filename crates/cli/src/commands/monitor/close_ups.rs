//! Keeps the rows around the highest alarms, in flat memory, so that a report can draw their tags.

use std::collections::VecDeque;

use gridlens::anomaly::monitor::{Alarm, Reason, Verdict};
use ndarray::ArrayView1;

/// As many alarms as a person will look through.
pub const MOST_ALARMS: usize = 100;
/// The rows before an alarm, which show how its tags behaved while all was well.
const LEAD_IN_ROWS: usize = 48;
/// About one for every second pixel of a small chart. A longer alarm keeps every second row, then every fourth.
const MOST_ROWS: usize = 192;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub reading: f64,
    pub expected: f64,
}

/// The tags of one alarm, each with its points.
pub struct CloseUp {
    /// The alarm's number, from 0.
    pub event: usize,
    peak: f64,
    pub tags: Vec<(usize, Vec<Point>)>,
}

#[derive(Default)]
pub struct CloseUps {
    /// The latest rows. Each has a point for every tag.
    latest: VecDeque<Vec<Point>>,
    /// The rows of the alarm that is on, each with its number in that alarm. The lead-in comes first, numbered 0.
    open: Vec<(usize, Vec<Point>)>,
    open_rows: usize,
    thinnings: u32,
    pub kept: Vec<CloseUp>,
}

impl CloseUps {
    pub fn add_row(&mut self, x: f64, verdict: &Verdict, readings: ArrayView1<f64>, expected: &[f64]) {
        let mut row =
            if self.latest.len() > LEAD_IN_ROWS { self.latest.pop_front().unwrap_or_default() } else { Vec::new() };
        row.clear();
        row.extend(readings.iter().zip(expected).map(|(&reading, &expected)| Point { x, reading, expected }));
        // A code would flatten the real readings beside it.
        if let Some(tag) = verdict.tag.filter(|_| verdict.reason == Reason::ErrorCode && verdict.score > 1.0) {
            row[tag].reading = f64::NAN;
        }
        if verdict.alarm {
            if self.open_rows == 0 {
                self.open.extend(self.latest.iter().map(|row| (0, row.clone())));
            }
            if self.open.len() == LEAD_IN_ROWS + MOST_ROWS {
                self.thinnings += 1;
                self.open.retain(|(number, _)| number.trailing_zeros() >= self.thinnings);
            }
            if self.open_rows.trailing_zeros() >= self.thinnings {
                self.open.push((self.open_rows, row.clone()));
            }
            self.open_rows += 1;
        }
        self.latest.push_back(row);
    }

    /// Keeps the tags that an alarm names, if it is among the highest so far.
    pub fn end_alarm(&mut self, event: usize, alarm: &Alarm) {
        let points = |tag: usize| (tag, self.open.iter().map(|(_, row)| row[tag]).collect());
        self.kept.push(CloseUp {
            event,
            peak: alarm.peak,
            tags: alarm.tags.into_iter().flatten().map(points).collect(),
        });
        if self.kept.len() > MOST_ALARMS {
            let lowest =
                (0..self.kept.len()).min_by(|&one, &other| self.kept[one].peak.total_cmp(&self.kept[other].peak));
            self.kept.remove(lowest.unwrap_or(0));
        }
        self.open.clear();
        (self.open_rows, self.thinnings) = (0, 0);
    }
}
