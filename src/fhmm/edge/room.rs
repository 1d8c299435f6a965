//! The headroom of a set of running appliances: how well their total power fits under the mains reading.

use std::ops::RangeInclusive;

use super::parameters::ROOM_CLASSES;
use crate::base::{Result, memory};

/// Overdrawing mains by this much is within what two meters disagree by.
const OVERDRAW_WATTS: f64 = 20.0;
/// Mild, because an overdraw that lasts is paid for at every sample.
const OVERDRAW_EXPONENT: f64 = -0.25;
/// Room classes double in width from about this size.
const CLASS_KNEE_WATTS: f64 = 40.0;
const CLASS_WIDTH: f64 = 0.7;

/// Sixteen cells to an octave, taken straight from the bits of a float.
const CELL_SHIFT: u32 = 19;
/// The cells of one sign. Every float has a cell, so a look-up needs no clamping.
const CELLS: usize = 1 << (31 - CELL_SHIFT);
/// Sixteen octaves from 1 W. Smaller and larger sizes count as the first and the last of these.
const DISTINCT: RangeInclusive<usize> = {
    let first = (1f32.to_bits() >> CELL_SHIFT) as usize;
    first..=first + 255
};

#[derive(Clone, Copy)]
pub struct Headroom {
    /// 1, or less when the appliances would draw more than mains.
    pub weight: f32,
    pub class: u8,
}

/// [`Headroom`] by the watts left over, positive and then negative.
pub struct HeadroomTable(Box<[Headroom; 2 * CELLS]>);

impl HeadroomTable {
    pub fn new() -> Result<Self> {
        let mut cells = memory::with_capacity(2 * CELLS)?;
        for of in [left_over, overdrawn] {
            let middle = |cell: usize| f32::from_bits((cell as u32) << CELL_SHIFT | 1 << (CELL_SHIFT - 1));
            let (start, at) = (cells.len(), |cell| of(middle(cell).into()));
            cells.resize(start + DISTINCT.start(), at(*DISTINCT.start()));
            cells.extend(DISTINCT.map(at));
            cells.resize(start + CELLS, at(*DISTINCT.end()));
        }
        Ok(Self(cells.try_into().unwrap_or_else(|_| unreachable!("both signs are filled"))))
    }

    #[inline]
    pub fn at(&self, watts: f32) -> Headroom {
        self.0[(watts.to_bits() >> CELL_SHIFT) as usize]
    }
}

fn left_over(watts: f64) -> Headroom {
    let class = (libm::asinh(watts / CLASS_KNEE_WATTS) / CLASS_WIDTH) as u8;
    Headroom { weight: 1.0, class: class.min(ROOM_CLASSES as u8 - 1) }
}

fn overdrawn(watts: f64) -> Headroom {
    let overdraw = watts / OVERDRAW_WATTS;
    Headroom { weight: libm::pow(1.0 + overdraw * overdraw, OVERDRAW_EXPONENT) as f32, class: 0 }
}
