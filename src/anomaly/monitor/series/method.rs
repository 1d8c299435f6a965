//! All that was learned about a series, and its stored form.

use serde::{Deserialize, Serialize};

use super::channels::Scales;
use super::latch::Delays;
use super::plant::Usual;
use super::views::{StoredViews, Views};
use crate::anomaly::monitor::algebra::{PerTag, check_numbers};
use crate::anomaly::monitor::clock::Spacing;
use crate::base::envelope::list;
use crate::base::{Result, ensure, memory};

/// No fitted scale or threshold comes near these bounds, and within them every score is finite.
const SMALLEST: f32 = 1e-12;
const LARGEST: f32 = 1e6;

/// The values at which a score is 1. Models store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Thresholds {
    pub steady: f32,
    pub sudden: f32,
    pub plant: f32,
}

#[derive(Debug)]
pub struct Method {
    pub spacing: Spacing,
    pub delays: Delays,
    pub views: Views,
    pub scales: Scales,
    /// For each tag, the factor by which its level's channels were loosened: 1 unless it drifts.
    pub looseness: Vec<f32>,
    pub usual: Usual,
    pub thresholds: Thresholds,
}

#[derive(Serialize, Deserialize)]
pub struct StoredMethod {
    spacing: Spacing,
    delays: Delays,
    views: StoredViews,
    #[serde(deserialize_with = "list")]
    residual_scales: Vec<f32>,
    #[serde(deserialize_with = "list")]
    channel_scales: Vec<f32>,
    #[serde(deserialize_with = "list")]
    looseness: Vec<f32>,
    usual: Usual,
    thresholds: Thresholds,
}

impl Method {
    pub fn to_stored(&self) -> Result<StoredMethod> {
        Ok(StoredMethod {
            spacing: self.spacing,
            delays: self.delays,
            views: self.views.to_stored()?,
            residual_scales: self.scales.residuals.to_stored()?,
            channel_scales: self.scales.channels.to_stored()?,
            looseness: memory::copy(&self.looseness)?,
            usual: self.usual,
            thresholds: self.thresholds,
        })
    }

    pub fn from_stored(stored: StoredMethod, tags: usize) -> Result<Self> {
        let StoredMethod { spacing, delays, views, looseness, usual, thresholds, .. } = stored;
        ensure!(delays.on_rows > 0 && delays.off_rows > 0, Corrupt, "a delay is 0 rows");
        check_numbers(&[thresholds.steady, thresholds.sudden, thresholds.plant], 3, 0.01, f32::MAX, "thresholds")?;
        check_numbers(&looseness, tags, 1.0, LARGEST, "scales of drifting tags")?;
        let views = Views::from_stored(views, tags)?;
        let signals = views.signals();
        let scales = Scales {
            residuals: PerTag::from_stored(
                &stored.residual_scales,
                signals,
                SMALLEST,
                LARGEST,
                "scales of the residuals",
            )?,
            channels: PerTag::from_stored(
                &stored.channel_scales,
                signals,
                SMALLEST,
                LARGEST,
                "scales of the channels",
            )?,
        };
        let (spacing, usual) = (spacing.checked()?, usual.checked()?);
        Ok(Self { spacing, delays, views, scales, looseness, usual, thresholds })
    }
}
