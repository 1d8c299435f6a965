//! Range asymmetric numeral systems, with a 64-bit state and 32-bit words.
//!
//! A symbol is an interval of `0..2^bits`, and each may have its own number of bits. The coder is a stack, so the writer
//! lists its symbols and then codes them backwards. Its state starts at zero and is stored in as few bytes as it needs,
//! so a stream costs under two bytes more than its information.

use std::hint::select_unpredictable;

use crate::base::{Error, Result, memory};

const WORD_BITS: u32 = 32;
/// A symbol's number of bits is kept above this many bits of its start.
const START_BITS: u32 = 24;

#[derive(Clone, Copy, Debug)]
struct Symbol {
    bits_and_start: u32,
    width: u32,
}

/// The symbols of one stream. It can be used again, and keeps its memory.
#[derive(Debug, Default)]
pub struct Writer {
    symbols: Vec<Symbol>,
    /// Kept until [`Writer::finish`], so that the code which pushes symbols need not ask each time.
    refusal: Option<Error>,
}

impl Writer {
    /// Starts another stream.
    pub fn clear(&mut self) {
        self.symbols.clear();
        self.refusal = None;
    }

    /// Adds the interval from `start`, of `width` parts in `2^bits`. `bits` is from 1 to 24.
    #[inline(always)]
    pub fn push(&mut self, start: u32, width: u32, bits: u32) {
        if self.symbols.len() < self.symbols.capacity() || self.grow() {
            self.symbols.push(Symbol { bits_and_start: bits << START_BITS | start, width });
        }
    }

    #[cold]
    fn grow(&mut self) -> bool {
        if self.refusal.is_none() {
            let more = self.symbols.len() / 4 + 1024;
            self.refusal = memory::reserve_exact(&mut self.symbols, more).err();
        }
        self.refusal.is_none()
    }

    /// The stream that a [`Reader`] reads the symbols from, in order.
    pub fn finish(&mut self) -> Result<Vec<u8>> {
        self.refusal.take().map_or(Ok(()), Err)?;
        // A symbol spills at most one word, so the words can take the place of the symbols that are done.
        let (mut state, mut first_word) = (0u64, self.symbols.len());
        for index in (0..self.symbols.len()).rev() {
            let Symbol { bits_and_start, width } = self.symbols[index];
            let (bits, start, width) = (bits_and_start >> START_BITS, bits_and_start % (1 << START_BITS), width.into());
            if state >> (u64::BITS - bits) >= width {
                first_word -= 1;
                self.symbols[first_word].width = state as u32;
                state >>= WORD_BITS;
            }
            state = ((state / width) << bits) + state % width + u64::from(start);
        }
        let (head, words) =
            (&state.to_le_bytes()[..8 - state.leading_zeros() as usize / 8], &self.symbols[first_word..]);
        let mut bytes = memory::with_capacity(head.len() + 4 * words.len())?;
        bytes.extend(head);
        bytes.extend(words.iter().flat_map(|word| word.width.to_le_bytes()));
        Ok(bytes)
    }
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

    /// A point in the next symbol's interval, if that is of `0..2^bits`.
    #[inline(always)]
    pub fn peek(&self, bits: u32) -> u32 {
        self.state as u32 & ((1 << bits) - 1)
    }

    /// Steps past the interval in which [`Reader::peek`] lies.
    #[inline(always)]
    pub fn advance(&mut self, start: u32, width: u32, bits: u32) {
        // Only a damaged stream has a point outside the interval.
        let within = self.peek(bits).wrapping_sub(start) & ((1 << bits) - 1);
        self.state = (u64::from(width) * (self.state >> bits)).wrapping_add(within.into());
        self.refill();
    }

    /// Up to 31 plain bits.
    #[inline(always)]
    pub fn bits(&mut self, count: u32) -> u32 {
        let bits = self.peek(count);
        self.state >>= count;
        self.refill();
        bits
    }

    pub fn ended_exactly(&self) -> bool {
        self.state == 0 && self.words.is_empty()
    }

    #[inline(always)]
    fn refill(&mut self) {
        let Some(&word) = self.words.first() else { return };
        let is_low = self.state >> WORD_BITS == 0;
        let filled = self.state << WORD_BITS | u64::from(u32::from_le_bytes(word));
        self.state = select_unpredictable(is_low, filled, self.state);
        self.words = &self.words[usize::from(is_low)..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn streams_of_every_length_come_back_and_cost_their_information() {
        let (mut rng, mut writer) = (Rng::new(1), Writer::default());
        for len in (0..300).chain([20_000]) {
            let symbol = |_| {
                let bits = 1 + rng.below(24);
                let width = ((1 << bits) - 1) >> rng.below(bits);
                [rng.below((1 << bits) - width + 1), width, bits].map(|number| number as u32)
            };
            let symbols: Vec<[u32; 3]> = (0..len).map(symbol).collect();
            writer.clear();
            symbols.iter().for_each(|&[start, width, bits]| writer.push(start, width, bits));
            let bytes = writer.finish().unwrap();
            let (mut reader, mut information) = (Reader::new(&bytes), 0.0);
            for [start, width, bits] in symbols {
                assert!((start..start + width).contains(&reader.peek(bits)));
                reader.advance(start, width, bits);
                information += f64::from(bits) - libm::log2(width.into());
            }
            assert!(reader.ended_exactly());
            assert!(bytes.len() as f64 <= information / 8.0 + 4.0);
        }
    }
}
