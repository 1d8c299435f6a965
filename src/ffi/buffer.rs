//! Bytes whose size the caller cannot know beforehand.

use std::ptr;

use super::args::Args;
use super::guard::guard;
use crate::base::Result;

/// Bytes that the library allocated and the caller owns. Leave its fields as they are, and end it with
/// `gridlens_buffer_free`, never with `free`. A call that fails leaves it empty.
#[repr(C)]
pub struct gridlens_buffer {
    /// The bytes; NULL when there are none.
    pub data: *mut u8,
    /// How many there are.
    pub len: usize,
}

impl gridlens_buffer {
    const EMPTY: Self = Self { data: ptr::null_mut(), len: 0 };
}

/// Where a call leaves its bytes. It is empty until then.
pub(super) struct NewBuffer<'a>(&'a mut gridlens_buffer, &'a Args);

impl NewBuffer<'_> {
    /// Gives the bytes to the caller. Do this last: nothing may fail after it.
    pub(super) fn put(self, bytes: Vec<u8>) -> Result<()> {
        let bytes = bytes.into_boxed_slice();
        self.1.commit()?;
        if !bytes.is_empty() {
            let bytes = Box::into_raw(bytes);
            *self.0 = gridlens_buffer { data: bytes.cast(), len: bytes.len() };
        }
        Ok(())
    }
}

impl Args {
    /// A call's `gridlens_buffer`. Take it before any other argument, so that every failure leaves it empty.
    pub(super) unsafe fn new_buffer(&self, out: *mut gridlens_buffer, name: &'static str) -> Result<NewBuffer<'_>> {
        // SAFETY: the contract of `args.rs`.
        unsafe { self.value(out, gridlens_buffer::EMPTY, name) }.map(|out| NewBuffer(out, self))
    }
}

/// Frees a buffer's bytes and empties it, so freeing it again does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_buffer_free(buffer: *mut gridlens_buffer) {
    guard(ptr::null_mut(), |args| {
        // SAFETY: the header's contract covers the pointer.
        let buffer = unsafe { args.handle_mut(buffer, "buffer") }?;
        let gridlens_buffer { data, len } = std::mem::replace(buffer, gridlens_buffer::EMPTY);
        if !data.is_null() {
            // SAFETY: `NewBuffer::put` made these two from a box, and the caller left them as they were.
            drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(data, len)) });
        }
        Ok(())
    });
}
