//! Video files and raw frames, in and out; see `docs/video.md`.
//!
//! The user's `ffmpeg` decodes and encodes, as a child process, and converts nothing. The tool itself moves the
//! samples of a frame into one frame of the codec and back, so raw frames need no `ffmpeg`.

mod clip;
mod decoding;
mod encoding;
mod ending;
mod ffmpeg;
mod format;
mod frame;
mod label;
mod matroska;
mod packing;
mod probe;
mod ratio;
mod read;
mod rotation;
mod timeline;
mod write;

pub use frame::VideoFrame;
pub use label::Label;
pub use read::{Frames, Video, VideoOptions};
pub use write::{WriteOptions, Writer};
