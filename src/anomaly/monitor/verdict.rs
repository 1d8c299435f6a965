//! What a monitor says of one row.

use std::ffi::CStr;

use serde::{Deserialize, Serialize};

/// The score of a row with an error code, which is high enough to start an alarm at once.
pub(super) const CODE_SCORE: f64 = 10.0;

/// Why an alarm is on. Saved streams store it, so the order of its values is part of their format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reason {
    /// No alarm is on.
    Ordinary,
    /// No alarm is on, and the row has no reading to judge.
    Empty,
    /// The tag sent an error code.
    ErrorCode,
    /// The tag has repeated its reading for far longer than it ever did in the history.
    Frozen,
    /// The tag drifts, and has gone further than drift explains.
    Strayed,
    /// The tag is higher than usual.
    TooHigh,
    /// The tag is lower than usual.
    TooLow,
    /// The tag does not agree with the others.
    OutOfLine,
    /// The tag changed more suddenly than its forecast allows.
    Jumped,
    /// The tag keeps missing its forecast, in both directions.
    Restless,
    /// No one tag is far out, but together they are unusual. The blamed tag is the furthest out.
    Unusual,
}

impl Reason {
    /// Every reason, in order.
    pub const ALL: [Self; 11] = [
        Self::Ordinary,
        Self::Empty,
        Self::ErrorCode,
        Self::Frozen,
        Self::Strayed,
        Self::TooHigh,
        Self::TooLow,
        Self::OutOfLine,
        Self::Jumped,
        Self::Restless,
        Self::Unusual,
    ];

    /// The reason in a few words, which follow the tag's name well. They are empty for [`Reason::Ordinary`].
    pub fn words(self) -> &'static str {
        self.c_words().to_str().expect("the words are ASCII")
    }

    pub(crate) fn c_words(self) -> &'static CStr {
        match self {
            Self::Ordinary => c"",
            Self::Empty => c"no readings",
            Self::ErrorCode => c"error code",
            Self::Frozen => c"frozen",
            Self::Strayed => c"strayed far from its history",
            Self::TooHigh => c"too high",
            Self::TooLow => c"too low",
            Self::OutOfLine => c"out of line with the others",
            Self::Jumped => c"sudden change",
            Self::Restless => c"restless",
            Self::Unusual => c"unusual together with other tags",
        }
    }
}

/// How a row changed the alarm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The alarm is as it was.
    None,
    /// This is the first row of an alarm.
    Started,
    /// This is the first row after an alarm.
    Ended,
}

/// What a monitor says of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// Larger is stranger, and 1 is the threshold. It is NaN for a row with no reading.
    pub score: f64,
    /// Whether an alarm is on.
    pub alarm: bool,
    /// Whether it started or ended with this row.
    pub change: Change,
    /// During an alarm, the column that is most to blame. Between the alarms of a series, the one that is furthest from
    /// what the others suggest, which explains a score that is rising.
    pub tag: Option<usize>,
    /// Why that tag is blamed.
    pub reason: Reason,
    /// What the other tags suggest that it should read; NaN with no alarm or no reading.
    pub expected: f64,
}

/// A tag that is blamed, by its number in the model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Blame {
    pub tag: usize,
    pub reason: Reason,
}

/// A method's judgement of a row. Saved streams store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Finding {
    pub score: f64,
    /// It is there exactly while an alarm is on.
    pub blame: Option<Blame>,
    /// In a series with no alarm on, the tag that is furthest out.
    pub furthest: Option<usize>,
    /// In the blamed tag's own unit.
    pub expected: f64,
}

impl Finding {
    pub const NONE: Self = Self { score: f64::NAN, blame: None, furthest: None, expected: f64::NAN };

    pub fn tag(self) -> Option<usize> {
        self.blame.map(|blame| blame.tag).or(self.furthest)
    }

    /// The verdict that follows `before`, for rows that hold each tag at its place in `positions`.
    #[inline]
    pub fn after(self, before: Self, positions: &[usize]) -> Verdict {
        let quiet = if self.score.is_nan() { Reason::Empty } else { Reason::Ordinary };
        Verdict {
            score: self.score,
            alarm: self.blame.is_some(),
            change: match (before.blame, self.blame) {
                (None, Some(_)) => Change::Started,
                (Some(_), None) => Change::Ended,
                _ => Change::None,
            },
            tag: self.tag().map(|tag| positions[tag]),
            reason: self.blame.map_or(quiet, |blame| blame.reason),
            expected: self.expected,
        }
    }
}
