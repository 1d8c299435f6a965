//! Threads, cancelling and progress.
//!
//! This is the only place that starts a thread. Workers live for one [`Control::map`] and are joined before it returns,
//! so the host never finds a thread of ours between calls, and may `fork` freely.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use super::error::{Result, ensure};
use super::{limits, memory};

const WORKER_NAME: &str = "gridlens-worker";
/// Stated, so that std does not read it from the environment. Our own code fits in 64 KiB.
const WORKER_STACK_BYTES: usize = 1 << 20;
const VISITS_PER_POLL: usize = 1 << 16;

/// How a long call runs: on how many threads, whether it should stop, and how far it has come.
///
/// Clones share the cancel flag and the progress, so another thread can watch and stop the work.
///
/// ```
/// use gridlens::{Control, ErrorKind};
///
/// let control = Control::new(2);
/// assert_eq!(control.map(1..4, |n, _| Ok(n * n))?, [1, 4, 9]);
/// control.cancel();
/// assert_eq!(control.map(1..4, |n, _| Ok(n * n)).unwrap_err().kind(), ErrorKind::Cancelled);
/// # Ok::<(), gridlens::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Control {
    shared: Option<Arc<Shared>>,
    threads: usize,
    /// The stretch of the whole call's progress that this control reports on; `None` reports nothing.
    span: Option<(f64, f64)>,
}

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    progress_bits: AtomicU64,
}

impl Control {
    /// Work on the calling thread that nobody watches or cancels. It allocates nothing.
    pub const NONE: &'static Control = &Control { shared: None, threads: 1, span: None };

    /// A control for up to `threads` threads, the caller's among them. The count is clamped to between 1 and 256.
    pub fn new(threads: usize) -> Self {
        Self { shared: Some(Arc::default()), threads: threads.clamp(1, limits::THREADS.most), span: Some((0.0, 1.0)) }
    }

    /// The most threads that a call may use.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Asks running and later calls to stop, until [`Control::reset`].
    pub fn cancel(&self) {
        if let Some(shared) = &self.shared {
            shared.cancelled.store(true, Relaxed);
        }
    }

    /// Clears the cancel flag and the progress.
    pub fn reset(&self) {
        if let Some(shared) = &self.shared {
            shared.cancelled.store(false, Relaxed);
            shared.progress_bits.store(0, Relaxed);
        }
    }

