//! Packets taken apart and put together by the format's description alone. The fuzz targets use this too.

/// A packet of this kind around any body.
pub fn seal(kind: u8, body: &[u8]) -> Vec<u8> {
    let mut packet = vec![0xF7, 0xC1, kind];
    packet.extend(varint(body.len() as u64));
    packet.push(crc32fast::hash(&packet) as u8);
    packet.extend(body);
    packet.extend(crc32fast::hash(&packet).to_le_bytes());
    packet
}

pub fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value > 0x7F {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

/// The body of a whole packet.
pub fn body(packet: &[u8]) -> &[u8] {
    let length_bytes = 1 + packet[3..].iter().take_while(|&&byte| byte > 0x7F).count();
    &packet[3 + length_bytes + 1..packet.len() - 4]
}

/// Frame 0, with no time or tag, as a lossless key packet of 8-bit grey.
pub fn key_packet(width: u64, height: u64, model_id: u64, tiles: &[u8]) -> Vec<u8> {
    seal(
        2,
        &[&[0, 0, 0], &varint(width)[..], &varint(height), &[1, 0, 0, 1, 0], &model_id.to_le_bytes(), tiles].concat(),
    )
}
