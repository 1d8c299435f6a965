//! Monitor: judging rows as they come.

use ndarray::aview1;

use super::model::gridlens_monitor;
use super::verdict::gridlens_monitor_verdict;
use crate::anomaly::monitor::Stream;
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::guard::{free, guard, peek};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// The watch on one plant so far: its averages, its alarm and its shelved tags.
///
/// It belongs to one thread at a time, and keeps its model alive. End it with `gridlens_monitor_stream_free`.
pub struct gridlens_monitor_stream(Stream);

/// Starts a stream that has seen nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_new(
    model: *const gridlens_monitor,
    out: *mut *mut gridlens_monitor_stream,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_monitor_stream(Stream::new(&args.handle(model, "model")?.0)?))
    })
}

/// Judges the next row, with NaN for a missing reading. It allocates nothing. Pass `sizeof *verdict` as `verdict_size`.
///
/// A monitor of independent rows ignores the time. In a series, a row that is sent again with the same time changes
/// nothing. A row from before the last is `GRIDLENS_ERROR_OUT_OF_ORDER`, but tells the stream about its clock: see
/// `gridlens_monitor_stream_restart_count` and `gridlens_monitor_stream_wrong_time_count`. If the first 16 rows all come
/// at another rate than the history's, rows are `GRIDLENS_ERROR_BAD_DATA` until one fits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_push(
    stream: *mut gridlens_monitor_stream,
    time_ms: i64,
    row: *const f64,
    n_cols: usize,
    verdict: *mut gridlens_monitor_verdict,
    verdict_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let stream = &mut args.handle_mut(stream, "stream")?.0;
        let row = args.input(row, n_cols, "row")?;
        let mut verdict = args.records(verdict, 1, verdict_size, 1, "verdict")?;
        verdict.set(0, stream.push(time_ms, aview1(row))?.into());
        Ok(())
    })
}

/// Writes what the other tags suggest that each column should have read in the last row, also for a missing or a shelved
/// tag. It is NaN for an ignored column, and for all before the handle's first push or after a row with no reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_expected(
    stream: *const gridlens_monitor_stream,
    expected: *mut f64,
    expected_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let stream = &args.handle(stream, "stream")?.0;
        stream.expected_into(args.output(expected, expected_len, stream.model().columns().len(), "expected")?)
    })
}

/// Takes a column's tag out of a running stream, so that its known fault does not hide the next one.
///
/// The other tags are judged without it. An alarm that blames it ends with the next row. Shelving twice does no harm.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_shelve(
    stream: *mut gridlens_monitor_stream,
    column: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.handle_mut(stream, "stream")?.0.shelve(column) })
}

/// Puts a shelved tag back. If its fault is still there, a new alarm starts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_unshelve(
    stream: *mut gridlens_monitor_stream,
    column: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.handle_mut(stream, "stream")?.0.unshelve(column) })
}

/// 1 if a column's tag is shelved, else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_is_shelved(
    stream: *const gridlens_monitor_stream,
    column: usize,
) -> u32 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(stream, 0, |stream| stream.0.is_shelved(column).into()) }
}

/// How often the plant's clock was set back; 0 for NULL.
///
/// After 32 rising rows in a row that are refused as out of order, the next one is taken, and the averages start again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_restart_count(stream: *const gridlens_monitor_stream) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(stream, 0, |stream| stream.0.restart_count()) }
}

/// The rows whose time lay in the future; 0 for NULL.
///
/// A row that jumps ahead by over 32 steps is judged. If within 32 rows the times go on from before the jump, the
/// averages are put back as they were, and the rows since the jump are counted here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_wrong_time_count(stream: *const gridlens_monitor_stream) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(stream, 0, |stream| stream.0.wrong_time_count()) }
}

/// Forgets every row and any alarm, unshelves every tag, and starts the counts again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_reset(
    stream: *mut gridlens_monitor_stream,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.handle_mut(stream, "stream")?.0.reset() })
}

/// Writes all that a stream needs to go on after a restart, its shelved tags included: about 70 bytes for each tag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_save(
    stream: *const gridlens_monitor_stream,
    out: *mut gridlens_buffer,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_buffer(out, "out")?;
        out.put(args.handle(stream, "stream")?.0.save()?)
    })
}

/// Goes on from what `gridlens_monitor_stream_save` wrote, to the same bits as an unbroken stream. `model` must be the
/// one that the stream had, though it may be bound to other columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_load(
    model: *const gridlens_monitor,
    bytes: *const u8,
    len: usize,
    out: *mut *mut gridlens_monitor_stream,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        let model = &args.handle(model, "model")?.0;
        out.put(gridlens_monitor_stream(Stream::restore(model, args.input(bytes, len, "bytes")?)?))
    })
}

/// Frees a stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_monitor_stream_free(stream: *mut gridlens_monitor_stream) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(stream) }
}
