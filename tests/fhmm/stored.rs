//! Models and streams as files.

use gridlens::base::envelope::{Kind, Writer};
use gridlens::base::time::HOUR_MS;
use gridlens::fhmm::{Model, Stream, StreamOptions};
use gridlens::{Control, ErrorKind::*};

use crate::allocations::bytes_allocated_by;
use crate::common::hostile_copies;
use crate::simulated::*;

#[test]
fn a_loaded_model_gives_the_same_bits_and_the_same_file() {
    let mains = home(2, 600).mains;
    for model in [&*EDGES, &*LEVELS, &REFINED.bind(&["kettle", "fridge"]).unwrap()] {
        let bytes = model.save().unwrap();
        let loaded = Model::load(&bytes).unwrap();
        let [before, after] = [model, &loaded].map(|model| model.decode(&mains, MINUTE_MS, Control::NONE).unwrap());
        assert!(before.watts == after.watts && loaded.save().unwrap() == bytes);
    }
}

#[test]
fn a_damaged_model_is_refused() {
    let mut bytes = EDGES.save().unwrap();
    assert_refused(Model::load(&bytes[..bytes.len() / 2]), Corrupt, "cut");
    bytes[100] ^= 1;
    assert_refused(Model::load(&bytes), Corrupt, "checksum");
}

#[test]
fn a_hostile_model_is_refused_or_decodes() {
    let mains = home(2, 150).mains;
    for model in [&*EDGES, &*REFINED, &*LEVELS] {
        let bytes = model.save().unwrap();
        let loaded: Vec<Model> = hostile_copies(&bytes, 300).filter_map(|copy| Model::load(&copy).ok()).collect();
        assert!((1..300).contains(&loaded.len()));
        loaded.iter().for_each(|model| _ = model.decode(&mains, model.period_ms(), Control::NONE).unwrap());
    }
}

#[test]
fn a_long_list_of_small_items_is_refused_before_it_fills_memory() {
    let mut file = Writer::new(Kind::Fhmm);
    file.required(*b"head", &(MINUTE_MS, Vec::<u8>::new(), vec![("", 0u8); 100_000])).unwrap();
    let bytes = file.finish();
    assert!(bytes_allocated_by(|| assert_refused(Model::load(&bytes), Corrupt, "malformed")) < bytes.len());
}

#[test]
fn a_hostile_stream_is_refused_or_goes_on() {
    let mains = home(2, 700).mains;
    let push = |stream: &mut Stream, minute: usize| stream.push(minute as i64 * MINUTE_MS, mains[minute]);
    for (model, delay_ms, copies) in
        [(&*EDGES, None, 500), (&*LEVELS, Some(HOUR_MS), 500), (&*REFINED, Some(8 * HOUR_MS), 60)]
    {
        let mut stream = Stream::new(model, &StreamOptions { delay_ms, ..StreamOptions::default() }).unwrap();
        (0..500).try_for_each(|minute| push(&mut stream, minute)).unwrap();
        let (bytes, mut restored) = (stream.save().unwrap(), 0);
        for mut stream in hostile_copies(&bytes, copies).filter_map(|copy| Stream::restore(model, &copy).ok()) {
            (500..700).for_each(|minute| _ = push(&mut stream, minute));
            _ = (
                stream.flush(),
                stream.live().is_some(),
                stream.next_settled().is_some(),
                stream.save(),
                stream.energy(),
            );
            restored += 1;
        }
        assert!((1..=copies).contains(&restored));
    }
}
