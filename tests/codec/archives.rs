//! Archives that are whole, cut and damaged.

use gridlens::codec::PixelFormat::Grey8;
use gridlens::codec::{Decoder, EncoderOptions, Model, Reader};
use gridlens::{Control, ErrorKind};

use crate::packets::{assert_refused, site_model};
use crate::salvage::{Found, salvage};
use crate::scenes::*;
use crate::sealing;

const KEY_INTERVAL: usize = 4;

/// Ten frames, their archive, and where each packet starts, with the archive's length last.
fn archive(model: &Model) -> (Vec<Shot>, Vec<u8>, Vec<usize>) {
    let shots = camera(geometry(12, 9, Grey8), 10, 1);
    let mut archive = model.archive_header(true).unwrap();
    let mut starts = vec![archive.len()];
    for packet in encode(model, &EncoderOptions { key_interval: KEY_INTERVAL as u32, ..within(0) }, &shots) {
        archive.extend(packet);
        starts.push(archive.len());
    }
    (shots, archive, starts)
}

fn saved(found: &[Found], shots: &[Shot]) -> Vec<usize> {
    assert!(found.iter().all(|found| found.shot.as_ref().is_none_or(|shot| *shot == shots[found.sequence])));
    found.iter().filter(|found| found.shot.is_some()).map(|found| found.sequence).collect()
}

#[test]
fn an_archive_cut_anywhere_gives_every_whole_frame_and_can_go_on() {
    let model = builtin();
    let (shots, archive, starts) = archive(&model);
    for cut in starts[0]..=archive.len() {
        let whole = starts.iter().filter(|&&start| start <= cut).count() - 1;
        let (found, whole_bytes) = salvage(&archive[..cut], 1 + cut % 70, &model);
        assert_eq!((saved(&found, &shots), whole_bytes), ((0..whole).collect(), starts[whole]));
        if cut % 16 == 0 {
            let rest =
                encode(&model, &EncoderOptions { first_sequence: whole as u64, ..within(0) }, &shots[whole..]).concat();
            // Even a writer that does not cut the unfinished packet off loses nothing.
            for kept in [whole_bytes, cut] {
                assert_eq!(
                    saved(&salvage(&[&archive[..kept], &rest].concat(), 50, &model).0, &shots),
                    Vec::from_iter(0..10)
                );
            }
        }
    }
}

#[test]
fn a_damaged_byte_loses_frames_only_up_to_the_next_key_frame() {
    let model = builtin();
    let (shots, archive, starts) = archive(&model);
    for at in 0..archive.len() {
        let mut damaged = archive.clone();
        damaged[at] ^= 0x80 >> (at % 8);
        let hit = starts.iter().filter(|&&start| start <= at).count().checked_sub(1);
        let lost = hit.map_or(0..0, |hit| hit..(hit + 1).next_multiple_of(KEY_INTERVAL));
        let (found, _) = salvage(&damaged, 64, &model);
        assert_eq!(saved(&found, &shots), Vec::from_iter((0..10).filter(|frame| !lost.contains(frame))), "byte {at}");
        let reported =
            Vec::from_iter(found.iter().filter(|found| found.missing_frames == 1).map(|found| found.sequence - 1));
        assert_eq!(reported, Vec::from_iter(hit.filter(|hit| (1..9).contains(hit))));
    }
}

#[test]
fn any_frame_is_reached_from_its_key_offset() {
    let model = builtin();
    let (shots, archive, starts) = archive(&model);
    for found in salvage(&archive, 100, &model).0 {
        let key = found.sequence / KEY_INTERVAL * KEY_INTERVAL;
        assert_eq!(found.key_offset, Some(starts[key] as u64));
        let part = &archive[starts[key]..starts[found.sequence + 1]];
        assert_eq!(saved(&salvage(part, 100, &model).0, &shots), Vec::from_iter(key..=found.sequence));
    }
}

#[test]
fn an_archive_carries_a_site_model_and_survives_damage_to_one_copy() {
    let (shots, archive, starts) = archive(&site_model());
    for at in [starts[0] / 4, starts[0] * 3 / 4] {
        let mut damaged = archive.clone();
        damaged[at] ^= 1;
        assert_eq!(saved(&salvage(&damaged, 999, &builtin()).0, &shots), Vec::from_iter(0..10));
    }
    assert!(builtin().archive_header(true).unwrap().len() < 32, "the built-in model is not carried");
}

#[test]
fn a_packet_from_a_later_release_is_named_and_reading_goes_on() {
    let (model, mut reader) = (builtin(), Reader::default());
    reader.feed(&[sealing::seal(9, b"new"), archive(&model).1].concat()).unwrap();
    assert_refused(reader.next_entry(), ErrorKind::Unsupported, "kind 9");
    let entry = reader.next_entry().unwrap().unwrap();
    assert!(Decoder::new(&model).decode(&entry.packet, Control::NONE).is_ok());
}

#[test]
fn bytes_made_of_false_headers_are_refused_before_they_take_quadratic_time() {
    let mut reader = Reader::default();
    reader.feed(&sealing::seal(3, &vec![0; 1 << 20])[..7].repeat(1 << 19)).unwrap();
    assert_refused(reader.next_entry(), ErrorKind::LimitExceeded, "false packets");
}
