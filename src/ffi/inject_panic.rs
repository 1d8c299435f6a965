//! A way for `tests/abi` to make the library panic. It is not in the header, nor in a released library.

use super::guard::guard;
use super::status::{gridlens_error, gridlens_status};
use crate::base::{Control, on_worker};

/// Panics on the calling thread, or on a worker when `worker` is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_test_panic(worker: u32, error: *mut gridlens_error) -> gridlens_status {
    guard(error, |_| {
        // With several threads the caller only waits, so every item runs on a worker.
        Control::new(if worker == 0 { 1 } else { 2 }).for_each(0..2, |_, _| {
            assert!(on_worker() != (worker != 0), "injected panic");
            Ok(())
        })
    })
}
