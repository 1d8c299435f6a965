//! The sums of a group of verdicts, and whether its sites complied.

use super::grade::{Compliance, Grade, Row};

/// Counts of site-days and of sites, and the energy of the rows that have a cut. A day with two orders counts twice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sums {
    /// Site-days of each grade, at `grade as usize`.
    pub grades: [usize; 5],
    /// Site-days graded `none` or `partial` with confidence.
    pub confident_failures: usize,
    /// The energy drawn.
    pub load_kwh: f64,
    /// The energy of the baselines.
    pub baseline_kwh: f64,
    /// The sum of the low ends of the savings' intervals.
    pub saved_low_kwh: f64,
    /// The sum of their high ends. Errors at different sites partly cancel, so these two err on the wide side.
    pub saved_high_kwh: f64,
    /// The rows whose adaptive baseline had to do without weather.
    pub without_weather: usize,
    /// Sites by their compliance on the group's days, at `compliance as usize`.
    pub sites: [usize; 3],
    /// The position in [`Response::rows`](super::Response::rows) of the worst day: the failure with the largest
    /// [excess](Row::excess_kw); without one, a day that was not judged; without one, the narrowest success.
    pub worst_row: usize,
}

impl Sums {
    /// All site-days.
    pub fn days(&self) -> usize {
        self.grades.iter().sum()
    }

    /// Site-days of one grade.
    pub fn count(&self, grade: Grade) -> usize {
        self.grades[grade as usize]
    }

    /// Site-days graded `none` or `partial`.
    pub fn failed(&self) -> usize {
        self.count(Grade::None) + self.count(Grade::Partial)
    }

    /// Site-days that could not be judged.
    pub fn unjudged(&self) -> usize {
        self.count(Grade::NoData) + self.count(Grade::NoBaseline)
    }

    /// The share of the baseline energy that was cut; NaN when no day has a cut.
    pub fn cut(&self) -> f64 {
        if self.baseline_kwh > 0.0 { 1.0 - self.load_kwh / self.baseline_kwh } else { f64::NAN }
    }

    /// The baselines' energy less the energy drawn, on the days that have a cut.
    pub fn saved_kwh(&self) -> f64 {
        self.baseline_kwh - self.load_kwh
    }

    /// The group's compliance, which is that of its worst day.
    pub fn compliance(&self) -> Compliance {
        match (self.failed(), self.unjudged()) {
            (0, 0) => Compliance::Complied,
            (0, _) => Compliance::NotJudged,
            _ => Compliance::Failed,
        }
    }

    /// The sites that have this compliance on the group's days.
    pub fn sites_with(&self, compliance: Compliance) -> usize {
        self.sites[compliance as usize]
    }

    /// Adds the row at `position`. `of_site` is its site's compliance on the group's days so far.
    pub(super) fn add(&mut self, rows: &[Row], position: usize, of_site: &mut Option<Compliance>) {
        let (row, badness) = (&rows[position], |row: &Row| (row.compliance(), row.excess_kw()));
        if self.days() == 0 || badness(row) > badness(&rows[self.worst_row]) {
            self.worst_row = position;
        }
        if Some(row.compliance()) > *of_site {
            if let Some(before) = of_site.replace(row.compliance()) {
                self.sites[before as usize] -= 1;
            }
            self.sites[row.compliance() as usize] += 1;
        }
        self.grades[row.grade as usize] += 1;
        self.confident_failures += usize::from(row.is_confident() && row.grade != Grade::Full);
        self.without_weather += usize::from(row.lacks_weather);
        if !row.cut.is_nan() {
            self.saved_low_kwh += row.saved_low_kwh();
            self.saved_high_kwh += row.saved_high_kwh();
            self.load_kwh += row.load_kw * row.hours;
            self.baseline_kwh += row.baseline_kw * row.hours;
        }
    }
}
