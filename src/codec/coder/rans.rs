//! Range asymmetric numeral systems, with a 64-bit state, 16-bit probabilities and 32-bit words.
//!
//! The coder is a stack, so the encoder lists its symbols and then codes them backwards. Its state starts at zero
//! and is stored in as few bytes as it needs, so a stream costs under two bytes more than its information.

use crate::base::{Result, memory};

/// Probabilities are whole multiples of 2⁻¹⁶.
pub const PROBABILITY_BITS: u32 = 16;
const WORD_BITS: u32 = 32;

/// An interval of probability, followed by up to 31 plain bits.
#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    start: u16,
    width: u16,
    /// The plain bits, under a leading one that says how many they are.
    marked_bits: u32,
}

impl Symbol {
    #[inline(always)]
    pub fn new(start: u16, width: u16, bits: u32, bit_count: u32) -> Self {
        Self { start, width, marked_bits: 1 << bit_count | bits }
    }
}

/// The stream that a [`Reader`] reads these symbols from, in order.
pub fn write(symbols: &[Symbol]) -> Result<Vec<u8>> {
    // A symbol is under two words, so these never grow.
    let (mut state, mut words) = (0u64, memory::with_capacity(2 * symbols.len())?);
    let mut spill = |state: &mut u64| {
        words.push(*state as u32);
        *state >>= WORD_BITS;
    };
    for symbol in symbols.iter().rev() {
        let bit_count = symbol.marked_bits.ilog2();
        if state.leading_zeros() < bit_count {
            spill(&mut state);
        }
        state = state << bit_count | u64::from(symbol.marked_bits ^ 1 << bit_count);
        let width = u64::from(symbol.width);
        if state >> (u64::BITS - PROBABILITY_BITS) >= width {
            spill(&mut state);
        }
        state = ((state / width) << PROBABILITY_BITS) + state % width + u64::from(symbol.start);
    }
    let head = &state.to_le_bytes()[..8 - state.leading_zeros() as usize / 8];
    let mut bytes = memory::with_capacity(head.len() + 4 * words.len())?;
    bytes.extend(head);
    bytes.extend(words.iter().rev().flat_map(|word| word.to_le_bytes()));
    Ok(bytes)
}

/// Reads any bytes without failing; [`Reader::ended_exactly`] tells whether they were a stream.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    state: u64,
    words: &'a [[u8; 4]],
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        // Once a word has been spilled the state has 5 to 8 bytes, so the stream's length tells how many.
        let (head, words) = bytes.split_at(if bytes.len() <= 8 { bytes.len() } else { 5 + (bytes.len() - 5) % 4 });
        let state = head.iter().rev().fold(0, |state, &byte| state << 8 | u64::from(byte));
        Self { state, words: words.as_chunks().0 }
    }

    /// A point in the next symbol's interval.
    #[inline(always)]
    pub fn peek(&self) -> u16 {
        self.state as u16
    }

    /// Steps past the interval in which [`Reader::peek`] lies.
    #[inline(always)]
    pub fn advance(&mut self, start: u16, width: u16) {
        self.state = u64::from(width) * (self.state >> PROBABILITY_BITS) + u64::from(self.peek().wrapping_sub(start));
        self.refill();
    }

    /// The plain bits that follow an interval.
    #[inline(always)]
    pub fn bits(&mut self, count: u32) -> u32 {
        let bits = self.state as u32 & ((1 << count) - 1);
        self.state >>= count;
        self.refill();
        bits
    }

    pub fn ended_exactly(&self) -> bool {
        self.state == 0 && self.words.is_empty()
    }

    #[inline(always)]
    fn refill(&mut self) {
        if self.state >> WORD_BITS == 0
            && let Some((word, rest)) = self.words.split_first()
        {
            self.state = self.state << WORD_BITS | u64::from(u32::from_le_bytes(*word));
            self.words = rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn streams_of_every_length_come_back_and_cost_their_information() {
        let mut rng = Rng::new(1);
        for len in (0..300).chain([20_000]) {
            let parts: Vec<(u16, u16, u32, u32)> = (0..len)
                .map(|_| {
                    let width = (0xFFFF >> rng.below(16)) as u16;
                    let count = (rng.below(31) * rng.below(2)) as u32;
                    (rng.below(0x1_0000 - usize::from(width)) as u16, width, rng.below(1 << count) as u32, count)
                })
                .collect();
            let bytes = write(&parts.iter().map(|&(a, b, c, d)| Symbol::new(a, b, c, d)).collect::<Vec<_>>()).unwrap();
            let (mut reader, mut information) = (Reader::new(&bytes), 0.0);
            for (start, width, bits, count) in parts {
                assert!((start..start + width).contains(&reader.peek()));
                reader.advance(start, width);
                assert_eq!(reader.bits(count), bits);
                information += 16.0 - libm::log2(width.into()) + f64::from(count);
            }
            assert!(reader.ended_exactly());
            assert!(bytes.len() as f64 <= information / 8.0 + 3.5);
        }
    }
}
