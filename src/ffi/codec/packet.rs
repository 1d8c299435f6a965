//! Image compression: packets.

use crate::base::limits;
use crate::codec::{Packet, Parameters};
use crate::ffi::guard::guard;
use crate::ffi::status::{gridlens_error, gridlens_status};

/// The longest tag of a frame.
pub const GRIDLENS_TAG_BYTES: usize = 256;

const _: () = assert!(GRIDLENS_TAG_BYTES == limits::TAG_BYTES.most);

/// What a packet says of its frame. The model, size, format, bounds and preset come from key packets: for other
/// packets they are 0 from `gridlens_packet_inspect`, and their key's from `gridlens_decoder_decode`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_frame_info {
    /// The frame's number in its stream.
    pub sequence: u64,
    /// The time that the encoder was given.
    pub time_ms: i64,
    /// The `gridlens_codec_id` of the model that decodes it.
    pub model_id: u64,
    /// 1 if decoding can start at this packet.
    pub is_key: u32,
    /// The pixels in a row.
    pub width: u32,
    /// The rows.
    pub height: u32,
    /// A `GRIDLENS_PIXELS_` constant.
    pub format: u32,
    /// No decoded sample is further than this from the original. With no bound, it is the format's largest sample.
    pub max_error: u32,
    /// The bound within the blocks that were kept: `max_error`, or less with the gate.
    pub kept_error: u32,
    /// The bytes of the decoded frame, in rows without padding.
    pub frame_bytes: u32,
    /// The bytes of `tag` that are used.
    pub tag_len: u32,
    /// The bytes that the encoder was given, then zeros. Do not trust them as a file name.
    pub tag: [u8; GRIDLENS_TAG_BYTES],
    /// In the lossy mode, the most root mean square error from the key frame up to this one; otherwise 0.
    pub max_rmse: f64,
    /// 1 if the stream is lossy and keeps no bound.
    pub is_unbounded: u32,
    /// A `GRIDLENS_CODEC_PRESET_` constant, or -1 for a stream of release 1.0.
    pub preset: i32,
}

impl gridlens_frame_info {
    pub(super) fn new(packet: &Packet, parameters: Option<Parameters>) -> Self {
        let field = |read: fn(Parameters) -> usize| parameters.map_or(0, read) as u32;
        Self {
            sequence: packet.sequence,
            time_ms: packet.time_ms,
            model_id: parameters.map_or(0, |parameters| parameters.model_id),
            is_key: packet.key().is_some().into(),
            width: field(|parameters| parameters.geometry.width()),
            height: field(|parameters| parameters.geometry.height()),
            format: field(|parameters| parameters.geometry.format() as usize),
            max_error: field(|parameters| parameters.max_error.into()),
            kept_error: field(|parameters| parameters.kept_error.into()),
            frame_bytes: field(|parameters| parameters.geometry.frame_bytes()),
            tag_len: packet.tag.len() as u32,
            tag: std::array::from_fn(|index| packet.tag.get(index).copied().unwrap_or(0)),
            max_rmse: parameters.and_then(|parameters| parameters.max_rmse()).unwrap_or(0.0),
            is_unbounded: field(|parameters| parameters.bound().is_none().into()),
            preset: parameters.map_or(0, |parameters| parameters.preset.map_or(-1, |preset| preset as i32)),
        }
    }
}

/// Checks one packet and describes it, without decoding it. Pass `sizeof *info` as `info_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_packet_inspect(
    packet: *const u8,
    packet_len: usize,
    info: *mut gridlens_frame_info,
    info_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let mut info = args.records(info, 1, info_size, 1, "info")?;
        let packet = Packet::parse(args.input(packet, packet_len, "packet")?)?;
        info.set(0, gridlens_frame_info::new(&packet, packet.key()));
        Ok(())
    })
}
