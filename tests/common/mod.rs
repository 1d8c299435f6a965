//! What the integration tests share.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::io::Write;
use std::path::PathBuf;

use gridlens::base::Rng;

/// A path under `GRIDLENS_DATA`. Without that variable it says that the test is skipped, and gives `None`.
pub fn real_data(relative: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("GRIDLENS_DATA").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        // Not `eprintln!`, which the test runner hides when a test passes.
        let _ = writeln!(std::io::stderr(), "skipped: GRIDLENS_DATA is not set, so {relative} is not tested");
    }
    folder.map(|folder| PathBuf::from(folder).join(relative))
}

/// Repairs the length and checksum of a model or saved stream that was changed.
pub fn reseal(file: &mut [u8]) {
    let Some(payload_bytes) = file.len().checked_sub(20) else { return };
    file[12..16].copy_from_slice(&(payload_bytes as u32).to_le_bytes());
    let (sealed, crc) = file.split_at_mut(16 + payload_bytes);
    crc.copy_from_slice(&crc32fast::hash(sealed).to_le_bytes());
}

/// `count` copies of a model or saved stream, each with a few bytes changed and its checksum repaired.
pub fn hostile_copies(file: &[u8], count: u64) -> impl Iterator<Item = Vec<u8>> {
    (0..count).map(move |copy| {
        let mut rng = Rng::new(copy);
        let mut changed = file.to_vec();
        for _ in 0..=rng.below(3) {
            // Sizes and counts gather at the start of a file, so half of the changes go there.
            let reach = if rng.below(2) == 0 { file.len().min(200) } else { file.len() };
            let at = rng.below(reach);
            changed[at] = [0, 1, 0x7F, 0x80, 0xFF, changed[at].wrapping_add(1), rng.bits() as u8][rng.below(7)];
        }
        reseal(&mut changed);
        changed
    })
}
