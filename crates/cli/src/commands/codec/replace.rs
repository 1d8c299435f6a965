//! Whether a new archive may take an old one's place: only if the inputs can give back every frame of it.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use gridlens::Control;
use gridlens::codec::Model;

use super::archive::{self, Seeker};
use super::folder;
use super::image::{Image, ImageFile, ImageOptions};
use super::inspect::is_archive;

/// Keeps `--append` away from the file at `path` while it is being replaced, as those frames would be lost with it.
pub fn lock(path: &Path) -> Result<Option<File>> {
    let Ok(file) = File::open(path) else { return Ok(None) };
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => bail!("cannot write {}: another program is writing it", path.display()),
        // A file system without locks has no appender either.
        _ => Ok(Some(file)),
    }
}

/// Refuses an archive at `path` that has a frame which is not among `frames`, by its name and within its bound.
pub fn check(
    path: &Path,
    given: Option<&Model>,
    frames: &[PathBuf],
    options: ImageOptions,
    control: &Control,
) -> Result<()> {
    if !is_archive(path)? {
        return Ok(());
    }
    let by_name: HashMap<&[u8], &PathBuf> = frames.iter().map(|path| (folder::name(path), path)).collect();
    let (mut seeker, mut unreadable) = (Seeker::new(path, given)?, None);
    let survey = archive::survey(path, &(0..=u64::MAX), control, |entry| {
        let (name, number) = (String::from_utf8_lossy(entry.packet.tag), entry.packet.sequence);
        let Some(input) = by_name.get(entry.packet.tag) else {
            bail!("its frame {number}, \"{name}\", is not among the inputs")
        };
        // Of a frame that depends on a lost one, the name is all that is left.
        let Some(picture) = seeker.picture(entry, &control.quiet())? else { return Ok(()) };
        match ImageFile::read(input, options) {
            Ok(file) => ensure!(
                file.image.includes(&Image::from_picture(picture)?, picture.parameters().max_error)?,
                "its frame {number} is different from {}",
                input.display()
            ),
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
