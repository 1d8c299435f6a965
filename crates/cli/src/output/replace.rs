//! What an output may replace. A mistyped name must not cost the user a file that no run can give back.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use gridlens::base::envelope::{Kind, MAGIC};

/// How much of an old file is looked at. A header of 4,096 columns fits.
const HEAD_BYTES: u64 = 1 << 20;
/// The first bytes of every packet, and so of an archive.
const PACKET_SYNC: [u8; 2] = [0xF7, 0xC1];
/// Runs of columns that only the tool's results have, so that a table is known after its options have changed.
const RESULT_COLUMNS: [&str; 11] = [
    ",score,anomaly,reason,",
    ",score,alarm,tag,reason,",
    ",from,to,rows,peak,tags,",
    ",site,date,grade,cut,",
    ",baseline_kw,days_used,",
    ",site,date,score,abnormal,",
    ",days,days_full,",
    ",days,days_abnormal,",
    ",appliance,start,end,kwh,",
    ",appliance,kwh,low_kwh,high_kwh,",
    "_on_probability,",
];

/// Which file may stand where an output goes. An empty one always may.
#[derive(Clone, Copy, PartialEq)]
pub enum Replaces {
    /// An earlier output of the tool, of the same kind as the new one.
    OwnKind,
    /// A file with the very bytes that are written.
    Copy,
    Anything,
}

/// Holds the bytes of an output against the file that it will replace.
pub(super) enum Guard {
    /// The start of the old file, until the first bytes show what the new one is.
    Kind(Vec<u8>),
    Bytes(File),
    Passed,
}

impl Guard {
    pub fn new(old: &Path, replaces: Replaces) -> Result<Self> {
        Ok(match replaces {
            Replaces::Anything => Self::Passed,
            Replaces::Copy => Self::Bytes(File::open(old)?),
            Replaces::OwnKind => {
                let mut head = Vec::new();
                File::open(old)?.take(HEAD_BYTES).read_to_end(&mut head)?;
                Self::Kind(head)
            }
        })
    }

    /// Checks the output's next bytes. The first must include all of a table's header.
    pub fn admit(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Passed => {}
            Self::Kind(head) => {
                let (old, new) = (Content::of(head), Content::of(bytes));
                if !new.may_replace(&old) {
                    bail!("it holds {}, which would be lost; choose another name, or pass --overwrite", old.noun());
                }
                *self = Self::Passed;
            }
            Self::Bytes(file) => {
                let mut old = Vec::new();
                file.take(bytes.len() as u64).read_to_end(&mut old)?;
                ensure!(old == bytes, DIFFERENT);
            }
        }
        Ok(())
    }

    /// Checks that the old file has nothing beyond what was written.
    pub fn finish(self) -> Result<()> {
        if let Self::Bytes(mut file) = self {
            ensure!(file.read(&mut [0])? == 0, DIFFERENT);
        }
        Ok(())
    }
}

const DIFFERENT: &str = "it exists and is different; choose another name, or pass --overwrite";

/// What a file is, by its first bytes.
#[derive(PartialEq)]
enum Content {
    /// A model of any job, or an adaptation.
    Model,
    SavedStream,
    /// Its frames are for `codec encode` to check.
    Archive,
    Report,
    /// Anything else, taken for a table: its first line without quotes, between two commas.
    Table(String),
}

impl Content {
    fn of(head: &[u8]) -> Self {
        if let Some(rest) = head.strip_prefix(&MAGIC) {
            let is_stream = [Kind::FhmmStream, Kind::MonitorStream]
                .iter()
                .any(|&kind| rest.starts_with(&(kind as u16).to_le_bytes()));
            return if is_stream { Self::SavedStream } else { Self::Model };
        }
        if head.starts_with(&PACKET_SYNC) {
            return Self::Archive;
        }
        let text = String::from_utf8_lossy(head);
        if text.starts_with("<!doctype html>") && text.contains("default-src 'none'; style-src 'unsafe-inline'") {
            return Self::Report;
        }
        let header = text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default();
        Self::Table(format!(",{},", header.replace('"', "")))
    }

    fn may_replace(&self, old: &Self) -> bool {
        match (self, old) {
            (Self::Table(new), Self::Table(old)) => is_result(old) || new == old || is_narrower_series(old, new),
            _ => self == old,
        }
    }

    fn noun(&self) -> &'static str {
        match self {
            Self::Model => "a model",
            Self::SavedStream => "a saved stream",
            Self::Archive => "an image archive",
            Self::Report => "a report",
            Self::Table(header) if is_result(header) => "a table of results",
            Self::Table(_) => "other data",
        }
    }
}

fn is_result(header: &str) -> bool {
    // A diagnosis has a probability for each of two classes or more.
    let is_diagnosis = header.split_once(",class,p_").is_some_and(|(_, rest)| rest.contains(",p_"));
    is_diagnosis || RESULT_COLUMNS.iter().any(|columns| header.contains(columns))
}

/// Whether both are series over time, and `new` has every column of `old`. The columns of a home's appliances have
/// the user's own names, so nothing else tells them from a meter's export.
fn is_narrower_series(old: &str, new: &str) -> bool {
    let columns: HashSet<&str> = new.split(',').collect();
    let is_series = |header: &str| header.starts_with(",timestamp,");
    // Scores and diagnoses copy columns of their input, so another input's columns may all be among theirs.
    let is_watts = !is_result(new) || new.contains("_on_probability,");
    is_series(old) && is_series(new) && is_watts && old.split(',').all(|column| columns.contains(column))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_replaces_results_and_never_a_user_s_table() {
        for (old, new, expected) in [
            ("id,score,anomaly,reason", "site,date,grade,cut,note", true),
            ("\u{feff}编号,class,\"p_a,b\",p_c\r\n1", "score,anomaly,reason", true),
            ("timestamp,kettle", "timestamp,fridge,kettle,fridge_on_probability", true),
            ("timestamp,kettle,kettle_state,kettle_on_probability", "timestamp,fridge", true),
            ("a,b", "a,b", true),
            ("timestamp,mains,kettle", "timestamp,kettle", false),
            ("timestamp,volts", "timestamp,volts,score,anomaly,reason", false),
            ("site,industry,region", "site,industry,region,days,days_full,cut", false),
            ("id,class,p_kw", "id,class,p_a,p_b", false),
            ("\nscore", "score,anomaly,reason", false),
        ] {
            assert_eq!(Content::of(new.as_bytes()).may_replace(&Content::of(old.as_bytes())), expected, "{old}");
        }
    }
}
