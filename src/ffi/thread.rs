//! Starts the workers of a C caller on Linux, in a way that fails cleanly when memory is refused.
//!
//! `std::thread` takes a thread's handle straight from `malloc`, past the library's allocator, and aborts if that fails.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::{io, ptr};

use crate::base::{Join, Worker};

/// What a new thread may take from the system before it can report a refusal. If the host loaded us with `dlopen`, the
/// C library allocates the thread's thread-local storage then, and aborts if it cannot. Short of room for an arena, it
/// maps a page for each block, and a worker starts with about ten blocks.
const STARTING_BYTES: usize = 256 << 10;

pub(super) fn start(worker: Worker) -> io::Result<Join> {
    if worker.opens_pool_of > 0 {
        check_room(worker.opens_pool_of * (Worker::STACK_BYTES + STARTING_BYTES))?;
    }
    let worker = Box::into_raw(Box::new(worker));
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the attributes are initialised before use, and `worker` goes to the new thread or else back to a box.
    let thread = unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), Worker::STACK_BYTES);
        let code = libc::pthread_create(thread.as_mut_ptr(), attributes.as_ptr(), run, worker.cast());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if code != 0 {
            drop(Box::from_raw(worker));
            return Err(io::Error::from_raw_os_error(code));
        }
        // An integer under glibc and a pointer under musl, which could not be sent to the thread that joins.
        thread.assume_init() as usize
    };
    // SAFETY: the thread is joinable, and the closure runs once.
    Ok(Box::new(move || _ = unsafe { libc::pthread_join(thread as libc::pthread_t, ptr::null_mut()) }))
}

extern "C" fn run(worker: *mut c_void) -> *mut c_void {
    // SAFETY: the name is short and ends in a NUL, and `start` gave this thread the box.
    unsafe {
        libc::pthread_setname_np(libc::pthread_self(), Worker::NAME.as_ptr());
        Box::from_raw(worker.cast::<Worker>()).run();
    }
    ptr::null_mut()
}

/// Whether the system would map so many bytes now. `malloc` cannot tell, as a new thread has no use of its free blocks.
fn check_room(bytes: usize) -> io::Result<()> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping is made, and removed untouched.
    unsafe {
        let mapping = libc::mmap(ptr::null_mut(), bytes, access, kind, -1, 0);
        if mapping == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        libc::munmap(mapping, bytes);
    }
    Ok(())
}
