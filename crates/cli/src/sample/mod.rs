//! `gridlens sample`: simulated input for every job, the same on every run.

mod codec;
mod diagnosis;
mod estates;
mod fhmm;
mod folder;
mod iforest;
mod monitor;
mod profile;

use std::path::Path;

use anyhow::Result;

use crate::output::{Replaces, Summary};
use folder::Folder;

/// Each job's `write`.
const JOBS: &[fn(&mut Folder) -> Result<()>] =
    &[fhmm::write, monitor::write, iforest::write, profile::write, estates::write, diagnosis::write, codec::write];

pub fn write_all(root: &Path, replaces: Replaces) -> Result<Summary> {
    let mut folder = Folder::new(root, replaces);
    for write in JOBS {
        write(&mut folder)?;
    }
    let describe = |summary: Summary| summary.fact("data", "simulated").listing("files", folder.contents.clone());
    // Without the folder's name, the file is the same however that is spelled.
    folder.file("README.txt")?.save(describe(Summary::new()).text().as_bytes())?;
    Ok(describe(Summary::new().fact("folder", root.display().to_string())))
}
