//! The headroom of a set of running appliances: how well their total power fits under the mains reading.

use super::parameters::ROOM_CLASSES;

/// Overdrawing mains by this much is within what two meters disagree by.
const OVERDRAW_WATTS: f64 = 20.0;
/// Mild, because an overdraw that lasts is paid for at every sample.
const OVERDRAW_EXPONENT: f64 = -0.25;
/// Room classes double in width from about this size.
const CLASS_KNEE_WATTS: f64 = 40.0;
const CLASS_WIDTH: f64 = 0.7;

/// Sixteen cells to an octave, taken straight from the bits of a float.
const CELL_SHIFT: u32 = 19;
/// Sixteen octaves from 1 W.
const CELLS: u32 = 256;
const FIRST_CELL: u32 = 1f32.to_bits() >> CELL_SHIFT;

#[derive(Clone, Copy)]
pub struct Headroom {
    /// 1, or less when the appliances would draw more than mains.
    pub weight: f32,
    pub class: u8,
}

/// [`Headroom`] by the watts left over, positive and then negative.
#[derive(Clone)]
pub struct HeadroomTable(Box<[Headroom; 2 * CELLS as usize]>);

impl HeadroomTable {
    pub fn new() -> Self {
        Self(Box::new(std::array::from_fn(|cell| {
            let middle = ((FIRST_CELL + cell as u32 % CELLS) << CELL_SHIFT) + (1 << (CELL_SHIFT - 1));
            let watts = f64::from(f32::from_bits(middle));
            if cell < CELLS as usize {
                let class = (libm::asinh(watts / CLASS_KNEE_WATTS) / CLASS_WIDTH) as u8;
                Headroom { weight: 1.0, class: class.min(ROOM_CLASSES as u8 - 1) }
            } else {
                let overdraw = watts / OVERDRAW_WATTS;
                Headroom { weight: libm::pow(1.0 + overdraw * overdraw, OVERDRAW_EXPONENT) as f32, class: 0 }
            }
        })))
    }

    #[inline]
    pub fn at(&self, watts: f32) -> Headroom {
        let size = (watts.abs().to_bits() >> CELL_SHIFT).clamp(FIRST_CELL, FIRST_CELL + CELLS - 1);
        self.0[((watts.to_bits() >> 31) * CELLS + size - FIRST_CELL) as usize]
    }
}
