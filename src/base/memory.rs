//! Allocations whose size comes from input: when the system refuses one, the call fails and the process lives.
//!
//! Rust's own collections abort the process when memory is refused, so everything that grows with the input is
//! allocated here. For the remaining small blocks, the C libraries keep a fixed reserve, and mark any thread that had
//! to use it. On a marked thread, every function here that allocates fails. The call therefore ends before the reserve
//! runs out. `docs/architecture.md` has the rules for new code.

use std::cell::Cell;
use std::collections::{HashMap, HashSet, TryReserveError, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::mem::needs_drop;

use super::error::{Error, Result};

thread_local! {
    /// Set while this module asks the allocator for a block that it can do without.
    static CAN_FAIL: Cell<bool> = const { Cell::new(false) };
    /// The size of a block that was refused to the call on this thread, or 0. Only the C libraries' allocator sets it.
    static REFUSED_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// A collection in which [`reserve`] can make room.
pub trait Collection {
    /// What it holds.
    type Item;
    /// How many more items fit without allocating.
    fn room(&self) -> usize;
    /// Its own `try_reserve`.
    fn try_grow(&mut self, more: usize) -> Result<(), TryReserveError>;
}

macro_rules! collection {
    ([$($generics:tt)*] $collection:ty, $item:ty) => {
        impl<$($generics)*> Collection for $collection {
            type Item = $item;

            fn room(&self) -> usize {
                self.capacity() - self.len()
            }

            fn try_grow(&mut self, more: usize) -> Result<(), TryReserveError> {
                self.try_reserve(more)
            }
        }
    };
}

collection!([T] Vec<T>, T);
collection!([T] VecDeque<T>, T);
collection!([] String, u8);
collection!([K: Eq + Hash, V, S: BuildHasher] HashMap<K, V, S>, (K, V));
collection!([K: Eq + Hash, S: BuildHasher] HashSet<K, S>, K);

/// Makes room for `more` items, growing as `Vec::reserve` does.
#[inline]
pub fn reserve<C: Collection>(items: &mut C, more: usize) -> Result<()> {
    if items.room() >= more { Ok(()) } else { grow(items, more) }
}

#[cold]
#[inline(never)]
fn grow<C: Collection>(items: &mut C, more: usize) -> Result<()> {
    ask(more, size_of::<C::Item>(), &mut || items.try_grow(more))
}

/// Makes room for `len` items in all, in a buffer that a kernel then clears and fills without a check.
pub fn reserve_up_to<T>(items: &mut Vec<T>, len: usize) -> Result<()> {
    reserve(items, len.saturating_sub(items.len()))
}

/// Makes room for `more` items and no others, where doubling would waste too much.
#[inline]
pub fn reserve_exact<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    ask(more, size_of::<T>(), &mut || items.try_reserve_exact(more))
}

/// An empty vector with room for `len` items.
#[inline(never)]
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    if len > items.capacity() {
        reserve_exact(&mut items, len)?;
    }
    Ok(items)
}

/// `len` copies of `value`. Pass a product as `a.saturating_mul(b)`: one that overflows is then refused too.
#[inline(never)]
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut items = with_capacity(len)?;
    resize(&mut items, len, value)?;
    Ok(items)
}

/// Sets the length as `Vec::resize` does, for a buffer that is used again and again.
#[inline(never)]
pub fn resize<T: Clone>(items: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    let more = len.saturating_sub(items.len());
    reserve(items, more)?;
    if needs_drop::<T>() && more > 0 {
        return extend(items, std::iter::repeat_n(value, more));
    }
    items.resize(len, value);
    Ok(())
}

/// Adds an item. If it may own memory, this also fails once that memory has come from the reserve.
#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    if needs_drop::<T>() {
        check()?;
    }
    reserve(items, 1)?;
    items.push(item);
    Ok(())
}

/// Adds an iterator's items, with room for the most that it says it may yield.
pub fn extend<T>(items: &mut Vec<T>, source: impl IntoIterator<Item = T>) -> Result<()> {
    let mut source = source.into_iter();
    let (least, most) = source.size_hint();
    reserve(items, most.unwrap_or(least))?;
    if most.is_none() || needs_drop::<T>() {
        return source.try_for_each(|item| push(items, item));
    }
    items.extend(source);
    Ok(())
}

/// Collects an iterator, with room for the most that it says it may yield.
pub fn collect<T>(source: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let source = source.into_iter();
    let (least, most) = source.size_hint();
    let mut items = with_capacity(most.unwrap_or(least))?;
    extend(&mut items, source)?;
    Ok(items)
}

/// As [`collect`], for items that may fail. It stops at the first that does.
pub fn try_collect<T>(source: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut source = source.into_iter();
    let mut items = with_capacity(source.size_hint().0)?;
    source.try_for_each(|item| push(&mut items, item?))?;
    Ok(items)
}

/// A copy of a slice.
#[inline(never)]
pub fn copy<T: Copy>(source: &[T]) -> Result<Vec<T>> {
    let mut items = with_capacity(source.len())?;
    items.extend_from_slice(source);
    Ok(items)
}

/// A copy of some texts, joined end to end, with no room to spare.
pub fn text(parts: &[&str]) -> Result<String> {
    let (mut text, len) = (String::new(), parts.iter().map(|part| part.len()).sum());
    ask(len, 1, &mut || text.try_reserve_exact(len))?;
    text.extend(parts.iter().copied());
    Ok(text)
}

/// Fails if this call has had to use the reserve. A loop that piles up small blocks by itself calls this each turn.
#[inline]
pub fn check() -> Result<()> {
    match REFUSED_BYTES.get() {
        0 => Ok(()),
        bytes => Err(Error::out_of_memory(bytes)),
    }
}

/// Ends a call of the C ABI: as [`check`], and the thread's next call starts unmarked.
#[inline]
pub(crate) fn end_call() -> Result<()> {
    check().inspect_err(|_| REFUSED_BYTES.set(0))
}

/// For the C libraries' allocator, when the system has refused a block: marks the running call, and says whether that
/// call can do without the block.
#[doc(hidden)]
pub fn note_refusal(bytes: usize) -> bool {
    REFUSED_BYTES.set(bytes);
    CAN_FAIL.get()
}

#[inline(never)]
fn ask(len: usize, item_bytes: usize, attempt: &mut dyn FnMut() -> Result<(), TryReserveError>) -> Result<()> {
    check()?;
    CAN_FAIL.set(true);
    let outcome = attempt();
    CAN_FAIL.set(false);
    outcome.map_err(|_| Error::out_of_memory(len.saturating_mul(item_bytes)))
}
