//! Reads what can be saved of an archive.

use gridlens::codec::{Decoder, Model, Reader};

use super::scenes::{Shot, decode_one};

/// What a reader says of one packet.
#[derive(Debug)]
pub struct Found {
    pub sequence: usize,
    pub key_offset: Option<u64>,
    pub missing_frames: u64,
    pub shot: Option<Shot>,
}

/// Reads and decodes all that can be saved, and gives the length that is whole.
pub fn salvage(archive: &[u8], piece_bytes: usize, fallback: &Model) -> (Vec<Found>, usize) {
    let (mut reader, mut decoder, mut found) = (Reader::default(), None, Vec::new());
    for piece in archive.chunks(piece_bytes).map(Some).chain([None]) {
        match piece {
            Some(piece) => reader.feed(piece).unwrap(),
            None => reader.finish(),
        }
        while let Some(entry) = reader.next_entry().unwrap() {
            let decoder = decoder.get_or_insert_with(|| Decoder::new(entry.model.unwrap_or(fallback)));
            let shot = decode_one(decoder, entry.packet.bytes()).ok();
            assert_eq!(shot.is_some(), entry.key_offset.is_some(), "the reader foresees what decodes");
            let (key_offset, missing_frames) = (entry.key_offset, entry.missing_frames);
            found.push(Found { sequence: entry.packet.sequence as usize, key_offset, missing_frames, shot });
        }
    }
    (found, reader.whole_bytes() as usize)
}
