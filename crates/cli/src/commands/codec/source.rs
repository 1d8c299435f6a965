//! Where a camera's frames come from: a folder of image files, or a video.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use gridlens::Control;

use super::folder;
use super::image::{ImageFile, ImageOptions};
use super::shot::Shot;
use super::video::{Frames, Label, Video, VideoFrame, VideoOptions};

/// The options of every command that reads frames.
#[derive(Args)]
pub struct SourceOptions {
    #[command(flatten)]
    images: ImageOptions,

    #[command(flatten)]
    video: VideoOptions,
}

pub enum Source {
    Folder(Vec<PathBuf>, ImageOptions),
    Video(Box<Video>),
}

/// A frame that has been read.
pub struct Input<'a> {
    /// Its place in the source, from 0.
    pub index: usize,
    pub shot: Shot,
    pub time_ms: i64,
    /// The file that it came from.
    path: &'a Path,
    /// The bytes of its image file, or of its samples in a video.
    pub bytes: u64,
}

impl Source {
    pub fn open(path: &Path, options: &SourceOptions) -> Result<Self> {
        if !path.is_dir() || (path == Path::new("-") && options.video.is_raw()) {
            return Ok(Self::Video(Video::open(path, &options.video)?.into()));
        }
        ensure!(
            options.video == VideoOptions::default(),
            "{} is a folder, so no option for video applies",
            path.display()
        );
        Ok(Self::Folder(folder::list(path)?, options.images))
    }

    /// The files that no output may replace.
    pub fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Folder(paths, _) => paths,
            Self::Video(video) => std::slice::from_ref(&video.path),
        }
    }

    /// How many frames there are, as far as can be told before they are read.
    pub fn expected_frames(&self) -> Option<usize> {
        match self {
            Self::Folder(paths, _) => Some(paths.len()),
            Self::Video(video) => video.expected_frames,
        }
    }

    /// Reads in turn the frames within `range` that are `wanted`, and reports progress. Tells whether it stopped at the
    /// end of the range with frames still to come.
    pub fn read_each<'a>(
        &'a self,
        range: Range<usize>,
        wanted: impl Fn(usize) -> bool,
        control: &Control,
        mut take: impl FnMut(Input<'a>, &Control) -> Result<()>,
    ) -> Result<bool> {
        match self {
            // Files are read a few at a time, on the control's threads.
            Self::Folder(paths, options) => {
                let indexes: Vec<usize> = (range.start..range.end.min(paths.len())).filter(|&at| wanted(at)).collect();
                let threads = control.threads();
                for (first, batch) in (0..).step_by(threads).zip(indexes.chunks(threads)) {
                    let read = |&index: &usize, _: &Control| Ok(Input::of_file(paths, index, *options));
                    let share = first as f64 / indexes.len() as f64;
                    for (done, input) in (first..).zip(control.part(share, share).map(batch, read)?) {
                        take(input?, &control.stage(done, indexes.len()))?;
                    }
                }
                Ok(range.end < paths.len())
            }
            Self::Video(video) => {
                let mut frames = video.frames(control.threads())?;
                while let Some(frame) = frames.next()? {
                    let index = frame.label.number;
                    if index >= range.end {
                        return Ok(true);
                    }
                    if index >= range.start && wanted(index) {
                        let total = video.expected_frames.unwrap_or(usize::MAX).min(range.end).max(index + 1);
                        take(Input::of_video(video, frame), &control.stage(index, total))?;
                    }
                }
                frames.note_shortfall();
                Ok(false)
            }
        }
    }
}

impl<'a> Input<'a> {
    fn of_file(paths: &'a [PathBuf], index: usize, options: ImageOptions) -> Result<Self> {
        let ImageFile { image, bytes, time_ms } = ImageFile::read(&paths[index], options)?;
        Ok(Self { index, shot: Shot::Image(image), time_ms, path: &paths[index], bytes })
    }

    fn of_video(video: &'a Video, frame: VideoFrame) -> Self {
        Self {
            index: frame.label.number,
            time_ms: frame.clip.clock.time_ms(frame.label.ticks),
            path: &video.path,
            bytes: frame.geometry.frame_bytes() as u64,
            shot: Shot::Video(frame.into()),
        }
    }

    /// Its tag, where it follows `last` in an archive.
    pub fn tag(&self, last: Option<&Shot>) -> Vec<u8> {
        match (&self.shot, last) {
            (Shot::Image(_), _) => folder::name(self.path).to_vec(),
            (Shot::Video(own), Some(Shot::Video(last))) if own.clip == last.clip => own.label.to_tag(None),
            (Shot::Video(own), _) => own.label.to_tag(Some(&own.clip)),
        }
    }

    /// What a message calls it.
    pub fn place(&self) -> String {
        match self.shot {
            Shot::Image(_) => self.path.display().to_string(),
            Shot::Video(_) => format!("frame {} of {}", self.index, self.path.display()),
        }
    }
}

/// Finds the frames of a source by the tags that an archive gave them.
pub struct Finder<'a> {
    source: &'a Source,
    threads: usize,
    by_name: HashMap<&'a [u8], usize>,
    /// A pass over a video, which starts again only for a frame that it has passed.
    frames: Option<Frames<'a>>,
    last: Option<Input<'a>>,
}

impl<'a> Finder<'a> {
    pub fn new(source: &'a Source, threads: usize) -> Self {
        let by_name = source.paths().iter().map(|path| folder::name(path)).zip(0..).collect();
        Self { source, threads, by_name, frames: None, last: None }
    }

    /// The place in the source that a tag names. A pipe has none, as it cannot be read twice.
    pub fn index_of(&self, tag: &[u8]) -> Option<usize> {
        match self.source {
            Source::Folder(..) => self.by_name.get(tag).copied(),
            Source::Video(video) => Label::parse(tag)
                .filter(|label| label.name == video.name && video.file_bytes.is_some())
                .map(|label| label.number),
        }
    }

    /// The frame at a place from [`Finder::index_of`], unless a video ends before it.
    pub fn read(&mut self, index: usize) -> Result<Option<&Input<'a>>> {
        let last_index = self.last.as_ref().map(|last| last.index);
        match self.source {
            _ if last_index == Some(index) => {}
            Source::Folder(paths, options) => self.last = Some(Input::of_file(paths, index, *options)?),
            Source::Video(video) => {
                let frames = match &mut self.frames {
                    Some(frames) if last_index < Some(index) => frames,
                    slot => slot.insert(video.frames(self.threads)?),
                };
                while frames.read <= index
                    && let Some(frame) = frames.next()?
                {
                    self.last = Some(Input::of_video(video, frame));
                }
            }
        }
        Ok(self.last.as_ref().filter(|last| last.index == index))
    }
}
