//! An output file that replaces its target in one step.
//!
//! The bytes go to a draft in the target's folder, which is synced and then renamed. On Linux the
//! draft has no name until it is complete, so not even a killed process leaves litter.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context as _, Result, bail, ensure};
use gridlens_table::terminal::note;
use tempfile::{Builder, NamedTempFile, TempPath};

use super::ownership;
use super::replace::{Guard, Replaces};

/// As many as Linux follows before it reports a loop.
const MOST_LINKS: usize = 40;

/// A file being written. Dropped without [`Output::finish`], it leaves the old file as it was.
pub struct Output {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Stdout,
    /// A pipe or a device, which cannot be replaced.
    Stream(File),
    Draft(Draft),
}

struct Draft {
    file: File,
    name: Option<TempPath>,
    target: PathBuf,
    guard: Guard,
    /// What the old file had that this one could not be given.
    not_inherited: Vec<&'static str>,
}

impl Output {
    /// Starts writing `path`. Commands use `Context::output`, which first protects their inputs.
    pub fn create(path: &Path, replaces: Replaces) -> Result<Self> {
        let sink = Sink::open(path, replaces).with_context(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), sink })
    }

    /// Standard output.
    pub fn stdout() -> Self {
        Self { path: "-".into(), sink: Sink::Stdout }
    }

    /// Whether the bytes go to standard output.
    pub fn is_stdout(&self) -> bool {
        matches!(self.sink, Sink::Stdout)
    }

    /// The file that will be replaced or made, with links resolved; `None` for a pipe or a device.
    pub fn target(&self) -> Option<&Path> {
        match &self.sink {
            Sink::Draft(draft) => Some(&draft.target),
            Sink::Stdout | Sink::Stream(_) => None,
        }
    }

    /// Adds `bytes`, unbuffered. It fails if they show that the old file must not be replaced.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink.write(bytes).with_context(|| cannot_write(&self.path))
    }

    /// Puts `bytes` before all that has been written. What went down a pipe is beyond reach, and stays as it is.
    pub fn prepend(&mut self, bytes: &[u8]) -> Result<()> {
        let Sink::Draft(draft) = &mut self.sink else { return Ok(()) };
        prepend(&mut draft.file, bytes).with_context(|| cannot_write(&self.path))
    }

    /// The draft, with its name if it has one, for another program to write in place of [`Output::write`].
    pub fn lend(&self) -> Result<(File, Option<PathBuf>)> {
        let Sink::Draft(draft) = &self.sink else { bail!("it is not a plain file") };
        Ok((draft.file.try_clone()?, draft.name.as_deref().map(Path::to_owned)))
    }

    /// Finishes a draft that was lent, unless its bytes show that the old file must not be replaced.
    pub fn finish_lent(mut self) -> Result<()> {
        if let Sink::Draft(draft) = &mut self.sink {
            draft.admit_all().with_context(|| cannot_write(&self.path))?;
        }
        self.finish()
    }

    /// Writes `bytes` and finishes.
    pub fn save(mut self, bytes: &[u8]) -> Result<()> {
        self.write(bytes)?;
        self.finish()
    }

    /// The same for one of many files in a folder. The caller must end with [`sync_many`].
    pub fn save_one_of_many(mut self, bytes: &[u8], modified: Option<SystemTime>) -> Result<()> {
        self.write(bytes)?;
        if let Sink::Draft(draft) = &self.sink {
            // Not every file system can hold every time, and the bytes matter more.
            let _ = modified.map(|time| draft.file.set_modified(time));
            // A link never replaces a file. So a power cut can cost no old bytes, and one sync can serve all new files.
            if draft.name.is_none() && nameless::link(&draft.file, &draft.target).is_ok() {
                return Ok(());
            }
        }
        self.sink.finish(&self.path).with_context(|| cannot_write(&self.path))
    }

    /// Puts the finished file in place.
    pub fn finish(self) -> Result<()> {
        let folder = self.target().map(|target| folder_of(target).to_owned());
        self.sink.finish(&self.path).with_context(|| cannot_write(&self.path))?;
        folder.iter().for_each(|folder| sync_folder(folder));
        Ok(())
    }
}

impl Draft {
    fn admit_all(&mut self) -> Result<()> {
        let mut piece = vec![0; 1 << 18];
        self.file.rewind()?;
        while !matches!(self.guard, Guard::Passed)
            && let len @ 1.. = self.file.read(&mut piece)?
        {
            self.guard.admit(&piece[..len])?;
        }
        Ok(())
    }
}

