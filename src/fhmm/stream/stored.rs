//! A stream as a file, as `docs/formats/fhmm.md` lays it out.

use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::gauge::Gauge;
use super::handle::Stream;
use super::intake::Reading;
use super::live::{Live, LiveRecord, StoredLive};
use super::settling::{BillingRecord, Settling, SettlingRecord, StoredSettling};
use crate::base::envelope::{Kind, Reader, Tag, Writer};
use crate::base::resample::{self, Resampler, Screening};
use crate::base::{Error, Result, ensure};
use crate::fhmm::export::ExportWatch;
use crate::fhmm::inputs::InputRow;
use crate::fhmm::long_runs::LongRuns;
use crate::fhmm::model::Model;
use crate::fhmm::unit::UnitWatch;

const STATE: Tag = *b"strm";
const WATCH: Tag = *b"wtch";
const BILLING: Tag = *b"bill";

#[derive(Serialize, Deserialize)]
struct StoredStream {
    model_id: u64,
    readings: resample::Options,
    newest: Option<(Resampler, i64)>,
    patience: Option<u8>,
    live: StoredLive,
    settling: Option<StoredSettling>,
}

/// What the stream knows of faults in its input. One that release 1.0 saved goes on from the default.
#[derive(Default, Serialize, Deserialize)]
struct StoredWatch {
    rating: Option<f64>,
    keep_readings: bool,
    clock: Clock,
    unit: UnitWatch,
    dropped: usize,
    screening: Screening,
    live: LiveRecord,
    settling: Option<SettlingRecord>,
}

/// What the stream keeps for inputs, long runs and energy. One that release 1.0 saved goes on from the default.
#[derive(Default, Serialize, Deserialize)]
struct StoredBilling {
    ahead_inputs: InputRow,
    export: ExportWatch,
    register: Option<Reading>,
    live_long_runs: Option<LongRuns>,
    settling: Option<BillingRecord>,
}

impl Stream {
    /// All that [`restore`](Self::restore) needs to go on as if nothing had happened, waiting rows included: about 25
    /// kB, or 90 kB with networks.
    pub fn save(&self) -> Result<Vec<u8>> {
        let readings = self.intake.readings;
        let stored = StoredStream {
            model_id: self.model.id()?,
            readings,
            newest: self.newest,
            patience: self.patience,
            live: self.live.to_stored()?,
            settling: self.settling.as_ref().map(Settling::to_stored).transpose()?,
        };
        let watch = StoredWatch {
            rating: readings.rating,
            keep_readings: readings.keep_readings,
            clock: self.clock,
            unit: self.gauge.unit,
            dropped: self.dropped,
            screening: self.newest.map(|(grid, _)| grid.screening()).unwrap_or_default(),
            live: self.live.record()?,
            settling: self.settling.as_ref().map(Settling::record).transpose()?,
        };
        let billing = StoredBilling {
            ahead_inputs: self.ahead_inputs,
            export: self.gauge.export,
            register: self.gauge.register,
            live_long_runs: self.live.long_runs.clone(),
            settling: self.settling.as_ref().map(Settling::billing_record).transpose()?,
        };
        let mut file = Writer::new(Kind::FhmmStream);
        file.required(STATE, &stored)?;
        file.required(WATCH, &watch)?;
        file.required(BILLING, &billing)?;
        Ok(file.finish())
    }

    /// Goes on from a saved stream, which must have been of this very model.
    pub fn restore(model: &Model, bytes: &[u8]) -> Result<Self> {
        let file = Reader::open(bytes, Kind::FhmmStream, &[STATE, WATCH, BILLING])?;
        let stored: StoredStream = file.required(STATE)?;
        let (saved, given) = (stored.model_id, model.id()?);
        ensure!(saved == given, InvalidArgument, "the stream was saved with model {saved:016x}, not {given:016x}");
        let (watch, billing) = (file.optional(WATCH)?.unwrap_or_default(), file.optional(BILLING)?.unwrap_or_default());
        Self::from_stored(model, stored, watch, billing).map_err(Error::into_corrupt)
    }

    fn from_stored(model: &Model, stored: StoredStream, watch: StoredWatch, billing: StoredBilling) -> Result<Self> {
        let StoredStream { readings, newest, patience, live, settling, .. } = stored;
        let StoredWatch { rating, keep_readings, clock, unit, dropped, .. } = watch;
        let options = resample::Options { rating, keep_readings, ..readings };
        let live = Live::from_stored(model, &live, &watch.live, billing.live_long_runs)?;
        let mut stream = Self::around(model, options, live, None)?;
        let screen = stream.intake.screen;
        let restored = |grid: Resampler, screening: Screening| {
            let grid = grid.with_screening(screening).screened_by(screen);
            grid.check()?;
            let alike = grid.period_ms() == model.period_ms && grid.options() == readings;
            ensure!(alike, Corrupt, "the stream's grid is not that of its model and options");
            Ok(grid)
        };
        if let Some((grid, time_ms)) = newest {
            resample::check_time(time_ms)?;
            stream.newest = Some((restored(grid, watch.screening)?, time_ms));
        }
        if let Some(mut settling) = settling {
            let record = watch.settling.unwrap_or_default();
            settling.grid = settling.grid.map(|grid| restored(grid, record.screening)).transpose()?;
            stream.settling =
                Some(Settling::around(model, Some(settling), &record, billing.settling.unwrap_or_default())?);
        }
        billing.register.map_or(Ok(()), |(time_ms, value)| resample::check_reading(time_ms, value))?;
        stream.gauge = Gauge { unit, export: stream.gauge.export.restored(billing.export), register: billing.register };
        (stream.patience, stream.clock, stream.dropped) = (patience, clock.checked()?, dropped);
        stream.ahead_inputs = billing.ahead_inputs;
        Ok(stream)
    }
}
