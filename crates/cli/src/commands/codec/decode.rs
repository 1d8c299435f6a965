//! `gridlens codec decode`

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use gridlens::codec::{Model, Packet};

use super::archive::{self, Seeker};
use super::image::{self, Image, ImageOptions};
use crate::context::{self, Context};
use crate::output::{Output, Replaces, Summary};

/// With its extension, a name must still fit the usual 255 bytes.
const LONGEST_NAME: usize = 251;

#[derive(Args)]
pub struct Arguments {
    /// An archive from `codec encode`, which may be cut or damaged
    archive: PathBuf,

    /// The folder to write to, which is made if need be
    #[arg(short, long, value_name = "DIR")]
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
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let Arguments { archive: path, output: folder, .. } = arguments;
    let wanted = arguments.from.unwrap_or(0)..=arguments.to.unwrap_or(u64::MAX);
    let given = arguments.model.as_deref().map(|path| context::load(path, Model::load)).transpose()?;
    let (mut seeker, mut names) = (Seeker::new(path, given.as_ref())?, HashSet::new());
    let survey = context.with_progress("decoding", |control| {
        archive::survey(path, &wanted, control, |entry| {
            if wanted.contains(&entry.packet.sequence)
                && let Some(picture) = seeker.picture(entry, &context.control())?
            {
                let image = Image::from_picture(picture).with_context(|| format!("frame {}", entry.packet.sequence))?;
                let (extension, file) = image.to_file()?;
                fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
                let path = folder.join(unused_name(&entry.packet, extension, &mut names));
                if needs_writing(&path, &image, &file, context.overwrites())? {
                    save(&path, &file, entry.packet.time_ms)?;
                }
            }
            Ok(())
        })
    })?;
    let is_whole = survey.losses.rows().is_empty();
    let summary = Summary::new().fact("frames", names.len()).fact("folder", folder.display().to_string());
    context.print(&summary.listing("lost", survey.losses))?;
    ensure!(is_whole, "{} is damaged; every frame that could be saved was written", path.display());
    ensure!(!names.is_empty() || wanted == (0..=u64::MAX), "{} has no frame with such a number", path.display());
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

fn save(path: &Path, file: &[u8], time_ms: i64) -> Result<()> {
    Output::create(path, Replaces::Anything)?.save(file)?;
    if let Some(time) = image::file_time(time_ms) {
        // Not every file system can hold every time, and the frame matters more.
        let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(time));
    }
    Ok(())
}

/// A frame's file name: its tag if that is a plain name, and otherwise its number. A repeat gets the number added.
fn unused_name(packet: &Packet, extension: &str, used: &mut HashSet<OsString>) -> OsString {
    let tag = packet.tag;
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
