//! As much of a camera's frames as fits in memory, for fitting and evaluating.

use anyhow::{Context, Result, ensure};
use gridlens::Control;
use gridlens::codec::Footage;

use super::image::ImageFile;
use super::source::Source;
use crate::output::{count, note};

/// When only part of the frames fits in memory, it is taken in runs of this many, spread over their length.
const RUN: usize = 48;

/// Which of a camera's frames are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    All,
    FirstThird,
    AfterFirstThird,
}

/// Adds a part of one camera's frames to `footage`, or as many as fit in `most_bytes`. Gives the pixels in the codec's
/// frames for each that a viewer sees, which is more than 1 for a video's planes.
pub fn add(footage: &mut Footage, source: &Source, part: Part, most_bytes: usize, control: &Control) -> Result<f64> {
    let expected = source.expected_frames();
    ensure!(expected.is_some() || part == Part::All, "a pipe has no known length, so it cannot be split in thirds");
    let third = expected.unwrap_or(0) / 3;
    ensure!(third > 0 || part != Part::FirstThird, "there are too few frames to split in thirds");
    let start = if part == Part::AfterFirstThird { third } else { 0 };
    let frame_bytes = match source {
        Source::Folder(paths, options) => ImageFile::read(&paths[start], *options)?.image.geometry.frame_bytes(),
        Source::Video(video) => video.frame_bytes()?,
    };
    let room = (most_bytes / frame_bytes).max(1);
    let len = if part == Part::FirstThird { third } else { expected.map_or(room, |frames| frames - start) };
    let (run, runs) = if len <= room { (room, 1) } else { (RUN.min(room), (room / RUN).max(1)) };
    let spacing = (len / runs).max(run);
    let end = start + (spacing * (runs - 1) + run).min(if part == Part::FirstThird { third } else { usize::MAX });

    let (mut taken, mut bytes, mut coded_pixels, mut pixels) = (0, 0, 0, 0);
    let (mut last, mut is_full) = (None, false);
    let has_more = source.read_each(
        start..end,
        |index| (index - start) % spacing < run,
        control,
        |input, _| {
            // A video's frames may grow midway.
            let geometry = input.shot.geometry();
            is_full |= taken > 0 && bytes + geometry.frame_bytes() > most_bytes;
            if is_full {
                return Ok(());
            }
            let is_resized = last.replace(geometry) != Some(geometry) && matches!(source, Source::Video(_));
            let starts_clip = is_resized || (input.index - start) % spacing == 0;
            footage.add(&input.shot.frame()?, starts_clip).with_context(|| input.place())?;
            (taken, bytes) = (taken + 1, bytes + geometry.frame_bytes());
            (coded_pixels, pixels) = (coded_pixels + geometry.pixels() as u64, pixels + input.shot.pixels());
            Ok(())
        },
    )?;
    if is_full || len > room || (has_more && part != Part::FirstThird) {
        let first = source.paths().get(start).unwrap_or(&source.paths()[0]);
        note(format_args!("took only {} from {} on, to fit in memory", count(taken, "frame"), first.display()));
    }
    Ok(coded_pixels as f64 / pixels as f64)
}
