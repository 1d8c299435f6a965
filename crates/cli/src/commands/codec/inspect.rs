//! The codec's part of `gridlens inspect`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use gridlens::Control;
use gridlens::codec::{Model, Parameters, Preset};

use super::archive;
use super::video::Label;
use crate::output::{Cell, Listing, Summary, row};

pub fn describe_model(bytes: &[u8], summary: Summary) -> gridlens::Result<Summary> {
    let model = Model::load(bytes)?;
    Ok(summary
        .fact("model_id", format!("{:016x}", model.id()))
        .fact("fitted_for_preset", model.preset().map(Preset::name))
        .fact("gate", if model.gate_accuracy().is_some() { "its own" } else { "built-in" })
        .fact("gate_test_accuracy", model.gate_accuracy().map(|accuracy| Cell::number(accuracy, 3))))
}

/// A bound, or the words for having none.
pub fn bound_cell(bound: Option<u16>) -> Cell {
    bound.map_or("no bound".into(), Cell::from)
}

/// Whether a file starts as a packet does. Nothing is taken from a pipe.
pub fn is_archive(path: &Path) -> Result<bool> {
    let mut sync = [0; 2];
    let is_read = path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut sync)).is_ok();
    Ok(is_read && Model::builtin()?.archive_header(false)?.starts_with(&sync))
}

/// Lists what an archive holds without decoding it: a row for each run of frames with the same parameters, and
/// one for each stretch of video with the same size and pixel format.
pub fn describe_archive(path: &Path) -> Result<Summary> {
    let (mut frames, mut keys, mut times, mut ends) = (0u64, 0u64, (i64::MAX, i64::MIN), None);
    let mut runs: Vec<(u64, Parameters)> = Vec::new();
    let mut videos = Listing::new(["from_frame", "name", "size", "pixel_format", "rotation"]);
    let survey = archive::survey(path, &(0..=u64::MAX), Control::NONE, |entry| {
        let packet = entry.packet;
        frames += u64::from(entry.key_offset.is_some());
        times = (times.0.min(packet.time_ms), times.1.max(packet.time_ms));
        if let Some(Label { name, heading: Some((shape, rotation)), .. }) = Label::parse(packet.tag) {
            let (name, size) =
                (String::from_utf8_lossy(&name).into_owned(), format!("{}x{}", shape.width, shape.height));
            videos.push(row![packet.sequence, name, size, shape.pixel_format, rotation]);
        }
        let name = archive::frame_name(packet.tag);
        ends.get_or_insert_with(|| (name.clone(), String::new())).1 = name.clone();
        if let Some(key) = packet.key() {
            keys += 1;
            if runs.last().is_none_or(|(_, last)| *last != key) {
                runs.push((packet.sequence, key));
            }
        }
        Ok(())
    })?;
    let builtin = Model::builtin()?.id();
    let mut listing =
        Listing::new(["from_frame", "frame", "max_error", "kept_error", "model_id", "model", "max_rmse", "preset"]);
    for (first, parameters @ Parameters { geometry, kept_error, model_id, preset, .. }) in runs {
        let is_carried = survey.model.as_ref().is_some_and(|model| model.id() == model_id);
        let model = if model_id == builtin {
            "built-in"
        } else if is_carried {
            "carried"
        } else {
            "not carried"
        };
        let (bound, rmse) = (parameters.bound(), parameters.max_rmse().map(|rmse| Cell::number(rmse, 4)));
        let (id, preset) = (format!("{model_id:016x}"), preset.map_or("format 1", Preset::name));
        listing.push(row![
            first,
            geometry.to_string(),
            bound_cell(bound),
            bound.map(|_| kept_error),
            id,
            model,
            rmse,
            preset
        ]);
    }
    let time = |ms| jiff::Timestamp::from_millisecond(ms).ok().map(|time| time.to_string());
    let (first_name, last_name) = ends.unzip();
    Ok(Summary::new()
        .fact("kind", "image archive")
        .fact("bytes", survey.file_bytes)
        .fact("frames", frames)
        .fact("key_frames", keys)
        .fact("first_name", first_name)
        .fact("last_name", last_name)
        .fact("earliest", time(times.0))
        .fact("latest", time(times.1))
        .listing("video", videos)
        .listing("runs", listing)
        .listing("lost", survey.losses))
}
