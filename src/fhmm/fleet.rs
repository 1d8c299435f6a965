//! Decodes many meters at once with one shared model.

use super::adaptation::Adaptation;
use super::estimate::Outputs;
use super::model::Model;
use crate::base::{Control, Result};

/// One meter of a fleet.
#[derive(Clone, Copy, Debug)]
pub struct FleetMeter<'a> {
    /// Its samples, NaN where missing. Meters need not have equally many.
    pub mains: &'a [f64],
    /// How its home differs from those that the model was trained on.
    pub adaptation: Option<&'a Adaptation>,
}

impl Model {
    /// Decodes the meters side by side, each to the bits that it would get alone. Their rows follow one another in
    /// `outputs`. Returns each meter's log-likelihood, as [`decode_into`](Self::decode_into) does.
    pub fn decode_fleet(
        &self,
        meters: &[FleetMeter],
        period_ms: i64,
        mut outputs: Outputs,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let control = &control.pooled();
        self.check_period(period_ms)?;
        let cells = |meter: &FleetMeter| meter.mains.len().saturating_mul(self.columns.len());
        outputs.check(meters.iter().map(cells).fold(0, usize::saturating_add))?;
        let shares = meters.iter().map(|meter| (meter, outputs.take(cells(meter)))).enumerate();
        control.map(shares, |(number, (meter, outputs)), control| {
            let own = meter.adaptation.map(|adaptation| self.adapted(adaptation)).transpose();
            own.and_then(|own| own.as_ref().unwrap_or(self).decode_into(meter.mains, period_ms, outputs, control))
                .map_err(|error| error.within(format_args!("meter {number}")))
        })
    }
}
