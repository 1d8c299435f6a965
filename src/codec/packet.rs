//! Packets, as `docs/formats/codec.md` lays them out.
//!
//! Each one can be found and checked alone. A packet that is not a key also holds part of the checksum of the one before it,
//! so it cannot be decoded after any other.

use serde::{Deserialize, Serialize};

use super::parameters::Parameters;
use crate::base::{Error, ErrorKind, Result, ensure, fail, limits, memory};

/// Neither byte can occur in UTF-8 text, nor is common in samples.
pub(super) const SYNC: [u8; 2] = [0xF7, 0xC1];
const CRC_BYTES: usize = 4;

/// What a packet's body is.
pub(super) mod kind {
    pub const ARCHIVE_START: u8 = 0;
    pub const MODEL: u8 = 1;
    pub const FORMAT1_KEY_FRAME: u8 = 2;
    pub const FORMAT1_NEXT_FRAME: u8 = 3;
    pub const KEY_FRAME: u8 = 4;
    pub const NEXT_FRAME: u8 = 5;
    /// The same two, with [`Extras`](super::Extras).
    pub const KEY_FRAME_WITH_EXTRAS: u8 = 6;
    pub const NEXT_FRAME_WITH_EXTRAS: u8 = 7;
}

/// The fields that every frame's packet starts with.
#[derive(Serialize, Deserialize)]
struct StoredLabel<'a> {
    sequence: u64,
    time_ms: i64,
    tag: &'a [u8],
}

/// What a frame has beside its tiles. `None` stands for that of the frame before, and in a key frame for nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Extras<'a> {
    pub strays: Option<&'a [u8]>,
    pub attachment: Option<&'a [u8]>,
}

/// What a frame is decoded from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Basis {
    Key(Parameters),
    /// The frame of an earlier packet.
    After(Link),
}

/// Names a packet, for the one that follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    /// Its checksum.
    Format1([u8; CRC_BYTES]),
    /// Half of its checksum, and its number. A wrong packet that fits both by chance fails the check of its picture.
    Format2([u8; 2], u64),
}

impl Link {
    /// The link to a frame's whole packet, whose number is `sequence`.
    pub fn to(packet: &[u8], sequence: u64) -> Self {
        let sum @ [first, second, ..] = checksum(packet);
        if packet[SYNC.len()] < kind::KEY_FRAME { Self::Format1(sum) } else { Self::Format2([first, second], sequence) }
    }
}

/// One frame's packet, whole and checked.
#[derive(Clone, Copy, Debug)]
pub struct Packet<'a> {
    /// The frame's number in its stream.
    pub sequence: u64,
    /// The time that the encoder was given. Times may step backwards.
    pub time_ms: i64,
    /// The bytes that the encoder was given, such as a file name or a calibration. Treat them as untrusted.
    pub tag: &'a [u8],
    bytes: &'a [u8],
    pub(super) basis: Basis,
    pub(super) extras: Extras<'a>,
    /// Of the decoded values. Format 1 has none.
    pub(super) check: Option<u32>,
    /// Each strip's or tile's stream; all but the last follow their length.
    tiles: &'a [u8],
}

impl<'a> Packet<'a> {
    /// Checks that `bytes` are exactly one frame's packet.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let head = match Head::read(bytes) {
            Probe::Found(head) => head,
            Probe::TooShort => fail!(Corrupt, "the packet is cut short inside its header"),
            Probe::NotAPacket => fail!(Corrupt, "these bytes do not start with a packet's header"),
        };
        let (len, stated) = (bytes.len(), head.packet_bytes);
        ensure!(len == stated, Corrupt, "the packet is cut or damaged: it has {len} bytes and should have {stated}");
        ensure!(is_sealed(bytes), Corrupt, "the packet is damaged: its checksum is wrong");
        Self::of_whole(head, bytes)
    }

    /// Reads a packet whose checksum is known to be right.
    pub(super) fn of_whole(head: Head, bytes: &'a [u8]) -> Result<Self> {
        let mut rest = head.body(bytes);
        let is_key = match head.kind {
            kind::FORMAT1_KEY_FRAME | kind::KEY_FRAME | kind::KEY_FRAME_WITH_EXTRAS => true,
            kind::FORMAT1_NEXT_FRAME | kind::NEXT_FRAME | kind::NEXT_FRAME_WITH_EXTRAS => false,
            kind::ARCHIVE_START | kind::MODEL => fail!(InvalidArgument, "this is an archive's header, not a frame"),
            other => fail!(Unsupported, "packets of kind {other} need a later gridlens"),
        };
        let StoredLabel { sequence, time_ms, tag } = take(&mut rest)?;
        limits::TAG_BYTES.check(tag.len())?;
        let (is_format2, has_extras) = (head.kind >= kind::KEY_FRAME, head.kind >= kind::KEY_FRAME_WITH_EXTRAS);
        let basis = if is_key {
            let (stored, method) = (take(&mut rest)?, is_format2.then(|| take(&mut rest)).transpose()?);
            Basis::Key(Parameters::load(stored, method).map_err(Error::into_corrupt)?)
        } else if is_format2 {
            Basis::After(Link::Format2(take(&mut rest)?, sequence.wrapping_sub(1)))
        } else {
            Basis::After(Link::Format1(take(&mut rest)?))
        };
        let check = is_format2.then(|| take(&mut rest)).transpose()?.map(u32::from_le_bytes);
        let extras: Extras = if has_extras { take(&mut rest)? } else { Extras::default() };
        limits::ATTACHMENT_BYTES.check(extras.attachment.map_or(0, <[u8]>::len))?;
        Ok(Self { sequence, time_ms, tag, bytes, basis, extras, check, tiles: rest })
    }

    /// The whole packet.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// A key packet's parameters. Decoding can start at any packet that has them.
    pub fn key(&self) -> Option<Parameters> {
        if let Basis::Key(parameters) = self.basis { Some(parameters) } else { None }
    }

    pub(super) fn link(&self) -> Link {
        Link::to(self.bytes, self.sequence)
    }

    /// The streams of the frame's `count` tiles.
    pub(super) fn tiles(&self, count: usize) -> Result<Vec<&'a [u8]>> {
        let mut rest = self.tiles;
        let mut tiles = memory::try_collect((1..count).map(|_| take(&mut rest)))?;
        memory::push(&mut tiles, rest)?;
        Ok(tiles)
    }
}

