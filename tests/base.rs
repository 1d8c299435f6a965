//! The model file, threads, names, sorting and random numbers.

mod common;

use std::collections::HashSet;
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::Duration;

use gridlens::base::envelope::{self, Kind, Reader, Writer};
use gridlens::base::{Names, Rng, memory, sort, sort_few, stats};
use gridlens::{Control, Error, ErrorKind};

fn file_with_a_later_section(required: bool) -> Vec<u8> {
    let mut writer = Writer::new(Kind::Iforest);
    writer.required(*b"TREE", &(300u32, "oak")).unwrap();
    if required { writer.required(*b"NEXT", &1u8) } else { writer.optional(*b"NEXT", &1u8) }.unwrap();
    writer.finish()
}

fn read(file: &[u8]) -> gridlens::Result<(u32, String)> {
    Reader::open(file, Kind::Iforest, &[*b"TREE"])?.required(*b"TREE")
}

#[test]
fn a_file_has_the_documented_bytes() {
    let expected = b"GRIDLENS\x04\0\x01\0\x19\0\0\0TREE\x01\x06\0\0\0\xAC\x02\x03oakNEXT\0\x01\0\0\0\x01";
    let file = file_with_a_later_section(false);
    assert_eq!(file, [&expected[..], &crc32fast::hash(expected).to_le_bytes()].concat());
    assert_eq!(envelope::id(b"foobar"), 0x8594_4171_F739_67E8, "the published FNV-1a test vector");
}

