//! `gridlens inspect` for a table: how it would be read, and its first rows after conversion.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use clap::Args;
use gridlens::base::envelope::MAGIC;
use gridlens_table::{MeterOptions, Preview, Purpose};

use super::codec;
use crate::output::{Cell, Listing, Summary, row};

/// A terminal shows this many sites or columns. JSON has them all.
const MOST_SERIES_SHOWN: usize = 20;

#[derive(Args)]
pub struct Options {
    /// What to read a table as [default: what its names suggest]
    #[arg(long = "as", value_name = "WHAT")]
    purpose: Option<Purpose>,

    #[command(flatten)]
    meter: MeterOptions,
}

impl Options {
    /// Whether a file is to be read as a table: any that is none of the tool's own.
    pub fn is_table(&self, path: &Path) -> Result<bool> {
        let mut start = Vec::new();
        let is_read = path.is_file()
            && File::open(path).and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start)).is_ok();
        let is_foreign = is_read && !MAGIC.starts_with(&start) && !codec::is_archive(path)?;
        Ok(is_foreign || self.purpose.is_some() || path == Path::new("-"))
    }

    pub fn describe(&self, path: &Path, shows_all: bool) -> Result<Summary> {
        let purpose = self.purpose.unwrap_or_else(|| Purpose::guess(path, &self.meter));
        let Preview { journal, series, times } = Preview::of(path, &self.meter, purpose)?;
        let (read_as, noun, count_key, key, unit) = match purpose {
            Purpose::Sites => ("sites", "site", "site_count", "sites", "_kw"),
            Purpose::Home => ("home", "channel", "channel_count", "channels", "_w"),
            Purpose::Features => ("features", "column", "column_count", "columns", ""),
        };
        let mut summary = Summary::new().fact("kind", "table").fact("read_as", read_as);
        for (key, value) in journal.facts {
            summary = summary.fact(key, value);
        }

        let ranges = ["least", "mean", "most"].map(|name| format!("{name}{unit}"));
        let mut all = Listing::new([noun, "values", "missing"].map(String::from).into_iter().chain(ranges));
        for one in series.iter().take(if shows_all { usize::MAX } else { MOST_SERIES_SHOWN }) {
            all.push(row![&one.name, one.n_present, one.n_missing, one.range[0], one.range[1], one.range[2]]);
        }
        let mut left_out = Listing::new(["name", "why"]);
        journal.left_out.into_iter().for_each(|(name, why)| left_out.push(row![name, why]));
        let mut notes = Listing::new(["note"]);
        journal.notes.into_iter().for_each(|note| notes.push(row![note]));

        let shown: Vec<_> = series.iter().filter(|one| !one.first.is_empty()).collect();
        let mut first =
            Listing::new(times.first().map(|_| "time").into_iter().chain(shown.iter().map(|one| &*one.name)));
        for at in 0..shown.first().map_or(0, |one| one.first.len()) {
            first.push(
                times.get(at).map(Cell::from).into_iter().chain(shown.iter().map(|one| one.first[at].into())).collect(),
            );
        }
        let first_key = match purpose {
            Purpose::Sites => "first_rows_kw",
            Purpose::Home => "first_rows_w",
            Purpose::Features => "first_rows",
        };
        let summary = summary.fact(count_key, series.len()).listing(key, all).listing("left_out", left_out);
        Ok(summary.listing(first_key, first).listing("notes", notes))
    }
}
