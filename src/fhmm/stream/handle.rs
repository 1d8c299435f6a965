//! The stream as its user sees it: it checks each reading, and hands it to a live half and a settling half.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::live::{Live, StoredLive};
use super::queue::Row;
use super::settling::{Settling, StoredSettling, grid_from};
use crate::base::envelope::{Kind, Reader, Tag, Writer};
use crate::base::resample::{self, Quantity, Resampler};
use crate::base::{Error, Result, ensure, limits};
use crate::fhmm::estimate::Estimate;
use crate::fhmm::home::LARGEST_WATTS;
use crate::fhmm::model::{Model, check_interval};

const STATE: Tag = *b"strm";
/// A meter whose first readings are all too far apart, this many times over, is too coarse.
const COARSE_SPACINGS: u8 = 8;

/// How a stream reads its meter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StreamOptions {
    /// What the readings mean. State the interval of a meter that reports by exception, or it may be refused as coarse.
    pub readings: resample::Options,
    /// Keep no settled values. The stream is then several times smaller and quicker, and takes no late readings.
    pub live_only: bool,
}

/// Decodes one meter as its readings come, and gives two answers for each sample.
///
/// The *live* one comes at once, from the readings so far. The *settled* one comes some 450 samples later at most, or
/// at a gap. For the edge model, refined or not, it has the very bits that [`Model::decode`] gives for the resampled
/// readings; the level model decides after a fixed lag, which all but always gives the same path.
///
/// A push allocates nothing while the settled rows are taken as they come.
pub struct Stream {
    model: Model,
    options: StreamOptions,
    /// The grid of the live half, and the time of its newest reading.
    newest: Option<(Resampler, i64)>,
    /// How many more coarse spacings are borne; `None` once the meter has proved fine enough.
    patience: Option<u8>,
    live: Live,
    settling: Option<Settling>,
    /// The live estimates of all appliances, and then of the model's columns.
    estimates: [Vec<Estimate>; 2],
}

#[derive(Serialize, Deserialize)]
struct StoredStream {
    model_id: u64,
    readings: resample::Options,
    newest: Option<(Resampler, i64)>,
    patience: Option<u8>,
    live: StoredLive,
    settling: Option<StoredSettling>,
}

impl Stream {
    /// A stream that has seen nothing. Its grid starts at its first reading.
    pub fn new(model: &Model, options: &StreamOptions) -> Result<Self> {
        let settling = (!options.live_only).then(|| Settling::new(model)).transpose()?;
        Self::around(model, options.readings, Live::new(&model.engine), settling)
    }

    fn around(model: &Model, readings: resample::Options, live: Live, settling: Option<Settling>) -> Result<Self> {
        grid_from(0, model.period_ms, &readings)?;
        readings.interval_ms.map_or(Ok(()), |interval_ms| check_interval(interval_ms, model.period_ms))?;
        limits::HELD_SAMPLES.check(readings.longest_gap_ms.unwrap_or(0) / model.period_ms)?;
        Ok(Self {
            model: model.clone(),
            options: StreamOptions { readings, live_only: settling.is_none() },
            newest: None,
            patience: readings.interval_ms.is_none().then_some(COARSE_SPACINGS),
            live,
            settling,
            estimates: [model.appliances.len(), model.columns.len()].map(|len| vec![Estimate::MISSING; len]),
        })
    }

    /// The model that it decodes with.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Takes a reading, NaN if the meter gave none. A refused reading changes nothing.
    ///
    /// A reading may come after up to [`LATE_READINGS`](super::LATE_READINGS) later ones; it then counts in the settled
    /// values alone. One that is later still, or behind [`settled_until_ms`](Self::settled_until_ms), is out of order.
    /// An identical repeat within that reach does nothing.
    pub fn push(&mut self, time_ms: i64, value: f64) -> Result<()> {
        let (period_ms, readings) = (self.model.period_ms, &self.options.readings);
        // A grid of its own checks the reading alone, without regard to its order.
        let mut alone = grid_from(time_ms, period_ms, readings)?;
        alone.push(time_ms, value, drop)?;
        let impossible = readings.quantity == Quantity::Power && value.abs() > LARGEST_WATTS;
        ensure!(!impossible, BadData, "the reading at {time_ms} ms is {value:e}, which no meter measures");
        let spacing_ms = self.newest.map(|(_, newest_ms)| time_ms - newest_ms);
        let patience = match (self.patience, spacing_ms) {
            (Some(left), Some(spacing_ms @ 1..)) => match check_interval(spacing_ms, period_ms) {
                Ok(()) => None,
                Err(error) => Some(left.checked_sub(1).ok_or(error)?),
            },
            (patience, _) => patience,
        };
        if let Some(settling) = &mut self.settling {
            settling.push(&self.model, readings, (time_ms, value))?;
            if matches!(spacing_ms, Some(..=0)) {
                return Ok(());
            }
        }
        let mut grid = self.newest.map_or_else(|| grid_from(time_ms, period_ms, readings), |newest| Ok(newest.0))?;
        grid.push(time_ms, value, |run| self.live.take(run))?;
        (self.newest, self.patience) = (Some((grid, time_ms)), patience);
        Ok(())
    }

