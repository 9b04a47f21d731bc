//! The one parallel path through a dump.
//!
//! Each batch goes through three steps on one thread, so that its bytes stay in that core's cache: it is read, under a
//! lock; it is worked on, in parallel; and it is committed, in file order. A thread has a few batches under way, and so
//! has something to do while another one reads or is late with its commit. Their number is fixed, so a slow consumer of
//! the output slows the reading.

use std::collections::VecDeque;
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
        const BYTES_IN_FLIGHT: usize = 768 << 10;
        let threads = threads.get().min(Self::MOST_THREADS);
        let unsized_batches = Self { threads, batch_bytes: 0 };
        unsized_batches.with_batch_bytes(BYTES_IN_FLIGHT / unsized_batches.workers().max(3))
    }

    /// The same with batches of another size.
    pub fn with_batch_bytes(self, batch_bytes: usize) -> Self {
        Self { batch_bytes, ..self }
    }

    /// How many threads will run.
    pub fn threads(self) -> usize {
        self.threads
    }

    /// How many batches can be under way, each with private state of its own.
    pub fn workers(self) -> usize {
        self.threads * self.workers_per_thread()
    }

    fn workers_per_thread(self) -> usize {
        match self.threads {
            1 => 1,
            2 => 3,
            _ => 2,
        }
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

/// Runs `work` on every batch, and then `commit` on each in file order. Give it [`Parallelism::workers`] workers.
///
/// The error is the first in file order. The batch that `work` fails on is still committed, as far as it got.
pub fn run<R: Read + Send, W: Send>(
    reader: &mut Reader<R>,
    parallelism: Parallelism,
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
    let mut shares = workers.chunks_mut(parallelism.workers_per_thread());
    let own = shares.next().unwrap_or_default();
    if shares.len() == 0 {
        shared.take_batches(own, &work);
    } else {
        let mut threads = Vec::new();
        let spawn = |thread: rayon::ThreadBuilder| {
            std::thread::Builder::new().spawn(|| thread.run()).map(|handle| threads.push(handle))
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(shares.len()).spawn_handler(spawn).build()?;
        pool.in_place_scope(|scope| {
            shares.for_each(|share| scope.spawn(|_| shared.take_batches(share, &work)));
            shared.take_batches(own, &work);
        });
        // Threads that outlive their pass keep 64 MiB of address space each from the next, which `ulimit -v` counts.
        drop(pool);
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }
    shared.committing.into_inner().unwrap_or_else(PoisonError::into_inner).1
}

/// The reader, and the number of its next batch.
type Reading<'r, R> = (&'r mut Reader<R>, u64);

struct Shared<'r, R, C> {
    reading: Mutex<Reading<'r, R>>,
    committing: Mutex<(C, Result<(), Error>)>,
    /// The number of the batch to commit next.
    turn: AtomicU64,
    turn_changed: Condvar,
    halted: AtomicBool,
}

/// A batch that has been read, with the worker that it goes to.
struct Job<'w, W> {
    worker: &'w mut W,
    batch: Batch,
    number: u64,
    /// If reading failed there is no batch, only this error to give in its turn.
    read: Result<(), Error>,
    worked: Result<(), Error>,
}

impl<R: Read, C> Shared<'_, R, C> {
    fn take_batches<W>(&self, workers: &mut [W], work: &impl Fn(&mut W, &Batch) -> Result<(), Error>)
    where
        C: FnMut(&mut W, &Batch) -> Result<(), Error>,
    {
        /// A batch this large holds one outsized item. Nothing more is read meanwhile, so memory grows by one of them.
        const OUTSIZED: usize = 2 << 20;
        /// About as long as a batch takes. Most waits are shorter than it takes to wake a sleeping core.
        const SPINS: u32 = 400;

        let _guard = HaltOnPanic(self);
        let mut idle: Vec<_> = workers.iter_mut().map(|worker| (worker, Batch::default())).collect();
        let (mut to_work, mut to_commit) = (VecDeque::<Job<'_, W>>::new(), VecDeque::new());
        let (mut has_ended, mut held_back, mut spins) = (false, None, 0);
        while !self.halted.load(Ordering::Acquire) {
            let is_empty = to_work.is_empty() && to_commit.is_empty();
            if is_empty && has_ended {
                return;
            } else if is_empty && held_back.take().is_some() {
                idle.iter_mut().for_each(|(_, batch)| *batch = Batch::default());
            }
            let may_sleep = spins >= SPINS;
            let reading = || match !has_ended && !idle.is_empty() && to_work.len() < 2 {
                true if may_sleep && is_empty => Some(lock(&self.reading)),
                true => self.reading.try_lock().ok(),
                false => None,
            };
            if let Some(job) = to_commit.pop_front_if(|job: &mut Job<'_, W>| may_sleep || self.is_turn_of(job.number)) {
                idle.push(self.commit(job));
            } else if let Some(mut reading) = reading()
                && let Some((worker, mut batch)) = idle.pop()
            {
                let (read, number) = (reading.0.read_batch(&mut batch), reading.1);
                has_ended = !matches!(read, Ok(true));
                if !matches!(read, Ok(false)) {
                    reading.1 += 1;
                    held_back = (batch.stored_len() > OUTSIZED).then_some(reading);
                    let read = read.map(drop).map_err(Error::from);
                    to_work.push_back(Job { worker, batch, number, read, worked: Ok(()) });
                }
            } else if let Some(mut job) = to_work.pop_front() {
                if job.read.is_ok() {
                    job.worked = work(job.worker, &job.batch);
                }
                to_commit.push_back(job);
            } else {
                spins += 1;
                std::thread::yield_now();
                continue;
            }
            spins = 0;
        }
    }

    fn is_turn_of(&self, number: u64) -> bool {
        self.turn.load(Ordering::Acquire) == number
    }

    /// Waits for the job's turn and commits it, unless an earlier one failed. Gives back its worker and buffer.
    fn commit<'w, W>(&self, job: Job<'w, W>) -> (&'w mut W, Batch)
    where
        C: FnMut(&mut W, &Batch) -> Result<(), Error>,
    {
        let Job { worker, batch, number, read, worked } = job;
        let is_halted = || self.halted.load(Ordering::Acquire);
        let waited = self.turn_changed.wait_while(lock(&self.committing), |_| !self.is_turn_of(number) && !is_halted());
        if let Some(mut committing) = waited.ok().filter(|_| !is_halted()) {
            let (commit, result) = &mut *committing;
            *result = read.and_then(|()| commit(worker, &batch)).and(worked);
            self.halted.store(result.is_err(), Ordering::Release);
            self.turn.store(number + 1, Ordering::Release);
            drop(committing);
            self.turn_changed.notify_all();
        }
        (worker, batch)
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
