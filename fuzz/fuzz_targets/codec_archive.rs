//! Any bytes as an archive: as they are, and with every packet's checksums repaired.

#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/codec/sealing.rs"]
mod sealing;

use std::sync::LazyLock;

use gridlens::codec::{Decoder, Model, Reader};
use gridlens::{Control, ErrorKind};

static MODEL: LazyLock<Model> = LazyLock::new(|| Model::builtin().unwrap());

/// Takes whatever lies between two sync words as a packet, and seals it again.
fn repaired(input: &[u8]) -> Vec<u8> {
    let mut starts: Vec<usize> = (0..input.len()).filter(|&at| input[at..].starts_with(&[0xF7, 0xC1])).collect();
    starts.push(input.len());
    let packets = starts.windows(2).map(|ends| &input[ends[0]..ends[1]]);
    let sealed =
        packets.filter(|packet| packet.len() >= 12 && packet[3..7].iter().any(|&byte| byte < 0x80)).map(|packet| {
            let (kind, body) = (packet[2], sealing::body(packet));
            if kind == 1 { sealing::seal(kind, &gridlens_fuzz::resealed(body)) } else { sealing::seal(kind, body) }
        });
    sealed.flatten().collect()
}

/// Decodes what can be, and gives each packet's offset.
fn read(archive: &[u8], piece_bytes: usize) -> Vec<u64> {
    let (mut reader, mut decoder, mut offsets) = (Reader::default(), None, Vec::new());
    for piece in archive.chunks(piece_bytes).map(Some).chain([None]) {
        match piece {
            Some(piece) => reader.feed(piece).unwrap(),
            None => reader.finish(),
        }
        // An error is of one packet, so there can be no more of them than bytes.
        for _ in 0..=archive.len() {
            let entry = match reader.next_entry() {
                Ok(Some(entry)) => entry,
                Ok(None) => break,
                Err(error) if error.message().contains("false packets") => return Vec::new(),
                Err(error) => {
                    assert_ne!(error.kind(), ErrorKind::Internal);
                    continue;
                }
            };
            offsets.push(entry.offset);
            let new = || Decoder::new(entry.model.unwrap_or(&MODEL)).with_pixel_limit(1 << 12);
            if let Ok(picture) = decoder.get_or_insert_with(new).decode(&entry.packet, Control::NONE) {
                assert_eq!(picture.to_vec().unwrap().len(), picture.parameters().geometry.frame_bytes());
            }
        }
    }
    assert!(reader.whole_bytes() <= archive.len() as u64);
    offsets
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert_eq!(read(input, input.len().max(1)), read(input, 1 + input.len() % 61), "the size of the pieces matters");
    read(&repaired(input), 512);
});
