//! Loads a disaggregation model, then decodes with it in a batch and in a stream.

#![no_main]

use gridlens::Control;
use gridlens::fhmm::{Model, Stream, StreamOptions};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(model) = Model::load(&gridlens_fuzz::resealed(input)) else { return };
    let mains = [90.0, 220.0, 2900.0, 2901.0, f64::NAN, 215.0, 1e15, -40.0, 90.0];
    let decoded = model.decode(&mains, model.period_ms(), Control::NONE).unwrap();
    model.runs(decoded.watts.view()).ok();

    let mut stream = Stream::new(&model, &StreamOptions::default()).unwrap();
    for (sample, watts) in (0..).zip(mains) {
        stream.push(sample * model.period_ms(), watts).unwrap();
        stream.live();
    }
    Stream::restore(&model, &stream.save().unwrap()).unwrap().flush().unwrap();
});
