//! The options that settle what a file leaves open. A command flattens one of these structs.

use anyhow::bail;
use clap::Args;
use encoding_rs::Encoding;
use gridlens::base::resample;
use jiff::SignedDuration;
use jiff::tz::{Offset, TimeZone};
use unicode_normalization::UnicodeNormalization;

use crate::cell::datetime::{self, DateOrder};
use crate::cell::number::Mark;

/// How to read any table.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading tables (needed only where a file is ambiguous)", about = None)]
pub struct TableOptions {
    /// Text encoding, such as utf-8, gbk, big5 or utf-16le
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,

    /// Character between cells, or `tab` or `space`
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    pub delimiter: Option<u8>,

    /// Decimal mark
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Mark>,

    /// Line that names the columns, from 1; 0 if there is none
    #[arg(long, value_name = "N")]
    pub header_line: Option<u64>,

    /// Sheet of a workbook, or member of a zip file, where several hold tables
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,

    /// Order of day, month and year in a date such as 01/02/2024
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,

    /// Column that holds the time
    #[arg(long, value_name = "NAME")]
    pub time_column: Option<String>,

    /// Zone of the meters' clocks, such as Asia/Shanghai or +08:00
    #[arg(long, value_name = "ZONE", value_parser = time_zone, allow_hyphen_values = true)]
    pub timezone: Option<TimeZone>,

    /// Keep only these rows; repeats for one column are alternatives
    #[arg(long = "where", value_name = "COLUMN=VALUE", value_parser = condition)]
    pub conditions: Vec<(String, String)>,

    /// Column that names each row's tag, in a table with a row for each tag and time
    #[arg(long, value_name = "NAME")]
    pub tag_column: Option<String>,

    /// Column that holds a tag's value
    #[arg(long, value_name = "NAME")]
    pub value_column: Option<String>,

    /// Column that marks bad readings, or `none` to ignore all such columns
    #[arg(long, value_name = "NAME")]
    pub quality_column: Option<String>,

    /// One more mark for a missing reading; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub missing: Vec<String>,

    /// Longest time for which a reading holds, such as 15m [default: 5m or 1.5 intervals; 24h in a log of changes]
    #[arg(long, value_name = "DURATION", value_parser = duration_ms)]
    pub longest_gap: Option<i64>,
}

fn condition(text: &str) -> Result<(String, String), &'static str> {
    let (column, value) = text.split_once('=').ok_or("give a column and a value, such as site=north")?;
    Ok((column.trim().to_owned(), value.trim().nfc().collect()))
}

/// Reads an option such as `60s`, `15m`, `1h` or a bare number of seconds, as milliseconds.
pub fn duration_ms(text: &str) -> anyhow::Result<i64> {
    let with_unit = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.to_owned() };
    let Ok(duration) = with_unit.parse::<SignedDuration>() else {
        bail!("give a duration such as 500ms, 60s, 15m or 1h")
    };
    let ms = duration.as_millis().try_into()?;
    resample::check_period(ms)?;
    Ok(ms)
}

/// A duration as [`duration_ms`] reads it: `4s`, `15m`, `1h 30m`.
pub fn duration_text(ms: i64) -> String {
    format!("{:#}", SignedDuration::from_millis(ms))
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or("no encoding has this name")
}

fn delimiter(name: &str) -> Result<u8, &'static str> {
    match name.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character, `tab` or `space`"),
    }
}

fn time_zone(name: &str) -> Result<TimeZone, jiff::Error> {
    match datetime::offset_s(name) {
        Some(seconds) => Ok(TimeZone::fixed(Offset::from_seconds(seconds)?)),
        None => TimeZone::get(name),
    }
}
