//! The options that settle what a file leaves open. A command flattens one of these structs.

use clap::Args;
use encoding_rs::Encoding;
use jiff::tz::{Offset, TimeZone};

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

    /// Sheet of a workbook that holds several tables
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
