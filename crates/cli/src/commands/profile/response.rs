//! `gridlens profile response`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, ValueEnum};
use gridlens::profile::response::{self, Baseline, Compliance, Options, Response, RuleOptions, Sums};
use gridlens::profile::{GroupBy, TimedOrder};
use gridlens_table::terminal::count;

use super::inputs::{Inputs, Read};
use super::response_report::{Report, kwh};
use super::{portraits_report, response_tables};
use crate::context::Context;
use crate::output::{Cell, CsvWriter, Summary, note};
use crate::report::Page;

#[derive(Args)]
#[command(group = ArgGroup::new("order").args(["required_cut", "orders"]).required(true).multiple(true))]
#[command(mut_arg("from", |from| from.help("The first day to judge, such as 2025-03-03; with --required-cut, a time such as 2025-03-03T16:00 too")))]
pub struct Arguments {
    /// Order every site to give up this share of its usual energy, from --from to --to
    #[arg(long, value_name = "SHARE", requires_all = ["from", "to"], allow_negative_numbers = true, value_parser = share)]
    required_cut: Option<f64>,

    /// What a cut is measured against; the last three are after the rules of markets
    #[arg(long, value_name = "NAME", default_value = Baseline::default().name(), value_parser = baselines())]
    baseline: Baseline,

    /// Let the sites that have no order on a day show what the day was like
    #[arg(long)]
    controls: bool,

    /// Write the load, the baseline and its parts for each interval under an order
    #[arg(long, value_name = "FILE")]
    curves: Option<PathBuf>,

    /// Where a site's grade comes from
    #[arg(long, default_value = "baseline")]
    method: Method,

    /// Grade a site that is silent, but had load in the last 30 days, as full
    #[arg(long)]
    silent_is_full: bool,

    /// For clusters: the days before the order that the first ratio compares with
    #[arg(long, value_name = "N", default_value_t = Options::default().days_before, display_order = 100)]
    days_before: usize,

    /// For clusters: the seed of k-means
    #[arg(long, value_name = "N", default_value_t = Options::default().seed, display_order = 100)]
    seed: u64,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    rule: Rule,
}

#[derive(Args)]
#[command(next_help_heading = "Changing a market's rule")]
struct Rule {
    /// For a working day: how many of the last days to look at
    #[arg(long, value_name = "N")]
    working_days: Option<usize>,

    /// How many of those, with the most load, to average
    #[arg(long, value_name = "N")]
    working_kept: Option<usize>,

    /// For any other day: how many of the last days to look at
    #[arg(long, value_name = "N")]
    other_days: Option<usize>,

    /// How many of those to average
    #[arg(long, value_name = "N")]
    other_kept: Option<usize>,

    /// How old a reference day may be
    #[arg(long, value_name = "N")]
    look_back_days: Option<usize>,

    /// Adjust by the load from this many hours before the order
    #[arg(long, value_name = "N")]
    adjust_from_hours: Option<usize>,

    /// Adjust by the load until this many hours before the order
    #[arg(long, value_name = "N")]
    adjust_to_hours: Option<usize>,

    /// The most that the adjustment may change a baseline, such as 0.4; 0 turns it off, and inf lifts the cap
    #[arg(long, value_name = "SHARE", value_parser = share)]
    adjust_cap: Option<f64>,
}

