//! Finding the one page of a TIFF that is its image, among reduced copies.

use anyhow::{Context, Result, ensure};

use super::directory::{Directory, Tiff};
use super::tags;
use crate::commands::codec::image::refusal::SEVERAL_IMAGES;

/// More than an image and all its halvings and masks. It also ends a chain of pages that loops.
const MOST_PAGES: usize = 64;

/// Refuses a file with more than one image, however it stores them.
pub fn only_image(tiff: Tiff<'_>) -> Result<Directory<'_>> {
    let (mut pages, mut visited) = (vec![tiff.first_directory()?], 0);
    while let Some(page) = pages.get(visited) {
        let linked: Vec<u64> = page.numbers(tags::SUB_DIRECTORIES).take(MOST_PAGES).chain([page.next]).collect();
        for at in linked {
            // Some writers both list the sub-directories and chain them.
            if at != 0 && pages.iter().all(|page| page.at != at) {
                pages.push(tiff.directory(at)?);
                ensure!(pages.len() <= MOST_PAGES, SEVERAL_IMAGES);
            }
        }
        visited += 1;
    }
    // A thumbnail that was saved alone may still be marked as one.
    if pages.len() > 1 {
        pages.retain(|page| !is_reduced(page));
    }
    let page = pages.pop().filter(|page| pages.is_empty() && !is_stack(page));
    page.context(SEVERAL_IMAGES)
}

fn is_reduced(page: &Directory) -> bool {
    page.number(tags::NEW_SUBFILE_TYPE).is_some_and(|bits| bits & 1 == 1) || page.number(tags::SUBFILE_TYPE) == Some(2)
}

/// Whether further frames follow the page's own samples, with no directories of their own.
fn is_stack(page: &Directory) -> bool {
    let description = String::from_utf8_lossy(page.entry(tags::DESCRIPTION).map_or(&[][..], |entry| entry.value));
    let mut imagej_counts = description.split(['\n', '\r', '\0']).filter_map(|line| line.strip_prefix("images="));
    imagej_counts.any(|count| count.trim().parse::<u64>().is_ok_and(|count| count > 1))
        // Python's tifffile says so when it has written only the first directory.
        || description.contains("\"truncated\": true")
        || page.entry(tags::METAMORPH_PLANES).is_some_and(|planes| planes.count > 1)
        || page.number(tags::IMAGE_DEPTH).is_some_and(|depth| depth > 1)
}
