//! A folder of frames, in the order that a person would count them.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::output::{count, note};

const EXTENSIONS: [&str; 5] = ["png", "tif", "tiff", "jpg", "jpeg"];

/// The image files in `folder`. Hidden files are passed over in silence, and anything else with a note.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.with_context(|| format!("cannot read the folder {}", folder.display()))?;
    let visible = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let is_image = |path: &PathBuf| {
        path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)))
    };
    let (mut images, others): (Vec<_>, Vec<_>) = visible.map(fs::DirEntry::path).partition(is_image);
    ensure!(!images.is_empty(), "{} has no PNG, TIFF or JPEG files", folder.display());
    if let Some(first) = others.iter().min() {
        note(format_args!("left out {}, such as {}", count(others.len(), "other file"), first.display()));
    }
    images.sort_by(|a, b| natural_order(name(a), name(b)).then_with(|| a.cmp(b)));
    let mut seen = HashMap::new();
    for path in &images {
        if let Some(other) = seen.insert(name(path), path) {
            bail!("{} and {} would decode to the same PNG file; rename or move one", other.display(), path.display());
        }
    }
    Ok(images)
}

/// A frame's name, which becomes its tag: its file's, without the extension.
pub fn name(path: &Path) -> &[u8] {
    path.file_stem().unwrap_or_default().as_encoded_bytes()
}

/// Compares runs of digits as numbers, and letters whatever their case.
fn natural_order(a: &[u8], b: &[u8]) -> Ordering {
    fn parts(name: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|part| {
            let digits = &part[part.iter().take_while(|&&digit| digit == b'0').count()..];
            if part[0].is_ascii_digit() {
                (b'0', digits.len(), digits)
            } else {
                (part[0].to_ascii_lowercase(), 0, &[][..])
            }
        })
    }
    parts(a).cmp(parts(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_sort_as_a_person_counts() {
        let expected =
            ["2", "010", "a", "A1", "a2b", "a10", "a99999999999999999999998", "a99999999999999999999999", "B"];
        let mut names = expected;
        names.reverse();
        names.sort_by(|a, b| natural_order(a.as_bytes(), b.as_bytes()));
        assert_eq!(names, expected);
    }
}
