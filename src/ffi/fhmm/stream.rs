//! Disaggregation: decoding readings as they come.

use super::model::gridlens_fhmm;
use crate::base::{ensure, limits};
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::guard::{free, guard, peek};
use crate::ffi::options::{self, Options};
use crate::ffi::resample::gridlens_resample_options;
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::fhmm::{Estimate, Stream, StreamOptions};

/// The decoding of one meter so far. It gives two answers for each sample.
///
/// The live one comes at once, from the readings so far. The settled one comes some 580 samples later at most, and is
/// what `gridlens_fhmm_decode_inputs` gives for the resampled readings and their time. (A level model settles after a
/// fixed lag, which all but always gives the same.) `delay_ms` in its options brings that answer sooner.
///
/// It belongs to one thread at a time, and keeps its model alive. End it with `gridlens_fhmm_stream_free`.
pub struct gridlens_fhmm_stream(pub(super) Stream);

/// What a stream keeps.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct gridlens_fhmm_stream_options {
    /// Set by `gridlens_fhmm_stream_options_init`.
    pub struct_size: u32,
    /// 1 keeps no settled values. The stream is then far smaller and quicker, and takes no late readings.
    pub live_only: u32,
    /// Settle each sample within this time of its end, by the readings' clock, or within two samples if that is longer.
    /// It is then decided on fewer later samples than in a batch, and a reading may be late by a quarter of this at
    /// most. 0, the default, waits for all that a batch would see.
    pub delay_ms: i64,
}

// SAFETY: two `u32`s, the size first, then an `i64`.
unsafe impl Options for gridlens_fhmm_stream_options {}

/// Fills `options` with the defaults. Pass `sizeof *options` as `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_options_init(
    options: *mut gridlens_fhmm_stream_options,
    size: usize,
) -> gridlens_status {
    // SAFETY: the header's contract covers the pointer.
    unsafe { options::init(options, size) }
}

/// Starts a stream, whose grid will begin at its first reading.
///
/// `readings` says what they mean. Finer readings than the model's period are averaged, and coarser ones are refused;
/// so state the `interval_ms` of a meter that reports by exception.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_new(
    model: *const gridlens_fhmm,
    readings: *const gridlens_resample_options,
    options: *const gridlens_fhmm_stream_options,
    out: *mut *mut gridlens_fhmm_stream,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let readings = args.options(readings, "readings")?.parse()?;
        let gridlens_fhmm_stream_options { live_only, delay_ms, .. } = args.options(options, "options")?;
        ensure!(live_only <= 1, InvalidArgument, "live_only is {live_only}, not 0 or 1");
        let options = StreamOptions { readings, live_only: live_only == 1, delay_ms: options::stated(delay_ms) };
        out.put(gridlens_fhmm_stream(Stream::new(&args.handle(model, "model")?.0, &options)?))
    })
}

/// Takes one reading, NaN if the meter gave none. It allocates nothing while settled rows are taken as they come.
///
/// A reading may come after up to 64 later ones; it then counts in the settled values alone. One that is later still,
/// or behind `gridlens_fhmm_stream_settled_until`, is out of order. An identical repeat within that reach does nothing.
///
/// An impossible reading is missing, and one far beyond the model's span waits for up to two more. A reading that jumps
/// ahead by over an hour, and over the longest gap, is held until the next one or a flush. If the next goes on from
/// before the jump, it is dropped. A refused reading counts in no sample, but tells the stream about the meter's clock:
/// see `gridlens_fhmm_stream_restart_count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_push(
    stream: *mut gridlens_fhmm_stream,
    time_ms: i64,
    value: f64,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.handle_mut(stream, "stream")?.0.push(time_ms, value) })
}

/// As `gridlens_fhmm_stream_push`, with a value for each of the model's inputs, NaN if it is missing. A sample gets the
/// mean of its readings' inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_push_inputs(
    stream: *mut gridlens_fhmm_stream,
    time_ms: i64,
    value: f64,
    inputs: *const f64,
    n_inputs: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let stream = &mut args.handle_mut(stream, "stream")?.0;
        stream.push_with_inputs(time_ms, value, args.input(inputs, limits::INPUTS.check(n_inputs)?, "inputs")?)
    })
}

