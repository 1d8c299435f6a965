//! Whole numbers in a file's own byte order.

#[derive(Clone, Copy, PartialEq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// The number that all of `bytes` spell; they are 8 at most.
    pub fn number(self, bytes: &[u8]) -> u64 {
        let shift_in = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, shift_in),
            Self::Big => bytes.iter().fold(0, shift_in),
        }
    }

    /// The number in the `len` bytes at `at`, if the file has them.
    pub fn read(self, file: &[u8], at: u64, len: usize) -> Option<u64> {
        part(file, at, len as u64).map(|bytes| self.number(bytes))
    }

    /// Fills `bytes` with `number`.
    pub fn write(self, number: u64, bytes: &mut [u8]) {
        bytes.copy_from_slice(&number.to_le_bytes()[..bytes.len()]);
        if self == Self::Big {
            bytes.reverse();
        }
    }
}

/// The `len` bytes at `at`, if the file has them.
pub fn part(file: &[u8], at: u64, len: u64) -> Option<&[u8]> {
    file.get(usize::try_from(at).ok()?..)?.get(..usize::try_from(len).ok()?)
}
