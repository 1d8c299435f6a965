//! What a stream remembers of the rows so far: 17 numbers for each tag.

use serde::{Deserialize, Serialize};

use super::channels::AVERAGES;
use super::forecast::{LAGS, LONG_ABSENCE};
use super::guards::Repeats;
use super::method::Method;
use super::plant;
use super::views::Past;
use crate::anomaly::monitor::algebra::{PerTag, check_numbers, padded};
use crate::base::envelope::list;
use crate::base::resample::check_time;
use crate::base::{Result, ensure, memory};

/// Residuals are bounded, so no average or lag comes near this.
const LARGEST: f32 = 1e5;

#[derive(Debug)]
pub struct Trace {
    /// The time of the last row that had a reading.
    pub latest_ms: Option<i64>,
    pub past: Past,
    pub repeats: Repeats,
    pub averages: PerTag<AVERAGES>,
    pub plant: plant::Averages,
}

#[derive(Serialize, Deserialize)]
pub struct StoredTrace {
    latest_ms: Option<i64>,
    seen: usize,
    plant: plant::Averages,
    #[serde(deserialize_with = "list")]
    tags: Vec<StoredTag>,
    #[serde(deserialize_with = "list")]
    averages: Vec<f32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct StoredTag {
    last: Option<f64>,
    repeats: u32,
    absence: u8,
    recent: Option<f32>,
    lags: [f32; LAGS],
}

impl Trace {
    pub fn new(method: &Method) -> Result<Self> {
        let tags = method.views.tags;
        let (past, repeats, averages) = (Past::new(tags)?, Repeats::new(tags)?, PerTag::zeros(method.views.signals())?);
        Ok(Self { latest_ms: None, past, repeats, averages, plant: method.usual.start() })
    }

    /// Starts the forecast and the averages again. A frozen tag stays frozen.
    pub fn restart(&mut self, method: &Method) {
        self.past.forget();
        self.averages.clear();
        self.plant = method.usual.start();
    }

    /// Becomes a copy of a trace of the same method, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        (self.latest_ms, self.past.lags.seen, self.plant) = (other.latest_ms, other.past.lags.seen, other.plant);
        self.past.recent.copy_from_slice(&other.past.recent);
        self.past.lags.rows.copy_from_slice(&other.past.lags.rows);
        self.past.lags.absences.copy_from_slice(&other.past.lags.absences);
        self.repeats.last.copy_from_slice(&other.repeats.last);
        self.repeats.rows.copy_from_slice(&other.repeats.rows);
        self.averages.groups.copy_from_slice(&other.averages.groups);
    }

    pub fn to_stored(&self) -> Result<StoredTrace> {
        let Self { latest_ms, past, repeats, averages, plant } = self;
        let stored = |tag: usize| StoredTag {
            last: Some(repeats.last[tag]).filter(|last| !last.is_nan()),
            repeats: repeats.rows[tag] as u32,
            absence: past.lags.absences[tag],
            recent: Some(past.recent[tag]).filter(|recent| !recent.is_nan()),
            lags: std::array::from_fn(|lag| past.lags.rows[lag * padded(past.lags.absences.len()) + tag]),
        };
        let tags = memory::collect((0..past.lags.absences.len()).map(stored))?;
        Ok(StoredTrace {
            latest_ms: *latest_ms,
            seen: past.lags.seen,
            plant: *plant,
            tags,
            averages: averages.to_stored()?,
        })
    }

    pub fn from_stored(stored: StoredTrace, method: &Method) -> Result<Self> {
        let StoredTrace { latest_ms, seen, plant, tags, averages } = stored;
        ensure!(tags.len() == method.views.tags && seen <= LAGS, Corrupt, "the stream's rows are not its model's");
        latest_ms.map_or(Ok(()), check_time)?;
        let averages = PerTag::from_stored(&averages, method.views.signals(), -LARGEST, LARGEST, "stream's averages")?;
        let mut trace = Self { latest_ms, averages, plant: plant.checked()?, ..Self::new(method)? };
        trace.past.lags.seen = seen;
        for (tag, stored) in tags.iter().enumerate() {
            ensure!(stored.absence <= LONG_ABSENCE, Corrupt, "the stream's last rows are damaged");
            check_numbers(&stored.lags, LAGS, -LARGEST, LARGEST, "stream's last rows")?;
            check_numbers(&[stored.recent.unwrap_or(0.0)], 1, -1e3, 1e3, "stream's averages")?;
            (trace.repeats.last[tag], trace.repeats.rows[tag]) =
                (stored.last.unwrap_or(f64::NAN), stored.repeats.into());
            (trace.past.recent[tag], trace.past.lags.absences[tag]) =
                (stored.recent.unwrap_or(f32::NAN), stored.absence);
            (0..LAGS).for_each(|lag| trace.past.lags.rows[lag * padded(tags.len()) + tag] = stored.lags[lag]);
        }
        Ok(trace)
    }
}
