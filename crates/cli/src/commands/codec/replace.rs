//! Whether a new archive may take an old one's place: only if the inputs can give back every frame of it.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use gridlens::Control;
use gridlens::codec::Model;

use super::archive::{self, Seeker};
use super::inspect::is_archive;
use super::shot::Shot;
use super::source::{Finder, Source};

/// Keeps `--append` away from the file at `path` while it is being replaced, as those frames would be lost with it.
pub fn lock(path: &Path) -> Result<Option<File>> {
    let Ok(file) = File::open(path) else { return Ok(None) };
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => bail!("cannot write {}: another program is writing it", path.display()),
        // A file system without locks has no appender either.
        _ => Ok(Some(file)),
    }
}

/// Refuses an archive at `path` that has a frame which is not in `source`, by its name and within what it promises.
pub fn check(path: &Path, given: Option<&Model>, source: &Source, control: &Control) -> Result<()> {
    if !is_archive(path)? {
        return Ok(());
    }
    let mut finder = Finder::new(source, control.threads());
    let (mut seeker, mut unreadable) = (Seeker::new(path, given)?, None);
    // What the RMSE of a lossy archive still allows since its key frame.
    let mut spare_error = 0.0;
    let survey = archive::survey(path, &(0..=u64::MAX), control, |entry| {
        let (name, number) = (archive::frame_name(entry.packet.tag), entry.packet.sequence);
        let missing = || anyhow!("its frame {number}, \"{name}\", is not among the inputs");
        let index = finder.index_of(entry.packet.tag).ok_or_else(missing)?;
        // Of a frame that depends on a lost one, the name is all that is left.
        let Some(picture) = seeker.picture(entry, &control.quiet())? else { return Ok(()) };
        match finder.read(index) {
            Ok(None) => return Err(missing()),
            Ok(Some(input)) => {
                let (kept, parameters) = (Shot::from_picture(picture, &entry.packet)?, picture.parameters());
                if let Some(rmse) = parameters.max_rmse() {
                    let before = if entry.packet.key().is_some() { 0.0 } else { spare_error };
                    spare_error = before + rmse * rmse - input.shot.mean_square_error(&kept)?;
                }
                let is_same = input.shot.includes(&kept, parameters.max_error)? && spare_error >= 0.0;
                ensure!(is_same, "its frame {number} is different from {}", input.place());
            }
            Err(error) => {
                unreadable = Some(error);
                bail!("an input cannot be read")
            }
        }
        Ok(())
    });
    // --overwrite would not help with an input that cannot be read.
    unreadable.map_or(Ok(()), Err)?;
    survey.map(drop).map_err(|cause| {
        let advice = "choose another name, add to it with --append, or pass --overwrite";
        anyhow!("{} is not replaced, as frames would be lost: {cause:#}; {advice}", path.display())
    })
}
