//! What a monitor has learned, apart from the names and places of its columns, and the sections that store it.

use serde::{Deserialize, Serialize};

use super::curves::Curve;
use super::history::History;
use super::options::Options;
use super::tags::{Tag, Tags};
use super::{rows, series};
use crate::base::envelope::{self, AtMost, Kind, Reader, Writer};
use crate::base::{Control, Result, ensure, fail, limits, memory};

const TAGS: envelope::Tag = *b"TAGS";
const SERIES: envelope::Tag = *b"SERI";
const ROWS: envelope::Tag = *b"ROWS";
pub const SECTIONS: [envelope::Tag; 3] = [TAGS, SERIES, ROWS];

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a model holds just one")]
pub enum Method {
    Series(series::Method),
    Rows(rows::Method),
}

#[derive(Debug)]
pub struct Core {
    pub tags: Tags,
    pub method: Method,
    pub history_rows: usize,
    /// The false alarms in 1,000 rows.
    pub budget: f64,
    /// Ties a saved stream to its model, however that is bound.
    pub id: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredTags {
    history_rows: usize,
    budget: f64,
    tags: AtMost<Tag, { limits::MONITOR_TAGS.most }>,
}

impl Core {
    pub fn fit(history: History, options: &Options, control: &Control) -> Result<Self> {
        let budget = options.false_alarms.per_thousand_rows(history.spacing().map(|spacing| spacing.step_ms))?;
        let method = match history.spacing() {
            Some(spacing) => Method::Series(series::fit(&history, spacing, budget, options, control)?),
            None => Method::Rows(rows::fit(&history, budget, options, control)?),
        };
        Self { history_rows: history.len(), tags: history.tags, method, budget, id: 0 }.identified()
    }

    fn identified(self) -> Result<Self> {
        Ok(Self { id: envelope::id(&self.sections()?.finish()), ..self })
    }

    pub fn curves(&self) -> &[Curve] {
        match &self.method {
            Method::Series(method) => &method.views.curves,
            Method::Rows(method) => &method.gauges.curves,
        }
    }

    /// A model's file, without its columns.
    pub fn sections(&self) -> Result<Writer> {
        let (mut file, tags) = (Writer::new(Kind::Monitor), AtMost(memory::copy(&self.tags.each)?));
        file.required(TAGS, &StoredTags { history_rows: self.history_rows, budget: self.budget, tags })?;
        match &self.method {
            Method::Series(method) => file.required(SERIES, &method.to_stored()?)?,
            Method::Rows(method) => file.required(ROWS, &method.to_stored()?)?,
        }
        Ok(file)
    }

    pub fn load(file: &Reader) -> Result<Self> {
        let StoredTags { history_rows, budget, tags: AtMost(tags) } = file.required(TAGS)?;
        ensure!(
            !tags.is_empty() && budget > 0.0 && budget.is_finite(),
            Corrupt,
            "the monitor has no tags or no budget"
        );
        let (method, clip) = match (file.optional(SERIES)?, file.optional(ROWS)?) {
            (Some(stored), None) => (Method::Series(series::Method::from_stored(stored, tags.len())?), series::CLIP),
            (None, Some(stored)) => (Method::Rows(rows::Method::from_stored(stored, tags.len())?), rows::CLIP),
            _ => fail!(Corrupt, "the monitor must be for either a series or independent rows"),
        };
        Self { tags: Tags::new(tags, clip)?, method, history_rows, budget, id: 0 }.identified()
    }
}
