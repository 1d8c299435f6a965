//! Moving values about in a batch of images, forwards and backwards.
//!
//! A convolution is a matrix product once each position's 3×3 neighbourhood is unfolded into a row.

use super::architecture::{Shape, TAPS};

/// Calls `visit(index in the patches, index in the images)` for each tap that lies inside its image.
fn each_tap(shape: Shape, images: usize, mut visit: impl FnMut(usize, usize)) {
    let Shape { height, width, channels } = shape;
    for position in 0..images * shape.positions() {
        let (y, x) = (position / width % height, position % width);
        for tap in 0..TAPS {
            let (dy, dx) = (tap / 3, tap % 3);
            if (1..=height).contains(&(y + dy)) && (1..=width).contains(&(x + dx)) {
                let neighbour = position + dy * width + dx - width - 1;
                visit((position * TAPS + tap) * channels, neighbour * channels);
            }
        }
    }
}

/// Writes each position's neighbourhood as one row of `patches`.
pub(super) fn unfold(shape: Shape, images: &[f32], patches: &mut [f32]) {
    patches.fill(0.0);
    each_tap(shape, images.len() / shape.values(), |patch, image| {
        patches[patch..][..shape.channels].copy_from_slice(&images[image..][..shape.channels]);
    });
}

/// The adjoint of [`unfold`]: adds each entry of `patches` to the place that it came from.
pub(super) fn fold(shape: Shape, patches: &[f32], images: &mut [f32]) {
    each_tap(shape, images.len() / shape.values(), |patch, image| {
        for (sum, value) in images[image..][..shape.channels].iter_mut().zip(&patches[patch..]) {
            *sum += value;
        }
    });
}

/// Where the four positions start that pooled position number `pooled` is taken from.
fn window(shape: Shape, pooled: usize) -> [usize; 4] {
    let (height, width) = (shape.height / 2, shape.width / 2);
    let (image, y, x) = (pooled / (height * width), pooled / width % height, pooled % width);
    let corner = image * shape.positions() + 2 * y * shape.width + 2 * x;
    [0, 1, shape.width, shape.width + 1].map(|offset| (corner + offset) * shape.channels)
}

/// Writes the largest value of each 2×2 window.
pub(super) fn pool(shape: Shape, images: &[f32], pooled: &mut [f32]) {
    pooled.fill(f32::NEG_INFINITY);
    for (position, largest) in pooled.chunks_exact_mut(shape.channels).enumerate() {
        for start in window(shape, position) {
            for (largest, &value) in largest.iter_mut().zip(&images[start..]) {
                *largest = if value > *largest { value } else { *largest };
            }
        }
    }
}

/// Hands each pooled value's gradient to the first input of its window that had that value.
pub(super) fn unpool(shape: Shape, images: &[f32], pooled: &[f32], gradient: &mut [f32], out: &mut [f32]) {
    let rows = pooled.chunks_exact(shape.channels).zip(gradient.chunks_exact_mut(shape.channels));
    for (position, (largest, gradient)) in rows.enumerate() {
        for start in window(shape, position) {
            let inputs = images[start..].iter().zip(&mut out[start..]);
            for ((value, out), (largest, left)) in inputs.zip(largest.iter().zip(&mut *gradient)) {
                (*out, *left) = if value == largest { (*left, 0.0) } else { (0.0, *left) };
            }
        }
    }
}
