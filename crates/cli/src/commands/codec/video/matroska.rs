//! The least Matroska that carries uncompressed frames down a pipe to ffmpeg, each with its time. Raw frames have none.

use super::clip::Shape;

const EBML: u32 = 0x1A45_DFA3;
const DOC_TYPE: u32 = 0x4282;
/// A segment's identifier, and the size that means "up to the end".
const OPEN_SEGMENT: [u8; 5] = [0x18, 0x53, 0x80, 0x67, 0xFF];
const INFO: u32 = 0x1549_A966;
const TIMESTAMP_SCALE: u32 = 0x2A_D7B1;
const TRACKS: u32 = 0x1654_AE6B;
const TRACK_ENTRY: u32 = 0xAE;
const TRACK_NUMBER: u32 = 0xD7;
const TRACK_TYPE: u32 = 0x83;
const CODEC_ID: u32 = 0x86;
const DEFAULT_DURATION: u32 = 0x23_E383;
const VIDEO: u32 = 0xE0;
const PIXEL_WIDTH: u32 = 0xB0;
const PIXEL_HEIGHT: u32 = 0xBA;
const UNCOMPRESSED_FOURCC: u32 = 0x2E_B524;
const CLUSTER: u32 = 0x1F43_B675;
const TIMESTAMP: u32 = 0xE7;
const SIMPLE_BLOCK: u32 = 0xA3;
/// Track 1, at its cluster's time, and a key frame.
const BLOCK_HEAD: [u8; 4] = [0x81, 0, 0, 0x80];

/// The start of a stream whose times are in nanoseconds. `code` names the pixel format.
pub fn header(shape: &Shape, code: [u8; 4], frame_ns: u64) -> Vec<u8> {
    let video = [
        number(PIXEL_WIDTH, shape.width.into()),
        number(PIXEL_HEIGHT, shape.height.into()),
        element(UNCOMPRESSED_FOURCC, &code),
    ];
    let track = [
        number(TRACK_NUMBER, 1),
        number(TRACK_TYPE, 1),
        element(CODEC_ID, b"V_UNCOMPRESSED"),
        number(DEFAULT_DURATION, frame_ns),
        element(VIDEO, &video.concat()),
    ];
    [
        element(EBML, &element(DOC_TYPE, b"matroska")),
        OPEN_SEGMENT.to_vec(),
        element(INFO, &number(TIMESTAMP_SCALE, 1)),
        element(TRACKS, &element(TRACK_ENTRY, &track.concat())),
    ]
    .concat()
}

/// What goes before a frame of `bytes` bytes.
pub fn frame_head(time_ns: u64, bytes: usize) -> Vec<u8> {
    let inside =
        [number(TIMESTAMP, time_ns), head(SIMPLE_BLOCK, BLOCK_HEAD.len() + bytes), BLOCK_HEAD.to_vec()].concat();
    [head(CLUSTER, inside.len() + bytes), inside].concat()
}

/// An identifier without its leading zero bytes, and a size in its eight-byte form.
fn head(id: u32, bytes: usize) -> Vec<u8> {
    [&id.to_be_bytes()[id.leading_zeros() as usize / 8..], &(1 << 56 | bytes as u64).to_be_bytes()].concat()
}

fn element(id: u32, body: &[u8]) -> Vec<u8> {
    [&head(id, body.len()), body].concat()
}

fn number(id: u32, value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}