#[test]
fn an_unknown_section_is_skipped_only_when_optional() {
    assert_eq!(read(&file_with_a_later_section(false)).unwrap(), (300, "oak".into()));
    assert_eq!(read(&file_with_a_later_section(true)).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    let file = file_with_a_later_section(false);
    for at in 0..file.len() {
        assert_eq!(read(&file[..at]).unwrap_err().kind(), ErrorKind::Corrupt);
        for bit in 0..8 {
            let mut flipped = file.clone();
            flipped[at] ^= 1 << bit;
            assert_eq!(read(&flipped).unwrap_err().kind(), ErrorKind::Corrupt);
        }
    }
}

#[test]
fn a_file_of_another_kind_or_format_says_so() {
    let mut file = file_with_a_later_section(false);
    let error = Reader::open(&file, Kind::Fhmm, &[]).unwrap_err();
    assert_eq!(error.message(), "the file is an isolation forest, not a disaggregation model");
    file[10] = 2;
    common::reseal(&mut file);
    assert_eq!(read(&file).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn results_and_the_first_failure_do_not_depend_on_the_threads() {
    for threads in [1, 2, 7] {
        let control = Control::new(threads);
        assert_eq!(control.map(0..100, |n, _| Ok(2 * n)).unwrap(), (0..200).step_by(2).collect::<Vec<_>>());
        assert_eq!(control.progress(), 1.0);
        let fail_from_40 =
            |n, _: &Control| if n < 40 { Ok(()) } else { Err(Error::new(ErrorKind::BadData, format!("{n}"))) };
        assert_eq!(control.for_each(0..100, fail_from_40).unwrap_err().message(), "40");
    }
}

#[test]
fn relayed_items_are_taken_in_order_however_long_each_takes() {
    for threads in [1, 2, 5] {
        let (mut spare, mut taken) = (Vec::new(), Vec::new());
        let make = |index: usize, item: &mut usize, _: &Control| {
            std::thread::sleep(std::time::Duration::from_micros(index as u64 * 7 % 5 * 300));
            *item = index * index;
            Ok(())
        };
        let take = |item: &mut usize| {
            taken.push(*item);
            Ok(())
        };
        Control::new(threads).relay(40, &mut spare, make, take).unwrap();
        assert_eq!(taken, (0..40).map(|index| index * index).collect::<Vec<_>>());
        assert!(threads > 1 || spare.len() == 1, "one thread needs one item");
    }
}

#[test]
fn nested_work_shares_the_threads_of_its_call() {
    // One outer item is idle, so the other's two parts can meet only if the idle thread takes one of them.
    let (arrived, met, threads) = (Mutex::new(0), Condvar::new(), Mutex::new(HashSet::new()));
    let meet = |_, _: &Control| {
        threads.lock().unwrap().insert(thread::current().id());
        *arrived.lock().unwrap() += 1;
        met.notify_all();
        let waited = met.wait_timeout_while(arrived.lock().unwrap(), Duration::from_secs(60), |arrived| *arrived < 2);
        Ok(!waited.unwrap().1.timed_out())
    };
    let together = Control::new(2).map([0, 8], |parts, control| control.map(0..parts, meet)).unwrap();
    assert_eq!(together, [vec![], vec![true; 8]]);
    assert_eq!(threads.into_inner().unwrap().len(), 2);
}

#[test]
fn nested_work_reports_on_its_own_stretch() {
    let control = Control::new(1);
    let seen = Mutex::new(Vec::new());
    let half_way = |_, item: &Control| item.step(1, 2).map(|()| seen.lock().unwrap().push(control.progress()));
    control.part(0.5, 1.0).for_each(0..2, half_way).unwrap();
    assert_eq!(seen.into_inner().unwrap(), [0.625, 0.875]);
}

#[test]
fn cancel_stays_set_until_reset() {
    let control = Control::new(2);
    control.clone().cancel();
    assert_eq!(control.for_each(0..2, |_, _| Ok(())).unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(control.check().is_err());
    control.reset();
    assert!(control.check().is_ok());
}

#[test]
fn names_that_are_missing_or_ambiguous_are_listed() {
    let names = Names::new(&["Door", "thdv"], "column").unwrap();
    let message = |given: &[&str]| names.positions_in(given, "column").unwrap_err().to_string();
    assert_eq!(names.positions_in(&["door", "THDV", "Door"], "column").unwrap(), [2, 1]);
    assert_eq!(message(&["door", "x"]), r#"missing column: "thdv"; found only: "door", "x""#);
    assert_eq!(message(&["door", "DOOR", "thdv"]), r#"column "Door" is ambiguous: several have that name"#);
    assert!(Names::new(&["a", "a"], "column").is_err() && Names::new(&[" "], "column").is_err());
}

#[test]
fn normal_numbers_have_the_textbook_moments() {
    let mut rng = Rng::new(1);
    let draws: Vec<f64> = (0..100_000).map(|_| rng.normal()).collect();
    let moment = |power| draws.iter().map(|draw| draw.powi(power)).sum::<f64>() / draws.len() as f64;
    assert!(moment(1).abs() < 0.02 && (moment(2) - 1.0).abs() < 0.02 && (moment(4) - 3.0).abs() < 0.15);
}

#[test]
fn an_impossible_allocation_is_an_error() {
    assert_eq!(memory::filled(0.0, usize::MAX).unwrap_err().kind(), ErrorKind::OutOfMemory);
}

#[test]
fn long_series_are_sorted_and_ranked_as_std_does_and_can_be_stopped() {
    let mut rng = Rng::new(1);
    // Mostly one value, as a sub-meter's are.
    let values: Vec<f64> = (0..900_001).map(|_| if rng.below(3) == 0 { 0.0 } else { rng.normal() }).collect();
    let (mut expected, mut sorted) = (values.clone(), values.clone());
    expected.sort_unstable_by(f64::total_cmp);
    sort(&mut sorted, Control::NONE).unwrap();
    assert!(sorted == expected);
    for (q, rank) in [(0.0, 0), (0.25, 225_000), (0.5, 450_000), (1.0, 900_000)] {
        assert_eq!(stats::quantile(&mut values.clone(), q), expected[rank]);
    }
    let control = Control::new(1);
    control.cancel();
    assert_eq!(sort(&mut sorted, &control).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(stats::long_quantile(&mut sorted, 0.5, &control).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_short_list_is_sorted_as_a_stable_sort_does_it() {
    let mut rng = Rng::new(1);
    for len in 0..60 {
        let mut items: Vec<_> = (0..len).map(|place| (rng.below(9), place)).collect();
        let mut expected = items.clone();
        expected.sort_by_key(|item| item.0);
        sort_few(&mut items, |one, other| one.0.cmp(&other.0)).unwrap();
        assert_eq!(items, expected);
    }
}
