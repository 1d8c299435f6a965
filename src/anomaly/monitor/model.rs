//! A fitted monitor: what it has learned, and where a caller's rows hold its tags.

use std::sync::Arc;

use ndarray::ArrayView2;

use super::batch::Positions;
use super::core::{self, Core, Method};
use super::history::History;
use super::options::Options;
use super::{rows, series};
use crate::base::envelope::{AtMost, Kind, Reader, Tag};
use crate::base::screen::Impossible;
use crate::base::{Columns, Control, Error, IGNORED_COLUMNS, Names, Result, ensure, limits, memory};

const COLUMNS: Tag = *b"COLS";

/// The name of each watched column, in the order of a row, with the number of its tag.
type StoredColumns<'a> = AtMost<(&'a str, usize), { limits::MONITOR_TAGS.most }>;

/// What healthy operation of one plant looks like, with the thresholds of its alarms.
///
/// It is immutable, and a clone shares its memory.
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) core: Arc<Core>,
    pub(super) layout: Arc<Layout>,
}

#[derive(Debug)]
pub(super) struct Layout {
    pub columns: Columns,
    pub positions: Positions,
    /// For each column, what fitting left out. It is not saved.
    impossible: Vec<Impossible>,
}

impl Model {
    /// Learns from a healthy history, whose columns `names` names. NaN is a missing reading.
    ///
    /// With `times_ms`, which must be in order, the rows are a series. Without, they are independent. The history needs
    /// 50 rows and a tag that varies. Its [impossible](crate::base::screen) readings are left out, and a column with no
    /// reading is ignored. The table is read where it lies, and is not copied.
    pub fn fit<S: AsRef<str>>(
        times_ms: Option<&[i64]>,
        rows: ArrayView2<f64>,
        names: &[S],
        options: &Options,
        control: &Control,
    ) -> Result<Self> {
        let control = &control.pooled();
        ensure!(!names.is_empty(), InvalidArgument, "a monitor needs at least one tag");
        limits::MONITOR_TAGS.check(names.len())?;
        let (checked, clip) = (Names::new(names, "column")?, times_ms.map_or(rows::CLIP, |_| series::CLIP));
        let history =
            History::new(times_ms, rows.view(), &checked, !options.keep_readings, clip, &control.part(0.0, 0.1))?;
        let (positions, impossible) = (memory::copy(&history.positions.columns)?, memory::copy(&history.impossible)?);
        let core = Core::fit(history, options, &control.part(0.1, 1.0))?;
        let layout =
            Layout { columns: Columns::among(names, &positions)?, positions: Positions::new(positions), impossible };
        Ok(Self { core: Arc::new(core), layout: Arc::new(layout) })
    }

    /// The same monitor for rows whose columns are `names`, matched by [the rule for columns](crate::base::names).
    ///
    /// It is an error if one of its tags is missing. Any other columns are ignored, whatever they hold. Results then
    /// number and name columns as `names` does.
    pub fn bind<S: AsRef<str>>(&self, names: &[S]) -> Result<Self> {
        let Layout { columns, positions: Positions { columns: old, .. }, .. } = &*self.layout;
        let found = columns.positions_in(names, "tag")?;
        let positions = memory::collect(old.iter().map(|&column| found[columns.rank(column)]))?;
        let mut impossible = memory::filled(Impossible::default(), names.len())?;
        old.iter().zip(&positions).for_each(|(&old, &new)| impossible[new] = self.layout.impossible[old]);
        let layout =
            Layout { columns: Columns::among(names, &positions)?, positions: Positions::new(positions), impossible };
        Ok(Self { core: Arc::clone(&self.core), layout: Arc::new(layout) })
    }

    /// The model as a file, which gives the same verdicts on every platform.
    pub fn save(&self) -> Result<Vec<u8>> {
        let (columns, positions, mut file) =
            (&self.layout.columns, &self.layout.positions.columns, self.core.sections()?);
        let mut stored: StoredColumns = AtMost(memory::filled(("", 0), positions.len())?);
        for (tag, &column) in positions.iter().enumerate() {
            stored.0[columns.rank(column)] = (&columns.names()[column], tag);
        }
        file.required(COLUMNS, &stored)?;
        columns.save_ignored(&mut file)?;
        Ok(file.finish())
    }

    /// Reads what [`Model::save`] wrote.
    pub fn load(file: &[u8]) -> Result<Self> {
        let known = [&core::SECTIONS[..], &[COLUMNS, IGNORED_COLUMNS]].concat();
        Self::read(&Reader::open(file, Kind::Monitor, &known)?).map_err(Error::into_corrupt)
    }

    fn read(file: &Reader) -> Result<Self> {
        let (core, AtMost(stored)): (_, StoredColumns) = (Core::load(file)?, file.required(COLUMNS)?);
        let names = Names::new(&memory::collect(stored.iter().map(|&(name, _)| name))?, "tag")?;
        let columns = Columns::load(names, file)?;
        let mut placed = memory::collect(stored.iter().zip(columns.used()).map(|(&(_, tag), &column)| (tag, column)))?;
        placed.sort_unstable();
        let is_whole = placed.iter().map(|&(tag, _)| tag).eq(0..core.tags.len());
        ensure!(is_whole, Corrupt, "the columns do not name each tag once");
        let positions = memory::collect(placed.into_iter().map(|(_, column)| column))?;
        let impossible = memory::filled(Impossible::default(), columns.width())?;
        Ok(Self {
            core: Arc::new(core),
            layout: Arc::new(Layout { columns, positions: Positions::new(positions), impossible }),
        })
    }

    /// The columns, in the order that rows must have. They include any that the monitor ignores.
    pub fn columns(&self) -> &Names {
        self.layout.columns.names()
    }

    /// The columns that the monitor watches.
    pub fn tags(&self) -> Vec<&str> {
        self.layout.columns.used_names()
    }

    /// Whether it was fitted with times, and so needs them.
    pub fn is_series(&self) -> bool {
        matches!(self.core.method, Method::Series(_))
    }

    /// The impossible readings that fitting left out of each column. A monitor that was loaded counts none.
    pub fn impossible(&self) -> &[Impossible] {
        &self.layout.impossible
    }

    /// The number of the tag in a column, unless the monitor ignores that column.
    pub(super) fn tag_in(&self, column: usize) -> Option<usize> {
        self.layout.positions.columns.iter().position(|&position| position == column)
    }
}