    /// How far the latest call has come, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.shared.as_ref().map_or(0.0, |shared| f64::from_bits(shared.progress_bits.load(Relaxed)))
    }

    /// Fails once the work is cancelled. Long loops call this at least every 50 ms.
    #[inline]
    pub fn check(&self) -> Result<()> {
        let cancelled = self.shared.as_ref().is_some_and(|shared| shared.cancelled.load(Relaxed));
        ensure!(!cancelled, Cancelled, "the work was cancelled");
        Ok(())
    }

    /// Visits each item, and does as [`Control::check`] every few milliseconds if a visit takes tens of nanoseconds.
    #[inline]
    pub fn walk<T>(&self, items: impl IntoIterator<Item = T>, mut visit: impl FnMut(T)) -> Result<()> {
        for (index, item) in items.into_iter().enumerate() {
            if index.is_multiple_of(VISITS_PER_POLL) {
                self.check()?;
            }
            visit(item);
        }
        Ok(())
    }

    /// Reports that `done` of this control's `total` steps are finished, then does as [`Control::check`].
    pub fn step(&self, done: usize, total: usize) -> Result<()> {
        if let (Some(shared), Some((from, to))) = (&self.shared, self.span) {
            let fraction = if done >= total { to } else { from + (to - from) * done as f64 / total as f64 };
            shared.progress_bits.store(fraction.to_bits(), Relaxed);
        }
        self.check()
    }

    /// The control for a stage that takes this one's progress from the fraction `from` to `to`.
    #[must_use]
    pub fn part(&self, from: f64, to: f64) -> Self {
        let at = |(start, end): (f64, f64), share: f64| if share < 1.0 { start + (end - start) * share } else { end };
        Self { span: self.span.map(|span| (at(span, from), at(span, to))), ..self.clone() }
    }

    /// The control for stage `index` of `total` that take equally long.
    #[must_use]
    pub fn stage(&self, index: usize, total: usize) -> Self {
        self.part(index as f64 / total as f64, (index + 1) as f64 / total as f64)
    }

    /// The control for a small step inside a long one: it can be cancelled, but uses one thread and reports nothing.
    #[must_use]
    pub fn quiet(&self) -> Self {
        Self { threads: 1, span: None, ..self.clone() }
    }

    /// Runs `work` on each item, side by side, and returns the results in the items' order.
    ///
    /// Items may be `&mut` chunks of an output. Each gets a control of its own to poll and to report on. Starting a
    /// thread costs some 50 µs, so make items worth that; one item, or one thread, runs inline. Of several failures
    /// the first item's is returned, whatever the thread count. A panic on a worker goes on in the caller.
    pub fn map<I, T, F>(&self, items: I, work: F) -> Result<Vec<T>>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator + Send>,
        T: Send,
        F: Fn(I::Item, &Control) -> Result<T> + Sync,
    {
        let items = items.into_iter();
        let total = items.len();
        self.step(0, total)?;
        if self.threads == 1 || total < 2 {
            let mut results = memory::with_capacity(total)?;
            for (index, item) in items.enumerate() {
                results.push(work(item, &self.stage(index, total))?);
                self.step(index + 1, total)?;
            }
            return Ok(results);
        }

        let mut slots = memory::collect((0..total).map(|_| None))?;
        let queue = Mutex::new(items.zip(&mut slots));
        let (done, failed, quiet) = (AtomicUsize::new(0), AtomicBool::new(false), self.quiet());
        on_threads(self.threads.min(total), &|| {
            while !failed.load(Relaxed) {
                let Some((item, slot)) = queue.lock().unwrap_or_else(PoisonError::into_inner).next() else { break };
                let result = work(item, &quiet).and_then(|value| {
                    // Under the lock, so that progress never steps back.
                    let _turn = queue.lock();
                    self.step(done.fetch_add(1, Relaxed) + 1, total).map(|()| value)
                });
                failed.fetch_or(result.is_err(), Relaxed);
                *slot = Some(result);
            }
        });
        drop(queue);
        // Items are taken in order, so every slot before the first failure is filled.
        let mut results = memory::with_capacity(total)?;
        for result in slots.into_iter().flatten() {
            results.push(result?);
        }
        Ok(results)
    }

    /// As [`Control::map`], for work that writes its own output. It allocates nothing on one thread.
    pub fn for_each<I, F>(&self, items: I, work: F) -> Result<()>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator + Send>,
        F: Fn(I::Item, &Control) -> Result<()> + Sync,
    {
        self.map(items, work).map(drop)
    }
}

/// Runs `drain` on the caller and on up to `threads - 1` workers. If the system refuses a thread, the rest do its
/// share.
fn on_threads(threads: usize, drain: &(dyn Fn() + Sync)) {
    thread::scope(|scope| {
        let builder = || thread::Builder::new().name(WORKER_NAME.into()).stack_size(WORKER_STACK_BYTES);
        let workers: Vec<_> = (1..threads).map_while(|_| builder().spawn_scoped(scope, drain).ok()).collect();
        let own = std::panic::catch_unwind(std::panic::AssertUnwindSafe(drain));
        // The scope alone waits for the closures to end, not for the threads to be gone.
        let joined: Vec<_> = workers.into_iter().map(|worker| worker.join()).collect();
        if let Some(panic) = joined.into_iter().chain([own]).find_map(Result::err) {
            resume_unwind(panic);
        }
    });
}

/// Whether this thread is one of [`Control::map`]'s.
pub(crate) fn on_worker() -> bool {
    thread::current().name() == Some(WORKER_NAME)
}