    /// The best guess at the sample of the newest reading; `None` while there is none to go by.
    pub fn live(&mut self) -> Option<Row<'_>> {
        let (grid, _) = self.newest?;
        let [all, columns] = &mut self.estimates;
        let cell = self.live.estimate(grid, &self.model.appliances, all)?;
        columns.iter_mut().zip(self.model.in_columns(all)).for_each(|(column, estimate)| *column = estimate);
        Some(Row { time_ms: grid.origin_ms() + cell * grid.period_ms(), estimates: columns })
    }

    /// Takes the oldest settled row. A sample in which mains was missing has none.
    pub fn next_settled(&mut self) -> Option<Row<'_>> {
        self.settling.as_mut()?.queue.pop()
    }

    /// The number of settled rows that wait to be taken.
    pub fn waiting(&self) -> usize {
        self.settling.as_ref().map_or(0, |settling| settling.queue.len())
    }

    /// Every sample that starts before this time is settled; `None` until the stream has begun to settle.
    pub fn settled_until_ms(&self) -> Option<i64> {
        self.settling.as_ref()?.until_ms()
    }

    /// How well the model fits the samples settled so far, as in [`Model::decode_into`].
    pub fn log_likelihood(&self) -> f64 {
        self.settling.as_ref().map_or(f64::NAN, |settling| settling.likelihood.mean())
    }

    /// Settles every sample now, as at the end of a batch. Later readings may follow.
    pub fn flush(&mut self) -> Result<()> {
        self.settling.as_mut().map_or(Ok(()), |settling| settling.flush(&self.model, &self.options.readings))
    }

    /// Forgets every reading and every waiting row.
    pub fn reset(&mut self) -> Result<()> {
        *self = Self::new(&self.model, &self.options)?;
        Ok(())
    }

    /// All that [`restore`](Self::restore) needs to go on as if nothing had happened, waiting rows included: about 25
    /// kB.
    pub fn save(&self) -> Result<Vec<u8>> {
        let stored = StoredStream {
            model_id: self.model.id()?,
            readings: self.options.readings,
            newest: self.newest,
            patience: self.patience,
            live: self.live.to_stored(),
            settling: self.settling.as_ref().map(Settling::to_stored),
        };
        let mut file = Writer::new(Kind::FhmmStream);
        file.required(STATE, &stored)?;
        Ok(file.finish())
    }

    /// Goes on from a saved stream, which must have been of this very model.
    pub fn restore(model: &Model, bytes: &[u8]) -> Result<Self> {
        let stored: StoredStream = Reader::open(bytes, Kind::FhmmStream, &[STATE])?.required(STATE)?;
        let (saved, given) = (stored.model_id, model.id()?);
        ensure!(saved == given, InvalidArgument, "the stream was saved with model {saved:016x}, not {given:016x}");
        Self::from_stored(model, stored).map_err(Error::into_corrupt)
    }

    fn from_stored(model: &Model, stored: StoredStream) -> Result<Self> {
        let StoredStream { readings, newest, patience, live, settling, .. } = stored;
        let grids = [newest.map(|newest| newest.0), settling.as_ref().and_then(StoredSettling::grid)];
        for grid in grids.into_iter().flatten() {
            grid.check()?;
            let alike = grid.period_ms() == model.period_ms && grid.options() == readings;
            ensure!(alike, Corrupt, "the stream's grid is not that of its model and options");
        }
        newest.map_or(Ok(()), |(_, time_ms)| resample::check_time(time_ms))?;
        let settling = settling.map(|settling| Settling::from_stored(model, settling)).transpose()?;
        Ok(Self {
            newest,
            patience,
            ..Self::around(model, readings, Live::from_stored(&model.engine, &live)?, settling)?
        })
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Stream").field("model", &self.model).field("options", &self.options).finish_non_exhaustive()
    }
}
