//! Adds the parts of one load, such as phases, tariffs, import and export, once each is on the grid.
//!
//! A part that is missing leaves the sum missing, or it would pass for a cut. The exceptions are those in which an
//! export says nothing in place of zero.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::Result;
use gridlens::base::resample::Grid;

use super::generation::consumed;
use super::metering::Trend;
use crate::shape::load::Term;

/// Tariffs take turns if together they fill no more than this many times the intervals.
const MOST_TURNS_COVERAGE: f64 = 1.5;

/// What is known of one part before it is added.
pub struct Part<'a> {
    pub term: &'a Term,
    pub trend: Trend,
    pub is_register: bool,
    /// The start of the interval of its first row, whether that has a reading or not.
    pub first_ms: i64,
    /// The share of the time that its readings cover.
    pub coverage: f64,
}

pub struct Sum {
    addends: Vec<Addend>,
}

struct Addend {
    sign: f64,
    /// Before this time, it is zero wherever it is missing.
    zero_until_ms: i64,
    /// The first of the tariffs with which it takes turns, or else itself.
    first_turn: usize,
}

impl Sum {
    pub fn new(parts: &[Part]) -> Self {
        let addends = parts.iter().enumerate().map(|(at, part)| {
            let is_tariff =
                |other: &Part| (other.term.is_export, &other.term.circuit) == (part.term.is_export, &part.term.circuit);
            let coverage: f64 = parts.iter().filter(|other| is_tariff(other)).map(|other| other.coverage).sum();
            let takes_turns = !part.is_register && coverage < MOST_TURNS_COVERAGE;
            // An export that never says 0 is blank whenever the site gives nothing.
            let is_blank_for_zero =
                part.term.is_export && !part.is_register && !part.trend.has_zeros() && coverage < 0.8;
            Addend {
                // Some files write their export as negative numbers.
                sign: if part.term.is_export && !part.trend.is_negative() { -1.0 } else { 1.0 },
                zero_until_ms: match part.term.is_export || part.term.may_start_late {
                    _ if is_blank_for_zero => i64::MAX,
                    true if !(takes_turns && parts.iter().filter(|other| is_tariff(other)).count() > 1) => {
                        part.first_ms
                    }
                    _ => i64::MIN,
                },
                first_turn: parts.iter().position(|other| takes_turns && is_tariff(other)).unwrap_or(at),
            }
        });
        Self { addends: addends.collect() }
    }

    /// The load in the cell that starts at `time_ms`, given each part's power in it.
    pub fn at(&self, time_ms: i64, power: impl Fn(usize) -> f64) -> f64 {
        let (mut total, mut is_read) = (0.0, false);
        for (at, addend) in self.addends.iter().enumerate() {
            let own = power(at);
            let has_turn = || {
                self.addends
                    .iter()
                    .enumerate()
                    .any(|(other, turn)| turn.first_turn == addend.first_turn && !power(other).is_nan())
            };
            if !own.is_nan() {
                (total, is_read) = (total + addend.sign * own, true);
            } else if time_ms >= addend.zero_until_ms && !has_turn() {
                return f64::NAN;
            }
        }
        if !is_read {
            f64::NAN
        } else if self.addends.len() == 1 {
            total
        } else {
            // Without the noise by which 0.3 less 0.1 is not 0.2.
            (total * 1e9).round() / 1e9
        }
    }
}

/// Adds a home's channels as their cells come, which is at slightly different times for each.
pub struct Adder {
    sum: Sum,
    grid: Grid,
    /// For each part of the mains and then of the generation, its runs that wait: where each ends, and its watts.
    waiting: Vec<VecDeque<(usize, f64)>>,
    next_cell: usize,
}

impl Adder {
    pub fn new(sum: Sum, n_generation: usize, grid: Grid) -> Self {
        Self { waiting: vec![VecDeque::new(); sum.addends.len() + n_generation], sum, grid, next_cell: 0 }
    }

    /// Takes a part's cells up to `end`, and gives `emit` what the home drew in those that all parts have now.
    pub fn push(
        &mut self,
        part: usize,
        end: usize,
        watts: f64,
        mut emit: impl FnMut(Range<usize>, f64) -> Result<()>,
    ) -> Result<()> {
        self.waiting[part].extend((end > self.next_cell).then_some((end, watts)));
        while self.waiting.iter().all(|runs| !runs.is_empty()) {
            let (cell, generation) = (self.next_cell, &self.waiting[self.sum.addends.len()..]);
            let mains = self.sum.at(self.grid.time_ms(cell), |part| self.waiting[part][0].1);
            emit(cell..cell + 1, generation.iter().fold(mains, |drawn, runs| consumed(drawn, runs[0].1)))?;
            self.next_cell += 1;
            for runs in &mut self.waiting {
                while runs.pop_front_if(|(end, _)| *end <= self.next_cell).is_some() {}
            }
        }
        Ok(())
    }
}
