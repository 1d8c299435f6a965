//! The system's allocator, with a reserve for the blocks that Rust cannot do without.
//!
//! A refusal marks the running call. If `base::memory` asked for the block, it turns the refusal into an error. Any other
//! block comes from the reserve, and the call ends with that error at its next use of `base::memory`, or at the guard.
//! While the system grants memory, the cost is one comparison for each call.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

use gridlens::base::memory;

use crate::reserve::Reserve;

static RESERVE: Reserve = Reserve::new();

pub struct Allocator;

// SAFETY: a block comes from the system or from the reserve, and goes back to the one that holds its address.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() { after_refusal(layout) } else { block }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        let mut block = unsafe { System.alloc_zeroed(layout) };
        if block.is_null() {
            block = after_refusal(layout);
            if !block.is_null() {
                // SAFETY: the block is ours, and this long.
                unsafe { block.write_bytes(0, layout.size()) };
            }
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if RESERVE.holds(block) {
            RESERVE.give_back(block, layout);
        } else {
            // SAFETY: the caller's contract, and the block is the system's.
            unsafe { System.dealloc(block, layout) }
        }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, new_bytes: usize) -> *mut u8 {
        // SAFETY: by the caller's contract, `old` has this layout, and the new size is valid with its alignment.
        unsafe {
            let new_layout = Layout::from_size_align_unchecked(new_bytes, layout.align());
            let new = if RESERVE.holds(old) {
                self.alloc(new_layout)
            } else {
                let new = System.realloc(old, layout, new_bytes);
                if !new.is_null() {
                    return new;
                }
                if new_bytes <= layout.size() {
                    // The system frees a block without being told its size, so one that is too long does no harm.
                    memory::note_refusal(new_bytes);
                    return old;
                }
                after_refusal(new_layout)
            };
            if !new.is_null() {
                new.copy_from_nonoverlapping(old, new_bytes.min(layout.size()));
                self.dealloc(old, layout);
            }
            new
        }
    }
}

#[cold]
fn after_refusal(layout: Layout) -> *mut u8 {
    if memory::note_refusal(layout.size()) { ptr::null_mut() } else { RESERVE.take(layout) }
}
