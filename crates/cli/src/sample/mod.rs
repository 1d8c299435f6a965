//! `gridlens sample`: simulated input for every job, the same on every run.

mod codec;
mod diagnosis;
mod fhmm;
mod folder;
mod iforest;
mod profile;

use std::path::Path;

use anyhow::Result;

use crate::output::Summary;
use folder::Folder;

/// Each job's `write`.
const JOBS: &[fn(&mut Folder) -> Result<()>] =
    &[fhmm::write, iforest::write, profile::write, diagnosis::write, codec::write];

pub fn write_all(root: &Path) -> Result<Summary> {
    let mut folder = Folder::new(root);
    for write in JOBS {
        write(&mut folder)?;
    }
    let summary = Summary::new().fact("folder", root.display().to_string()).fact("data", "simulated");
    let summary = summary.listing("files", folder.contents.clone());
    folder.file("README.txt")?.save(summary.text().as_bytes())?;
    Ok(summary)
}
