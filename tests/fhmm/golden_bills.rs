//! Files with the sections that release 1.1 added, made from simulated data. They must open and bill the same for ever.

use std::sync::LazyLock;

use gridlens::Control;
use gridlens::fhmm::{Adaptation, Bill, Inputs, Method, Model, Options, Stream, StreamOptions};
use ndarray::Array2;

use crate::common::{golden_made_by, hostile_copies};
use crate::simulated::{FEW_STEPS, MINUTE_MS, Meters, NAMES, circuit, home};

const PERIOD_MS: i64 = 15 * MINUTE_MS;
/// Counted in samples. By the time that the stream is saved, its first period has ended and settled.
const PERIOD_ENDS_AT: usize = 96;
const SAVED_AT: usize = 200;
const N_SAMPLES: usize = 300;

/// Each model, with the sections for which it is here.
const MODELS: [(&str, &[&str]); 3] = [
    ("billed-networks", &["nets", "tril", "home", "span", "WIDE"]),
    ("billed-edges", &["edge", "adpt", "aspn"]),
    ("billed-levels", &["levl", "dlow"]),
];

fn quarter_hours(seed: u64, n_samples: usize) -> Meters {
    home(seed, 15 * n_samples).averaged(15)
}

/// The reactive power of the fridge.
fn vars(meters: &Meters) -> Array2<f64> {
    Array2::from_shape_fn((meters.mains.len(), 1), |(row, _)| 0.5 * meters.appliances[(row, 0)])
}

fn fit(name: &str) -> gridlens::Result<Model> {
    let (meters, none) = (quarter_hours(1, 8 * 96), Control::NONE);
    let options = |method| Options { method, steps: FEW_STEPS, ..Options::default() };
    match name {
        "billed-networks" => {
            let vars = vars(&meters);
            let inputs = [Inputs { start_ms: Some(0), values: vars.view() }];
            let (homes, options) = ([meters.home()], options(Method::Auto));
            Model::fit_with_inputs(&homes, &NAMES, &inputs, &["var"], PERIOD_MS, &options, none)?
                .bind(&[&NAMES[..], &["spare"]].concat())
        }
        "billed-edges" => Model::fit(&[home(1, 3000).home()], &NAMES, PERIOD_MS, &options(Method::Edges), none)?.adapt(
            &home(3, 3000).mains,
            PERIOD_MS,
            none,
        ),
        _ => Model::fit(
            &[circuit(1, 15 * 8 * 96).averaged(15).home()],
            &NAMES,
            PERIOD_MS,
            &options(Method::Levels),
            none,
        ),
    }
}

fn model_file(name: &str) -> Vec<u8> {
    golden_made_by(&format!("fhmm/{name}.model"), || fit(name).unwrap().save().unwrap())
}

static STREAMED: LazyLock<Meters> = LazyLock::new(|| quarter_hours(3, N_SAMPLES));

fn mains(sample: usize) -> f64 {
    STREAMED.mains[sample].round()
}

fn push(stream: &mut Stream, sample: usize) -> gridlens::Result<()> {
    let inputs = vec![0.5 * STREAMED.appliances[(sample, 0)]; stream.model().input_names().len()];
    stream.push_with_inputs(sample as i64 * PERIOD_MS, mains(sample), &inputs)
}

fn stream_file(name: &str, model: &Model) -> Vec<u8> {
    golden_made_by(&format!("fhmm/{name}.stream"), || {
        let mut options = StreamOptions { delay_ms: Some(24 * PERIOD_MS), ..StreamOptions::default() };
        options.readings.interval_ms = Some(PERIOD_MS);
        let mut stream = Stream::new(model, &options).unwrap();
        stream.end_period_at(PERIOD_ENDS_AT as i64 * PERIOD_MS).unwrap();
        for sample in 0..SAVED_AT {
            push(&mut stream, sample).unwrap();
            // The last few rows are left waiting.
            while sample + 9 < SAVED_AT && stream.next_settled().is_some() {}
        }
        stream.save().unwrap()
    })
}

/// The period that ended before the stream was saved, and the one that goes on after it.
fn bills(mut stream: Stream) -> gridlens::Result<[Option<Bill>; 2]> {
    (SAVED_AT..N_SAMPLES).try_for_each(|sample| push(&mut stream, sample))?;
    stream.flush()?;
    Ok([stream.ended_energy()?, stream.energy()?])
}

#[test]
fn golden_models_have_their_sections_and_lose_none() {
    for (name, tags) in MODELS {
        let file = model_file(name);
        assert!(tags.iter().all(|tag| file.windows(4).any(|bytes| bytes == tag.as_bytes())), "{name}");
        assert!(Model::load(&file).unwrap().save().unwrap() == file, "{name}");
    }
    let model = Model::load(&model_file("billed-edges")).unwrap();
    let file = golden_made_by("fhmm/billed-edges.adaptation", || model.adaptation().unwrap().unwrap().save().unwrap());
    let adapted = model.adapted(&Adaptation::load(&file).unwrap()).unwrap();
    assert!(adapted.save().unwrap() == model_file("billed-edges"));
}

#[test]
fn golden_streams_go_on_to_the_recorded_bills() {
    /// The appliances' kWh in each of the two periods, for each model.
    const RECORDED_KWH: [[f64; 2]; 3] = [[5.99215, 11.60725], [3.09627, 8.08493], [12.95075, 21.56925]];

    let found = MODELS.map(|(name, _)| {
        let model = Model::load(&model_file(name)).unwrap();
        let bills = bills(Stream::restore(&model, &stream_file(name, &model)).unwrap()).unwrap().map(Option::unwrap);
        for (bill, samples) in bills.iter().zip([0..PERIOD_ENDS_AT, PERIOD_ENDS_AT..N_SAMPLES]) {
            assert!((bill.mains_kwh - samples.map(mains).sum::<f64>() / 4000.0).abs() < 1e-9, "{name}: {bill:?}");
        }
        bills.map(|bill| bill.appliances[..NAMES.len()].iter().map(|energy| energy.kwh).sum::<f64>())
    });
    let mut pairs = found.as_flattened().iter().zip(RECORDED_KWH.as_flattened());
    assert!(pairs.all(|(kwh, recorded)| (kwh - recorded).abs() < 1e-4), "{found:.5?}");
}

#[test]
fn a_hostile_stream_with_totals_is_refused_or_bills() {
    let model = Model::load(&model_file("billed-edges")).unwrap();
    let file = stream_file("billed-edges", &model);
    let opened = hostile_copies(&file, 200).filter_map(|copy| Stream::restore(&model, &copy).ok()).map(bills).count();
    assert!((1..200).contains(&opened), "{opened} copies opened");
}
