//! Restores a saved stream of one of the golden models, then goes on with it.

#![no_main]

use std::sync::LazyLock;

use gridlens::fhmm::{Model, Stream};

static MODELS: LazyLock<[Model; 3]> = LazyLock::new(|| {
    let files: [&[u8]; 3] = [
        include_bytes!("../../tests/golden/fhmm/edges.model"),
        include_bytes!("../../tests/golden/fhmm/refined.model"),
        include_bytes!("../../tests/golden/fhmm/levels.model"),
    ];
    files.map(|file| Model::load(file).unwrap())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = gridlens_fuzz::resealed(input);
    for mut stream in MODELS.iter().filter_map(|model| Stream::restore(model, &file).ok()) {
        stream.live();
        for minute in (500..580).chain([900]) {
            stream.push(minute * 60_000, (minute % 7 * 400) as f64).ok();
        }
        stream.flush().ok();
        while stream.next_settled().is_some() {}
        stream.save().unwrap();
    }
});
