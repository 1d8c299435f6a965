//! Video in an archive, written by hand from `docs/formats/video.md`.

use gridlens::Control;
use gridlens::codec::PixelFormat::Grey8;
use gridlens::codec::{Encoder, Frame};

use super::super::scenes::{builtin, geometry, within};
use crate::desk::Desk;

/// An archive of one 3x3 frame of yuv420p, whose attachment states this `width` and colour `range`.
fn archive(width: u8, range: &str) -> Vec<u8> {
    let shape = [&[width, 3, 7][..], b"yuv420p"].concat();
    let clock = [1, 50, 25, 1, 0];
    let look = [&[90, 0, 0, range.len() as u8], range.as_bytes(), &[0; 4]].concat();
    let no_alpha = [3, 0];
    let mut encoder = Encoder::new(&builtin(), &within(0)).unwrap();
    encoder.attach(&[b"GLVIDEO1", &shape[..], &clock, &look, &no_alpha].concat()).unwrap();
    let pixels = [[1, 2, 3, 3], [4, 5, 6, 6], [7, 8, 9, 9], [10, 11, 14, 15], [12, 13, 16, 17]];
    let frame = Frame::new(geometry(4, 5, Grey8), pixels.as_flattened(), 0).unwrap();
    let packet = encoder.encode(&frame, 0, b"cam/0/0/3/3/yuv420p/90", Control::NONE).unwrap();
    [builtin().archive_header(true).unwrap(), packet].concat()
}

#[test]
fn an_archive_in_the_documented_layout_opens_and_one_that_contradicts_itself_does_not() {
    let desk = Desk::new();
    desk.write("a.glv", archive(3, "tv"));
    assert_eq!(desk.says("gridlens codec decode a.glv -o -", 0, "90 degrees").stdout, Vec::from_iter(1..=17));
    assert_eq!(desk.json("gridlens inspect a.glv")["video"][0]["size"], "3x3");
    for (width, range) in [(9, "tv"), (3, "tv,hflip")] {
        desk.write("a.glv", archive(width, range));
        desk.fails("gridlens codec decode a.glv -o -", 1, "its attachment is malformed");
    }
}
