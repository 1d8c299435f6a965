//! Numbers that start at a line of the cache, so that no vector of a padded row straddles two lines.

use std::ops::{Deref, DerefMut, Range};

use crate::base::{Result, memory};

const LINE_BYTES: usize = 64;

#[derive(Debug)]
pub struct Aligned<T> {
    numbers: Vec<T>,
    own: Range<usize>,
}

impl<T: Clone + Default> Aligned<T> {
    pub fn zeros(len: usize) -> Result<Self> {
        let numbers = memory::filled(T::default(), len + LINE_BYTES / size_of::<T>())?;
        let start = numbers.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
        Ok(Self { numbers, own: start..start + len })
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.numbers[self.own.clone()]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.numbers[self.own.clone()]
    }
}
