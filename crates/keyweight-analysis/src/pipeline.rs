//! The one parallel path through a dump.
//!
//! Every thread does the same three things in turn: it reads the next batch, under a lock; it works on that batch
//! alone, while the bytes are still in its core's cache; and it commits the result, in file order. So no more batches
//! are in flight than there are threads, and a slow consumer of the output slows the reading.

use std::io::Read;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use keyweight_rdb::{Batch, Reader};

use crate::Error;

/// How a dump is shared out among threads. It never changes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parallelism {
    threads: usize,
    batch_bytes: usize,
}

impl Parallelism {
    /// Reading is serial and at least an eighth of the work, so more threads would only take memory.
    pub const MOST_THREADS: usize = 8;

    /// This many threads in all, the caller's included, up to [`MOST_THREADS`](Self::MOST_THREADS).
    pub fn new(threads: NonZeroUsize) -> Self {
        const BYTES_IN_FLIGHT: usize = 512 << 10;
        let threads = threads.get().min(Self::MOST_THREADS);
        Self { threads, batch_bytes: BYTES_IN_FLIGHT / threads.max(2) }
    }

    /// The same with batches of another size.
    pub fn with_batch_bytes(self, batch_bytes: usize) -> Self {
        Self { batch_bytes, ..self }
    }

    /// How many threads will run.
    pub fn threads(self) -> usize {
        self.threads
    }

    /// A reader with batches of the right size.
    pub fn reader<R: Read>(self, source: R) -> Reader<R> {
        Reader::with_capacity(self.batch_bytes, source)
    }
}

impl Default for Parallelism {
    /// A thread for each core.
    fn default() -> Self {
        Self::new(std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN))
    }
}

/// Runs `work` on every batch, with a thread for each of `workers`, and then `commit` on each in file order.
///
/// The error is the first in file order. The batch that `work` fails on is still committed, as far as it got.
pub fn run<R: Read + Send, W: Send>(
    reader: &mut Reader<R>,
    workers: &mut [W],
    work: impl Fn(&mut W, &Batch) -> Result<(), Error> + Sync,
    commit: impl FnMut(&mut W, &Batch) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    let shared = Shared {
        reading: Mutex::new((reader, 0)),
        committing: Mutex::new((commit, Ok(()))),
        turn: AtomicU64::new(0),
        turn_changed: Condvar::new(),
        halted: AtomicBool::new(false),
    };
    match workers {
        [] => {}
        [only] => shared.take_batches(only, &work),
        [own, others @ ..] => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(others.len()).build()?;
            pool.in_place_scope(|scope| {
                others.iter_mut().for_each(|worker| scope.spawn(|_| shared.take_batches(worker, &work)));
                shared.take_batches(own, &work);
            });
        }
    }
    shared.committing.into_inner().unwrap_or_else(PoisonError::into_inner).1
}

struct Shared<'r, R, C> {
    /// The reader, and the number of its next batch.
    reading: Mutex<(&'r mut Reader<R>, u64)>,
    committing: Mutex<(C, Result<(), Error>)>,
    /// The number of the batch to commit next.
    turn: AtomicU64,
    turn_changed: Condvar,
    halted: AtomicBool,
}

impl<R: Read, C> Shared<'_, R, C> {
    fn take_batches<W>(&self, worker: &mut W, work: &impl Fn(&mut W, &Batch) -> Result<(), Error>)
    where
        C: FnMut(&mut W, &Batch) -> Result<(), Error>,
    {
        /// A batch this large holds one outsized item. Nothing more is read meanwhile, so memory grows by one of them.
        const OUTSIZED: usize = 2 << 20;

        let _guard = HaltOnPanic(self);
        let mut batch = Batch::default();
        while !self.halted.load(Ordering::Acquire) {
            let mut reading = spin(|| self.reading.try_lock().ok()).unwrap_or_else(|| lock(&self.reading));
            let (read, number) = (reading.0.read_batch(&mut batch), reading.1);
            if matches!(read, Ok(false)) {
                return;
            }
            reading.1 += 1;
            let held_back = (batch.stored_len() > OUTSIZED).then_some(reading);
            let worked = read.map(|_| work(worker, &batch));

            let Some(mut committing) = self.wait_for_turn(number) else { return };
            let (commit, result) = &mut *committing;
            *result = worked.map_err(Error::from).and_then(|worked| commit(worker, &batch).and(worked));
            self.halted.store(result.is_err(), Ordering::Release);
            self.turn.store(number + 1, Ordering::Release);
            drop(committing);
            self.turn_changed.notify_all();
            if held_back.is_some() {
                batch = Batch::default();
            }
        }
    }

    /// `None` if an earlier batch failed.
    fn wait_for_turn(&self, number: u64) -> Option<MutexGuard<'_, (C, Result<(), Error>)>> {
        let is_over = || self.turn.load(Ordering::Acquire) == number || self.halted.load(Ordering::Acquire);
        spin(|| is_over().then_some(()));
        let committing = self.turn_changed.wait_while(lock(&self.committing), |_| !is_over()).ok()?;
        (!self.halted.load(Ordering::Acquire)).then_some(committing)
    }
}

/// Keeps the other threads from waiting for ever on the batch of one that panicked.
struct HaltOnPanic<'s, 'r, R, C>(&'s Shared<'r, R, C>);

impl<R, C> Drop for HaltOnPanic<'_, '_, R, C> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _committing = lock(&self.0.committing);
            self.0.halted.store(true, Ordering::Release);
            self.0.turn_changed.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tries for about as long as a batch takes. Most waits are shorter than it takes to wake a sleeping core.
fn spin<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    (0..400).find_map(|_| {
        attempt().or_else(|| {
            std::thread::yield_now();
            None
        })
    })
}