fn baselines() -> impl TypedValueParser<Value = Baseline> {
    let named = |name: String| Baseline::ALL.into_iter().find(|baseline| baseline.name() == name).unwrap_or_default();
    PossibleValuesParser::new(Baseline::ALL.map(Baseline::name)).map(named)
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// Its own cut
    Baseline,
    /// The median cut of the sites that responded like it
    Clusters,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let options = self.options()?;
        if self.required_cut.is_none() {
            self.inputs.check_days()?;
        }
        let (output, page) = self.inputs.outputs(context)?;
        let curves = self.curves.as_ref().map(|path| self.inputs.output(path, context)).transpose()?;
        let Read { mut panel, levels, impossible_readings } = self.inputs.read(true)?;
        if let (Some(from), Some(to), Some(required_cut)) = (self.inputs.from, self.inputs.to, self.required_cut) {
            panel.add_order(None, TimedOrder { from: from.start(), to: to.end(), notice: None, required_cut })?;
        }
        let days = panel.orders().iter().map(|order| order.days().into_inner());
        let Some((first, last)) = days.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            bail!("the table of orders has no rows");
        };
        let days = self.inputs.period(first..=last);
        let found = context.with_progress("grading", |control| Response::judge(&panel, days, &options, control))?;
        let all = found.totals(GroupBy::All)?.pop().map(|total| total.sums).unwrap_or_default();
        self.note_what_was_not_used(&found, &all);

        match self.inputs.by {
            Some(by) => CsvWriter::save(output, &response_tables::totals(&found, by)?)?,
            None => response_tables::write_rows(output, &found, &levels)?,
        }
        if let Some(output) = curves {
            context
                .with_progress("curves", |control| response_tables::write_curves(output, &panel, &found, control))?;
        }
        let mut summary = summarise(&found, &all).fact("impossible_readings", impossible_readings);
        if let Some(output) = page {
            let about = format!("{}, against the {} baseline", self.inputs.load.display(), self.baseline.name());
            let (mut page, report) = (Page::new("Response to orders", about), Report::new(&panel, &found)?);
            report.add_failures(page.facts(&summary))?;
            report.add_savings(&mut page)?;
            report.add_grades(&mut page)?;
            context.with_progress("clustering", |control| {
                portraits_report::add(&mut page, &panel, &found, &options, control)
            })?;
            report.add_other_sites(&mut page);
            page.save(output)?;
        }
        if options.method == response::Method::Clusters {
            summary = summary.listing("clusters", portraits_report::clusters(found.clusters()));
        }
        context.print(&summary)
    }

    fn options(&self) -> Result<Options> {
        let Self { baseline, controls, silent_is_full, days_before, seed, ref rule, .. } = *self;
        let method = match self.method {
            Method::Baseline => response::Method::Baseline,
            Method::Clusters => response::Method::Clusters,
        };
        let rule = RuleOptions {
            working_days: rule.working_days,
            working_kept: rule.working_kept,
            other_days: rule.other_days,
            other_kept: rule.other_kept,
            look_back_days: rule.look_back_days,
            adjust_from_hours: rule.adjust_from_hours,
            adjust_to_hours: rule.adjust_to_hours,
            adjust_cap: rule.adjust_cap,
        };
        let options = Options { method, baseline, controls, rule, silent_is_full, days_before, seed };
        options.check()?;
        Ok(options)
    }

    fn note_what_was_not_used(&self, found: &Response, all: &Sums) {
        if self.baseline != Baseline::Adaptive && (self.controls || self.inputs.weather.is_some()) {
            note(format_args!("the {} baseline uses neither weather nor controls", self.baseline.name()));
        } else if self.controls && found.rows().iter().all(|row| row.controls_kw == 0.0) {
            note("no site could serve as a control: it needs load, and no order on the day");
        }
        let Some(first) = found.rows().iter().find(|row| row.lacks_weather) else { return };
        match &self.inputs.weather {
            None => note("no weather: a mild day may look like a cut, so the intervals are wider; give --weather"),
            Some(path) => note(format_args!(
                "{}: no weather for {} of {}, or too little before; the first is site {:?} from {}",
                path.display(),
                all.without_weather,
                count(all.days(), "row"),
                found.sites()[first.site].id,
                first.from
            )),
        }
    }
}

/// Reads `0.5` or `50%`.
fn share(text: &str) -> Result<f64> {
    Ok(match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>()? / 100.0,
        None => text.parse()?,
    })
}

fn summarise(found: &Response, all: &Sums) -> Summary {
    Summary::new()
        .fact("days", found.rows().chunk_by(|a, b| a.date == b.date).count())
        .fact("sites", all.sites.iter().sum::<usize>())
        .fact("sites_complied", all.sites_with(Compliance::Complied))
        .fact("sites_failed", all.sites_with(Compliance::Failed))
        .fact("sites_not_judged", all.sites_with(Compliance::NotJudged))
        .fact("cut", Cell::number(all.cut(), 3))
        .fact("saved_kwh", kwh(all.saved_kwh()))
        .fact("saved_low_kwh", kwh(all.saved_low_kwh))
        .fact("saved_high_kwh", kwh(all.saved_high_kwh))
}
