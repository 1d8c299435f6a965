//! Zip files, be they workbooks or a portal's bundle of exports.

use std::fs::File;
use std::io::{self, Read, Write};

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

use crate::limits;

const DAMAGED: &str = "the zip file or workbook is damaged";

pub struct Archive<'a>(ZipArchive<&'a File>);

impl<'a> Archive<'a> {
    /// Opens an archive, unless it says that it unpacks past the limit.
    pub fn open(file: &'a File) -> Result<Self> {
        let mut zip = ZipArchive::new(file).context(DAMAGED)?;
        ensure!(zip.len() <= limits::MEMBERS, "the zip file is past the limit of {} members", limits::MEMBERS);
        let mut n_bytes = 0_u64;
        for at in 0..zip.len() {
            n_bytes = n_bytes.saturating_add(zip.by_index_raw(at).context(DAMAGED)?.size());
        }
        ensure!(
            n_bytes <= limits::UNPACKED_BYTES,
            "it unpacks past the limit of {} bytes; save the table as CSV",
            limits::UNPACKED_BYTES
        );
        Ok(Self(zip))
    }

    /// The name of each member.
    pub fn names(&mut self) -> Result<Vec<String>> {
        (0..self.0.len())
            .map(|at| Ok(String::from_utf8_lossy(self.0.by_index_raw(at)?.name_raw()).into_owned()))
            .collect()
    }

    /// Unpacks a member, but no further than the size that it states.
    pub fn unpack(&mut self, at: usize, to: &mut impl Write) -> Result<()> {
        let member = self.0.by_index(at).context(DAMAGED)?;
        let size = member.size();
        let copied = io::copy(&mut member.take(size + 1), to).context(DAMAGED)?;
        ensure!(copied <= size, "{DAMAGED}: a member unpacks past its stated size");
        Ok(())
    }
}