impl Sink {
    fn open(path: &Path, replaces: Replaces) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        let end = follow_links(path)?;
        if end == Path::new("/dev/stdout") {
            return Ok(Self::Stdout);
        }
        let old = fs::metadata(&end).ok();
        ensure!(!old.as_ref().is_some_and(fs::Metadata::is_dir), "it is a folder");
        if is_descriptor(&end) || old.as_ref().is_some_and(|old| !old.is_file()) {
            return Ok(Self::Stream(OpenOptions::new().append(true).open(end)?));
        }
        let absolute = std::path::absolute(&end)?;
        let folder = match fs::canonicalize(folder_of(&absolute)) {
            Err(error) if end != path => return Err(error).context(format!("it is a link to {}", end.display())),
            folder => folder?,
        };
        let target = folder.join(absolute.file_name().context("it has no file name")?);
        let (file, name) = match nameless::create(&folder) {
            Some(file) => (file, None),
            None => {
                let (file, name) = drafts()
                    .make_in(&folder, |name| File::create_new(name))
                    .map(NamedTempFile::into_parts)
                    // The draft's random name would only puzzle the reader.
                    .map_err(|error| io::Error::from(error.kind()))?;
                (file, Some(name))
            }
        };
        let mut draft = Draft { file, name, target, guard: Guard::Passed, not_inherited: Vec::new() };
        if let Some(old) = old {
            ensure!(!old.permissions().readonly(), "it is read-only");
            // Where names ignore case, this gives two spellings of one file the same target.
            draft.target = fs::canonicalize(&draft.target)?;
            draft.not_inherited = ownership::inherit(&draft.file, &draft.target, &old);
            if old.len() > 0 {
                draft.guard = Guard::new(&draft.target, replaces)
                    .context("what it holds cannot be checked; pass --overwrite to replace it")?;
            }
        }
        Ok(Self::Draft(draft))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Stdout => io::stdout().write_all(bytes)?,
            Self::Stream(file) => file.write_all(bytes)?,
            Self::Draft(draft) => {
                draft.guard.admit(bytes)?;
                draft.file.write_all(bytes)?;
            }
        }
        Ok(())
    }

    fn finish(self, path: &Path) -> Result<()> {
        match self {
            Self::Stdout => io::stdout().flush()?,
            Self::Stream(_) => {}
            Self::Draft(Draft { file, name, target, guard, not_inherited }) => {
                guard.finish()?;
                publish(&file, name, &target)?;
                if !not_inherited.is_empty() {
                    note(format_args!("{} could not keep its {}", path.display(), not_inherited.join(" and ")));
                }
            }
        }
        Ok(())
    }
}

/// Where a chain of symbolic links ends, whether or not a file is there.
fn follow_links(path: &Path) -> Result<PathBuf> {
    let mut end = path.to_owned();
    for _ in 0..=MOST_LINKS {
        match fs::read_link(&end) {
            Ok(next) if !is_descriptor(&end) => end = folder_of(&end).join(next),
            _ => return Ok(end),
        }
    }
    bail!("its symbolic links run in a loop")
}

/// A descriptor may stand for a plain file, which its owner expects to grow, not to vanish.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/fd", "/dev/stdout", "/dev/stderr", "/proc"].iter().any(|at| path.starts_with(at))
}

/// Moves a file's bytes up, a piece at a time from its end, and writes `bytes` in the gap.
fn prepend(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    let (mut end, mut piece) = (file.stream_position()?, vec![0; 1 << 18]);
    while end > 0 {
        let start = end.saturating_sub(piece.len() as u64);
        let piece = &mut piece[..(end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(piece)?;
        file.seek(SeekFrom::Start(start + bytes.len() as u64))?;
        file.write_all(piece)?;
        end = start;
    }
    file.rewind()?;
    file.write_all(bytes)?;
    file.seek(SeekFrom::End(0)).map(drop)
}

fn publish(file: &File, name: Option<TempPath>, target: &Path) -> io::Result<()> {
    let folder = folder_of(target);
    file.sync_all()?;
    let name = match name {
        Some(name) => name,
        None => drafts().make_in(folder, |name| nameless::link(file, name))?.into_temp_path(),
    };
    Ok(name.persist(target)?)
}

/// Makes the files that [`Output::save_one_of_many`] put in a folder last through a power cut.
pub fn sync_many(folder: &Path) -> Result<()> {
    nameless::sync_all(folder).with_context(|| cannot_write(folder))?;
    sync_folder(folder);
    Ok(())
}

/// Makes the new names in a folder last through a power cut, where the platform can sync a folder.
fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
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

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open, syncfs};

    const DESCRIPTORS: &str = "/proc/self/fd";

    /// A file with no name in `folder`, if its file system has such a thing.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::from_raw_mode(0o666)).ok()?;
        Path::new(DESCRIPTORS).exists().then(|| file.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let descriptor = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    /// Syncs the whole file system that holds `folder`.
    pub fn sync_all(folder: &Path) -> io::Result<()> {
        Ok(syncfs(File::open(folder)?)?)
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

    pub fn sync_all(_: &Path) -> io::Result<()> {
        Ok(())
    }
}
