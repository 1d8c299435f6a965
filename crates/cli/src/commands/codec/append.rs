//! Adding to an archive in place. Only whole packets count, so a kill or a full disk loses no finished frame.

use std::fs::{File, OpenOptions};
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gridlens::Control;
use gridlens::codec::{EncoderOptions, Geometry, Model, Parameters};

use super::archive::{self, Seeker};
use super::shot::Shot;
use super::source::{Finder, Source};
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
    /// For each frame of the source, whether the archive holds it already, as after an interrupted run.
    pub held: Vec<bool>,
}

/// The frames that a run wants in the archive, and how closely.
pub struct Inputs<'a> {
    pub source: &'a Source,
    pub options: EncoderOptions,
}

impl Inputs<'_> {
    /// Whether a `kept` frame of a stream with these `parameters` is as close to `shot` as this run would keep it.
    fn is_kept(&self, shot: &Shot, kept: &Shot, parameters: Parameters) -> Result<bool> {
        let Some(quality) = self.options.lossy else { return kept.includes(shot, self.options.max_error) };
        let (wanted, bound) =
            (quality.rmse(shot.geometry().format())?, Some(self.options.max_error).filter(|&bound| bound > 0));
        // One frame of a stream that keeps the RMSE may have twice that.
        let most =
            parameters.max_rmse().filter(|&own| own <= wanted + 1e-9).map_or(wanted, |own| wanted.max(2.0 * own));
        Ok(kept.includes(shot, bound.unwrap_or(u16::MAX))? && kept.mean_square_error(shot)? <= most * most)
    }
}

/// Frames of the archive that bear the names of some of the source's: one image, or consecutive frames of a video.
///
/// Cameras reuse names and lose their clocks, so the samples must agree too. They must do so throughout, as two videos
/// of a still scene may well start alike.
#[derive(Default)]
struct Stretch {
    indexes: Range<usize>,
    agrees: bool,
}

impl Stretch {
    fn mark(self, held: &mut Vec<bool>) {
        if self.agrees {
            held.resize(held.len().max(self.indexes.end), false);
            held[self.indexes].fill(true);
        }
    }
}

impl Appender {
    /// Opens or makes an archive, and finds which of `inputs` it holds already.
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
        let mut appender = Self {
            path: path.to_owned(),
            file,
            whole_bytes: 0,
            model,
            next_sequence: 0,
            geometry: None,
            held: Vec::new(),
        };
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
        let (mut seeker, mut finder) = (Seeker::new(&self.path, given)?, Finder::new(inputs.source, control.threads()));
        let mut stretch = Stretch::default();
        let (mut key, mut last) = (None::<Parameters>, None);
        let survey = archive::survey(&self.path, &(0..=u64::MAX), control, |entry| {
            (key, last) = (entry.packet.key().or(key), Some(entry.packet.sequence));
            let Some(index) = finder.index_of(entry.packet.tag).filter(|_| entry.key_offset.is_some()) else {
                return Ok(());
            };
            if matches!(inputs.source, Source::Folder(..)) || stretch.indexes.is_empty() || index != stretch.indexes.end
            {
                std::mem::replace(&mut stretch, Stretch { indexes: index..index, agrees: true }).mark(&mut self.held);
            }
            // The archive may have more of a video than this copy of it has.
            if stretch.agrees && finder.read(index)?.is_none() {
                return Ok(());
            }
            stretch.indexes.end = index.saturating_add(1);
            stretch.agrees = if stretch.agrees
                && let Some(input) = finder.read(index)?
                && input.time_ms == entry.packet.time_ms
                && let Some(picture) = seeker.picture(entry, &control.quiet())?
            {
                inputs.is_kept(&input.shot, &Shot::from_picture(picture, &entry.packet)?, picture.parameters())?
            } else {
                false
            };
            Ok(())
        })?;
        stretch.mark(&mut self.held);
        let held = self.held.iter().filter(|&&is_held| is_held).count();
        if held > 0 {
            note(format_args!("left out {} that the archive holds already", count(held, "frame")));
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
