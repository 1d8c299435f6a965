//! What a strip keeps from one frame to the next.
//!
//! Coding reads the past of every strip, and writes the future of one. So strips can be coded side by side and still
//! follow motion across their edges, and an encoder can code a frame again in another way.

use fearless_simd::prelude::*;

use super::learner::Learner;
use super::motion::Motion;
use super::outliers::Outliers;
use super::plane::{Kept, Plane, gather};
use super::polish::PolishOdds;
use super::preset::LAYERS;
use super::resample::{EIGHTHS, Offset, TAP_REACH, shift_by_fraction};
use super::transform::TransformPast;
use crate::codec::blocks::ModeCoder;
use crate::codec::entropy::{Numbers, Tally};

/// A strip after a frame. It is empty until the strip is first coded.
#[derive(Debug, Default)]
pub struct Past {
    /// As decoded, channel by channel.
    pub samples: Vec<u16>,
    /// The length of the strip in its packet.
    pub bytes: usize,
    pub modes: ModeCoder,
    /// How far the camera moved since the frame before.
    pub shift: Offset,
    /// The part of a pixel that the background has yet to be moved by. While the camera shakes it is moved only by whole
    /// pixels, as each move by less would blur it more.
    pub background_lag: Offset,
    pub motion: Motion,
    pub odds: Odds,
    /// What the encoder's search for that shift has lately been left with.
    pub usual_mismatch: Option<f32>,
    pub channels: [ChannelPast; 3],
}

/// The odds of the choices that a strip's stream states.
#[derive(Clone, Copy, Debug, Default)]
pub struct Odds {
    pub shifts: Numbers,
    pub has_modes: Tally,
    pub has_transform: Tally,
    pub is_exact: Tally,
    pub lists_outliers: Tally,
    pub outliers: Outliers,
    pub polish: PolishOdds,
}

/// One channel, row by row. Red and blue are less green's estimate.
#[derive(Debug, Default)]
pub struct ChannelPast {
    /// The best estimate of the frame, which is not rounded.
    pub estimate: Vec<f32>,
    /// The running mean of the estimates.
    pub background: Vec<f32>,
    /// The estimate less its prediction, and the running mean of that size. Empty if the frame had no pixel layer.
    pub residual: Vec<u16>,
    pub activity: Vec<u16>,
    pub transform: TransformPast,
    pub learners: [Learner; LAYERS],
}

/// A picture of the past: the last frame's estimate, that of the one before, or their running mean.
#[derive(Clone, Copy)]
pub enum Part {
    Last,
    Older,
    Background,
}

/// The whole frame's past, as one strip sees it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub strips: &'a [Past],
    /// For each strip and channel, the estimate of the frame before the last.
    pub older: &'a [[Vec<f32>; 3]],
    pub width: usize,
    pub height: usize,
    /// The rows of every strip but the last.
    pub strip_rows: usize,
    /// The strip's own number.
    pub own: usize,
}

impl<'a> View<'a> {
    /// Fills `plane` and `margin` cells around it with one channel of a picture that is moved by `shift`.
    #[inline(always)]
    pub fn fetch<S: Simd>(
        &self,
        simd: S,
        part: Part,
        channel: usize,
        shift: Offset,
        [plane, spare]: [&mut Plane; 2],
        margin: usize,
    ) {
        let cells = |strip: usize| match part {
            Part::Last => &self.strips[strip].channels[channel].estimate[..],
            Part::Older => &self.older[strip][channel],
            Part::Background => &self.strips[strip].channels[channel].background,
        };
        self.fetch_whole(simd, &cells, shift, plane, if shift.is_whole() { margin } else { margin + TAP_REACH });
        shift_by_fraction(simd, plane, spare, shift, margin);
    }

    /// The same for the residual and its mean size, by the nearest whole pixels, which is enough for a context.
    #[inline(always)]
    pub fn fetch_residuals<S: Simd>(
        &self,
        simd: S,
        channel: usize,
        shift: Offset,
        [residual, activity]: [&mut Plane; 2],
        margin: usize,
    ) {
        let (shift, own) = (shift.plus(EIGHTHS / 2, EIGHTHS / 2), |strip: usize| &self.strips[strip].channels[channel]);
        self.fetch_whole(simd, &|strip| &own(strip).residual[..], shift, residual, margin);
        self.fetch_whole(simd, &|strip| &own(strip).activity[..], shift, activity, margin);
    }

    #[inline(always)]
    fn fetch_whole<S: Simd, T: Kept + 'a>(
        &self,
        simd: S,
        cells: &dyn Fn(usize) -> &'a [T],
        shift: Offset,
        plane: &mut Plane,
        margin: usize,
    ) {
        let (right, down) = shift.pixels();
        let row = |y: isize| {
            let y = (self.own * self.strip_rows).saturating_add_signed(y + down).min(self.height - 1);
            let start = y % self.strip_rows * self.width;
            cells(y / self.strip_rows).get(start..start + self.width).unwrap_or_default()
        };
        gather(simd, &row, right, plane, margin);
    }
}
