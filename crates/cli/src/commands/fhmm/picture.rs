//! The figures of a decoded series, gathered a row at a time in constant memory.

use gridlens::fhmm::{self, Model};
use ndarray::ArrayView1;

use super::describe::decimals;
use crate::report::{Axis, Bars, Chart, Color, Decimator, Figure, Page};

const DAY_MS: i64 = 86_400_000;
const HISTOGRAM_BINS: usize = 60;
/// A histogram reaches this far past an appliance's highest level.
const HISTOGRAM_REACH: f64 = 1.25;

pub struct Picture<'a> {
    model: &'a Model,
    /// Mains, then each appliance.
    whole: Decimator,
    busiest: BusiestDay,
    mains_watts: f64,
    appliances: Vec<Appliance>,
    has_truth: bool,
    row: Vec<f64>,
}

struct Appliance {
    states: Vec<f64>,
    on_watts: f64,
    total_watts: f64,
    bin_watts: f64,
    /// The samples in which it was on: by its sub-meter if there is one, and else by the estimate.
    histogram: [f64; HISTOGRAM_BINS],
    /// The larger of truth and estimate, then each of them.
    busiest: BusiestDay,
}

/// The rows of the calendar day whose weights add up to the most.
#[derive(Default)]
struct BusiestDay {
    day: i64,
    today: (f64, Decimator),
    best: (f64, Decimator),
}

impl BusiestDay {
    fn push(&mut self, wall_ms: i64, weight: f64, values: &[f64]) {
        if std::mem::replace(&mut self.day, wall_ms.div_euclid(DAY_MS)) != self.day {
            let ended = std::mem::take(&mut self.today);
            if ended.0 >= self.best.0 {
                self.best = ended;
            }
        }
        self.today.0 += if weight.is_nan() { 0.0 } else { weight.max(0.0) };
        self.today.1.push(wall_ms as f64, values);
    }

    fn rows(&self) -> &Decimator {
        if self.today.0 >= self.best.0 { &self.today.1 } else { &self.best.1 }
    }
}

impl<'a> Picture<'a> {
    pub fn new(model: &'a Model) -> Self {
        let appliance = |(column, about): (usize, &fhmm::Appliance)| {
            let states = model.state_watts(column);
            let top = states.iter().copied().fold(about.on_watts.abs(), f64::max) * HISTOGRAM_REACH;
            Appliance {
                states,
                on_watts: about.on_watts,
                total_watts: 0.0,
                bin_watts: top / HISTOGRAM_BINS as f64,
                histogram: [0.0; HISTOGRAM_BINS],
                busiest: BusiestDay::default(),
            }
        };
        Self {
            model,
            whole: Decimator::default(),
            busiest: BusiestDay::default(),
            mains_watts: 0.0,
            appliances: model.appliances().enumerate().map(appliance).collect(),
            has_truth: false,
            row: Vec::new(),
        }
    }

    pub fn add(&mut self, wall_ms: i64, mains: f64, watts: impl Iterator<Item = f64>, truth: Option<ArrayView1<f64>>) {
        self.row.clear();
        self.row.extend([mains].into_iter().chain(watts));
        self.whole.push(wall_ms as f64, &self.row);
        self.busiest.push(wall_ms, self.row[1..].iter().sum(), &self.row);
        self.has_truth = truth.is_some();
        for (column, (appliance, &watts)) in self.appliances.iter_mut().zip(&self.row[1..]).enumerate() {
            let truth = truth.map(|truth| truth[column]);
            if let Some(truth) = truth {
                appliance.busiest.push(wall_ms, truth, &[truth.max(watts), truth, watts]);
            }
            if let Some(on) = Some(truth.unwrap_or(watts)).filter(|&watts| watts >= appliance.on_watts) {
                appliance.histogram[((on / appliance.bin_watts) as usize).min(HISTOGRAM_BINS - 1)] += 1.0;
            }
            appliance.total_watts += if mains.is_nan() { 0.0 } else { watts };
        }
        self.mains_watts += if mains.is_nan() { 0.0 } else { mains };
    }

    pub fn draw(&self, page: &mut Page) {
        let named = || self.model.names().iter().zip(&self.appliances).enumerate();
        page.heading("Power");
        page.figure(
            self.stack("Mains and appliances", &self.whole).caption("The empty space under the line is other load."),
        );
        page.figure(self.stack("The appliances' busiest day", self.busiest.rows()));
        page.heading("Energy").figure(self.shares());
        if self.has_truth {
            page.heading("Truth against estimate").text("Each appliance on the day that it used the most energy.");
            page.figures(named().map(|(column, (name, appliance))| {
                let rows = appliance.busiest.rows();
                let chart = power_chart(name).area("sub-meter", Color::GREY, rows.series(1));
                chart.line("estimate", Color::nth(column), rows.series(2))
            }));
        }
        let source = if self.has_truth { "its sub-meter read" } else { "was estimated" };
        page.heading("Levels")
            .text(format_args!("The model's levels for each appliance, over what {source} while it was on."));
        page.figures(named().map(|(column, (name, appliance))| appliance.levels(name, Color::nth(column))));
    }

    fn stack(&self, title: &str, rows: &Decimator) -> Chart {
        let add = |chart: Chart, (column, name)| chart.area(name, Color::nth(column), rows.series(1 + column));
        self.model.names().iter().enumerate().fold(power_chart(title), add).line("mains", Color::INK, rows.series(0))
    }

    fn shares(&self) -> Figure {
        let totals = self.appliances.iter().map(|appliance| appliance.total_watts);
        let other = (self.mains_watts - totals.clone().sum::<f64>()).max(0.0);
        let mut shares: Vec<(&str, f64)> = self.model.names().iter().zip(totals).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares.push(("other load", other));
        let label = |&(name, watts): &(&str, f64)| match self.mains_watts > 0.0 {
            true => format!("{name} ({:.0} %)", 100.0 * watts / self.mains_watts),
            false => name.to_owned(),
        };
        let kwh = shares.iter().map(|share| fhmm::kwh(share.1, self.model.period_ms()));
        Bars::new("Shares of mains", "Estimated energy (kWh)", shares.iter().map(label))
            .series("", Color::BLUE, kwh)
            .into()
    }
}

impl Appliance {
    fn levels(&self, name: &str, color: Color) -> Chart {
        let bars = (0..).map(|bin| (f64::from(bin) + 0.5) * self.bin_watts).zip(self.histogram);
        let chart =
            Chart::new(name, Axis::new("Power (W)"), Axis::whole("Samples")).bars("", color, self.bin_watts, bars);
        let places = usize::from(decimals(&self.states, 3));
        let on = self.states.iter().filter(|&&watts| watts >= self.on_watts);
        on.fold(chart, |chart, &watts| chart.mark_x(format!("{watts:.places$}"), watts))
    }
}

fn power_chart(title: &str) -> Chart {
    Chart::new(title, Axis::time("Time"), Axis::new("Power (W)"))
}
