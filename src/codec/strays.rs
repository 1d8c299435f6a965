//! The list of a 16-bit frame's samples that are off its lattice, such as dead pixels and a row of telemetry.
//!
//! Places are coded as the gaps between them, in a Golomb code, or as those of the frame before. Samples are coded in the
//! cheapest of four ways. A list of random places and samples then costs hardly more than its information.

use super::entropy::{Channel, Numbers, Reader, Tally, Writer};
use super::lattice::Lattice;
use crate::base::{Result, ensure, memory};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stray {
    /// Its number in reading order.
    pub pixel: u32,
    pub sample: u16,
}

/// What a stray's sample is told by.
#[derive(Clone, Copy)]
enum Hint {
    /// Only the range of them all.
    Range,
    /// The decoded sample in its place, as when a faulty bit is set.
    Picture,
    /// The stray of the same number in the last list, as for hot pixels.
    LastList,
    /// The stray before it, as for dead pixels.
    Previous,
}

const HINTS: [Hint; 4] = [Hint::Range, Hint::Picture, Hint::LastList, Hint::Previous];

/// Lists the samples of `pixels` that are off the lattice, and gives each a value that is cheap to code. `last` gives the
/// samples of the frame before, if that was on the same lattice.
pub(super) fn take_out(
    pixels: &mut [u8],
    width: usize,
    lattice: Lattice,
    last: Option<&dyn Fn(usize) -> u16>,
) -> Result<Vec<Stray>> {
    let samples = pixels.as_chunks_mut().0;
    let first = samples.iter().map(|&bytes| u16::from_ne_bytes(bytes)).find(|&sample| lattice.holds(sample));
    let mut list = Vec::new();
    for pixel in 0..samples.len() {
        let now = |at: usize| u16::from_ne_bytes(samples[at]);
        let sample = now(pixel);
        if lattice.holds(sample) {
            continue;
        }
        let around = [
            (pixel % width > 0).then(|| pixel - 1),
            Some(pixel + 1).filter(|at| at % width > 0),
            pixel.checked_sub(width),
            Some(pixel + width).filter(|&at| at < samples.len()),
        ];
        let around = around.into_iter().flatten().filter(|&at| lattice.holds(now(at)));
        // Earlier strays have been replaced, so only the first pixel can be without a neighbour.
        let filler = likely_sample(pixel, around, &now, last).map_or(first.unwrap_or(lattice.phase), |likely| {
            let nearest = (likely + i32::from(lattice.step / 2)).clamp(lattice.phase.into(), u16::MAX.into());
            lattice.value(lattice.index(nearest as u16))
        });
        memory::push(&mut list, Stray { pixel: pixel as u32, sample })?;
        samples[pixel] = filler.to_ne_bytes();
    }
    Ok(list)
}

/// The mean of the samples `around` a pixel. Where it stood out in the last frame by more than they have changed since, it
/// still does.
fn likely_sample(
    pixel: usize,
    around: impl Iterator<Item = usize> + Clone,
    now: &dyn Fn(usize) -> u16,
    last: Option<&dyn Fn(usize) -> u16>,
) -> Option<i32> {
    let count = around.clone().count() as i32;
    let mean = |of: &dyn Fn(usize) -> i32| around.clone().map(of).sum::<i32>().checked_div(count);
    let level = mean(&|at| now(at).into())?;
    let Some(last) = last else { return Some(level) };
    let last_level = mean(&|at| last(at).into())?;
    let change = mean(&|at| (i32::from(now(at)) - level - (i32::from(last(at)) - last_level)).abs())?;
    let detail = i32::from(last(pixel)) - last_level;
    Some(if detail.abs() > change { level + detail } else { level })
}

/// What a list's writer and its reader both know.
pub(super) struct ListCoder<'a> {
    /// Of a frame that can have strays.
    pub pixels: usize,
    pub lattice: Lattice,
    pub last: &'a [Stray],
    /// The decoded sample of a pixel.
    pub picture: &'a dyn Fn(usize) -> u16,
}

