//! What becomes of the values that a walk over a tile meets.

use super::predictor::INPUTS;
use super::rans::{PROBABILITY_BITS, Reader, Symbol};

/// The one difference between encoding, decoding and gathering examples.
pub enum Channel<'a> {
    /// Values are known, and are listed as symbols.
    Write(&'a mut Vec<Symbol>),
    /// Values come from a stream; those passed in mean nothing.
    Read(Reader<'a>),
    /// Values are known, and each sample for which `wanted` says so is kept for the trainer.
    Observe { wanted: &'a mut dyn FnMut() -> bool, examples: &'a mut Vec<Example> },
}

/// One sample as the network met it.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// In Q8.
    pub inputs: [i16; INPUTS],
    /// The unit of the network's outputs.
    pub scale: f32,
    /// What the network corrects, above the lowest sample allowed.
    pub guess: f32,
    pub sample: u16,
    pub peak: u16,
    pub max_error: u16,
}

/// How often a flag has been clear and set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally([u32; 2]);

impl Tally {
    /// Counts are halved here, so that the odds follow the scene.
    const MEMORY: u32 = 1024;
}

impl Channel<'_> {
    /// Codes a flag at the odds of its tally, and counts it.
    pub fn flag(&mut self, Tally(counts): &mut Tally, value: bool) -> bool {
        self.flag_with_bits(counts, value, |_| (0, 0)).0
    }

    /// Codes a number as its length in unary, a tally for each flag, then its digits after the leading one.
    pub fn number(&mut self, tallies: &mut [Tally], value: u32) -> u32 {
        let value_length = (value + 1).ilog2();
        for (length, Tally(counts)) in (0..).zip(tallies) {
            let digits = |longer| if longer { (0, 0) } else { ((value + 1) & ((1 << length) - 1), length) };
            if let (false, digits) = self.flag_with_bits(counts, length < value_length, digits) {
                return (1 << length | digits) - 1;
            }
        }
        // Only a damaged stream gets here.
        0
    }

    /// Codes a flag, then the plain bits (value, count) that `bits` names for it.
    fn flag_with_bits(&mut self, counts: &mut [u32; 2], value: bool, bits: impl Fn(bool) -> (u32, u32)) -> (bool, u32) {
        let split = (((2 * counts[0] + 1) << PROBABILITY_BITS) / (2 * (counts[0] + counts[1]) + 2)) as u16;
        let interval = |set| if set { (split, split.wrapping_neg()) } else { (0, split) };
        let value = if let Self::Read(reader) = self { reader.peek() >= split } else { value };
        let ((start, width), (mut plain, count)) = (interval(value), bits(value));
        match self {
            Self::Write(symbols) => symbols.push(Symbol::new(start, width, plain, count)),
            Self::Read(reader) => {
                reader.advance(start, width);
                plain = reader.bits(count);
            }
            Self::Observe { .. } => {}
        }
        counts[usize::from(value)] += 1;
        if counts[0] + counts[1] == Tally::MEMORY {
            *counts = counts.map(|count| count / 2);
        }
        (value, plain)
    }
}
