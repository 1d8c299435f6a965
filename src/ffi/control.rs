//! Threads, cancelling and progress.

use std::num::NonZero;
use std::thread::available_parallelism;

use super::args::Args;
use super::guard::{free, guard, peek};
use super::status::{gridlens_error, gridlens_status};
use crate::base::{Control, Result, limits};

/// How long calls run: a thread count, a cancel flag and their progress. The caller owns it, and keeps it alive until
/// the calls that were given it return. Any threads may use it at once.
pub struct gridlens_control(Control);

impl Args {
    /// The call's control, with its progress at 0. NULL runs the work on the calling thread.
    #[inline]
    pub(super) unsafe fn control(&self, control: *mut gridlens_control) -> Result<&Control> {
        // SAFETY: the contract of `args.rs`.
        let control = unsafe { self.optional_handle(control, "control") }?.map_or(Control::NONE, |handle| &handle.0);
        control.step(0, 1).map(|()| control)
    }
}

/// Makes a control that lets up to `threads` threads work at once; 0 means one for each core.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_control_new(
    threads: usize,
    out: *mut *mut gridlens_control,
    error: *mut gridlens_error,
) -> gridlens_status {
    guard(error, |args| {
        // SAFETY: the header's contract covers the pointer.
        let out = unsafe { args.new_handle(out, "out") }?;
        let threads = match limits::THREADS.check(threads)? {
            0 => available_parallelism().map_or(1, NonZero::get),
            stated => stated,
        };
        #[cfg(target_os = "linux")]
        let control = Control::starting_by(super::thread::start, threads);
        #[cfg(not(target_os = "linux"))]
        let control = Control::new(threads);
        out.put(gridlens_control(control))
    })
}

/// Makes running and later calls with this control return `GRIDLENS_ERROR_CANCELLED`, within about 100 ms of work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_control_cancel(control: *mut gridlens_control) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(control, (), |control| control.0.cancel()) }
}

/// Clears the cancel flag and the progress.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_control_reset(control: *mut gridlens_control) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(control, (), |control| control.0.reset()) }
}

/// How far the latest call with this control has come, from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_control_progress(control: *const gridlens_control) -> f64 {
    // SAFETY: the header's contract covers the pointer.
    unsafe { peek(control, 0.0, |control| control.0.progress()) }
}

/// Frees a control.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_control_free(control: *mut gridlens_control) {
    // SAFETY: the header's contract covers the pointer.
    unsafe { free(control) }
}
