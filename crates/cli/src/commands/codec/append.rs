//! Adding to an archive in place. Only whole packets count, so a kill or a full disk loses no finished frame.

use std::collections::{HashMap, HashSet};
use std::fs::{File, OpenOptions};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gridlens::Control;
use gridlens::codec::{Geometry, Model, Parameters};

use super::archive::{self, Seeker};
use super::folder;
use super::image::{Image, ImageFile, ImageOptions};
use crate::output::{count, note};

/// An archive that is open for appending, and locked against other writers.
pub struct Appender {
    path: PathBuf,
    file: File,
    whole_bytes: u64,
    pub model: Model,
    pub next_sequence: u64,
    /// The size and format of the frames so far.
    pub geometry: Option<Geometry>,
}

/// The files that a run wants in the archive, and the bound that it wants them within.
pub struct Inputs<'a> {
    pub paths: &'a mut Vec<PathBuf>,
    pub options: ImageOptions,
    pub max_error: u16,
}

impl Appender {
    /// Opens or makes an archive, and takes out of `inputs` those that it holds already, as after an interrupted run.
    pub fn open(
        path: &Path,
        given: Option<&Model>,
        carry_model: bool,
        inputs: Inputs,
        control: &Control,
    ) -> Result<Self> {
        let open = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path);
        let file = open.with_context(|| format!("cannot write {}", path.display()))?;
        ensure!(file.metadata()?.is_file(), "--append needs a plain file, and {} is not one", path.display());
        file.try_lock().with_context(|| format!("cannot lock {}; is another program adding to it?", path.display()))?;
        let (builtin, mut start) = (Model::builtin()?, Vec::new());
        let signature = builtin.archive_header(false)?;
        (&file).take(signature.len() as u64).read_to_end(&mut start)?;
        ensure!(
            signature.starts_with(&start),
            "{} is not a gridlens archive, so nothing is added to it",
            path.display()
        );

        let model = given.cloned().unwrap_or(builtin);
        let mut appender =
            Self { path: path.to_owned(), file, whole_bytes: 0, model, next_sequence: 0, geometry: None };
        if start == signature {
            appender.resume(given, inputs, control)?;
        }
        appender.file.set_len(appender.whole_bytes)?;
        appender.file.seek(SeekFrom::End(0))?;
        if appender.whole_bytes == 0 {
            appender.write(&appender.model.archive_header(carry_model)?)?;
        }
        Ok(appender)
    }

    fn resume(&mut self, given: Option<&Model>, inputs: Inputs, control: &Control) -> Result<()> {
        let Inputs { paths: frames, options, max_error } = inputs;
        let by_name: HashMap<&[u8], &PathBuf> = frames.iter().map(|path| (folder::name(path), path)).collect();
        let (mut seeker, mut held) = (Seeker::new(&self.path, given)?, HashSet::new());
        let (mut key, mut last) = (None::<Parameters>, None);
        let survey = archive::survey(&self.path, &(0..=u64::MAX), control, |entry| {
            (key, last) = (entry.packet.key().or(key), Some(entry.packet.sequence));
            // Cameras reuse names and lose their clocks, so the samples must agree too.
            if let Some(&path) = by_name.get(entry.packet.tag)
                && let file = ImageFile::read(path, options)?
                && file.time_ms == entry.packet.time_ms
                && let Some(picture) = seeker.picture(entry, &control.quiet())?
                && Image::from_picture(picture)?.includes(&file.image, max_error)?
            {
                held.insert(path.clone());
            }
            Ok(())
        })?;
        if !held.is_empty() {
            note(format_args!("left out {} that the archive holds already", count(held.len(), "frame")));
            frames.retain(|path| !held.contains(path));
        }
        if let (None, Some(carried)) = (given, survey.model) {
            self.model = carried;
        }
        // An archive with no frame yet is started afresh, as its header may be cut.
        let Some(last) = last else { return Ok(()) };
        if let Some(Parameters { model_id, geometry, .. }) = key {
            ensure!(
                model_id == self.model.id(),
                "{} was made with model {model_id:016x}; give that with --model",
                self.path.display()
            );
            self.geometry = Some(geometry);
        }
        if survey.whole_bytes < survey.file_bytes {
            note(format_args!(
                "removed {} of an unfinished frame",
                count((survey.file_bytes - survey.whole_bytes) as usize, "byte")
            ));
        }
        (self.whole_bytes, self.next_sequence) = (survey.whole_bytes, last.wrapping_add(1));
        Ok(())
    }

    /// Adds a packet, or leaves the archive as it was.
    pub fn write(&mut self, packet: &[u8]) -> Result<()> {
        if let Err(error) = self.file.write_all(packet) {
            // If this fails too, readers step over the piece and the next run removes it.
            let _ = self.file.set_len(self.whole_bytes);
            return Err(error)
                .with_context(|| format!("cannot add to {}; its frames so far are whole", self.path.display()));
        }
        self.whole_bytes += packet.len() as u64;
        Ok(())
    }

    /// Waits until the frames are on the disk.
    pub fn finish(self) -> Result<()> {
        self.file.sync_all().with_context(|| format!("cannot write {}", self.path.display()))
    }
}
