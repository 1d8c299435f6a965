//! Where cells and rows end in delimited text. This is the only module that knows it.
//!
//! [`row`] walks a row's cells. Its caller finds the end of each: with a parser that knows where its value stops, or
//! with a [`Scanner`], which takes any cell by the quoting rules of RFC 4180. The scanner tests 32 bytes at once, and
//! looks only at those that can matter.

use std::ops::Range;

use wide::{bytemuck, i8x32};

/// Stands for the delimiter of a table with one column, since UTF-8 never contains it.
pub const NO_DELIMITER: u8 = 0xFF;

/// A meter's row fits in one.
const WINDOW_BYTES: usize = 32;

/// The length of the row at the start of `text`, with its LF, CRLF or CR.
///
/// `take_cell` gets the bytes from each cell's start, and gives the bytes after that cell. The result is `None` if it
/// gives up, if it stops inside a cell, or if the text ends before the row does.
#[inline(always)]
pub fn row<'t>(text: &'t str, delimiter: u8, mut take_cell: impl FnMut(&'t [u8]) -> Option<&'t [u8]>) -> Option<usize> {
    let mut rest = text.as_bytes();
    loop {
        match take_cell(rest)? {
            [byte, next @ ..] if *byte == delimiter => rest = next,
            // A CR at the end of the text may be the first half of a CRLF.
            [b'\r'] => return None,
            [b'\r', b'\n', after @ ..] | [b'\n' | b'\r', after @ ..] => return Some(text.len() - after.len()),
            _ => return None,
        }
    }
}

/// Where a cell lies in its text.
pub struct Cell {
    /// Its content, without the quotes around it.
    pub content: Range<usize>,
    /// Where the delimiter or the line's ending follows it.
    pub end: usize,
    /// Whether `content` is the cell's text as it stands. If not, [`Cell::unescape`] gives it.
    pub is_literal: bool,
}

impl Cell {
    /// Appends the text of a quoted cell that holds quotes or line breaks, or goes on after its closing quote.
    pub fn unescape(&self, text: &str, out: &mut String) {
        let content = text[self.content.clone()].replace("\"\"", "\"").replace("\r\n", "\n").replace('\r', "\n");
        out.extend([&content, &text[self.content.end + 1..self.end]]);
    }
}

/// Finds the cells of one row, in order. A space as the delimiter stands for any run of spaces.
pub struct Scanner<'t> {
    /// Whether the cells so far hold a quote.
    pub has_quotes: bool,
    /// Whether any of them may need trimming, or holds more than ASCII.
    pub may_be_untidy: bool,
    /// The line breaks inside their quotes.
    pub line_breaks: u64,
    /// Set when a quote ran over a line's end and then closed in the middle of a cell. It was most likely left open,
    /// and took the next cell's opening quote for its own end.
    pub has_runaway_quote: bool,
    text: &'t str,
    delimiter: u8,
    /// Where the last window ends, and a bit for each of its notable bytes that is still to come.
    window_end: usize,
    notable: u32,
}

impl<'t> Scanner<'t> {
    /// A scanner whose first cell starts at `start`.
    #[inline(always)]
    pub fn new(text: &'t str, start: usize, delimiter: u8) -> Self {
        Self {
            has_quotes: false,
            may_be_untidy: false,
            line_breaks: 0,
            has_runaway_quote: false,
            text,
            delimiter,
            window_end: start,
            notable: 0,
        }
    }

    /// The next cell, which starts at `start`. `None` if the text ends first, or after a runaway quote.
    #[inline(always)]
    pub fn cell(&mut self, mut start: usize) -> Option<Cell> {
        loop {
            let (at, byte) = self.next_notable()?;
            if byte == b' ' && at == start && self.delimiter == b' ' {
                start += 1;
            } else if self.ends_cell(byte) {
                return Some(Cell { content: start..at, end: at, is_literal: true });
            } else if byte != b'"' {
                self.note_untidy(at);
            } else {
                self.has_quotes = true;
                // `="00123"` is how exports keep a spreadsheet from dropping the zeros.
                let before = &self.text.as_bytes()[start..at];
                if before.strip_suffix(b"=").unwrap_or(before).iter().rev().all(|&byte| byte == b' ') {
                    return self.quoted_cell(at + 1);
                }
            }
        }
    }

    #[inline(always)]
    fn quoted_cell(&mut self, start: usize) -> Option<Cell> {
        let (bytes, mut is_literal) = (self.text.as_bytes(), true);
        let close = loop {
            match self.next_notable()? {
                (at, b'"') if *bytes.get(at + 1)? != b'"' => break at,
                (_, b'"') => (_, is_literal) = (self.next_notable(), false),
                (at, byte @ (b'\n' | b'\r')) => {
                    self.line_breaks += u64::from(byte == b'\r' || bytes[at - 1] != b'\r');
                    is_literal = false;
                }
                (at, _) => self.note_untidy(at),
            }
        };
        let end = loop {
            let (at, byte) = self.next_notable()?;
            if self.ends_cell(byte) {
                break at;
            }
        };
        if end > close + 1 {
            is_literal = false;
            if self.line_breaks > 0 && !self.text[close + 1..end].trim().is_empty() {
                self.has_runaway_quote = true;
                return None;
            }
        }
        self.may_be_untidy |= !is_literal;
        Some(Cell { content: start..close, end, is_literal })
    }

    #[inline(always)]
    fn ends_cell(&self, byte: u8) -> bool {
        byte == self.delimiter || matches!(byte, b'\n' | b'\r')
    }

    #[inline(always)]
    fn note_untidy(&mut self, at: usize) {
        // The space inside a date and time is no padding.
        let is_digit = |at: usize| self.text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        self.may_be_untidy |= !(is_digit(at.wrapping_sub(1)) && is_digit(at + 1));
    }

    /// The next byte of those that [`notable_bytes`] picks, with its place.
    #[inline(always)]
    fn next_notable(&mut self) -> Option<(usize, u8)> {
        let bytes = self.text.as_bytes();
        while self.notable == 0 {
            let rest = bytes.get(self.window_end..)?;
            self.notable = match rest.first_chunk() {
                Some(window) => notable_bytes(window, self.delimiter),
                None => last_notable_bytes(rest, self.delimiter),
            };
            self.window_end += WINDOW_BYTES;
        }
        let at = self.window_end - WINDOW_BYTES + self.notable.trailing_zeros() as usize;
        self.notable &= self.notable - 1;
        Some((at, *bytes.get(at)?))
    }
}

/// A bit for each byte that is the delimiter, a quote or below it (spaces and line ends), or beyond ASCII.
#[inline(always)]
fn notable_bytes(window: &[u8; WINDOW_BYTES], delimiter: u8) -> u32 {
    // With a sign, the bytes beyond ASCII are the lowest of all.
    let bytes = i8x32::from_array(bytemuck::cast(*window));
    (bytes.simd_lt(i8x32::splat(b'"' as i8 + 1)) | bytes.simd_eq(i8x32::splat(delimiter.cast_signed()))).to_bitmask()
}

/// As [`notable_bytes`], for the end of a text, which does not fill a window.
#[cold]
fn last_notable_bytes(rest: &[u8], delimiter: u8) -> u32 {
    let mut window = [0; WINDOW_BYTES];
    window[..rest.len()].copy_from_slice(rest);
    notable_bytes(&window, delimiter) & ((1 << rest.len()) - 1)
}
