//! Bytes to text, a block at a time, with a count of the lines passed. chardetng names the encoding and encoding_rs
//! decodes it.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::file::Source;
use crate::limits;

const BLOCK_BYTES: u64 = 256 << 10;

pub struct Lines {
    /// The number of the last line passed, from 1.
    pub number: u64,
    name: String,
    pub bytes: Box<dyn Read + Send>,
    block: Vec<u8>,
    /// Absent while the file has been ASCII, which tells nothing about its encoding.
    decoder: Option<Decoder>,
    text: String,
    start: usize,
    ended: bool,
    malformed: bool,
}

impl Lines {
    pub fn new(source: &Source) -> Self {
        Self {
            number: 0,
            name: source.name.clone(),
            bytes: source.bytes(None),
            block: Vec::new(),
            decoder: source.encoding.map(Encoding::new_decoder),
            text: String::new(),
            start: 0,
            ended: false,
            malformed: false,
        }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.decoder.as_ref().map_or(UTF_8, Decoder::encoding)
    }

    /// Where a message about line `number` starts.
    pub fn place(&self, number: u64) -> String {
        format!("{}, line {number}", self.name)
    }

    /// The text that is decoded and not yet passed. At the end of the file it ends with a line feed, or is empty.
    #[inline]
    pub fn unread(&self) -> &str {
        &self.text[self.start..]
    }

    /// Passes over lines of [`Lines::unread`], of this length in all with their endings. Gives the number of the last.
    #[inline]
    pub fn skip_lines(&mut self, count: u64, length: usize) -> u64 {
        self.start += length;
        self.number += count;
        self.number
    }

    /// Decodes more text, or returns false at the end of the file.
    ///
    /// The unread text doubles, so splitting a long row again after each call takes linear time in all.
    pub fn read_more(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        }
        let wanted = (2 * self.unread().len()).min(limits::ROW_BYTES);
        self.read_block()?;
        while self.unread().len() < wanted && !self.ended && !self.malformed {
            self.read_block()?;
        }
        if self.ended && !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        Ok(true)
    }

    fn read_block(&mut self) -> Result<()> {
        ensure!(!self.malformed, "the text is not valid {}; name its encoding with --encoding", self.encoding().name());
        self.text.drain(..std::mem::take(&mut self.start));
        // ASCII needs no decoding, so a block is read to where its text belongs.
        let (kept, mut bytes) = (self.text.len(), std::mem::take(&mut self.text).into_bytes());
        let read = self.bytes.by_ref().take(BLOCK_BYTES).read_to_end(&mut bytes);
        self.block.clear();
        if self.decoder.is_some() || !bytes[kept..].is_ascii() {
            self.block.extend_from_slice(&bytes[kept..]);
            bytes.truncate(kept);
        }
        self.text = String::from_utf8(bytes)?;
        let last = read.context("the file is damaged or cut short")? < BLOCK_BYTES as usize;

        if self.decoder.is_none() && !self.block.is_empty() {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&self.block, last);
            self.decoder = Some(detector.guess(None, Utf8Detection::Allow).new_decoder());
        }
        if let Some(decoder) = &mut self.decoder {
            let room = decoder.max_utf8_buffer_length_without_replacement(self.block.len());
            self.text.reserve(room.expect("a block is small"));
            let (result, _) = decoder.decode_to_string_without_replacement(&self.block, &mut self.text, last);
            // The lines before the fault are given first, so that the message has its line.
            self.malformed = result != DecoderResult::InputEmpty;
        }
        self.ended = last && !self.malformed;
        Ok(())
    }
}
