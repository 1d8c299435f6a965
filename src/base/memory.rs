//! Allocations whose size comes from input: when the system refuses one, the call fails and the process lives.

use super::error::{Error, ErrorKind, Result};

/// Makes room for `more` items, growing as `Vec::reserve` does.
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| refused::<T>(more))
}

/// An empty vector with room for `len` items.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| refused::<T>(len))?;
    Ok(items)
}

/// `len` copies of `value`. Pass a product as `a.saturating_mul(b)`: one that overflows is then refused too.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut items = with_capacity(len)?;
    items.resize(len, value);
    Ok(items)
}

/// Sets the length as `Vec::resize` does, for a buffer that is used again and again.
pub fn resize<T: Clone>(items: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    reserve(items, len.saturating_sub(items.len()))?;
    items.resize(len, value);
    Ok(())
}

/// Collects an iterator, with room for the most that it says it may yield.
pub fn collect<T>(source: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let source = source.into_iter();
    let (least, most) = source.size_hint();
    let mut items = with_capacity(most.unwrap_or(least))?;
    items.extend(source);
    Ok(items)
}

fn refused<T>(len: usize) -> Error {
    let megabytes = (len as u64).saturating_mul(size_of::<T>() as u64).div_ceil(1_000_000);
    Error::new(ErrorKind::OutOfMemory, format!("the system refused {megabytes} MB of memory"))
}