impl ListCoder<'_> {
    pub fn write(&self, list: &[Stray]) -> Result<Vec<u8>> {
        let (mut writer, mut list, mut shortest) = (Writer::default(), memory::copy(list)?, None::<Vec<u8>>);
        for hint in 0..HINTS.len() as u32 {
            writer.clear();
            self.code(&mut Channel::Write(&mut writer, None), &mut list, hint)?;
            let bytes = writer.finish()?;
            shortest = shortest.filter(|shortest| shortest.len() <= bytes.len()).or(Some(bytes));
        }
        Ok(shortest.unwrap_or_default())
    }

    pub fn read(&self, bytes: &[u8]) -> Result<Vec<Stray>> {
        let (mut channel, mut list) = (Channel::Read(Reader::new(bytes), None), Vec::new());
        self.code(&mut channel, &mut list, 0)?;
        ensure!(channel.ended_exactly(), Corrupt, "the packet's list of strays does not fit its length");
        Ok(list)
    }

    fn code(&self, channel: &mut Channel, list: &mut Vec<Stray>, hint: u32) -> Result<()> {
        let count = channel.number(&mut [Tally::default(); 24], list.len() as u32) as usize;
        let may_have = if self.lattice.step > 1 { self.pixels } else { 0 };
        ensure!(count <= may_have, Corrupt, "the packet lists a sample outside its frame");
        memory::resize(list, count, Stray::default())?;
        if count > 0 {
            self.code_places(channel, list)?;
            let hint = HINTS[channel.bits(hint, HINTS.len().ilog2()) as usize];
            self.code_samples(channel, list, hint);
        }
        Ok(())
    }

    fn code_places(&self, channel: &mut Channel, list: &mut [Stray]) -> Result<()> {
        let are_the_same = list.iter().map(|stray| stray.pixel).eq(self.last.iter().map(|stray| stray.pixel));
        if list.len() == self.last.len() && channel.bits(are_the_same.into(), 1) == 1 {
            list.iter_mut().zip(self.last).for_each(|(stray, last)| stray.pixel = last.pixel);
            return Ok(());
        }
        // The low bits of a gap are as good as random, while they span under half of the mean gap.
        let low_bits = (self.pixels / list.len()).ilog2().saturating_sub(1);
        let (mut adjoins, mut goes_on, mut next) = (Tally::default(), Tally::default(), 0);
        for stray in list {
            let gap = (stray.pixel as usize).saturating_sub(next);
            if !channel.flag(&mut adjoins, gap == 0) {
                let (beyond, mut high) = (gap.saturating_sub(1), 0);
                while high << low_bits < self.pixels && channel.flag(&mut goes_on, high < beyond >> low_bits) {
                    high += 1;
                }
                next += 1 + (high << low_bits) + channel.bits(beyond as u32, low_bits) as usize;
            }
            ensure!(next < self.pixels, Corrupt, "the packet lists a sample outside its frame");
            (stray.pixel, next) = (next as u32, next + 1);
        }
        Ok(())
    }

    fn code_samples(&self, channel: &mut Channel, list: &mut [Stray], hint: Hint) {
        let (step, phase) = (i32::from(self.lattice.step), i32::from(self.lattice.phase));
        let (mut odds, mut previous, mut range) = (Numbers::default(), 0, [0; 2]);
        if let Hint::Range = hint {
            let steps = list.iter().map(|stray| u32::from(stray.sample) / step as u32);
            let (low, high) = (steps.clone().min().unwrap_or(0), steps.max().unwrap_or(0));
            range = [low, high - low].map(|part| channel.one_of(u32::from(u16::MAX) / step as u32 + 1, part));
        }
        for (index, stray) in list.iter_mut().enumerate() {
            let (own, mut near) =
                (i32::from(stray.sample), |guess: i32, own: i32| guess + channel.signed_number(&mut odds, own - guess));
            let sample = match hint {
                Hint::Previous => near(previous, own),
                Hint::LastList => near(self.last.get(index).map_or(previous, |last| last.sample.into()), own),
                Hint::Picture | Hint::Range => {
                    let steps = match hint {
                        Hint::Picture => near(i32::from((self.picture)(stray.pixel as usize)) / step, own / step),
                        _ => {
                            (range[0] + channel.one_of(range[1] + 1, ((own / step) as u32).saturating_sub(range[0])))
                                as i32
                        }
                    };
                    // What is left over is never the lattice's own.
                    let rest = channel.one_of(step as u32 - 1, (own - phase - 1).rem_euclid(step) as u32) as i32;
                    steps.saturating_mul(step).saturating_add((rest + phase + 1) % step)
                }
            };
            stray.sample = sample.clamp(0, u16::MAX.into()) as u16;
            previous = stray.sample.into();
        }
    }
}
