//! The threads of one call: a private rayon pool that starts when first needed, and is joined when the call ends.
//!
//! This is the only place that starts a thread. rayon's global pool is never used: its threads would outlive the call,
//! and it hangs in a child after `fork`.

use std::sync::OnceLock;
use std::thread::{self, JoinHandle};

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::memory;

const WORKER_NAME: &str = "gridlens-worker";
/// Stated, so that std does not read it from the environment. One item of work fits in 64 KiB, but a worker that waits
/// for nested work takes up other items on top of its own.
const WORKER_STACK_BYTES: usize = 2 << 20;

/// Up to `threads` workers. None exists until [`Pool::run`] is first called, and none after the pool is dropped.
#[derive(Debug)]
pub(super) struct Pool {
    threads: usize,
    /// `None` once the system has refused a thread.
    workers: OnceLock<Option<Workers>>,
}

/// Fields drop in order: the pool tells its threads to stop, and then they are joined.
#[derive(Debug)]
struct Workers {
    pool: ThreadPool,
    _threads: Joined,
}

#[derive(Debug)]
struct Joined(Vec<JoinHandle<()>>);

impl Pool {
    pub(super) fn new(threads: usize) -> Self {
        Self { threads, workers: OnceLock::new() }
    }

    /// Calls `task` once with each index below `total`, and returns when all are done.
    ///
    /// A task may call this again: idle workers then steal from the inner call. If the system refuses threads, the
    /// caller does the work. A panic on a worker goes on in the caller.
    #[allow(clippy::disallowed_methods, reason = "inside `install`, the iterator runs on the private pool")]
    pub(super) fn run(&self, total: usize, task: &(dyn Fn(usize) + Sync)) {
        match self.workers.get_or_init(|| Workers::start(self.threads)) {
            Some(workers) => workers.pool.install(|| (0..total).into_par_iter().with_max_len(1).for_each(task)),
            None => (0..total).for_each(task),
        }
    }
}

impl Workers {
    /// A new thread inherits the caller's floating-point mode and signal mask.
    fn start(threads: usize) -> Option<Self> {
        let mut started = Joined(memory::with_capacity(threads).ok()?);
        let builder = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
            let thread = thread::Builder::new().name(WORKER_NAME.into()).stack_size(WORKER_STACK_BYTES);
            started.0.push(thread.spawn(|| worker.run())?);
            Ok(())
        });
        let pool = builder.build().ok()?;
        Some(Self { pool, _threads: started })
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        for thread in self.0.drain(..) {
            // rayon catches a task's panic and hands it to the caller, so a worker itself always ends well.
            let _ = thread.join();
        }
    }
}

/// Whether this thread belongs to a [`Pool`].
pub(crate) fn on_worker() -> bool {
    thread::current().name() == Some(WORKER_NAME)
}
