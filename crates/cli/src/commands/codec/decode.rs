//! `gridlens codec decode`

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use gridlens::codec::{Model, Packet};

use super::archive::{self, Seeker};
use super::image::{self, Image, ImageOptions};
use super::shot::Shot;
use super::video::{Label, WriteOptions, Writer};
use crate::context::{self, Context};
use crate::output::{Output, Replaces, Summary, sync_many};

/// With its extension, a name must still fit the usual 255 bytes.
const LONGEST_NAME: usize = 251;

#[derive(Args)]
pub struct Arguments {
    /// An archive from `codec encode`, which may be cut or damaged
    archive: PathBuf,

    /// A folder, which is made if need be; a video (.mkv, .nut, .mp4, .mov); or raw frames (.raw, .yuv, or `-`)
    #[arg(short, long, value_name = "OUTPUT")]
    output: PathBuf,

    /// The archive's model, if it does not carry it
    #[arg(long)]
    model: Option<PathBuf>,

    /// The number of the first frame to write, counted from 0
    #[arg(long, value_name = "FRAME")]
    from: Option<u64>,

    /// The number of the last frame to write
    #[arg(long, value_name = "FRAME")]
    to: Option<u64>,

    #[command(flatten)]
    video: WriteOptions,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let Arguments { archive: path, output, .. } = arguments;
    let wanted = arguments.from.unwrap_or(0)..=arguments.to.unwrap_or(u64::MAX);
    let given = arguments.model.as_deref().map(|path| context::load(path, Model::load)).transpose()?;
    let (mut seeker, mut names) = (Seeker::new(path, given.as_ref())?, HashSet::new());
    let inputs: Vec<&Path> = [path].into_iter().chain(&arguments.model).map(PathBuf::as_path).collect();
    let mut writer = Writer::create(output, arguments.video, &inputs, context)?;
    let survey = context.with_progress("decoding", |control| {
        archive::survey(path, &wanted, control, |entry| {
            let Packet { sequence, time_ms, .. } = entry.packet;
            if !wanted.contains(&sequence) {
                return Ok(());
            }
            let Some(picture) = seeker.picture(entry, &context.control())? else { return Ok(()) };
            let (image, time_ms) = match (Shot::from_picture(picture, &entry.packet)?, &mut writer) {
                (Shot::Video(frame), Some(writer)) => return writer.write(*frame, sequence),
                (Shot::Image(image), Some(writer)) => return writer.write_image(image, sequence),
                (Shot::Image(image), None) => (image, Some(time_ms)),
                (Shot::Video(frame), None) => {
                    let time_ms = frame.clip.clock.start_ms.and(Some(time_ms));
                    (frame.into_image().with_context(|| format!("frame {sequence}"))?, time_ms)
                }
            };
            let (extension, file) = image.to_file()?;
            fs::create_dir_all(output).with_context(|| format!("cannot make the folder {}", output.display()))?;
            let path = output.join(unused_name(&entry.packet, extension, &mut names));
            if needs_writing(&path, &image, &file, context.overwrites())? {
                Output::create(&path, Replaces::Anything)?
                    .save_one_of_many(&file, time_ms.and_then(image::file_time))?;
            }
            Ok(())
        })
    })?;
    let (is_whole, is_video) = (survey.losses.rows().is_empty(), writer.is_some());
    let frames = writer.as_ref().map_or(names.len(), |writer| writer.frames);
    let summary = Summary::new().fact("frames", frames);
    let summary = match writer {
        Some(writer) => writer.finish(summary)?,
        None => {
            if frames > 0 {
                sync_many(output)?;
            }
            summary.fact("folder", output.display().to_string())
        }
    };
    context.print(&summary.listing("lost", survey.losses))?;
    ensure!(is_whole, "{} is damaged; every frame that could be saved was written", path.display());
    ensure!(frames > 0 || wanted == (0..=u64::MAX), "{} has no frame with such a number", path.display());
    ensure!(frames > 0 || !is_video, "{} has no frames", path.display());
    Ok(())
}

/// Whether `path` lacks the `image`, whose file is `new`. Whatever else is there is refused, unless it may be overwritten.
fn needs_writing(path: &Path, image: &Image, new: &[u8], overwrite: bool) -> Result<bool> {
    let Ok(old) = fs::symlink_metadata(path) else { return Ok(true) };
    // A link would lead out of the folder, and a file may be the original of a lossy frame.
    ensure!(old.is_file(), "{} is in the way, and is not a plain file", path.display());
    if overwrite || old.len() == 0 {
        return Ok(true);
    }
    let has_image = |old| Image::from_file(old, ImageOptions::default())?.includes(image, 0);
    let is_there = fs::read(path).is_ok_and(|old| old == new || has_image(old).unwrap_or(false));
    ensure!(is_there, "{} exists and is different; choose another folder, or pass --overwrite", path.display());
    Ok(false)
}

/// A frame's file name: its tag if that is a plain name, and otherwise its number. A repeat gets the number added.
fn unused_name(packet: &Packet, extension: &str, used: &mut HashSet<OsString>) -> OsString {
    let tag = &Label::shown(packet.tag)[..];
    let is_unsafe =
        |byte: &u8| byte.is_ascii_control() || *byte == b'/' || (cfg!(windows) && br#"\:*?"<>|"#.contains(byte));
    let is_plain = (1..=LONGEST_NAME).contains(&tag.len()) && tag[0] != b'.' && !tag.iter().any(is_unsafe);
    let number = format!("{:06}", packet.sequence);
    let stem = if is_plain { tag } else { number.as_bytes() };
    let endings = (0u64..).map(|repeat| match repeat {
        0 => String::new(),
        1 => format!("-{number}"),
        _ => format!("-{number}-{}", used.len() as u64 + repeat),
    });
    let names = endings.map(|ending| {
        os_name(
            [&stem[..stem.len().min(LONGEST_NAME - ending.len())], ending.as_bytes(), b".", extension.as_bytes()]
                .concat(),
        )
    });
    let name = { names }.find(|name| !used.contains(name)).unwrap_or_default();
    used.insert(name.clone());
    name
}

#[cfg(unix)]
fn os_name(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

#[cfg(not(unix))]
fn os_name(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
