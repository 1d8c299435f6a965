//! A way for `tests/abi` to make the library panic. It is not in the header, nor in a released library.

use std::sync::Barrier;

use super::guard::guard;
use super::status::{gridlens_error, gridlens_status};
use crate::base::{Control, on_worker};

/// Panics on the calling thread, or on a worker when `worker` is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gridlens_test_panic(worker: u32, error: *mut gridlens_error) -> gridlens_status {
    guard(error, |_| {
        let both_started = Barrier::new(2);
        Control::new(2).for_each(0..2, |_, _| {
            both_started.wait();
            assert!(on_worker() != (worker != 0), "injected panic");
            Ok(())
        })
    })
}
