//! Analytics for SCADA and metering systems, with no Python and no ML runtime.
//!
//! | Job | Takes | Gives |
//! |---|---|---|
//! | [`fhmm`] | mains power | power per appliance |
//! | [`anomaly`] | rows of any features | isolation-forest scores |
//! | [`anomaly::monitor`] | a plant's telemetry | few alarms, each with a tag and a reason |
//! | [`profile`] | the load of many sites | response grades, abnormal production |
//! | [`diagnosis`] | equipment signals | a fault class with probabilities |
//! | [`codec`] | an image sequence | bytes, within a hard error bound |
//!
//! The isolation forest is `anomaly` here, and `iforest` in C, C++, Go, the tool and the manual.
//!
//! Each job reads the same way: options, then `fit`, then an immutable model that any number of threads may share.
//! Nothing here touches a file, a clock or the environment, and threads start only when a [`Control`] asks for them.
//! The same input, options and seed give the same bits on any number of threads.
//!
//! C, C++ and Go reach the same code through `include/gridlens.h`.

#![warn(missing_docs)]

pub mod base;

// No part of the API, and free to change in any release. Each job exports the types that it takes from here.
#[doc(hidden)]
pub mod learn;

pub mod anomaly;
pub mod codec;
pub mod diagnosis;
pub mod fhmm;
pub mod profile;

mod ffi;

pub use base::{Control, Error, ErrorKind, Result};

/// Runs the Rust blocks of the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/fhmm.md")]
#[doc = include_str!("../docs/energy.md")]
#[doc = include_str!("../docs/adaptation.md")]
#[doc = include_str!("../docs/iforest.md")]
#[doc = include_str!("../docs/profile.md")]
#[doc = include_str!("../docs/diagnosis.md")]
#[doc = include_str!("../docs/codec.md")]
mod manual {}
