//! Finding the whole packets in an archive, or in the bytes from a link, without decoding them.

use super::model::Model;
use super::packet::{self, Basis, Head, Link, Packet, Probe, SYNC, kind};
use crate::base::{ErrorKind, Result, ensure, limits, memory};

/// Checksums that turn out wrong may cover this many times the bytes fed. Damage comes nowhere near it; it stops bytes
/// made of false headers from taking quadratic time.
const MOST_WASTE: u64 = 16;

/// A whole packet and where it stands.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// The packet.
    pub packet: Packet<'a>,
    /// Where it starts, counted from the first byte fed.
    pub offset: u64,
    /// Where decoding must start to reach it. `None` if it cannot be decoded, as a packet since its key is lost.
    pub key_offset: Option<u64>,
    /// The damaged bytes between it and the frame before.
    pub skipped_bytes: u64,
    /// The frames that its number shows to be missing just before it.
    pub missing_frames: u64,
    /// The model that the archive carries, if any.
    pub model: Option<&'a Model>,
}

/// Splits bytes into packets, and steps over damage. It may be fed from any point of an archive, in pieces of any size,
/// and holds only the bytes that it has not yet given out.
///
/// ```
/// # use gridlens::codec::{Model, Reader};
/// # let archive = Model::builtin()?.archive_header(true)?;
/// let mut reader = Reader::default();
/// for piece in archive.chunks(4096).chain([&[][..]]) {
///     if piece.is_empty() { reader.finish() } else { reader.feed(piece)? }
///     while let Some(entry) = reader.next_entry()? {
///         println!("frame {} is at byte {}", entry.packet.sequence, entry.offset);
///     }
/// }
/// assert_eq!(reader.whole_bytes(), archive.len() as u64);
/// # Ok::<(), gridlens::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Reader {
    buffer: Vec<u8>,
    /// The bytes of the buffer that are done with, and the bytes that came before the buffer.
    used: usize,
    dropped: u64,
    finished: bool,
    whole_bytes: u64,
    skipped_bytes: u64,
    wasted_bytes: u64,
    model: Option<Model>,
    /// The link to the last frame's packet, and its number.
    last: Option<(Link, u64)>,
    key_offset: Option<u64>,
}

impl Reader {
    /// Takes the next bytes.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        ensure!(!self.finished, InvalidArgument, "the reader was told that its bytes had ended");
        if self.used >= self.buffer.len() / 2 {
            self.buffer.drain(..self.used);
            self.dropped += std::mem::take(&mut self.used) as u64;
        }
        memory::reserve(&mut self.buffer, bytes.len())?;
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// Says that no more bytes will come, so that a packet that was cut short is stepped over and not waited for.
    pub fn finish(&mut self) {
        self.finished = true;
    }

    /// The next frame's packet, or `None` until more bytes are fed.
    ///
    /// # Errors
    ///
    /// A packet with a right checksum may still need a later release, or claim a frame past the limits. The next call
    /// goes on after it. After refused memory, the next call tries the same packet again.
    pub fn next_entry(&mut self) -> Result<Option<Entry<'_>>> {
        self.next_entry_after(|_| Ok(()))
    }

    /// As [`Reader::next_entry`], but the frame's packet goes to `copy` first, and is not lost if that is refused.
    pub(crate) fn next_entry_after(&mut self, mut copy: impl FnMut(&[u8]) -> Result<()>) -> Result<Option<Entry<'_>>> {
        while let Some(head) = self.find_whole()? {
            let (start, offset) = (self.used, self.dropped + self.used as u64);
            let bytes = &self.buffer[start..start + head.packet_bytes];
            let model = match head.kind {
                kind::ARCHIVE_START => Ok(None),
                kind::MODEL => Model::load(head.body(bytes)).map(Some),
                _ => copy(bytes).map(|()| None),
            };
            memory::check()?;
            let model = match model {
                Err(refusal) if refusal.kind() == ErrorKind::OutOfMemory => return Err(refusal),
                loaded => loaded,
            };
            self.used += head.packet_bytes;
            self.whole_bytes = offset + head.packet_bytes as u64;
            match head.kind {
                kind::ARCHIVE_START => self.last = None,
                kind::MODEL => self.model = model?,
                _ => {
                    let packet = Packet::of_whole(head, &self.buffer[start..self.used])?;
                    let last = self.last.replace((packet.link(), packet.sequence));
                    self.key_offset = match packet.basis {
                        Basis::Key(_) => Some(offset),
                        Basis::After(wanted) => self.key_offset.filter(|_| last.is_some_and(|last| last.0 == wanted)),
                    };
                    let missing_frames =
                        last.map_or(0, |last| packet.sequence.saturating_sub(last.1).saturating_sub(1));
                    let (key_offset, skipped_bytes) = (self.key_offset, std::mem::take(&mut self.skipped_bytes));
                    return Ok(Some(Entry {
                        packet,
                        offset,
                        key_offset,
                        skipped_bytes,
                        missing_frames,
                        model: self.model.as_ref(),
                    }));
                }
            }
        }
        Ok(None)
    }

    /// The model that the archive carries, once its header has been read.
    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    /// Where the last whole packet so far ends. To go on after a power cut, cut the archive to this length and append
    /// the packets of a new encoder.
    pub fn whole_bytes(&self) -> u64 {
        self.whole_bytes
    }

    /// Moves to the next packet whose checksum is right.
    fn find_whole(&mut self) -> Result<Option<Head>> {
        while self.used < self.buffer.len() {
            let rest = &self.buffer[self.used..];
            match Head::read(rest) {
                Probe::Found(head) if head.packet_bytes <= rest.len() => {
                    let allowed =
                        MOST_WASTE * (self.dropped + self.buffer.len() as u64) + limits::PACKET_BYTES.most as u64;
                    ensure!(
                        self.wasted_bytes <= allowed,
                        LimitExceeded,
                        "the bytes are too full of false packets to search"
                    );
                    if packet::is_sealed(&rest[..head.packet_bytes]) {
                        return Ok(Some(head));
                    }
                    self.wasted_bytes += head.packet_bytes as u64;
                }
                Probe::Found(_) | Probe::TooShort if !self.finished => break,
                _ => {}
            }
            let skipped = 1 + rest[1..].iter().position(|&byte| byte == SYNC[0]).unwrap_or(rest.len() - 1);
            self.used += skipped;
            self.skipped_bytes += skipped as u64;
        }
        Ok(None)
    }
}
