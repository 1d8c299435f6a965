//! Monitor: what it says of a row.

use std::ffi::c_char;
use std::ptr;

use crate::anomaly::monitor::{Change, Reason, Verdict};
use crate::base::{Result, fail};

/// No alarm is on.
pub const GRIDLENS_MONITOR_REASON_ORDINARY: u32 = 0;
/// No alarm is on, and the row has no reading to judge.
pub const GRIDLENS_MONITOR_REASON_EMPTY: u32 = 1;
/// The tag sent an error code.
pub const GRIDLENS_MONITOR_REASON_ERROR_CODE: u32 = 2;
/// The tag has repeated its reading for far longer than it ever did in the history.
pub const GRIDLENS_MONITOR_REASON_FROZEN: u32 = 3;
/// The tag drifts, and has gone further than drift explains.
pub const GRIDLENS_MONITOR_REASON_STRAYED: u32 = 4;
/// The tag is higher than usual.
pub const GRIDLENS_MONITOR_REASON_TOO_HIGH: u32 = 5;
/// The tag is lower than usual.
pub const GRIDLENS_MONITOR_REASON_TOO_LOW: u32 = 6;
/// The tag does not agree with the others.
pub const GRIDLENS_MONITOR_REASON_OUT_OF_LINE: u32 = 7;
/// The tag changed more suddenly than its forecast allows.
pub const GRIDLENS_MONITOR_REASON_JUMPED: u32 = 8;
/// The tag keeps missing its forecast, in both directions.
pub const GRIDLENS_MONITOR_REASON_RESTLESS: u32 = 9;
/// No one tag is far out, but together they are unusual. The blamed tag is the furthest out.
pub const GRIDLENS_MONITOR_REASON_UNUSUAL: u32 = 10;

/// The alarm is as it was.
pub const GRIDLENS_MONITOR_CHANGE_NONE: u32 = 0;
/// This is the first row of an alarm.
pub const GRIDLENS_MONITOR_CHANGE_STARTED: u32 = 1;
/// This is the first row after an alarm.
pub const GRIDLENS_MONITOR_CHANGE_ENDED: u32 = 2;

/// What a monitor says of a row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_monitor_verdict {
    /// Larger is stranger, and 1 is the threshold. It is NaN for a row with no reading.
    pub score: f64,
    /// What the other tags suggest that the blamed one should read; NaN with no alarm or no reading.
    pub expected: f64,
    /// During an alarm, the column that is most to blame. Between the alarms of a series, the one that is furthest from
    /// what the others suggest. Otherwise -1.
    pub tag: i64,
    /// 1 while an alarm is on, else 0.
    pub alarm: u32,
    /// A `GRIDLENS_MONITOR_CHANGE_` constant.
    pub change: u32,
    /// A `GRIDLENS_MONITOR_REASON_` constant.
    pub reason: u32,
    /// It is 0.
    pub reserved: u32,
}

pub(super) fn column_or_none(column: Option<usize>) -> i64 {
    column.map_or(-1, |column| column as i64)
}

pub(super) fn reason_code(reason: Reason) -> u32 {
    match reason {
        Reason::Ordinary => GRIDLENS_MONITOR_REASON_ORDINARY,
        Reason::Empty => GRIDLENS_MONITOR_REASON_EMPTY,
        Reason::ErrorCode => GRIDLENS_MONITOR_REASON_ERROR_CODE,
        Reason::Frozen => GRIDLENS_MONITOR_REASON_FROZEN,
        Reason::Strayed => GRIDLENS_MONITOR_REASON_STRAYED,
        Reason::TooHigh => GRIDLENS_MONITOR_REASON_TOO_HIGH,
        Reason::TooLow => GRIDLENS_MONITOR_REASON_TOO_LOW,
        Reason::OutOfLine => GRIDLENS_MONITOR_REASON_OUT_OF_LINE,
        Reason::Jumped => GRIDLENS_MONITOR_REASON_JUMPED,
        Reason::Restless => GRIDLENS_MONITOR_REASON_RESTLESS,
        Reason::Unusual => GRIDLENS_MONITOR_REASON_UNUSUAL,
    }
}

fn reason_of(code: u32) -> Option<Reason> {
    Reason::ALL.into_iter().find(|&reason| reason_code(reason) == code)
}

impl From<Verdict> for gridlens_monitor_verdict {
    #[inline]
    fn from(Verdict { score, alarm, change, tag, reason, expected }: Verdict) -> Self {
        let change = match change {
            Change::None => GRIDLENS_MONITOR_CHANGE_NONE,
            Change::Started => GRIDLENS_MONITOR_CHANGE_STARTED,
            Change::Ended => GRIDLENS_MONITOR_CHANGE_ENDED,
        };
        let (tag, alarm, reason) = (column_or_none(tag), alarm.into(), reason_code(reason));
        Self { score, expected, tag, alarm, change, reason, reserved: 0 }
    }
}

impl gridlens_monitor_verdict {
    /// Where alarms start and end is found from `alarm` alone, so `change` is not read.
    pub(super) fn parse(self) -> Result<Verdict> {
        let Self { score, expected, tag, alarm, .. } = self;
        let Some(reason) = reason_of(self.reason).filter(|_| alarm <= 1) else {
            fail!(BadData, "verdicts holds an alarm or a reason that no monitor gives");
        };
        Ok(Verdict { score, alarm: alarm == 1, change: Change::None, tag: tag.try_into().ok(), reason, expected })
    }
}

/// A reason in a few words of English, such as "frozen", which follow the tag's name well. The text lives for ever. It
/// is empty for `GRIDLENS_MONITOR_REASON_ORDINARY`, and NULL for a number that is no reason.
#[unsafe(no_mangle)]
pub extern "C" fn gridlens_monitor_reason_text(reason: u32) -> *const c_char {
    reason_of(reason).map_or(ptr::null(), |reason| reason.c_words().as_ptr())
}
