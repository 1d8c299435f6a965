//! `gridlens monitor fit`, and the description of a monitor.

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use clap::Args;
use gridlens::anomaly::monitor::{Budget, Delay, Model, Options};
use gridlens_table::{FeatureOptions, Features, duration_ms, duration_text, note_impossible};

use crate::context::Context;
use crate::output::{Cell, Listing, Summary, note, row};

#[derive(Args)]
pub struct Arguments {
    /// A table of healthy operation, with a column for each tag. With a column of times it is a series
    history: PathBuf,

    /// Where to write the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    /// False alarms to allow: a number in 1,000 healthy rows, or a rate such as 2/week
    #[arg(long, value_name = "BUDGET", default_value = "1", value_parser = budget)]
    false_alarms: Budget,

    /// Rows, or a time such as 10m, for which the score must be over 1 before an alarm starts
    #[arg(long, value_name = "DELAY", default_value = "3", value_parser = delay, conflicts_with = "independent")]
    on_delay: Delay,

    /// Rows, or a time, for which the score must be under 0.8 before an alarm ends
    #[arg(long, value_name = "DELAY", default_value = "6", value_parser = delay, conflicts_with = "independent")]
    off_delay: Delay,

    /// Judge each row by itself, even if the table has times
    #[arg(long)]
    independent: bool,

    /// Keep every relation linear [default: a tag gets a curve where that predicts it clearly better]
    #[arg(long)]
    linear: bool,

    /// Seed of the forest, the clusters and the curves
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,

    /// Take error codes such as 65535, and far values, for real readings
    #[arg(long)]
    keep_readings: bool,

    #[command(flatten)]
    features: FeatureOptions,
}

fn budget(text: &str) -> Result<Budget> {
    let (count, span) = text.split_once('/').map_or((text, None), |(count, span)| (count, Some(span.trim())));
    let count: f64 = count.trim().parse().context("give a number, or a rate such as 2/week")?;
    let days = match span {
        None => return Ok(Budget::PerThousandRows(count)),
        Some("hour" | "h") => 1.0 / 24.0,
        Some("day" | "d") => 1.0,
        Some("week" | "w") => 7.0,
        Some("month") => 365.25 / 12.0,
        Some("year" | "y") => 365.25,
        Some(_) => bail!("a rate is by the hour, day, week, month or year, as in 2/week"),
    };
    Ok(Budget::PerDay(count / days))
}

fn delay(text: &str) -> Result<Delay> {
    text.parse().map(Delay::Rows).or_else(|_| duration_ms(text).map(Delay::Ms))
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let (output, file) = (context.output(&self.output, [&self.history])?, self.history.display());
        let (mut table, times_ms) = match self.independent {
            true => (Features::pick(&self.history, &self.features, None)?, None),
            false => Features::pick_series(&self.history, &self.features)?,
        };
        if times_ms.is_none() && !self.independent {
            note(format_args!(
                "{file}: no column has dates and times, so each row is judged by itself (see --time-column)"
            ));
        }
        let file_order = table.sort_columns();
        let Self { false_alarms, on_delay, off_delay, seed, keep_readings, linear, .. } = self;
        let options = Options { false_alarms, on_delay, off_delay, seed, keep_readings, linear };
        let fit = |control: &_| Model::fit(times_ms.as_deref(), table.rows.view(), &table.names, &options, control);
        let fitted =
            context.with_progress("fitting", fit).with_context(|| format!("cannot fit a monitor to {file}"))?;
        let impossible = fitted.columns().iter().zip(fitted.impossible().iter().copied());
        let impossible = note_impossible(&file, "tag", impossible);
        let tags = fitted.tags();
        let model = fitted.bind(&file_order.iter().filter(|name| tags.contains(&name.as_str())).collect::<Vec<_>>())?;
        output.save(&model.save()?)?;

        let about = model.describe();
        if about.history_rows < about.vouching_rows {
            let (has, needs) = (about.history_rows, about.vouching_rows);
            note(format_args!(
                "{file}: {has} rows are too few to vouch for this budget of false alarms, which takes {needs}"
            ));
        }
        context.print(&describe(&model, Summary::new().fact("impossible_readings", impossible)))
    }
}

/// Adds what a monitor holds to `summary`.
pub fn describe(model: &Model, summary: Summary) -> Summary {
    let mut tags = Listing::new(["tag", "mean", "deviation", "least", "most", "nature", "curve_of"]);
    for (column, name) in model.columns().iter().enumerate() {
        let Some(tag) = model.describe_tag(column) else { continue };
        let nature = [(tag.is_constant, "constant"), (tag.is_drifting, "drifting")].into_iter().find(|(is, _)| *is);
        let mut inputs = tag.curve_inputs;
        inputs.sort_unstable();
        let inputs: Vec<&str> = inputs.iter().map(|&input| &model.columns()[input]).collect();
        let nature = nature.map_or("steady", |(_, word)| word);
        tags.push(row![name, tag.mean, tag.deviation, tag.least, tag.most, nature, inputs]);
    }
    let about = model.describe();
    let summary =
        summary.fact("history_rows", about.history_rows).fact("false_alarms_in_1000_rows", about.false_alarms);
    let summary = match about.step_ms {
        None => summary.fact("rows_are", "independent"),
        Some(step_ms) => summary
            .fact("false_alarms_in_a_week", Cell::from(7.0 * about.false_alarms_per_day))
            .fact("rows_are", "a series")
            .fact("step", duration_text(step_ms))
            .fact("on_delay_rows", about.on_delay_rows)
            .fact("off_delay_rows", about.off_delay_rows),
    };
    summary.listing("tags", tags)
}
