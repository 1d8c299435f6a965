//! The sections of a stored forest, as `docs/formats/iforest.md` lays them out.

use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::trees;
use crate::base::envelope::{AtMost, Kind, Reader, Tag, Writer};
use crate::base::{Columns, IGNORED_COLUMNS, Names, Result, ensure, limits, memory};
use crate::learn::isolation::Forest;

const COLUMNS: Tag = *b"COLS";
const THRESHOLD: Tag = *b"THRS";
const TREES: Tag = *b"TREE";

#[derive(Serialize, Deserialize)]
struct StoredColumn<'a> {
    name: &'a str,
    range: Option<(f64, f64)>,
}

pub(super) fn save(columns: &Columns, forest: &Forest, calibration: &Calibration) -> Result<Vec<u8>> {
    let stored = |&column: &usize| StoredColumn { name: &columns.names()[column], range: calibration.ranges[column] };
    let mut file = Writer::new(Kind::Iforest);
    file.required(COLUMNS, &memory::collect(columns.used().iter().map(stored))?)?;
    file.required(THRESHOLD, &calibration.threshold)?;
    file.required(TREES, &trees::to_stored(forest, |column| columns.rank(column))?)?;
    columns.save_ignored(&mut file)?;
    Ok(file.finish())
}

pub(super) fn load(file: &[u8]) -> Result<(Columns, Forest, Calibration)> {
    let reader = Reader::open(file, Kind::Iforest, &[COLUMNS, THRESHOLD, TREES, IGNORED_COLUMNS])?;
    read(&reader).map_err(|error| error.into_corrupt())
}

fn read(reader: &Reader) -> Result<(Columns, Forest, Calibration)> {
    let AtMost::<StoredColumn, { limits::COLUMNS.most }>(own) = reader.required(COLUMNS)?;
    let names = Names::new(&memory::collect(own.iter().map(|column| column.name))?, "column")?;
    let columns = Columns::load(names, reader)?;
    let mut calibration = Calibration::unranged(reader.required(THRESHOLD)?, columns.width())?;
    for (StoredColumn { name, range }, &column) in own.into_iter().zip(columns.used()) {
        let sound = range.is_none_or(|(low, high)| low.is_finite() && high.is_finite() && low <= high);
        ensure!(sound, Corrupt, "column {name:?} has an impossible range");
        calibration.ranges[column] = range;
    }

    let mut forest = trees::from_stored(reader.required(TREES)?, columns.used().len())?;
    if columns.width() > columns.used().len() {
        forest = forest.renumbered(|rank| columns.used()[rank], columns.width())?;
    }
    Ok((columns, forest, calibration))
}
