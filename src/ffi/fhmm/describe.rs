//! Disaggregation: what a model holds.

use std::ffi::c_char;

use super::fit::method_code;
use super::model::gridlens_fhmm;
use crate::base::ensure;
use crate::ffi::guard::{guard, peek, peek_text};
use crate::ffi::status::{gridlens_error, gridlens_status};
use crate::fhmm::Finding;

/// Nothing stood in the way of learning the appliance.
pub const GRIDLENS_FHMM_FINDING_SOUND: u32 = 0;
/// It ran fewer than 30 times.
pub const GRIDLENS_FHMM_FINDING_THIN: u32 = 1;
/// It is too small to be told from the noise of mains.
pub const GRIDLENS_FHMM_FINDING_FAINT: u32 = 2;
/// It never switched, so it is a constant load.
pub const GRIDLENS_FHMM_FINDING_CONSTANT: u32 = 3;

/// One appliance of a model, with what its training data showed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct gridlens_fhmm_appliance {
    /// The power from which it counts as on.
    pub on_watts: f64,
    /// The share of the training samples that its sub-meter lacked.
    pub missing_share: f64,
    /// The runs seen in training.
    pub n_runs: u64,
    /// Its states, off included; 0 in an extra column of a bound model.
    pub n_states: u32,
    /// A `GRIDLENS_FHMM_FINDING_` constant.
    pub finding: u32,
}

/// The `GRIDLENS_FHMM_METHOD_` constant of the method in use, which is never auto; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_method(model: *const gridlens_fhmm) -> u32 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| method_code(model.0.method())) }
}

/// The time from one sample to the next; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_period_ms(model: *const gridlens_fhmm) -> i64 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| model.0.period_ms()) }
}

/// The number of appliances, which is the number of columns in every result; 0 for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_appliance_count(model: *const gridlens_fhmm) -> usize {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(model, 0, |model| model.0.names().len()) }
}

/// An appliance's name, which lives as long as `model`; NULL past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_appliance_name(model: *const gridlens_fhmm, appliance: usize) -> *const c_char {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek_text(model, |model| model.0.names().c_str(appliance)) }
}

/// Describes every appliance. Pass `sizeof *appliances` as `appliance_size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_appliances(
    model: *const gridlens_fhmm,
    appliances: *mut gridlens_fhmm_appliance,
    appliances_len: usize,
    appliance_size: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        let mut records =
            args.records(appliances, appliances_len, appliance_size, model.names().len(), "appliances")?;
        for (column, appliance) in model.appliances().enumerate() {
            let record = gridlens_fhmm_appliance {
                on_watts: appliance.on_watts,
                missing_share: appliance.missing_share,
                n_runs: appliance.runs,
                n_states: model.state_watts(column).len() as u32,
                finding: match appliance.finding {
                    Finding::Sound => GRIDLENS_FHMM_FINDING_SOUND,
                    Finding::Thin => GRIDLENS_FHMM_FINDING_THIN,
                    Finding::Faint => GRIDLENS_FHMM_FINDING_FAINT,
                    Finding::Constant => GRIDLENS_FHMM_FINDING_CONSTANT,
                },
            };
            records.set(column, record);
        }
        Ok(())
    })
}

/// Gives the power of each of an appliance's `n_states` states. One that pauses within its runs has a state for that,
/// after off and of about the same power.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_fhmm_state_watts(
    model: *const gridlens_fhmm,
    appliance: usize,
    watts: *mut f64,
    watts_len: usize,
    error: *mut gridlens_error,
) -> gridlens_status {
    // SAFETY: the header's contract covers each pointer; `args` checks null, size and overlap.
    guard(error, |args| unsafe {
        let model = &args.handle(model, "model")?.0;
        ensure!(appliance < model.names().len(), InvalidArgument, "appliance {appliance} is past the model's last");
        let states = model.state_watts(appliance);
        args.output(watts, watts_len, states.len(), "watts")?.copy_from_slice(&states);
        Ok(())
    })
}
