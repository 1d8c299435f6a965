//! Sums and products of rows, from which covariances follow. Those of several stretches of rows add up.

use fearless_simd::Level;

use super::lanes::padded;
use crate::base::{Result, memory};
use crate::learn::nn::add_transposed_product;

/// The moments of `PARTS` rows of tags that are taken side by side, such as a row and the two before it.
#[derive(Debug)]
pub struct Moments<const PARTS: usize> {
    width: usize,
    rows: usize,
    sums: Vec<f64>,
    /// A matrix for each pair of parts, the first not after the second.
    products: Vec<f64>,
    /// The products of one call are summed in single precision.
    latest: Vec<f32>,
}

impl<const PARTS: usize> Moments<PARTS> {
    pub fn new(tags: usize) -> Result<Self> {
        let width = padded(tags);
        Ok(Self {
            width,
            rows: 0,
            sums: memory::filled(0.0, PARTS * width)?,
            products: memory::filled(0.0, pair(0, PARTS) * width * width)?,
            latest: memory::filled(0.0, width * width)?,
        })
    }

    /// The moments of several stretches together.
    pub fn total<'a>(tags: usize, stretches: impl Iterator<Item = &'a Self>) -> Result<Self> {
        let mut total = Self::new(tags)?;
        for stretch in stretches {
            total.rows += stretch.rows;
            total.sums.iter_mut().zip(&stretch.sums).for_each(|(total, sum)| *total += sum);
            total.products.iter_mut().zip(&stretch.products).for_each(|(total, product)| *total += product);
        }
        Ok(total)
    }

    /// Adds up to a few hundred padded rows of each part.
    pub fn add(&mut self, parts: [&[f32]; PARTS]) {
        let width = self.width;
        if parts[0].is_empty() {
            return;
        }
        self.rows += parts[0].len() / width;
        for (second, sums) in self.sums.chunks_exact_mut(width).enumerate() {
            for row in parts[second].chunks_exact(width) {
                sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
            }
            for first in 0..=second {
                self.latest.fill(0.0);
                add_transposed_product(Level::new(), parts[first], parts[second], width, &mut self.latest);
                let products = &mut self.products[pair(first, second) * width * width..];
                products.iter_mut().zip(&self.latest).for_each(|(sum, &product)| *sum += f64::from(product));
            }
        }
    }

    /// The mean of a tag in the first part.
    pub fn mean(&self, tag: usize) -> f64 {
        self.sums[tag] / self.rows.max(1) as f64
    }

    /// The means of the first part, as a padded row.
    pub fn means(&self) -> Result<Vec<f32>> {
        memory::collect((0..self.width).map(|tag| self.mean(tag) as f32))
    }

    /// The covariance of two tags, each given with its part. All parts are measured from the means of the first.
    pub fn covariance(&self, one: (usize, usize), other: (usize, usize)) -> f64 {
        let ((first, a), (second, b)) = (one.min(other), one.max(other));
        let product = self.products[(pair(first, second) * self.width + a) * self.width + b];
        let (sum_a, sum_b) = (self.sums[first * self.width + a], self.sums[second * self.width + b]);
        let (mean_a, mean_b) = (self.mean(a), self.mean(b));
        let rows = self.rows as f64;
        (product - mean_a * sum_b - mean_b * sum_a + rows * mean_a * mean_b) / (rows - 1.0).max(1.0)
    }
}

/// The place of a pair of parts among all pairs.
fn pair(first: usize, second: usize) -> usize {
    second * (second + 1) / 2 + first
}
