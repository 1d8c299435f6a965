//! The predictor: frames to bytes and back, by networks that learn while they code.
//!
//! Encoder and decoder both take gradient steps on what has been decoded, so the networks fit each camera within seconds
//! and no weights are sent. A frame is cut into strips (`stream`), and each goes through up to four layers (`strip`):
//!
//! 1. `shake`: one shift moves the whole past with the camera.
//! 2. `motion`: a vector for each block follows objects.
//! 3. `transform`: the DCT of what is left is coded. With `polish`, this is the lossy mode.
//! 4. `pixels` keeps the bound, or `outliers` does when few samples are past it.
//!
//! The last two ask a `network` for a `mixture` of two logistics, 16 values at a time, and its `learner` improves it.
//! `classes` codes the values under that mixture. A decoder that differs in one bit gives garbage from then on, so `lanes`
//! says which arithmetic may be used.

mod band;
mod carry;
mod classes;
mod coefficient_inputs;
mod curve;
mod dct;
mod forecaster;
mod lanes;
mod layers;
mod learner;
mod mixture;
mod motion;
mod network;
mod outliers;
mod past;
mod pixel_inputs;
mod pixels;
mod plan;
mod plane;
mod polish;
mod preset;
mod resample;
mod scratch;
mod shake;
mod spectra;
mod stream;
mod strip;
mod trainer;
mod transform;
mod workspace;

pub(super) use forecaster::Example;
pub(super) use plan::{Format, Plan};
pub use preset::Preset;
pub(super) use preset::{LAYERS, Layer, NETWORKS, StartingWeights};
pub(super) use stream::{Stream, Strip, frame_check};
pub(super) use strip::Source;
pub(super) use trainer::Trainer;
pub(super) use transform::Step;
pub(super) use workspace::Workspaces;
