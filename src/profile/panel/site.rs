//! What is known of a site.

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
