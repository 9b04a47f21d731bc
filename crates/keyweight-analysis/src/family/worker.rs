//! The per-thread half of collection.

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicUsize, Ordering},
};

use super::{Tally, held::HeldKeys, rules::RuleSet};

/// Bounds a worker's memory. Keys of further rules go to the collector.
const MOST_TALLIES: usize = 128;

/// After this many such keys, a worker hands in its tallies to make room for the families that are now common.
const PATIENCE: usize = 1 << 16;

/// Where the collector leaves the newest rules.
pub(super) struct Noticeboard {
    rules: Mutex<Arc<RuleSet>>,
    count: AtomicUsize,
}

impl Noticeboard {
    pub fn new(rules: Arc<RuleSet>) -> Self {
        Self { count: AtomicUsize::new(rules.rules().len()), rules: Mutex::new(rules) }
    }

    pub fn post(&self, rules: Arc<RuleSet>) {
        let count = rules.rules().len();
        *self.rules.lock().unwrap_or_else(PoisonError::into_inner) = rules;
        self.count.store(count, Ordering::Release);
    }

    fn read(&self) -> Arc<RuleSet> {
        Arc::clone(&self.rules.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// What a [`Worker`] could not count by itself in one batch of keys. It is empty again once absorbed, and can be reused.
pub struct Batch<T: Tally> {
    /// Keys, each with its rule if the worker knew one.
    pub(super) keys: HeldKeys<(Option<u32>, T::Sample)>,
    pub(super) tallies: Vec<(usize, T)>,
}

impl<T: Tally> Default for Batch<T> {
    fn default() -> Self {
        Self { keys: HeldKeys::default(), tallies: Vec::new() }
    }
}

/// One thread's private counts. Made by [`Collector::worker`](super::Collector::worker).
pub struct Worker<T: Tally> {
    noticeboard: Arc<Noticeboard>,
    rules: Arc<RuleSet>,
    /// For each rule, its place in `tallies`, or a place past the end.
    places: Vec<u8>,
    pub(super) tallies: Vec<(usize, T)>,
    passed_on: usize,
}

impl<T: Tally> Worker<T> {
    pub(super) fn new(noticeboard: Arc<Noticeboard>) -> Self {
        let rules = noticeboard.read();
        Self { noticeboard, places: vec![u8::MAX; rules.rules().len()], rules, tallies: Vec::new(), passed_on: 0 }
    }

    /// Counts a key, or leaves it in `batch` for the collector.
    #[inline(always)]
    pub fn add(&mut self, key: &[u8], sample: T::Sample, batch: &mut Batch<T>) {
        self.add_and_place(key, sample, batch);
    }

    /// The same, and returns the key's rule if this worker knows it.
    #[inline(always)]
    pub(crate) fn add_and_place(&mut self, key: &[u8], sample: T::Sample, batch: &mut Batch<T>) -> Option<usize> {
        let rule = self.rules.find_inline(key);
        if let Some(rule) = rule
            && let Some((_, tally)) = self.tallies.get_mut(usize::from(self.places[rule]))
        {
            tally.add(key, &sample);
        } else {
            self.add_unfamiliar(key, sample, rule, batch);
        }
        rule
    }

    /// Whether a key of this rule can have a hash tag. Most cannot, which saves a search.
    #[inline(always)]
    pub(crate) fn allows_tag(&self, rule: usize) -> bool {
        self.rules.rules()[rule].allows(b'{')
    }

    #[cold]
    #[inline(never)]
    fn add_unfamiliar(&mut self, key: &[u8], sample: T::Sample, rule: Option<usize>, batch: &mut Batch<T>) {
        match rule {
            Some(rule) if self.tallies.len() < MOST_TALLIES => {
                let mut tally = T::default();
                tally.add(key, &sample);
                self.places[rule] = self.tallies.len() as u8;
                self.tallies.push((rule, tally));
                return;
            }
            Some(_) if self.passed_on == PATIENCE => {
                batch.tallies.append(&mut self.tallies);
                self.places.fill(u8::MAX);
                self.passed_on = 0;
            }
            Some(_) => self.passed_on += 1,
            None if self.noticeboard.count.load(Ordering::Acquire) > self.places.len() => {
                self.rules = self.noticeboard.read();
                self.places.resize(self.rules.rules().len(), u8::MAX);
            }
            None => {}
        }
        batch.keys.push(key, (rule.map(|rule| rule as u32), sample));
    }
}
