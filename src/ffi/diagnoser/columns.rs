//! Diagnosis: what a model makes of each column.

use std::ffi::c_char;

use super::model::gridlens_diagnoser;
use crate::base::fail;
use crate::diagnosis::{Role, Signal};
use crate::ffi::guard::{guard, peek_text};
use crate::ffi::status::{gridlens_error, gridlens_status};

/// The column holds numbers.
pub const GRIDLENS_COLUMN_MEASUREMENT: u32 = 0;
/// It holds codes, which `gridlens_diagnoser_category_code` gives.
pub const GRIDLENS_COLUMN_CATEGORY: u32 = 1;
/// It is not the diagnoser's, and is never read.
pub const GRIDLENS_COLUMN_IGNORED: u32 = 2;
/// It is ignored because its common values cover under half of its rows, as with a serial number. Only a diagnoser
/// straight from fitting gives this reason or the next.
pub const GRIDLENS_COLUMN_RARE_VALUES: u32 = 3;
/// It is ignored because it alone gives the label, as a repair note does.
pub const GRIDLENS_COLUMN_GIVES_LABEL: u32 = 4;

/// What fitting found out about a column.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_diagnoser_signal {
    /// Its share of the gain of the first stage's splits.
    pub importance: f64,
    /// Its median in the healthy training rows, or in all if no class is healthy; NaN if it was always missing. For a
    /// category it is the commonest code. If imported, it is the value that goes the way of most training rows.
    pub typical: f64,
    /// A `GRIDLENS_COLUMN_` constant.
    pub role: u32,
    /// Always 0.
    pub reserved: u32,
}

/// Writes a record for each column. Pass `sizeof *signals` as `signal_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_signals(
    model: *const gridlens_diagnoser,
    signals: *mut gridlens_diagnoser_signal,
    signals_len: usize,
    signal_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let known = model.signals();
        let mut signals = args.records(signals, signals_len, signal_size, known.len(), "signals")?;
        for (column, (Signal { importance, typical }, role)) in known.into_iter().zip(model.roles()).enumerate() {
            let role = match role {
                Role::Measurement => GRIDLENS_COLUMN_MEASUREMENT,
                Role::Category => GRIDLENS_COLUMN_CATEGORY,
                Role::Ignored => GRIDLENS_COLUMN_IGNORED,
                Role::RareValues => GRIDLENS_COLUMN_RARE_VALUES,
                Role::GivesLabel => GRIDLENS_COLUMN_GIVES_LABEL,
            };
            signals.set(column, gridlens_diagnoser_signal { importance, typical, role, reserved: 0 });
        }
        Ok(())
    })
}

/// One of the values that a category knows, which lives as long as the diagnoser. NULL past the last, and for a column
/// that is no category.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_category_value(
    model: *const gridlens_diagnoser,
    column: usize,
    index: usize,
) -> *const c_char {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek_text(model, |model| model.0.vocabulary(column)?.values().c_str(index)) }
}

/// Gives what a row holds in a category's `column` for the text `value`: its code, or NaN if the diagnoser did not
/// learn it. Values are matched as the names of classes are. It is an error if the column is no category.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_diagnoser_category_code(
    model: *const gridlens_diagnoser,
    column: usize,
    value: *const c_char,
    code: *mut f64,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let code = args.value(code, f64::NAN, "code")?;
        let Some(vocabulary) = args.handle(model, "model")?.0.vocabulary(column) else {
            fail!(InvalidArgument, "column {column} is no category");
        };
        *code = vocabulary.code(&args.text(value, "value")?);
        Ok(())
    })
}
