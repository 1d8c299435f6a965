//! Whether a video file is cut short, for the containers whose early end ffmpeg takes in silence.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use super::probe::{Packets, Probe};

/// More than the header of an ASF file, or a page of Ogg.
const PIECE_BYTES: u64 = 1 << 16;
/// The start of the identifier of ASF's file properties, in which the file's size stands 40 bytes on.
const ASF_PROPERTIES: &[u8] = b"\xA1\xDC\xAB\x8C\x47\xA9\xCF\x11";

pub fn is_cut(file: &mut File, probe: &Probe, packets: &Packets) -> io::Result<bool> {
    let len = file.metadata()?.len();
    let mut read = |from: u64, bytes: u64| -> io::Result<Vec<u8>> {
        let mut piece = Vec::new();
        file.seek(SeekFrom::Start(from))?;
        file.take(bytes).read_to_end(&mut piece).map(|_| piece)
    };
    Ok(match probe.container.as_str() {
        // A large AVI is several RIFF chunks. One that was written to a pipe has no size, and says so by all ones.
        "avi" => {
            let mut end = 0;
            while let Some(&size) = read(end, 8)?.strip_prefix(b"RIFF").and_then(<[u8]>::first_chunk)
                && size != [u8::MAX; 4]
            {
                end = end.next_multiple_of(2) + 8 + u64::from(u32::from_le_bytes(size));
            }
            end > len
        }
        // A row of boxes, each with its size first. A size of 1 means that a longer one follows, and 0 "to the end".
        "mov,mp4,m4a,3gp,3g2,mj2" => {
            let (mut end, mut name) = (0u64, Vec::new());
            while let head = read(end.min(len), 16)?
                && head.len() >= 8
            {
                let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
                let size = if number(&head[..4]) == 1 { number(&head[8..]) } else { number(&head[..4]) };
                // Phones add data of their own after the last box.
                if size < 8 || !head[4..8].iter().all(|byte| byte.is_ascii_graphic() || *byte == b' ') {
                    return Ok(false);
                }
                (end, name) = (end.saturating_add(size), head[4..8].to_vec());
            }
            name == b"moof" || (end > len && [b"mdat", b"moov"].iter().any(|known| name == *known))
        }
        "asf" => {
            let head = read(0, PIECE_BYTES)?;
            let size = head.windows(48).find(|object| object.starts_with(ASF_PROPERTIES)).and_then(<[u8]>::last_chunk);
            size.is_some_and(|&size| u64::from_le_bytes(size) > len)
        }
        // These state their duration. The last frame may have no length of its own, so it is allowed a long one.
        "flv" | "ivf" | "mxf" => probe
            .duration_s
            .is_some_and(|stated| packets.shown > 1 && stated > packets.end_s + 1.5 * packets.longest_step_s),
        // Each packet of a transport stream starts with a sync byte, and is 188 bytes long, or 204 with its parity.
        "mpegts" => {
            let tail = read(len.saturating_sub(2 * 204), 2 * 204)?;
            let has_sync = |back: usize| tail.len().checked_sub(back).is_none_or(|at| tail[at] == b'G');
            ![(188, 188), (188, 192), (204, 204)].iter().any(|&(last, step)| has_sync(last) && has_sync(last + step))
        }
        "yuv4mpegpipe" => packets.end_byte != len,
        "gif" => read(len.saturating_sub(1), 1)? != b";",
        // The last page has a flag that says so, and a table of its segments' sizes.
        "ogg" => {
            let tail = read(len.saturating_sub(PIECE_BYTES), PIECE_BYTES)?;
            let is_last_page = |page: &[u8]| {
                let sizes = page.get(26).and_then(|&segments| page.get(27..27 + usize::from(segments)));
                let bytes = sizes.map(|sizes| 27 + sizes.iter().map(|&size| 1 + usize::from(size)).sum::<usize>());
                page.starts_with(b"OggS") && bytes.is_some_and(|bytes| bytes <= page.len() && page[5] & 4 != 0)
            };
            !(0..tail.len()).any(|at| is_last_page(&tail[at..]))
        }
        _ => false,
    })
}
