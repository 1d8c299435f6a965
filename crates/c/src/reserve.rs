//! A fixed stretch of memory that lends blocks while the system refuses them.
//!
//! One bit marks each grain that is lent. A block is a power of two long and lies at a multiple of its length, so it is
//! part of one word of bits, or a run of whole words. The lowest free place is taken, by a search from the start.
//! There is no lock, so a child of `fork` never finds one held.

use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// A refused call takes tens of KiB before it ends, so hundreds of threads can be refused at once. The system gives these
/// pages no memory until they are touched. `tests/abi/memory` knows this size.
const BYTES: usize = 8 << 20;
/// The smallest block.
const GRAIN_BYTES: usize = 64;
const WORD_BYTES: usize = GRAIN_BYTES * u64::BITS as usize;

#[repr(C, align(4096))]
pub struct Reserve {
    bytes: UnsafeCell<[u8; BYTES]>,
    lent: [AtomicU64; BYTES / WORD_BYTES],
}

// SAFETY: only the thread that has set a grain's bit uses that grain.
unsafe impl Sync for Reserve {}

impl Reserve {
    pub const fn new() -> Self {
        Self { bytes: UnsafeCell::new([0; BYTES]), lent: [const { AtomicU64::new(0) }; BYTES / WORD_BYTES] }
    }

    #[inline]
    pub fn holds(&self, block: *mut u8) -> bool {
        self.offset(block) < BYTES
    }

    /// A block, or NULL if there is no room for it.
    pub fn take(&self, layout: Layout) -> *mut u8 {
        if layout.size() > BYTES || layout.align() > align_of::<Self>() {
            return ptr::null_mut();
        }
        let len = rounded(layout);
        let free = (0..BYTES).step_by(len).find(|&offset| self.claim(offset, len));
        free.map_or(ptr::null_mut(), |offset| self.bytes.get().cast::<u8>().wrapping_add(offset))
    }

    /// Ends the loan of a block that [`Reserve::take`] gave for this layout.
    pub fn give_back(&self, block: *mut u8, layout: Layout) {
        let (words, mask) = self.bits(self.offset(block), rounded(layout));
        clear(words, mask);
    }

    fn claim(&self, offset: usize, len: usize) -> bool {
        let (words, mask) = self.bits(offset, len);
        let set_if_clear = |bits| (bits & mask == 0).then_some(bits | mask);
        let claimed = words.iter().take_while(|word| word.fetch_update(Acquire, Relaxed, set_if_clear).is_ok()).count();
        if claimed < words.len() {
            clear(&words[..claimed], mask);
        }
        claimed == words.len()
    }

    /// The words that mark a block, and its bits in each of them.
    fn bits(&self, offset: usize, len: usize) -> (&[AtomicU64], u64) {
        let ones = u64::MAX >> ((WORD_BYTES - len.min(WORD_BYTES)) / GRAIN_BYTES);
        (&self.lent[offset / WORD_BYTES..][..len.div_ceil(WORD_BYTES)], ones << (offset % WORD_BYTES / GRAIN_BYTES))
    }

    #[inline]
    fn offset(&self, block: *mut u8) -> usize {
        block.addr().wrapping_sub(self.bytes.get().addr())
    }
}

fn rounded(layout: Layout) -> usize {
    layout.size().max(layout.align()).max(GRAIN_BYTES).next_power_of_two()
}

fn clear(words: &[AtomicU64], mask: u64) {
    for word in words {
        word.fetch_and(!mask, Release);
    }
}

#[cfg(test)]
mod tests {
    use gridlens::base::Rng;

    use super::*;

    #[test]
    fn threads_get_aligned_blocks_of_their_own_and_the_whole_comes_back() {
        static RESERVE: Reserve = Reserve::new();
        let borrow_at_random = |mark: u8| {
            let (mut rng, mut held) = (Rng::new(mark.into()), Vec::new());
            for turn in (0..4000).rev() {
                let longest = 1 << rng.below(16);
                let layout = Layout::from_size_align(1 + rng.below(longest), 1 << rng.below(13)).unwrap();
                let block = RESERVE.take(layout);
                assert!(RESERVE.holds(block) && block.addr().is_multiple_of(layout.align()));
                // SAFETY: the block is lent to this thread.
                unsafe { block.write_bytes(mark, layout.size()) };
                held.push((block, layout));
                while held.len() > turn.min(20) {
                    let (block, layout) = held.swap_remove(rng.below(held.len()));
                    // SAFETY: as above.
                    assert!(unsafe { std::slice::from_raw_parts(block, layout.size()) }.iter().all(|&at| at == mark));
                    RESERVE.give_back(block, layout);
                }
            }
        };
        std::thread::scope(|scope| (1..=4).for_each(|mark| _ = scope.spawn(move || borrow_at_random(mark))));

        assert!(RESERVE.take(Layout::new::<[u8; BYTES + 1]>()).is_null());
        assert!(!RESERVE.take(Layout::new::<[u8; BYTES]>()).is_null());
        assert!(RESERVE.take(Layout::new::<u8>()).is_null());
    }
}
