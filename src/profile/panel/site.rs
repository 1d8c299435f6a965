//! What is known of a site, and the orders that it may be given.

use super::date::Date;
use crate::base::{Result, ensure, limits};

/// A metered factory or building.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    /// Its name in the panel.
    pub id: String,
    /// Sites of one industry are each other's peers. Empty when unknown.
    pub industry: String,
    /// A label to sum up by. Empty when unknown.
    pub region: String,
    /// The contract capacity. When it is unknown, the site's peak hourly load stands in.
    pub capacity_kw: Option<f64>,
}

impl Site {
    /// A site of which nothing else is known.
    pub fn named(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    pub(super) fn check(&self) -> Result<()> {
        let id = &self.id;
        for text in [id, &self.industry, &self.region] {
            limits::NAME_BYTES.check(text.len())?;
            ensure!(!text.contains('\0'), InvalidArgument, "site {id:?} has a NUL in its id or a label");
        }
        ensure!(!id.trim().is_empty(), InvalidArgument, "a site has no id");
        if let Some(kw) = self.capacity_kw {
            ensure!(kw > 0.0 && kw.is_finite(), InvalidArgument, "site {id:?} has a capacity of {kw} kW");
        }
        Ok(())
    }
}

/// An order to cut load for whole days.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Order {
    /// Its first day.
    pub first: Date,
    /// Its last day.
    pub last: Date,
    /// The share of its usual energy that a site must give up: above 0, and at most 1.
    pub required_cut: f64,
}

impl Order {
    pub(super) fn check(&self) -> Result<()> {
        let Self { first, last, required_cut } = *self;
        ensure!(first <= last, InvalidArgument, "the order from {first} to {last} ends before it begins");
        ensure!(
            required_cut > 0.0 && required_cut <= 1.0,
            InvalidArgument,
            "the required cut is {required_cut}: it must be above 0 and at most 1"
        );
        limits::ORDER_DAYS.check(last - first + 1).map(drop)
    }
}
