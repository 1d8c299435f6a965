//! The threads of one call: a private rayon pool that starts when first needed, and is joined when the call ends.
//!
//! This is the only place that asks for a thread. rayon's global pool is never used: its threads would outlive the call,
//! and it hangs in a child after `fork`.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::OnceLock;
use std::{fmt, io, thread};

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};

use super::memory;

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Starts a thread that runs a worker. The thread inherits the caller's floating-point mode and signal mask.
pub(crate) type Start = fn(Worker) -> io::Result<Join>;

/// Waits for a thread to end.
pub(crate) type Join = Box<dyn FnOnce() + Send + Sync>;

/// What one thread of a pool is to do.
pub(crate) struct Worker {
    work: ThreadBuilder,
    /// The size of the whole pool for its first worker, and 0 for the others.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only `ffi::thread` checks for room"))]
    pub opens_pool_of: usize,
}

impl Worker {
    pub const NAME: &CStr = c"gridlens-worker";
    /// Stated, so that std does not read it from the environment. One item of work fits in 64 KiB, but a worker that
    /// waits for nested work takes up other items on top of its own.
    pub const STACK_BYTES: usize = 2 << 20;

    /// Works until the pool is dropped.
    pub fn run(self) {
        IS_WORKER.set(true);
        self.work.run();
    }

    /// The usual [`Start`].
    pub(super) fn start(self) -> io::Result<Join> {
        let builder = thread::Builder::new().name(Self::NAME.to_string_lossy().into()).stack_size(Self::STACK_BYTES);
        let thread = builder.spawn(|| self.run())?;
        // rayon catches a task's panic and hands it to the caller, so a worker itself always ends well.
        Ok(Box::new(|| _ = thread.join()))
    }
}

/// Up to `threads` workers. None exists until [`Pool::run`] is first called, and none after the pool is dropped.
pub(super) struct Pool {
    threads: usize,
    start: Start,
    /// `None` once the system has refused a thread.
    workers: OnceLock<Option<Workers>>,
}

/// Fields drop in order: the pool tells its threads to stop, and then they are joined.
struct Workers {
    pool: ThreadPool,
    _threads: Joined,
}

struct Joined(Vec<Join>);

impl Pool {
    pub(super) fn new(threads: usize, start: Start) -> Self {
        Self { threads, start, workers: OnceLock::new() }
    }

    /// Calls `task` once with each index below `total`, and returns when all are done.
    ///
    /// A task may call this again: idle workers then steal from the inner call. If the system refuses threads, the
    /// caller does the work. A panic on a worker goes on in the caller.
    #[allow(clippy::disallowed_methods, reason = "inside `install`, the iterator runs on the private pool")]
    pub(super) fn run(&self, total: usize, task: &(dyn Fn(usize) + Sync)) {
        match self.workers.get_or_init(|| Workers::start(self.threads, self.start)) {
            Some(workers) => workers.pool.install(|| (0..total).into_par_iter().with_max_len(1).for_each(task)),
            None => (0..total).for_each(task),
        }
    }
}

impl Workers {
    fn start(threads: usize, start: Start) -> Option<Self> {
        let mut started = Joined(memory::with_capacity(threads).ok()?);
        let builder = ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|work| {
            started.0.push(start(Worker { opens_pool_of: if work.index() == 0 { threads } else { 0 }, work })?);
            Ok(())
        });
        let pool = builder.build().ok()?;
        // Work must not take the memory that a slower thread still needs in order to start.
        pool.broadcast(|_| ());
        Some(Self { pool, _threads: started })
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|join| join());
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a pool of {} threads", self.threads)
    }
}

/// Whether this thread belongs to a [`Pool`].
pub(crate) fn on_worker() -> bool {
    IS_WORKER.get()
}