/// Gives the best guess at the sample of the newest reading: one row, as `gridlens_fhmm_decode_details` would write it.
///
/// `*time_ms` becomes the start of that sample. While there is no reading to go by, it becomes `INT64_MIN` and the row
/// is missing. `time_ms`, `states` and `on_probability` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_live(
    stream: *mut gridlens_fhmm_stream,
    time_ms: *mut i64,
    watts: *mut f64,
    watts_len: usize,
    states: *mut u8,
    states_len: usize,
    on_probability: *mut f64,
    on_probability_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let stream = &mut args.handle_mut(stream, "stream")?.0;
        let time_ms = args.optional_value(time_ms, i64::MIN, "time_ms")?;
        let width = stream.model().names().len();
        let mut outputs =
            args.estimates(width, (watts, watts_len), (states, states_len), (on_probability, on_probability_len))?;
        match stream.live() {
            Some(row) => {
                time_ms.into_iter().for_each(|place| *place = row.time_ms);
                outputs.set(0, row.estimates.iter().copied());
            }
            None => outputs.set(0, std::iter::repeat_n(Estimate::MISSING, width)),
        }
        Ok(())
    })
}

/// Takes up to `times_len` settled rows, oldest first, and sets `*n_rows` to their number. A sample in which mains was
/// missing has no row.
///
/// `times_ms` gets the start of each. `watts` needs room for `times_len` rows, and so do `states` and `on_probability`
/// unless they are NULL. Rows wait until they are taken; once a million do, pushes are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_take(
    stream: *mut gridlens_fhmm_stream,
    times_ms: *mut i64,
    times_len: usize,
    watts: *mut f64,
    watts_len: usize,
    states: *mut u8,
    states_len: usize,
    on_probability: *mut f64,
    on_probability_len: usize,
    n_rows: *mut usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let n_rows = args.value(n_rows, 0, "n_rows")?;
        let stream = &mut args.handle_mut(stream, "stream")?.0;
        let times_ms = args.output(times_ms, times_len, times_len, "times_ms")?;
        let cells = times_len.saturating_mul(stream.model().names().len());
        let mut outputs =
            args.estimates(cells, (watts, watts_len), (states, states_len), (on_probability, on_probability_len))?;
        for time_ms in times_ms {
            let Some(row) = stream.next_settled() else { break };
            *time_ms = row.time_ms;
            outputs.set(*n_rows, row.estimates.iter().copied());
            *n_rows += 1;
        }
        Ok(())
    })
}

/// The number of settled rows that wait to be taken; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_waiting_count(stream: *const gridlens_fhmm_stream) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(stream, 0, |stream| stream.0.waiting()) }
}

/// The readings that were dropped for an impossible value, or for a lone time in the future; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_impossible_count(stream: *const gridlens_fhmm_stream) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(stream, 0, |stream| stream.0.impossible_count()) }
}

/// How often the meter's clock was set back; 0 for NULL.
///
/// After 32 rising readings in a row that are refused as old or lie over an hour behind, the next one settles all that
/// the stream holds and starts a new grid. The waiting rows are kept, so the times of rows then step back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_restart_count(stream: *const gridlens_fhmm_stream) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(stream, 0, |stream| stream.0.restart_count()) }
}

/// Every sample that starts before this time is settled. It is `INT64_MIN` until the stream begins to settle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_settled_until(stream: *const gridlens_fhmm_stream) -> i64 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(stream, None, |stream| stream.0.settled_until_ms()) }.unwrap_or(i64::MIN)
}

/// How well the model fits the samples settled so far, as in `gridlens_fhmm_decode_details`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_log_likelihood(stream: *const gridlens_fhmm_stream) -> f64 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(stream, f64::NAN, |stream| stream.0.log_likelihood()) }
}

/// Settles every sample now, as at the end of a batch. Later readings may follow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_flush(
    stream: *mut gridlens_fhmm_stream,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.handle_mut(stream, "stream")?.0.flush() })
}

/// Forgets every reading and every waiting row, and starts its counts and totals again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_reset(
    stream: *mut gridlens_fhmm_stream,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.handle_mut(stream, "stream")?.0.reset() })
}

/// Writes all that a stream needs to go on after a restart: about 25 kB, or 90 kB with networks, and its
/// waiting rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_save(
    stream: *const gridlens_fhmm_stream,
    out: *mut gridlens_buffer,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_buffer(out, "out")?;
        out.put(args.handle(stream, "stream")?.0.save()?)
    })
}

/// Goes on from what `gridlens_fhmm_stream_save` wrote, as if nothing had happened. `model` must be the one that the
/// stream had, bound to the same names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_load(
    model: *const gridlens_fhmm,
    bytes: *const u8,
    len: usize,
    out: *mut *mut gridlens_fhmm_stream,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let model = &args.handle(model, "model")?.0;
        out.put(gridlens_fhmm_stream(Stream::restore(model, args.input(bytes, len, "bytes")?)?))
    })
}

/// Frees a stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_stream_free(stream: *mut gridlens_fhmm_stream) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(stream) }
}
