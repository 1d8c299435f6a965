//! `gridlens inspect`: finds what kind a file is, and lets its job describe it.

use std::path::Path;

use anyhow::Result;
use gridlens::anomaly;
use gridlens::base::envelope::{self, Kind};

use super::codec;
use super::iforest;
use crate::context;
use crate::output::Summary;

pub fn describe(path: &Path) -> Result<Summary> {
    if codec::is_archive(path)? {
        return codec::describe_archive(path);
    }
    context::load(path, |bytes| {
        let kind = Kind::of(bytes)?;
        let summary = Summary::new()
            .fact("kind", kind.noun().split_once(' ').map(|(_article, noun)| noun))
            .fact("id", format!("{:016x}", envelope::id(bytes)))
            .fact("bytes", bytes.len());
        match kind {
            Kind::Fhmm => super::fhmm::describe(bytes, summary),
            Kind::FhmmAdaptation => super::fhmm::describe_adaptation(bytes, summary),
            Kind::FhmmStream | Kind::MonitorStream => Ok(summary),
            Kind::Monitor => Ok(super::monitor::describe(&anomaly::monitor::Model::load(bytes)?, summary)),
            Kind::Iforest => Ok(iforest::describe(&anomaly::Model::load(bytes)?, summary)),
            Kind::Diagnoser => super::diagnose::describe(bytes, summary),
            Kind::Codec => codec::describe_model(bytes, summary),
        }
    })
}
