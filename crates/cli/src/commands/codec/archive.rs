//! An archive on disk, read in flat memory, and the account of what is wrong with it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gridlens::Control;
use gridlens::codec::{Decoder, Entry, Model, Packet, Picture, Reader};

use super::video::Label;
use crate::output::{Listing, count, note, row};

const PIECE_BYTES: usize = 1 << 16;

/// What a pass over an archive found.
pub struct Survey {
    pub file_bytes: u64,
    /// Where the last whole packet ends.
    pub whole_bytes: u64,
    /// The model that the archive carries.
    pub model: Option<Model>,
    /// Each loss, as the `frame` numbers, their `name` where it is known, and the `reason`.
    pub losses: Listing,
}

/// Gives each frame's packet to `visit`, and lists the losses among the `wanted` frame numbers.
pub fn survey(
    path: &Path,
    wanted: &RangeInclusive<u64>,
    control: &Control,
    mut visit: impl FnMut(&Entry) -> Result<()>,
) -> Result<Survey> {
    let mut file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let total = file.metadata()?.len();
    let (mut reader, mut piece, mut file_bytes) = (Reader::default(), vec![0; PIECE_BYTES], 0);
    let (mut losses, mut last) = (Listing::new(["frame", "name", "reason"]), None::<u64>);
    let mut lose = |first: u64, last: u64, name: &[u8], reason: String| {
        if first <= *wanted.end() && last >= *wanted.start() {
            let frames = match last {
                _ if first == last => first.to_string(),
                u64::MAX => format!("{first} on"),
                _ => format!("{first} to {last}"),
            };
            losses.push(row![frames, (!name.is_empty()).then(|| frame_name(name)), reason]);
        }
    };
    loop {
        let len = file.read(&mut piece).with_context(|| format!("cannot read {}", path.display()))?;
        if len == 0 {
            reader.finish()
        } else {
            reader.feed(&piece[..len])?
        }
        file_bytes += len as u64;
        while let Some(entry) = reader.next_entry().with_context(|| path.display().to_string())? {
            let Entry { packet: Packet { sequence, tag, .. }, skipped_bytes, offset, .. } = entry;
            // Before the first whole frame, numbers start from 0 if anything was damaged.
            let missing = if last.is_none() && skipped_bytes > 0 { sequence } else { entry.missing_frames };
            if missing > 0 {
                let reason = format!("{} damaged before byte {offset}", count(skipped_bytes as usize, "byte"));
                lose(sequence - missing, sequence - 1, &[], if skipped_bytes > 0 { reason } else { "missing".into() });
            }
            if missing == 0 && skipped_bytes > 0 {
                note(format_args!(
                    "passed over {} before frame {sequence}; no frame was in them",
                    count(skipped_bytes as usize, "damaged byte")
                ));
            }
            if entry.key_offset.is_none() {
                lose(sequence, sequence, tag, "depends on a lost frame".into());
            }
            last = Some(sequence);
            visit(&entry)?;
        }
        control.step((file_bytes / PIECE_BYTES as u64) as usize, (total / PIECE_BYTES as u64) as usize)?;
        if len == 0 {
            break;
        }
    }
    let whole_bytes = reader.whole_bytes();
    ensure!(whole_bytes > 0, "{} is not a gridlens archive", path.display());
    if whole_bytes < file_bytes {
        let next = last.map_or(0, |last| last.saturating_add(1));
        lose(next, u64::MAX, &[], format!("the archive is cut or damaged from byte {whole_bytes} on"));
    }
    Ok(Survey { file_bytes, whole_bytes, model: reader.model().cloned(), losses })
}

/// What people are told that the frame with this tag is called.
pub fn frame_name(tag: &[u8]) -> String {
    String::from_utf8_lossy(&Label::shown(tag)).into_owned()
}

/// Decodes only the frames that are asked for, and those since their key frame.
pub struct Seeker {
    /// The model given on the command line, and the built-in one.
    models: Vec<Model>,
    decoder: Option<(u64, Decoder)>,
    /// Where the last packet that was decoded ends.
    decoded_to: u64,
    file: File,
}

impl Seeker {
    pub fn new(path: &Path, given: Option<&Model>) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self {
            models: given.cloned().into_iter().chain([Model::builtin()?]).collect(),
            decoder: None,
            decoded_to: 0,
            file,
        })
    }

    /// The frame of an entry; `None` if it depends on a lost one.
    pub fn picture(&mut self, entry: &Entry, control: &Control) -> Result<Option<&Picture>> {
        let Some(key_offset) = entry.key_offset else { return Ok(None) };
        let start = key_offset.max(self.decoded_to);
        if start < entry.offset {
            self.file.seek(SeekFrom::Start(start))?;
            let (mut reader, mut piece, mut left) = (Reader::default(), vec![0; PIECE_BYTES], entry.offset - start);
            while left > 0 {
                let piece = &mut piece[..left.min(PIECE_BYTES as u64) as usize];
                self.file.read_exact(piece)?;
                reader.feed(piece)?;
                left -= piece.len() as u64;
                if left == 0 {
                    reader.finish();
                }
                while let Some(earlier) = reader.next_entry()? {
                    self.decode(&earlier.packet, entry.model, control)?;
                }
            }
        }
        self.decoded_to = entry.offset + entry.packet.bytes().len() as u64;
        self.decode(&entry.packet, entry.model, control).map(Some)
    }

    fn decode(&mut self, packet: &Packet, carried: Option<&Model>, control: &Control) -> Result<&Picture> {
        if let Some(needed) = packet.key().map(|key| key.model_id)
            && self.decoder.as_ref().is_none_or(|(id, _)| *id != needed)
        {
            let Some(model) = self.models.iter().chain(carried).find(|model| model.id() == needed) else {
                bail!("the archive needs model {needed:016x}, which it does not carry; give that model with --model");
            };
            self.decoder = Some((needed, Decoder::new(model)));
        }
        let Some((_, decoder)) = &mut self.decoder else { bail!("frame {} has no key frame", packet.sequence) };
        decoder.decode(packet, control).with_context(|| format!("frame {}", packet.sequence))
    }
}
