//! Threads, cancelling and progress.
//!
//! Only a [`Control`] starts threads. Each call that uses them has its own pool, which is joined before the call
//! returns. So the host never has a thread of ours between calls, and may `fork` freely.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::error::{Result, ensure};
use super::pool::{Pool, Start, Worker};
use super::{limits, memory};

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
    /// The running call's threads. The control that a caller holds between calls has none.
    pool: Option<Arc<Pool>>,
}

#[derive(Debug)]
struct Shared {
    start: Start,
    cancelled: AtomicBool,
    progress_bits: AtomicU64,
}

impl Control {
    /// Work on the calling thread that nobody watches or cancels. It allocates nothing.
    pub const NONE: &'static Control = &Control { shared: None, threads: 1, span: None, pool: None };

    /// A control that lets `threads` threads work at once. The count is clamped to between 1 and 256.
    ///
    /// With 1, the caller does all the work. With more, the caller waits while workers share what can be shared.
    pub fn new(threads: usize) -> Self {
        Self::starting_by(Worker::start, threads)
    }

    /// As [`Control::new`], with another way to start a thread.
    pub(crate) fn starting_by(start: Start, threads: usize) -> Self {
        Self {
            shared: Some(Arc::new(Shared { start, cancelled: false.into(), progress_bits: 0.into() })),
            threads: threads.clamp(1, limits::THREADS.most),
            span: Some((0.0, 1.0)),
            pool: None,
        }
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

    /// Visits each item, and calls [`Control::check`] at intervals. If a visit takes tens of nanoseconds, that is every
    /// few milliseconds.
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

    /// A control for one stage of this work. As the stage runs, this control's progress goes from the fraction `from`
    /// to `to`.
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

    /// The control for a call with several parallel steps, which then share one pool of threads.
    ///
    /// The threads start with the first such step, and are joined when this control and its parts are dropped.
    #[must_use]
    pub(crate) fn pooled(&self) -> Self {
        self.with_pool_of(self.threads)
    }

    fn with_pool_of(&self, threads: usize) -> Self {
        let new =
            || self.shared.as_ref().filter(|_| threads > 1).map(|shared| Arc::new(Pool::new(threads, shared.start)));
        let pool = self.pool.clone().or_else(new);
        Self { pool, ..self.clone() }
    }

    /// Runs `work` on each item, side by side, and returns the results in the items' order.
    ///
    /// Items may be `&mut` chunks of an output. Each gets a control of its own to poll, and work that it maps in turn
    /// shares the same threads. Starting them costs up to a millisecond, so make the items worth that; one item, or one
    /// thread, runs inline. Of several failures the first item's is returned, whatever the thread count. A panic on a
    /// worker goes on in the caller.
    pub fn map<I, T, F>(&self, items: I, work: F) -> Result<Vec<T>>
    where
        I: IntoIterator<Item: Send, IntoIter: ExactSizeIterator>,
        T: Send,
        F: Fn(I::Item, &Control) -> Result<T> + Sync,
    {
        let items = items.into_iter();
        let total = items.len();
        self.step(0, total)?;
        let mut results = memory::with_capacity(total)?;
        if self.threads == 1 || total < 2 {
            for (index, item) in items.enumerate() {
                memory::push(&mut results, work(item, &self.stage(index, total))?)?;
                self.step(index + 1, total)?;
            }
            return Ok(results);
        }

        let slots = memory::collect(items.map(|item| Mutex::new((Some(item), None))))?;
        self.side_by_side(total, &|index, control| {
            let (item, result) = &mut *lock(&slots[index]);
            *result = item.take().map(|item| work(item, control)).transpose()?;
            Ok(())
        })?;
        results.extend(slots.iter().filter_map(|slot| lock(slot).1.take()));
        Ok(results)
    }

    /// Makes `total` items side by side, and gives them to `take` in order. The thread that makes the next one in turn takes
    /// it, so the others go on working and few items wait. `make` overwrites a `spare` item if there is one.
    pub fn relay<T: Default + Send>(
        &self,
        total: usize,
        spare: &mut Vec<T>,
        make: impl Fn(usize, &mut T, &Control) -> Result<()> + Sync,
        take: impl FnMut(&mut T) -> Result<()> + Send,
    ) -> Result<()> {
        let (started, waiting) = (AtomicUsize::new(0), memory::collect((0..total).map(|_| None))?);
        let (queue, spare) = (Mutex::new((waiting, 0, take)), Mutex::new(spare));
        self.for_each(0..total, |_, control| {
            // The pool hands out its tasks in any order.
            let (index, mut item) = (started.fetch_add(1, Relaxed), lock(&spare).pop().unwrap_or_default());
            make(index, &mut item, control)?;
            let (waiting, turn, take) = &mut *lock(&queue);
            waiting[index] = Some(item);
            while let Some(mut item) = waiting.get_mut(*turn).and_then(Option::take) {
                take(&mut item)?;
                *turn += 1;
                memory::push(&mut lock(&spare), item)?;
            }
            Ok(())
        })
    }

    /// The parallel part of [`Control::map`], which is compiled once for all types of item.
    fn side_by_side(&self, total: usize, task: &(dyn Fn(usize, &Control) -> Result<()> + Sync)) -> Result<()> {
        let inner = Self { span: None, ..self.with_pool_of(self.threads.min(total)) };
        let (first_failed, done, outcome) = (AtomicUsize::new(total), Mutex::new(0), Mutex::new(Ok(())));
        inner.pool.as_ref().expect("there are several threads and items").run(total, &|index| {
            // Items before a failure still run, as one of them may fail too.
            if index > first_failed.load(Relaxed) {
                return;
            }
            let result = self.check().and_then(|()| task(index, &inner));
            // A refusal marks only the worker that met it, so it reaches the caller as this item's error.
            let result = memory::check().and(result).and_then(|()| {
                // Under the lock, so that progress never steps back.
                let mut done = lock(&done);
                *done += 1;
                self.step(*done, total)
            });
            if result.is_err() {
                let mut outcome = lock(&outcome);
                if index < first_failed.fetch_min(index, Relaxed) {
                    *outcome = result;
                }
            }
        });
        outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// As [`Control::map`], for work that writes its own output. It allocates nothing on one thread.
    pub fn for_each<I, F>(&self, items: I, work: F) -> Result<()>
    where
        I: IntoIterator<Item: Send, IntoIter: ExactSizeIterator>,
        F: Fn(I::Item, &Control) -> Result<()> + Sync,
    {
        self.map(items, work).map(drop)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
