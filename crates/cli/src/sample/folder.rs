//! The folder that `gridlens sample` fills.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::output::{CsvWriter, Listing, Output, Replaces, row};

/// Makes files under one folder, and keeps a list of what they hold.
pub struct Folder {
    root: PathBuf,
    replaces: Replaces,
    pub contents: Listing,
}

impl Folder {
    pub fn new(root: &Path, replaces: Replaces) -> Self {
        Self { root: root.to_owned(), replaces, contents: Listing::new(["file", "holds"]) }
    }

    /// Starts a table and lists it.
    pub fn csv(
        &mut self,
        name: &str,
        holds: &str,
        header: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<CsvWriter> {
        self.list(name, holds);
        Ok(CsvWriter::new(self.file(name)?, header))
    }

    /// Starts a file, which may be in a folder of its own, without listing it.
    pub fn file(&self, name: &str) -> Result<Output> {
        let path = self.root.join(name);
        let folder = path.parent().unwrap_or(&self.root);
        fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        Output::create(&path, self.replaces)
    }

    /// Says what a file or a folder holds.
    pub fn list(&mut self, name: &str, holds: &str) {
        self.contents.push(row![name, holds]);
    }
}
