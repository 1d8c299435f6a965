//! Rows on their way into a method: complete ones many at a time, and any other alone.

use ndarray::ArrayView1;

use super::algebra::{Aligned, LANES, padded};
use super::tags::Tags;
use crate::base::{Result, memory};

/// Enough rows for the matrix products to run at full speed, and few enough for them to stay in the cache.
pub const SERIES_ROWS: usize = 48;
/// The isolation forest sweeps this many rows together.
pub const INDEPENDENT_ROWS: usize = 256;

/// What is wrong with a row. The default is a complete one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flaws {
    /// The tags that are empty, shelved or sending a code.
    pub missing: usize,
    /// The first tag with an error code.
    pub code: Option<usize>,
    /// The first tag that is infinite.
    pub infinite: Option<usize>,
}

/// The column of each tag in a caller's rows.
#[derive(Debug)]
pub struct Positions {
    pub columns: Vec<usize>,
    /// Whether the tags lie in order at the start of a row, and fill a vector. They are then read where they lie.
    are_in_place: bool,
}

impl Positions {
    pub fn new(columns: Vec<usize>) -> Self {
        Self { are_in_place: columns.len() >= LANES && columns.iter().copied().eq(0..columns.len()), columns }
    }
}

/// Padded rows of tags.
#[derive(Debug)]
pub struct Batch {
    pub width: usize,
    pub len: usize,
    /// The tags of the last row, if they had to be picked out of it.
    picked: Vec<f64>,
    readings: Aligned<f64>,
    standard: Aligned<f32>,
    missing: Vec<bool>,
    flaws: Flaws,
}

impl Batch {
    pub fn new(tags: usize, most_rows: usize) -> Result<Self> {
        let width = padded(tags);
        Ok(Self {
            width,
            len: 0,
            picked: memory::filled(0.0, width)?,
            readings: Aligned::zeros(most_rows * width)?,
            standard: Aligned::zeros(most_rows * width)?,
            missing: memory::filled(false, tags)?,
            flaws: Flaws::default(),
        })
    }

    /// Reads a caller's row into the next place, where it does not count until [`Batch::keep`].
    ///
    /// `is_dropped` is asked about each reading outside its tag's range, and says whether it is an error code.
    #[inline]
    pub fn read(
        &mut self,
        row: ArrayView1<f64>,
        positions: &Positions,
        tags: &Tags,
        shelved: &[usize],
        is_dropped: impl Fn(usize, f64) -> bool,
    ) -> Flaws {
        let place = self.len * self.width..(self.len + 1) * self.width;
        let (readings, standard) = (&mut self.readings[place.clone()], &mut self.standard[place]);
        let given = row.as_slice().filter(|_| positions.are_in_place).map(|row| &row[..positions.columns.len()]);
        let given = given.unwrap_or_else(|| {
            self.picked.iter_mut().zip(&positions.columns).for_each(|(reading, &column)| *reading = row[column]);
            &self.picked
        });
        let mut flaws = Flaws::default();
        if tags.standardise(given, readings, standard) && shelved.is_empty() {
            return flaws;
        }
        shelved.iter().for_each(|&tag| (readings[tag], standard[tag]) = (f64::NAN, f32::NAN));
        for (tag, (&reading, about)) in readings.iter().zip(&tags.each).enumerate() {
            if reading.is_infinite() {
                flaws.infinite.get_or_insert(tag);
            } else if (reading < about.least || reading > about.most) && is_dropped(tag, reading) {
                flaws.code.get_or_insert(tag);
                standard[tag] = f32::NAN;
            }
            flaws.missing += usize::from(standard[tag].is_nan());
        }
        flaws
    }

    /// Keeps the row that was last read. One with flaws must be alone.
    #[inline]
    pub fn keep(&mut self, flaws: Flaws) {
        debug_assert!(self.len == 0 || self.flaws == Flaws::default() && flaws == self.flaws);
        if flaws.missing > 0 {
            self.missing.iter_mut().zip(&*self.standard).for_each(|(missing, value)| *missing = value.is_nan());
        }
        (self.len, self.flaws) = (self.len + 1, flaws);
    }

    pub fn is_full(&self) -> bool {
        self.len * self.width == self.standard.len()
    }

    /// The kept rows in standard deviations from the means, with NaN where a tag is missing.
    pub fn standard(&self) -> &[f32] {
        &self.standard[..self.len * self.width]
    }

    /// A row as the caller gave it, with NaN for each shelved tag.
    pub fn readings(&self, row: usize) -> &[f64] {
        self.readings_of(row..row + 1)
    }

    /// The same for several rows.
    pub fn readings_of(&self, rows: std::ops::Range<usize>) -> &[f64] {
        &self.readings[rows.start * self.width..rows.end * self.width]
    }

    /// Which tags the one row lacks; `None` for complete rows.
    pub fn missing(&self) -> Option<&[bool]> {
        (self.flaws.missing > 0).then_some(&self.missing)
    }

    /// Whether the one row has no reading that counts.
    pub fn is_blank(&self) -> bool {
        self.flaws.missing == self.missing.len()
    }

    /// The tag that sends an error code in the one row.
    pub fn code(&self) -> Option<usize> {
        self.flaws.code
    }
}
