//! An alarm with the times of its first and last row, as the tool lists it.

use gridlens::anomaly::monitor::{Alarm, NAMED_TAGS};

use crate::output::{Cell, Listing, row};

/// Where a row lies: at its time, or at its number from 1 in a table with no times.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// As the file spells it.
    pub text: String,
    /// On a chart's axis.
    pub x: f64,
}

pub struct Event {
    pub alarm: Alarm,
    pub from: Place,
    pub to: Place,
}

/// `names` are the file's own names of the tags.
pub fn listing(events: &[Event], names: &[String]) -> Listing {
    let mut listing = Listing::new(["from", "to", "rows", "peak", "tags", "reason"]);
    for Event { alarm, from, to } in events {
        let (rows, peak) = (alarm.last_row - alarm.first_row + 1, Cell::number(alarm.peak, 3));
        listing.push(row![
            from.text.as_str(),
            to.text.as_str(),
            rows,
            peak,
            joined(alarm.tags, names),
            alarm.reason.words()
        ]);
    }
    listing
}

pub fn joined(tags: [Option<usize>; NAMED_TAGS], names: &[String]) -> String {
    tags.into_iter().flatten().map(|tag| names[tag].as_str()).collect::<Vec<_>>().join(";")
}
