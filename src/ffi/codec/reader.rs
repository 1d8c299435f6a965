//! Image compression: reading archives and links.

use super::model::gridlens_codec;
use crate::base::memory;
use crate::codec::{Model, Reader};
use crate::ffi::buffer::gridlens_buffer;
use crate::ffi::guard::{free, guard, peek};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// Finds the whole packets in an archive or in the bytes from a link, and steps over damage. It may be fed from any
/// point, in pieces of any size, and holds only what it has not given out. It belongs to one thread at a time.
///
/// To seek, note each entry's `key_offset` in one pass, which decodes nothing; then feed a new reader from there.
pub struct gridlens_reader(Reader);

/// Where a packet stands among the bytes fed to a reader.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct gridlens_reader_entry {
    /// Where the packet starts.
    pub offset: u64,
    /// Where decoding must start to reach it; -1 if it cannot be decoded, as a packet since its key is lost.
    pub key_offset: i64,
    /// The damaged bytes between it and the frame before.
    pub skipped_bytes: u64,
    /// The frames that its number shows to be missing just before it.
    pub missing_frames: u64,
}

/// Makes a reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_reader_new(
    out: *mut *mut gridlens_reader,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.new_handle(out, "out")?.put(gridlens_reader(Reader::default())) })
}

/// Copies the next bytes into the reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_reader_feed(
    reader: *mut gridlens_reader,
    bytes: *const u8,
    len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe { args.handle_mut(reader, "reader")?.0.feed(args.input(bytes, len, "bytes")?) })
}

/// Says that no more bytes will come, so that a packet that was cut short is stepped over and not waited for. Call
/// `gridlens_reader_next` again after it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_reader_finish(
    reader: *mut gridlens_reader,
    error: *mut gridlens_error,
) -> gridlens_status {
    guard(error, |args| {
        // SAFETY: the header's contract covers the pointer.
        unsafe { args.handle_mut(reader, "reader") }?.0.finish();
        Ok(())
    })
}

/// Gives the next frame's packet, or an empty buffer when the bytes fed so far hold no more. Pass `sizeof *entry` as
/// `entry_size`. Damage is no error: `entry` tells of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_reader_next(
    reader: *mut gridlens_reader,
    packet: *mut gridlens_buffer,
    entry: *mut gridlens_reader_entry,
    entry_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let packet = args.new_buffer(packet, "packet")?;
        let mut record = args.records(entry, 1, entry_size, 1, "entry")?;
        record.set(0, gridlens_reader_entry::default());
        let mut bytes = Vec::new();
        let copy = |packet: &[u8]| memory::copy(packet).map(|copy| bytes = copy);
        let Some(entry) = args.handle_mut(reader, "reader")?.0.next_entry_after(copy)? else { return Ok(()) };
        let (offset, skipped_bytes, missing_frames) = (entry.offset, entry.skipped_bytes, entry.missing_frames);
        let key_offset = entry.key_offset.map_or(-1, |offset| offset as i64);
        record.set(0, gridlens_reader_entry { offset, key_offset, skipped_bytes, missing_frames });
        packet.put(bytes)
    })
}

/// Gives the model that the archive carries, or the built-in one if it carries none. Call it once
/// `gridlens_reader_next` has given the first packet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_reader_model(
    reader: *const gridlens_reader,
    out: *mut *mut gridlens_codec,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let out = args.new_handle(out, "out")?;
        out.put(gridlens_codec(args.handle(reader, "reader")?.0.model().cloned().map_or_else(Model::builtin, Ok)?))
    })
}

/// Where the last whole packet so far ends. To go on after a power cut, read the archive to its end, cut it to this
/// length, and append the packets of a new encoder whose `first_sequence` follows the last packet's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_reader_whole_bytes(reader: *const gridlens_reader) -> u64 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(reader, 0, |reader| reader.0.whole_bytes()) }
}

/// Ends a reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_reader_free(reader: *mut gridlens_reader) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(reader) }
}
