//! Tells what a file is by its content, and turns it into rows of text.

use anyhow::{Context, Result, bail};

use super::archive::Archive;
use super::file::{Format, Source};
use super::{espi, nem12, sheet};

const ZIP: &[u8] = b"PK\x03\x04";
const OLD_WORKBOOK: &[u8] = &[0xd0, 0xcf, 0x11, 0xe0];
/// Enough to pass any blank lines before the first record or tag.
const TELLING_BYTES: u64 = 512;

/// The names of the files in a zip that is no workbook, each with its place.
pub fn members(source: &Source) -> Result<Option<Vec<(usize, String)>>> {
    if source.format != Format::Text || source.start(4)? != ZIP {
        return Ok(None);
    }
    let names = Archive::open(&source.file)?.names()?;
    if names.iter().any(|name| ["_rels/.rels", "[Content_Types].xml", "xl/workbook.xml"].contains(&&**name)) {
        return Ok(None);
    } else if names.iter().any(|name| name == "META-INF/manifest.xml") {
        bail!("this is an OpenDocument file; save it as .xlsx or CSV");
    }
    // macOS adds a hidden twin of each file.
    let is_file = |name: &str| name.rsplit('/').next().is_some_and(|last| !last.is_empty() && !last.starts_with('.'));
    Ok(Some(names.into_iter().enumerate().filter(|(_, name)| is_file(name)).collect()))
}

/// One of the [`members`].
pub fn member(source: &Source, archive: &mut Archive, at: usize, name: &str) -> Result<Source> {
    let mut file = tempfile::tempfile()?;
    archive.unpack(at, &mut file)?;
    Source::new(format!("{} ({name})", source.name), file, source.encoding)
}

/// The file as rows of text. `sheet_name` is the user's choice, if any.
pub fn rows(source: Source, sheet_name: Option<&str>) -> Result<Source> {
    let unreadable = || format!("cannot read {}", source.name);
    let start = source.start(TELLING_BYTES).with_context(unreadable)?;
    let text = source.encoding.unwrap_or(encoding_rs::UTF_8).decode(&start).0;
    let text = text.trim_start();
    if start.starts_with(ZIP) {
        sheet::from_xlsx(&source, sheet_name).with_context(unreadable)
    } else if start.starts_with(OLD_WORKBOOK) {
        sheet::from_xls(&source, sheet_name).with_context(unreadable)
    } else if espi::is_markup(text) {
        espi::rows(&source).with_context(unreadable)
    } else if let Some(delimiter) = nem12::delimiter(text) {
        nem12::rows(&source, delimiter)
    } else {
        Ok(source)
    }
}