/// A frame's packet in format 2.
pub(super) fn write_frame(
    (sequence, time_ms, tag): (u64, i64, &[u8]),
    basis: Basis,
    extras: Extras,
    check: u32,
    tiles: &[Vec<u8>],
) -> Result<Vec<u8>> {
    let (label, check, is_bare) =
        (StoredLabel { sequence, time_ms, tag }, check.to_le_bytes(), extras == Extras::default());
    let (kind, fields) = match basis {
        Basis::Key(key) if is_bare => (kind::KEY_FRAME, serialize(&(label, key.store(), check))?),
        Basis::Key(key) => (kind::KEY_FRAME_WITH_EXTRAS, serialize(&(label, key.store(), check, extras))?),
        Basis::After(Link::Format2(link, _)) if is_bare => (kind::NEXT_FRAME, serialize(&(label, link, check))?),
        Basis::After(Link::Format2(link, _)) => {
            (kind::NEXT_FRAME_WITH_EXTRAS, serialize(&(label, link, check, extras))?)
        }
        Basis::After(Link::Format1(_)) => fail!(Internal, "a packet of format 2 cannot follow one of format 1"),
    };
    let mut lengths = memory::try_collect(tiles[..tiles.len() - 1].iter().map(|tile| serialize(&tile.len())))?;
    memory::push(&mut lengths, Vec::new())?;
    let tiles = lengths.iter().zip(tiles).flat_map(|(length, tile)| [&length[..], tile]);
    seal(kind, &[&fields[..]].into_iter().chain(tiles).collect::<Vec<_>>())
}

/// A packet whose body is these parts.
pub(super) fn seal(kind: u8, parts: &[&[u8]]) -> Result<Vec<u8>> {
    let body_bytes: usize = parts.iter().map(|part| part.len()).sum();
    let head = serialize(&(SYNC, kind, body_bytes))?;
    let mut packet = memory::with_capacity(head.len() + 1 + body_bytes + CRC_BYTES)?;
    packet.extend(&head);
    packet.push(crc32fast::hash(&head) as u8);
    parts.iter().for_each(|part| packet.extend_from_slice(part));
    packet.extend(crc32fast::hash(&packet).to_le_bytes());
    Ok(packet)
}

/// The checksum that ends a packet.
fn checksum(packet: &[u8]) -> [u8; CRC_BYTES] {
    packet.last_chunk().copied().unwrap_or_default()
}

pub(super) fn is_sealed(packet: &[u8]) -> bool {
    crc32fast::hash(&packet[..packet.len() - CRC_BYTES]).to_le_bytes() == checksum(packet)
}

/// The start of a packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    pub kind: u8,
    head_bytes: usize,
    pub packet_bytes: usize,
}

pub(super) enum Probe {
    Found(Head),
    /// More bytes may make it one.
    TooShort,
    NotAPacket,
}

impl Head {
    /// The head has a check byte of its own, so that a damaged length rarely sends a reader far ahead.
    pub fn read(bytes: &[u8]) -> Probe {
        if !(bytes.starts_with(&SYNC) || SYNC.starts_with(bytes)) {
            return Probe::NotAPacket;
        }
        match postcard::take_from_bytes::<([u8; 2], u8, u32, u8)>(bytes) {
            Ok(((_, kind, body_bytes, check), rest)) => {
                let (head_bytes, body_bytes) = (bytes.len() - rest.len(), body_bytes as usize);
                if body_bytes > limits::PACKET_BYTES.most || crc32fast::hash(&bytes[..head_bytes - 1]) as u8 != check {
                    return Probe::NotAPacket;
                }
                Probe::Found(Self { kind, head_bytes, packet_bytes: head_bytes + body_bytes + CRC_BYTES })
            }
            Err(postcard::Error::DeserializeUnexpectedEnd) => Probe::TooShort,
            Err(_) => Probe::NotAPacket,
        }
    }

    pub fn body(self, packet: &[u8]) -> &[u8] {
        &packet[self.head_bytes..self.packet_bytes - CRC_BYTES]
    }
}

fn serialize(value: &impl Serialize) -> Result<Vec<u8>> {
    let unwritable = |error| Error::new(ErrorKind::Internal, format!("a packet's field: {error}"));
    let len = postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).map_err(unwritable)?;
    let mut bytes = memory::filled(0, len)?;
    postcard::to_slice(value, &mut bytes).map_err(unwritable)?;
    Ok(bytes)
}

fn take<'a, T: Deserialize<'a>>(rest: &mut &'a [u8]) -> Result<T> {
    let Ok((value, after)) = postcard::take_from_bytes(rest) else {
        fail!(Corrupt, "the packet's fields are malformed")
    };
    *rest = after;
    Ok(value)
}
