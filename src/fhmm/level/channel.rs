//! One load's training series, read across all homes without a copy of it.

use crate::base::{Control, Result, memory, values};
use crate::fhmm::home::{Home, LARGEST_WATTS};

/// Long enough that a chain has forgotten how a piece began, and short enough that its tables stay in the cache.
pub(super) const PIECE_SAMPLES: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub(super) enum Load {
    Appliance(usize),
    /// Mains less all appliances.
    Unmetered,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Channel<'a, 'data> {
    pub(super) homes: &'a [Home<'data>],
    pub(super) load: Load,
}

impl Channel<'_, '_> {
    /// Visits the series in pieces that have no gap and are neither empty nor longer than [`PIECE_SAMPLES`].
    pub(super) fn for_each_piece(&self, control: &Control, mut visit: impl FnMut(&[f64])) -> Result<()> {
        let mut buffer = memory::with_capacity(PIECE_SAMPLES)?;
        for home in self.homes {
            let rows = home.appliances.axis_chunks_iter(ndarray::Axis(0), PIECE_SAMPLES);
            for (mains, rows) in home.mains.chunks(PIECE_SAMPLES).zip(rows) {
                control.check()?;
                buffer.clear();
                match self.load {
                    Load::Appliance(column) => buffer.extend(values(rows.column(column))),
                    Load::Unmetered => {
                        buffer.extend(mains);
                        for column in rows.columns() {
                            buffer.iter_mut().zip(values(column)).for_each(|(rest, watts)| *rest -= watts);
                        }
                    }
                }
                buffer.iter_mut().for_each(|watts: &mut f64| *watts = watts.clamp(-LARGEST_WATTS, LARGEST_WATTS));
                buffer.split(|watts| watts.is_nan()).filter(|piece| !piece.is_empty()).for_each(&mut visit);
            }
        }
        Ok(())
    }
}
