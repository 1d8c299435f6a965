//! Numbers for each tag, laid out for vectors.

use fearless_simd::{f32x8, f32x16, prelude::*};

use crate::base::{Result, ensure, memory};

/// The tags that one vector holds.
pub const LANES: usize = 8;
/// No deviation or residual is taken for larger than this, so no product of them overflows.
const LARGEST_DEVIATION: f32 = 1e4;

/// The length of a row of `tags` with its padding.
pub fn padded(tags: usize) -> usize {
    tags.next_multiple_of(LANES)
}

/// A deviation or residual within its bounds. NaN, which only a damaged model could give, becomes a number too.
#[inline(always)]
pub fn bounded(value: f32) -> f32 {
    let below = if value < LARGEST_DEVIATION { value } else { LARGEST_DEVIATION };
    if below > -LARGEST_DEVIATION { below } else { -LARGEST_DEVIATION }
}

/// The same for a group of tags.
#[inline(always)]
pub fn bounded_group<S: Simd>(values: f32x8<S>) -> f32x8<S> {
    values
        .simd_lt(LARGEST_DEVIATION)
        .select(values, f32x8::splat(values.simd, LARGEST_DEVIATION))
        .max(-LARGEST_DEVIATION)
}

/// A padded row, or several, as groups of tags.
#[inline(always)]
pub fn groups<T>(row: &[T]) -> &[[T; LANES]] {
    row.as_chunks().0
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, group: &[f32; LANES]) -> f32x8<S> {
    f32x8::load_array_ref(simd, group)
}

/// A vector of one group of tags, or of two.
pub trait Groups<S: Simd>: SimdFloat<S, Element = f32> {
    const COUNT: usize = Self::LEN / LANES;

    fn join<'a>(simd: S, group: impl Fn(usize) -> &'a [f32; LANES]) -> Self;
    fn group(self, index: usize) -> f32x8<S>;
}

impl<S: Simd> Groups<S> for f32x8<S> {
    #[inline(always)]
    fn join<'a>(simd: S, group: impl Fn(usize) -> &'a [f32; LANES]) -> Self {
        load(simd, group(0))
    }

    #[inline(always)]
    fn group(self, _: usize) -> Self {
        self
    }
}

impl<S: Simd> Groups<S> for f32x16<S> {
    #[inline(always)]
    fn join<'a>(simd: S, group: impl Fn(usize) -> &'a [f32; LANES]) -> Self {
        load(simd, group(0)).combine(load(simd, group(1)))
    }

    #[inline(always)]
    fn group(self, index: usize) -> f32x8<S> {
        let (low, high) = self.split();
        if index == 0 { low } else { high }
    }
}

/// The sum of the products of two padded rows.
#[inline(always)]
pub fn dot(one: &[f32], other: &[f32]) -> f32 {
    let mut sums = [0.0; LANES];
    for (one, other) in one.as_chunks::<LANES>().0.iter().zip(other.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += one[lane] * other[lane];
        }
    }
    sums.iter().sum()
}

/// The first of the tags with the largest value.
pub fn largest(values: impl Iterator<Item = (usize, f32)>) -> Option<(usize, f32)> {
    values.reduce(|best, next| if next.1 > best.1 { next } else { best })
}

/// Refuses stored numbers unless there are `count` of them, all from `least` to `most`.
pub fn check_numbers(numbers: &[f32], count: usize, least: f32, most: f32, what: &str) -> Result<()> {
    let is_sound = numbers.len() == count && numbers.iter().all(|number| (least..=most).contains(number));
    ensure!(is_sound, Corrupt, "the {what} are damaged");
    Ok(())
}

/// `N` numbers for each tag. Those of eight tags lie together, so that a kernel takes a group at a time.
#[derive(Debug)]
pub struct PerTag<const N: usize> {
    pub groups: Vec<[[f32; LANES]; N]>,
    tags: usize,
}

impl<const N: usize> PerTag<N> {
    pub fn zeros(tags: usize) -> Result<Self> {
        Ok(Self { groups: memory::filled([[0.0; LANES]; N], tags.div_ceil(LANES))?, tags })
    }

    pub fn from_fn(tags: usize, mut of_tag: impl FnMut(usize) -> [f32; N]) -> Result<Self> {
        let mut numbers = Self::zeros(tags)?;
        (0..tags).for_each(|tag| numbers.set(tag, of_tag(tag)));
        Ok(numbers)
    }

    #[inline]
    pub fn get(&self, tag: usize) -> [f32; N] {
        std::array::from_fn(|kind| self.value(tag, kind))
    }

    #[inline]
    pub fn value(&self, tag: usize, kind: usize) -> f32 {
        self.groups[tag / LANES][kind][tag % LANES]
    }

    #[inline]
    pub fn at(&mut self, tag: usize, kind: usize) -> &mut f32 {
        &mut self.groups[tag / LANES][kind][tag % LANES]
    }

    #[inline]
    pub fn set(&mut self, tag: usize, numbers: [f32; N]) {
        (0..N).for_each(|kind| *self.at(tag, kind) = numbers[kind]);
    }

    pub fn clear(&mut self) {
        self.groups.fill([[0.0; LANES]; N]);
    }

    /// The numbers of one tag after another.
    pub fn to_stored(&self) -> Result<Vec<f32>> {
        memory::collect((0..self.tags).flat_map(|tag| self.get(tag)))
    }

    pub fn from_stored(stored: &[f32], tags: usize, least: f32, most: f32, what: &str) -> Result<Self> {
        check_numbers(stored, tags * N, least, most, what)?;
        Self::from_fn(tags, |tag| stored.as_chunks().0[tag])
    }
}
