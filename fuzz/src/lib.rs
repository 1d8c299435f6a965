//! What the fuzz targets share.

#[path = "../../tests/common/mod.rs"]
mod common;

/// The input as a model or saved stream whose length and checksum are right, so that its content is reached.
pub fn resealed(input: &[u8]) -> Vec<u8> {
    let mut file = input.to_vec();
    common::reseal(&mut file);
    file
}
