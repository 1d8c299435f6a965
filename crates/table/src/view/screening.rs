//! Prepares the library's screening for a meter's table, and tells the user what it found.

use std::fmt::Display;

use anyhow::Result;
use gridlens::base::resample::{self, PowerSurvey};
use gridlens::base::screen::{Impossible, Screen, Span, Verdict};

use super::readings::Readings;
use crate::cell::units::KILOWATT;
use crate::terminal::{count, note};

/// Enough notes to show the pattern. A fleet may have thousands of faulty meters.
const MOST_NOTES: usize = 10;

/// The span of each column's power, in the column's own unit. `meanings` says what the readings of each are.
pub(super) fn spans(readings: &mut Readings, meanings: &[resample::Options]) -> Result<Vec<Span>> {
    let mut surveys =
        meanings.iter().map(|options| PowerSurvey::new(options.quantity)).collect::<Result<Vec<_>, _>>()?;
    readings.pass(|time_ms, _, values| {
        surveys.iter_mut().zip(values).for_each(|(survey, &value)| survey.add(time_ms, value));
        Ok(())
    })?;
    Ok(surveys
        .iter_mut()
        .zip(meanings)
        .map(|(survey, options)| survey.span(options.interval_ms.unwrap_or(1)))
        .collect())
}

/// The mean size of each column's numbers, from which units are guessed. Codes and far values are left out of it.
pub(super) fn plain_means(readings: &mut Readings) -> Result<Vec<f64>> {
    let spans = spans(readings, &vec![resample::Options::default(); readings.columns.len()])?;
    // An appliance may be in watts while its mains, the first column, is in kilowatts.
    let rating = |at: usize| (at > 0).then(|| KILOWATT.scale * spans[0].above);
    let screens: Vec<Screen> =
        spans.iter().enumerate().map(|(at, &span)| Screen::for_power(span, rating(at))).collect();
    let mut sums = vec![(0.0, 0.0); screens.len()];
    readings.pass(|_, _, values| {
        for ((sum, screen), &value) in sums.iter_mut().zip(&screens).zip(values) {
            if !value.is_nan() && screen.judge(value) == Verdict::Plain {
                *sum = (sum.0 + value.abs(), sum.1 + 1.0);
            }
        }
        Ok(())
    })?;
    Ok(sums.into_iter().map(|(sum, count)| sum / f64::max(count, 1.0)).collect())
}

/// Says which columns or sites of a file had impossible readings, and returns how many there were in all.
pub fn note_impossible<'a>(
    file: impl Display,
    noun: &str,
    found: impl IntoIterator<Item = (&'a str, Impossible)>,
) -> usize {
    let (mut total, mut channels) = (0, 0);
    for (name, Impossible { count: readings, first }) in found {
        let Some(first) = first else { continue };
        (total, channels) = (total + readings, channels + 1);
        if channels <= MOST_NOTES {
            // A panel holds its readings in single precision, whose last digits were never in the file.
            let first =
                if f64::from(first as f32) == first { format!("{:?}", first as f32) } else { format!("{first:?}") };
            let (readings, first) = (count(readings, "impossible reading"), first.trim_end_matches(".0"));
            note(format_args!("{file}: {noun} {name:?} has {readings}, taken as missing; the first is {first}"));
        }
    }
    if channels > MOST_NOTES {
        note(format_args!("{file}: in all, {} have {total} impossible readings", count(channels, noun)));
    }
    total
}
