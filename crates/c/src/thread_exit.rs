//! Runs the destructors of a thread's thread-local values when it ends.
//!
//! rayon's workers have such a value. Rust hands its destructor to the C library's `__cxa_thread_atexit_impl`, which
//! allocates a record and ends the process if that is refused. The function here takes its place inside this library
//! alone, and keeps its records through our allocator.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

// The host's own calls must still reach the C library.
std::arch::global_asm!(".hidden __cxa_thread_atexit_impl");

/// A destructor that has yet to run, and the one that was recorded before it.
struct Pending {
    destroy: unsafe extern "C" fn(*mut c_void),
    value: *mut c_void,
    earlier: *mut c_void,
}

/// Each thread keeps its latest [`Pending`] under this key.
static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
    let mut key = 0;
    // SAFETY: `key` is writable, and `run_pending` takes what is stored under it.
    (unsafe { libc::pthread_key_create(&mut key, Some(run_pending)) } == 0).then_some(key)
});

/// If the C library has no room under a key, the value is never destroyed: a leak of 2 KiB, where it would have aborted.
#[unsafe(no_mangle)]
unsafe extern "C" fn __cxa_thread_atexit_impl(
    destroy: unsafe extern "C" fn(*mut c_void),
    value: *mut c_void,
    _library: *mut c_void,
) -> c_int {
    let Some(key) = *KEY else { return -1 };
    // SAFETY: the key exists, and the record goes under it or else back to a box.
    unsafe {
        let latest = Box::into_raw(Box::new(Pending { destroy, value, earlier: libc::pthread_getspecific(key) }));
        let code = libc::pthread_setspecific(key, latest.cast());
        if code != 0 {
            drop(Box::from_raw(latest));
        }
        code
    }
}

unsafe extern "C" fn run_pending(mut latest: *mut c_void) {
    while !latest.is_null() {
        // SAFETY: each record is a box from above, and its value lives until its thread has ended.
        unsafe {
            let Pending { destroy, value, earlier } = *Box::from_raw(latest.cast());
            destroy(value);
            latest = earlier;
        }
    }
}
