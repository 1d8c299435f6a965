//! Flags and numbers, at odds that are learned as they pass.

use super::rans::{Reader, Writer};
use super::wide::{WideReader, WideWriter};

/// A flag's odds are whole multiples of 2⁻¹⁶.
const FLAG_BITS: u32 = 16;

/// The one difference between encoding and decoding. A long strip has a wide coder too, for its vectors of values.
pub enum Channel<'a> {
    /// Values are known, and are listed as symbols.
    Write(&'a mut Writer, Option<&'a mut WideWriter>),
    /// Values come from a stream; those passed in mean nothing.
    Read(Reader<'a>, Option<&'a mut WideReader>),
}

/// How often a flag has been clear and set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally([u32; 2]);

impl Tally {
    /// Counts are halved here, so that the odds follow the scene.
    const MEMORY: u32 = 1024;
}

/// The odds of a number's length. A difference of two 16-bit samples, with its sign, has up to 17 digits.
pub type Numbers = [Tally; 18];

impl Channel<'_> {
    pub fn is_writing(&self) -> bool {
        matches!(self, Self::Write(..))
    }

    /// Whether all that was read was a whole stream.
    pub fn ended_exactly(&self) -> bool {
        matches!(self, Self::Read(reader, wide) if reader.ended_exactly() && wide.as_ref().is_none_or(|wide| wide.ended_exactly()))
    }

    /// Codes a flag at the odds of its tally, and counts it.
    pub fn flag(&mut self, Tally(counts): &mut Tally, mut value: bool) -> bool {
        let split = ((2 * counts[0] + 1) << FLAG_BITS) / (2 * (counts[0] + counts[1]) + 2);
        let interval = |set| if set { (split, (1 << FLAG_BITS) - split) } else { (0, split) };
        match self {
            Self::Write(writer, _) => {
                let (start, width) = interval(value);
                writer.push(start, width, FLAG_BITS);
            }
            Self::Read(reader, _) => {
                value = reader.peek(FLAG_BITS) >= split;
                let (start, width) = interval(value);
                reader.advance(start, width, FLAG_BITS);
            }
        }
        counts[usize::from(value)] += 1;
        if counts[0] + counts[1] == Tally::MEMORY {
            *counts = counts.map(|count| count / 2);
        }
        value
    }

    /// Codes the low `count` bits of `value` plainly, up to 24 of them.
    pub fn bits(&mut self, value: u32, count: u32) -> u32 {
        match self {
            Self::Write(writer, _) => {
                let value = value & ((1 << count) - 1);
                if count > 0 {
                    writer.push(value, 1, count);
                }
                value
            }
            Self::Read(reader, _) => reader.bits(count),
        }
    }

    /// Codes one of `count` values that are all as likely, of which there are up to 2¹⁶.
    pub fn one_of(&mut self, count: u32, mut value: u32) -> u32 {
        const BITS: u32 = 24;
        let width = ((1 << BITS) - 1) / count;
        match self {
            Self::Write(writer, _) => writer.push(value * width, width, BITS),
            Self::Read(reader, _) => {
                value = (reader.peek(BITS) / width).min(count - 1);
                reader.advance(value * width, width, BITS);
            }
        }
        value
    }

    /// Codes a number as its length in unary, with a tally for each flag, then its digits after the leading one.
    pub fn number(&mut self, tallies: &mut [Tally], value: u32) -> u32 {
        let value_length = (value + 1).ilog2();
        for (length, tally) in (0..).zip(tallies) {
            if !self.flag(tally, length < value_length) {
                return (1 << length | self.bits(value + 1, length)) - 1;
            }
        }
        // Only a damaged stream gets here.
        0
    }

    /// Codes 0, −1, 1, −2 and so on as the numbers 0, 1, 2, 3.
    pub fn signed_number(&mut self, tallies: &mut [Tally], value: i32) -> i32 {
        let folded = self.number(tallies, (value << 1 ^ value >> 31) as u32) as i32;
        folded >> 1 ^ -(folded & 1)
    }
}
