//! The networks on a smart meter's readings, with an input.

use std::sync::LazyLock;

use gridlens::base::Rng;
use gridlens::fhmm::{Inputs, Method, Model, Options, Stream, StreamOptions};
use gridlens::{Control, ErrorKind::*, Result};
use ndarray::{Array2, s};

use crate::allocations::bytes_allocated_by;
use crate::simulated::*;

const PERIOD_MS: i64 = 15 * MINUTE_MS;

/// Quarter hours of a home with a pump, and with an unmetered heater just like it. Only the pump draws reactive power.
fn pumping(seed: u64, days: usize) -> (Meters, Array2<f64>) {
    let rng = &mut Rng::new(seed);
    let [pump, heater] = [(); 2].map(|()| load(rng, days * 1440, 200, &[(1200.0, 60)]));
    let both = house(rng, &[pump, heater]).averaged(15);
    let appliances = both.appliances.slice(s![.., ..1]).to_owned();
    let vars = appliances.mapv(|watts| 0.5 * watts + 30.0 * rng.normal());
    (Meters { mains: both.mains, appliances }, vars)
}

fn known(values: &Array2<f64>) -> Inputs<'_> {
    Inputs { start_ms: Some(0), values: values.view() }
}

fn fit((meters, vars): &(Meters, Array2<f64>), name: &str, method: Method) -> Result<Model> {
    let options = Options { method, steps: 60, ..Options::default() };
    Model::fit_with_inputs(&[meters.home()], &["pump"], &[known(vars)], &[name], PERIOD_MS, &options, Control::NONE)
}

static MODEL: LazyLock<Model> =
    LazyLock::new(|| Model::load(&fit(&pumping(1, 12), "var", Method::Auto).unwrap().save().unwrap()).unwrap());

#[test]
fn reactive_power_tells_a_pump_from_a_heater_of_its_size() {
    let (unseen, vars) = pumping(2, 8);
    let nmae = |model: &Model, inputs: Inputs| {
        let said = model.decode_with_inputs(&unseen.mains, &inputs, PERIOD_MS, Control::NONE).unwrap().watts;
        (&said - &unseen.appliances).abs().sum() / unseen.appliances.sum()
    };
    let edges = Options { method: Method::Edges, ..Options::default() };
    let plain = Model::fit(&[pumping(1, 12).0.home()], &["pump"], PERIOD_MS, &edges, Control::NONE).unwrap();
    let (with, without) = (nmae(&MODEL, known(&vars)), nmae(&plain, Inputs::default()));
    assert!(with < 0.25 && without > 0.6, "{with} and {without}");
}

#[test]
fn a_stream_with_inputs_settles_as_the_batch_does_across_restarts_and_allocates_nothing() {
    let (mut unseen, mut vars) = pumping(2, 12);
    unseen.mains[600..630].fill(f64::NAN);
    vars.slice_mut(s![200..210, ..]).fill(f64::NAN);
    let batch = MODEL.decode_with_inputs(&unseen.mains, &known(&vars), PERIOD_MS, Control::NONE).unwrap().watts;
    let mut options = StreamOptions::default();
    options.readings.interval_ms = Some(PERIOD_MS);
    let (mut stream, mut settled) = (Stream::new(&MODEL, &options).unwrap(), Vec::with_capacity(batch.len()));
    let mut take =
        |stream: &mut Stream| settled.extend(std::iter::from_fn(|| Some(stream.next_settled()?.estimates[0].watts)));
    // Each pair of readings comes in the wrong order.
    for row in (0..batch.len()).map(|row| row ^ 1) {
        if row % 97 == 0 {
            stream = Stream::restore(&MODEL, &stream.save().unwrap()).unwrap();
        }
        let push = || stream.push_with_inputs(row as i64 * PERIOD_MS, unseen.mains[row], &[vars[(row, 0)]]).unwrap();
        assert_eq!(bytes_allocated_by(push), 0);
        take(&mut stream);
    }
    stream.flush().unwrap();
    take(&mut stream);
    assert!(bits(&settled) == bits(batch.iter().filter(|watts| !watts.is_nan())));
}

#[test]
fn inputs_that_are_missing_or_useless_are_refused_by_name() {
    let (meters, vars) = pumping(2, 5);
    let decode =
        |values: &Array2<f64>| MODEL.decode_with_inputs(&meters.mains, &known(values), PERIOD_MS, Control::NONE);
    assert_refused(
        MODEL.decode(&meters.mains, PERIOD_MS, Control::NONE),
        InvalidArgument,
        "needs the inputs [\"var\"]",
    );
    assert_refused(decode(&(&vars * f64::NAN)), BadData, "\"var\" is empty");
    assert_refused(decode(&(&vars + 1e5)), BadData, "another unit");
    let mut stream = Stream::new(&MODEL, &StreamOptions::default()).unwrap();
    assert_refused(stream.push(0, 100.0), InvalidArgument, "\"var\"");
    assert_refused(stream.push_with_inputs(0, 100.0, &[f64::INFINITY]), BadData, "\"var\" is infinite");

    assert_refused(fit(&pumping(2, 3), "var", Method::Auto), BadData, "too few days for a trial");
    assert_refused(fit(&pumping(2, 5), "var", Method::Edges), InvalidArgument, "edges cannot use the input");
    assert_refused(fit(&pumping(2, 5), "Pump", Method::Auto), InvalidArgument, "both an appliance and an input");
    assert_refused(fit(&(meters, vars * 0.0), "var", Method::Auto), BadData, "never changes");
}
