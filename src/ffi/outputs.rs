//! Checks the pointers that a call writes to. `args.rs` has the safety condition.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use super::args::{Args, check_records};
use crate::base::{Result, ensure};

/// Where a constructor leaves its handle. It holds NULL until then.
pub(super) struct NewHandle<'a, H>(&'a mut *mut H, &'a Args);

impl<H> NewHandle<'_, H> {
    /// Gives the handle to the caller, who ends it with its `_free`. Do this last: nothing may fail after it.
    pub(super) fn put(self, handle: H) -> Result<()> {
        let handle = Box::new(handle);
        self.1.commit()?;
        *self.0 = Box::into_raw(handle);
        Ok(())
    }
}

/// An array of result structs whose size is the caller's, so that a later release can append fields.
pub(super) struct Records<'a, T> {
    bytes: &'a mut [MaybeUninit<u8>],
    record_bytes: usize,
    record: PhantomData<T>,
}

impl<T: Copy> Records<'_, T> {
    /// Writes as much of `record` as the caller's struct holds, and zeroes any fields that this release lacks.
    #[inline]
    pub(super) fn set(&mut self, index: usize, record: T) {
        let place = &mut self.bytes[index * self.record_bytes..][..self.record_bytes];
        if place.len() == size_of::<T>() {
            // SAFETY: `place` has room for exactly one record.
            return unsafe { place.as_mut_ptr().cast::<T>().write_unaligned(record) };
        }
        let (known, later) = place.split_at_mut(self.record_bytes.min(size_of::<T>()));
        // SAFETY: `known` is no longer than `record`, and the two are distinct.
        unsafe { known.as_mut_ptr().copy_from_nonoverlapping((&raw const record).cast(), known.len()) };
        later.fill(MaybeUninit::new(0));
    }
}

#[expect(clippy::mut_from_ref, reason = "the claim refuses a second reference to the same memory")]
impl Args {
    /// The first `needed` of `len` numbers to write.
    #[inline]
    pub(super) unsafe fn output<T: Copy>(
        &self,
        pointer: *mut T,
        len: usize,
        needed: usize,
        name: &'static str,
    ) -> Result<&mut [T]> {
        if len > 0 {
            self.claim(pointer, len, true, name)?;
        }
        ensure!(len >= needed, BufferTooSmall, "{name} has room for {len} and needs {needed}");
        if needed == 0 {
            return Ok(&mut []);
        }
        // SAFETY: checked above; `len` writable elements by the header's contract.
        Ok(unsafe { slice::from_raw_parts_mut(pointer, needed) })
    }

    /// An output that the caller may decline by passing NULL with length 0.
    #[inline]
    pub(super) unsafe fn optional_output<T: Copy>(
        &self,
        pointer: *mut T,
        len: usize,
        needed: usize,
        name: &'static str,
    ) -> Result<Option<&mut [T]>> {
        // SAFETY: the same contract.
        (!pointer.is_null() || len > 0).then(|| unsafe { self.output(pointer, len, needed, name) }).transpose()
    }

    /// One value to write. It is set to `initial` at once, so that a failed call leaves that.
    #[inline]
    pub(super) unsafe fn value<T>(&self, pointer: *mut T, initial: T, name: &'static str) -> Result<&mut T> {
        self.claim(pointer, 1, true, name)?;
        // SAFETY: checked above; writable by the header's contract, and initialised before it is borrowed.
        unsafe {
            pointer.write(initial);
            Ok(&mut *pointer)
        }
    }

    /// A value that the caller may decline by passing NULL.
    #[inline]
    pub(super) unsafe fn optional_value<T>(
        &self,
        pointer: *mut T,
        initial: T,
        name: &'static str,
    ) -> Result<Option<&mut T>> {
        // SAFETY: the same contract.
        (!pointer.is_null()).then(|| unsafe { self.value(pointer, initial, name) }).transpose()
    }

    /// A constructor's `out`. Take it before any other argument, so that every failure leaves NULL there.
    pub(super) unsafe fn new_handle<H>(&self, out: *mut *mut H, name: &'static str) -> Result<NewHandle<'_, H>> {
        // SAFETY: the same contract.
        unsafe { self.value(out, ptr::null_mut(), name) }.map(|out| NewHandle(out, self))
    }

    /// The first `needed` of `len` structs to write, each `record_bytes` long.
    pub(super) unsafe fn records<T: Copy>(
        &self,
        pointer: *mut T,
        len: usize,
        record_bytes: usize,
        needed: usize,
        name: &'static str,
    ) -> Result<Records<'_, T>> {
        check_records(pointer, len, record_bytes, name)?;
        ensure!(len >= needed, BufferTooSmall, "{name} has room for {len} and needs {needed}");
        let (lent, used) = (len.saturating_mul(record_bytes), needed.saturating_mul(record_bytes));
        // SAFETY: the same contract.
        let bytes = unsafe { self.output(pointer.cast(), lent, used, name) }?;
        Ok(Records { bytes, record_bytes, record: PhantomData })
    }

    /// Writes a whole list as structs, and its length to `n`. Given NULL and a `len` of 0, it writes only the length.
    pub(super) unsafe fn list<'a, S, T: Copy + From<&'a S>>(
        &self,
        items: &'a [S],
        pointer: *mut T,
        len: usize,
        record_bytes: usize,
        n: *mut usize,
        name: &'static str,
    ) -> Result<()> {
        // SAFETY: the same contract.
        unsafe { self.value(n, items.len(), "n") }?;
        if !pointer.is_null() || len > 0 {
            // SAFETY: the same contract.
            let mut records = unsafe { self.records(pointer, len, record_bytes, items.len(), name) }?;
            items.iter().enumerate().for_each(|(index, item)| records.set(index, item.into()));
        }
        Ok(())
    }
}
