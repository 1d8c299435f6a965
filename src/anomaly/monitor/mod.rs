//! Few, explained alarms on plant telemetry, learned from healthy history alone.
//!
//! A *tag* is one measured signal, and a column of the table. A [`Model`] learns each tag's usual level, how it relates
//! to the other tags, and how it moves from row to row. It sets its thresholds on parts of the history that it did not
//! learn from, so that healthy operation stays within a [`Budget`] of false alarms.
//!
//! A [`Stream`] gives a [`Verdict`] for each row as it comes: a score, whether an alarm is on, the tag to look at and
//! the [`Reason`]. [`Model::run`] gives the same bits for a whole table. [`alarms()`] groups verdicts into alarms, and
//! [`evaluate`] holds them against known incidents. `docs/monitor.md` teaches the method.
//!
//! A table with times is a *series*. Without them its rows are judged one by one, with an isolation forest among the
//! measures. A row of a series costs about 3 × tags² multiplications, and fitting about 10 × tags² for each row.
//!
//! ```
//! use gridlens::Control;
//! use gridlens::anomaly::monitor::{Change, Model, Options, Reason, Stream};
//! use gridlens::base::Rng;
//! use ndarray::{Array2, aview1};
//!
//! // A pump whose flow and current follow its speed, read each minute.
//! let mut rng = Rng::new(1);
//! let mut pump = |minute: i64| {
//!     let speed = 70.0 + 20.0 * (minute as f64 / 9.0).sin();
//!     [speed + rng.normal(), 2.0 * speed + rng.normal(), 0.3 * speed + 0.2 * rng.normal()]
//! };
//! let history = Array2::from((0..5000).map(&mut pump).collect::<Vec<_>>());
//! let times_ms: Vec<i64> = (0..5000).map(|minute| minute * 60_000).collect();
//! let names = ["speed", "flow", "current"];
//! let model = Model::fit(Some(&times_ms), history.view(), &names, &Options::default(), Control::NONE)?;
//!
//! let mut stream = Stream::new(&model)?;
//! for minute in 5000..5030 {
//!     assert!(!stream.push(minute * 60_000, aview1(&pump(minute)))?.alarm);
//! }
//! // The flow falls by a quarter, to a value that is usual at a lower speed.
//! let [speed, flow, current] = pump(5030);
//! let verdict = stream.push(5030 * 60_000, aview1(&[speed, 0.75 * flow, current]))?;
//! assert_eq!((verdict.change, verdict.tag, verdict.reason), (Change::Started, Some(1), Reason::OutOfLine));
//! # Ok::<(), gridlens::Error>(())
//! ```

mod alarms;
mod algebra;
mod batch;
mod clock;
mod core;
mod curves;
mod describe;
mod evaluation;
mod history;
mod model;
mod options;
mod rows;
mod run;
mod series;
mod stream;
mod tags;
mod verdict;

pub use alarms::{Alarm, AlarmLog, NAMED_TAGS, alarms};
pub use curves::CURVE_INPUTS;
pub use describe::{Description, TagDescription};
pub use evaluation::{Evaluation, Incident, Outcome, evaluate};
pub use model::Model;
pub use options::{Budget, Delay, Options};
pub use run::{Plant, run_fleet};
pub use stream::Stream;
pub use verdict::{Change, Reason, Verdict};
