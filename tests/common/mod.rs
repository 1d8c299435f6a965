//! What the integration tests share.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use gridlens::base::Rng;

/// The workspace's folder, whichever package the test is in.
fn root() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("tests/golden").is_dir()).expect("the tests lie in the workspace")
}

/// A path under `GRIDLENS_DATA`, for a test that is marked `#[needs_data::test]`.
pub fn real_data(relative: &str) -> PathBuf {
    let folder = env::var_os("GRIDLENS_DATA").filter(|folder| !folder.is_empty());
    root().join(folder.expect("GRIDLENS_DATA is not set: mark this test #[needs_data::test]")).join(relative)
}

/// The file of this name in `tests/golden`.
pub fn golden(name: &str) -> Vec<u8> {
    fs::read(root().join("tests/golden").join(name)).unwrap_or_else(|error| panic!("tests/golden/{name}: {error}"))
}

/// As [`golden`]. With `GRIDLENS_WRITE_GOLDEN=1`, a missing file is first made. One that exists is never rewritten.
pub fn golden_made_by(name: &str, make: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    /// Keeps a test from reading a file that another has half written.
    static FILES: Mutex<()> = Mutex::new(());

    let path = root().join("tests/golden").join(name);
    let made = (env::var_os("GRIDLENS_WRITE_GOLDEN").is_some() && !path.exists()).then(make);
    let _turn = FILES.lock();
    if let Some(bytes) = made.filter(|_| !path.exists()) {
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, bytes)).unwrap();
    }
    golden(name)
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
