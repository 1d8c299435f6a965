use gridlens::anomaly::{Model, Options};
use gridlens::base::envelope::{Kind, Writer};
use gridlens::{Control, ErrorKind};
use ndarray::Array2;

use crate::allocations::bytes_allocated_by;
use crate::common::hostile_copies;
use crate::{fit, gaussian, score_bits, try_fit};

fn small_file() -> Vec<u8> {
    try_fit(&gaussian(40, 3, 0), &Options { trees: 3, ..Options::default() }).unwrap().save().unwrap()
}

#[test]
fn a_loaded_forest_is_the_saved_one() {
    let rows = gaussian(600, 5, 1);
    let model = fit(&rows);
    let loaded = Model::load(&model.save().unwrap()).unwrap();
    assert_eq!(score_bits(&loaded, &rows), score_bits(&model, &rows));
    assert_eq!(
        (loaded.threshold(), loaded.ranges(), loaded.columns()),
        (model.threshold(), model.ranges(), model.columns())
    );
}

#[test]
fn every_cut_and_every_flipped_byte_is_refused() {
    let file = small_file();
    for at in 0..file.len() {
        let mut flipped = file.clone();
        flipped[at] ^= 0x10;
        for damaged in [&file[..at], &flipped] {
            assert_eq!(Model::load(damaged).unwrap_err().kind(), ErrorKind::Corrupt);
        }
    }
}

#[test]
fn a_hostile_file_is_refused_or_scores_within_bounds() {
    let mut opened = 0;
    for model in hostile_copies(&small_file(), 5000).filter_map(|file| Model::load(&file).ok()) {
        let rows = gaussian(40, model.columns().len(), 2);
        let verdicts = model.judge(rows.view(), Control::NONE).unwrap();
        assert!(verdicts.iter().all(|verdict| (0.0..=1.0).contains(&verdict.score)));
        assert_eq!(model.judge_row(rows.row(0)).unwrap(), verdicts[0]);
        opened += 1;
    }
    assert!((500..4500).contains(&opened), "{opened} copies opened");
}

#[test]
fn a_file_of_countless_tiny_columns_is_refused_before_it_fills_memory() {
    let mut file = Writer::new(Kind::Iforest);
    file.required(*b"COLS", &vec![("", None::<u8>); 1_000_000]).unwrap();
    let file = file.finish();
    assert!(bytes_allocated_by(|| assert_eq!(Model::load(&file).unwrap_err().kind(), ErrorKind::Corrupt)) < file.len());
}

#[test]
fn the_golden_forest_gives_the_recorded_bits() {
    let model = Model::load(include_bytes!("../golden/iforest/forest.model")).unwrap();
    let rows = Array2::from_shape_vec((2, 3), vec![230.0, 16.0, 40.0, 210.0, f64::NAN, 55.0]).unwrap();
    assert_eq!(model.columns().to_vec(), ["volts", "amps", "celsius"]);
    assert_eq!(score_bits(&model, &rows), [0x3FD8_5B74_4A9F_ECF2, 0x3FE6_4E87_F6EA_1CC8]);
}
