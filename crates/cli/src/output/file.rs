//! An output file that replaces its target in one step.
//!
//! The bytes go to a draft in the target's folder, which is synced and then renamed. On Linux the
//! draft has no name until it is complete, so not even a killed process leaves litter.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use tempfile::{Builder, NamedTempFile, TempPath};

/// A file being written. Dropped without [`Output::finish`], it leaves the old file as it was.
pub struct Output {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Stdout,
    /// A pipe or a device, which cannot be replaced.
    Stream(File),
    Draft {
        file: File,
        name: Option<TempPath>,
        target: PathBuf,
    },
}

impl Output {
    /// Starts writing `path`. Commands use `Context::output`, which first protects their inputs.
    pub fn create(path: &Path) -> Result<Self> {
        let sink = Sink::open(path).with_context(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), sink })
    }

    /// Whether the bytes go to standard output.
    pub fn is_stdout(&self) -> bool {
        matches!(self.sink, Sink::Stdout)
    }

    /// The file that will be replaced or made, with links resolved; `None` for a pipe or a device.
    pub fn target(&self) -> Option<&Path> {
        match &self.sink {
            Sink::Draft { target, .. } => Some(target),
            Sink::Stdout | Sink::Stream(_) => None,
        }
    }

    /// Adds `bytes`, unbuffered.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.sink {
            Sink::Stdout => io::stdout().write_all(bytes),
            Sink::Stream(file) | Sink::Draft { file, .. } => file.write_all(bytes),
        }
        .with_context(|| cannot_write(&self.path))
    }

    /// Writes `bytes` and finishes.
    pub fn save(mut self, bytes: &[u8]) -> Result<()> {
        self.write(bytes)?;
        self.finish()
    }

    /// Puts the finished file in place.
    pub fn finish(self) -> Result<()> {
        match self.sink {
            Sink::Stdout => io::stdout().flush(),
            Sink::Stream(_) => Ok(()),
            Sink::Draft { file, name, target } => publish(&file, name, &target),
        }
        .with_context(|| cannot_write(&self.path))
    }
}

impl Sink {
    fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return Ok(Self::Stdout);
        }
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(fs::Metadata::is_dir) {
            bail!("it is a folder");
        }
        // A descriptor may stand for a plain file, which its owner expects to grow, not to vanish.
        let descriptor = ["/dev/fd", "/dev/stderr", "/proc"].iter().any(|at| path.starts_with(at));
        if descriptor || old.as_ref().is_some_and(|old| !old.is_file()) {
            return Ok(Self::Stream(OpenOptions::new().append(true).open(path)?));
        }
        let target = match old {
            Some(_) => fs::canonicalize(path)?,
            None => {
                let path = std::path::absolute(path)?;
                fs::canonicalize(folder_of(&path))?.join(path.file_name().context("it has no file name")?)
            }
        };
        let (file, name) = match nameless::create(folder_of(&target)) {
            Some(file) => (file, None),
            None => {
                let (file, name) = drafts()
                    .make_in(folder_of(&target), |name| File::create_new(name))
                    .map(NamedTempFile::into_parts)
                    // The draft's random name would only puzzle the reader.
                    .map_err(|error| io::Error::from(error.kind()))?;
                (file, Some(name))
            }
        };
        if let Some(old) = old {
            ensure!(!old.permissions().readonly(), "it is read-only");
            // FAT and some network shares keep no modes.
            let _ = file.set_permissions(old.permissions());
        }
        Ok(Self::Draft { file, name, target })
    }
}

fn publish(file: &File, name: Option<TempPath>, target: &Path) -> io::Result<()> {
    let folder = folder_of(target);
    file.sync_all()?;
    let name = match name {
        Some(name) => name,
        None => drafts().make_in(folder, |name| nameless::link(file, name))?.into_temp_path(),
    };
    name.persist(target)?;
    // This makes the new name last through a power cut, where the platform can sync a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

fn drafts() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".gridlens-").suffix(".part");
    builder
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    const DESCRIPTORS: &str = "/proc/self/fd";

    /// A file with no name in `folder`, if its file system has such a thing.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::from_raw_mode(0o666)).ok()?;
        Path::new(DESCRIPTORS).exists().then(|| file.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let descriptor = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
