//! Files from the first release, made from simulated data. They must open and give the same bits for ever.

use gridlens::Control;
use gridlens::base::envelope;
use gridlens::fhmm::{Method, Model, Stream, StreamOptions};

use crate::common::golden_made_by;
use crate::simulated::{MINUTE_MS, Meters, home};

const SAVED_AT: usize = 500;

/// The same series as in tests/conformance/fhmm.c.
fn meters() -> Meters {
    let loads = |t: usize| {
        let dishwasher = match t % 251 {
            ..200 => 0,
            212..229 => 1900,
            _ => 80,
        };
        [130 * u32::from(t % 61 < 22), 2700 * u32::from(t % 173 > 169), dishwasher].map(f64::from)
    };
    let sample = |t: usize| {
        let other = 90 + t * t % 7 + 260 * usize::from(t % 419 > 330);
        if (700..720).contains(&t) { f64::NAN } else { other as f64 + loads(t).iter().sum::<f64>() }
    };
    Meters { mains: (0..9000).map(sample).collect(), appliances: (0..9000).map(loads).collect::<Vec<_>>().into() }
}

/// The level model learns that series with less base load, which it then has to follow.
fn training(method: Method) -> Meters {
    if method == Method::Levels { meters().with_base_load(0, -50.0) } else { home(1, 1500) }
}

/// A stored model, and its stream as it was saved part of the way through the series.
fn stored(method: Method) -> (Model, Stream) {
    let name = |extension| format!("fhmm/{}.{extension}", method.name());
    let model = golden_made_by(&name("model"), || training(method).fit(method).unwrap().save().unwrap());
    let model = Model::load(&model).unwrap();
    let saved = golden_made_by(&name("stream"), || {
        let mut stream = Stream::new(&model, &StreamOptions::default()).unwrap();
        (0..).zip(&meters().mains[..SAVED_AT]).for_each(|(t, &watts)| stream.push(t * MINUTE_MS, watts).unwrap());
        stream.save().unwrap()
    });
    let stream = Stream::restore(&model, &saved).unwrap();
    (model, stream)
}

fn hash<'a>(values: impl IntoIterator<Item = &'a f64>) -> u64 {
    let bytes = values.into_iter().flat_map(|&value| if value.is_nan() { f64::NAN } else { value }.to_le_bytes());
    envelope::id(&bytes.collect::<Vec<u8>>())
}

/// The hashes of a batch's power and probabilities, and of the power that the saved stream goes on to settle.
fn hashes(method: Method) -> [u64; 3] {
    let ((model, mut stream), mains) = (stored(method), meters().mains);
    let decoded = model.decode(&mains, MINUTE_MS, Control::NONE).unwrap();
    (SAVED_AT..mains.len()).for_each(|t| stream.push(t as i64 * MINUTE_MS, mains[t]).unwrap());
    stream.flush().unwrap();
    let mut settled = Vec::new();
    while let Some(row) = stream.next_settled() {
        settled.extend(row.estimates.iter().map(|estimate| estimate.watts));
    }
    [hash(&decoded.watts), hash(&decoded.on_probability), hash(&settled)]
}

#[test]
fn golden_files_give_the_recorded_bits() {
    assert_eq!(hashes(Method::Edges), [0x4AEC_5766_592C_156D, 0xF476_C439_A374_CE58, 0x8E2F_9BE0_7E69_024D]);
    assert_eq!(hashes(Method::Refined), [0xE722_7879_5450_C6CD, 0xF476_C439_A374_CE58, 0x1C27_EF1F_E089_CCAD]);
    assert_eq!(hashes(Method::Levels), [0xC1A8_11AC_B8C7_6A75, 0x72E1_9CAA_C3C4_5645, 0x0CF3_AF64_C020_C655]);
}
