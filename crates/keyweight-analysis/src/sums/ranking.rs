//! The highest-ranking keys of a stream of keys.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::scan::KeyStats;

/// A key that was kept.
#[derive(Clone, Debug)]
pub struct RankedKey {
    /// Its name.
    pub name: Box<[u8]>,
    /// What is known of it.
    pub stats: KeyStats,
    /// The number of its dump, in the order of the scans.
    pub dump: usize,
    score: u64,
}

impl RankedKey {
    /// Lower comes first. Ties break by name, so the order of arrival does not matter.
    fn rank(&self) -> (Reverse<u64>, &[u8], u32, usize) {
        (Reverse(self.score), &self.name, self.stats.database, self.dump)
    }
}

/// Keeps the keys with the highest scores.
#[derive(Clone, Debug)]
pub(crate) struct Ranking {
    limit: usize,
    /// They are trimmed to the best `limit` at twice that number.
    keys: Vec<RankedKey>,
    /// The last of those, which a new key has to beat.
    bar: Option<Arc<RankedKey>>,
    /// Its score.
    floor: u64,
}

impl Ranking {
    pub fn new(limit: usize) -> Self {
        Self { limit, keys: Vec::new(), bar: None, floor: if limit == 0 { u64::MAX } else { 0 } }
    }

    #[inline(always)]
    pub fn offer(&mut self, score: u64, name: &[u8], stats: &KeyStats, dump: usize) {
        if score >= self.floor {
            self.consider(score, name, stats, dump);
        }
    }

    #[inline(never)]
    fn consider(&mut self, score: u64, name: &[u8], stats: &KeyStats, dump: usize) {
        let rank = (Reverse(score), name, stats.database, dump);
        if self.bar.as_ref().is_none_or(|bar| rank < bar.rank()) {
            self.push(RankedKey { name: name.into(), stats: *stats, dump, score });
        }
    }

    fn push(&mut self, key: RankedKey) {
        self.keys.push(key);
        if self.keys.len() / 2 >= self.limit {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.keys.sort_unstable_by(|left, right| left.rank().cmp(&right.rank()));
        self.keys.truncate(self.limit);
        if let Some(last) = self.keys.last().filter(|_| self.keys.len() == self.limit) {
            (self.floor, self.bar) = (last.score, Some(Arc::new(last.clone())));
        }
    }

    /// Takes a worker's keys and tells it the bar, so that the names held do not multiply with the threads.
    pub fn absorb(&mut self, worker: &mut Self) {
        worker.keys.drain(..).for_each(|key| self.push(key));
        if worker.bar.as_ref().map(Arc::as_ptr) != self.bar.as_ref().map(Arc::as_ptr) {
            (worker.floor, worker.bar) = (self.floor, self.bar.clone());
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.keys.into_iter().for_each(|key| self.push(key));
    }

    /// Merges a ranking whose dumps come after `earlier_dumps` others.
    pub fn merge_after(&mut self, other: Self, earlier_dumps: usize) {
        other.keys.into_iter().for_each(|key| self.push(RankedKey { dump: key.dump + earlier_dumps, ..key }));
    }

    /// The best first.
    pub fn into_sorted(mut self) -> Vec<RankedKey> {
        self.trim();
        self.keys
    }
}
